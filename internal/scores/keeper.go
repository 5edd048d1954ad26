package scores

import (
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/shooter"
	"ghostfire/internal/statefile"
	"ghostfire/world"
)

const (
	// saveInterval bounds how much play a crash can lose.
	saveInterval = 5 * time.Second
	// closeTimeout is how long a stalled disk may delay an exit. It is longer than the wait for the file's lock.
	closeTimeout = 3 * time.Second
)

// Keeper records a host's runs in the score file. It saves every few seconds, and also
// when a fight stops or a player leaves. Saving happens on the keeper's own goroutine,
// so no method but Close waits for the disk. A Keeper is safe for concurrent use.
type Keeper struct {
	folder   statefile.Folder
	log      zerolog.Logger
	saveNow  chan struct{} // holds at most one request; Close closes it
	done     chan struct{} // closed after the final save
	failures atomic.Int64

	mu      sync.Mutex
	rooms   map[int]*room // by room number; only rooms whose runs are recorded
	members map[protocol.PeerID]member
	table   Table // the file as last read, plus the unsaved entries
	unsaved Table // kept until a save succeeds
	lastErr error // from the last read or write of the file
}

// member is a client in a room whose runs are recorded.
type member struct {
	room *room
	seat world.Seat // world.NoSeat for a watcher
	name string
}

// Open reads a folder's score file and returns a keeper for it. Nothing is written
// until there is a run. If the file cannot be read, the error is logged and games go on.
func Open(folder statefile.Folder, log zerolog.Logger) *Keeper {
	table, err := Load(folder)
	k := &Keeper{
		folder: folder, log: log, saveNow: make(chan struct{}, 1), done: make(chan struct{}),
		rooms: map[int]*room{}, members: map[protocol.PeerID]member{}, table: table,
	}
	k.setError(err)
	go k.saveLoop()
	return k
}

// Best returns the score that a room's current run (one game from start to game over) has to beat. That is the highest score
// for the same scenario and difficulty, apart from the run's own. It also reports whether the run counts for the score table.
func (k *Keeper) Best(roomNumber int) (best int32, recorded bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	r := k.rooms[roomNumber]
	if r == nil {
		return 0, false
	}
	for _, entry := range k.table { // best first
		own := entry.ID == r.entry.ID && r.hasEntry()
		if entry.Board == r.board && !own {
			return entry.Score, r.counting
		}
	}
	return 0, r.counting
}

// Observe updates the score table from one of the host's events. It asks for a save when a fight starts or stops,
// and when a client leaves. It ignores smoke tests, and scenarios that have no difficulty, whose scores are not kept.
func (k *Keeper) Observe(source *host.Source, event protocol.Event) {
	if source.SmokeTest {
		return
	}
	switch e := event.(type) {
	case *host.RoomOpened:
		k.mu.Lock()
		defer k.mu.Unlock()
		if e.Difficulty != "" {
			k.rooms[source.Room] = &room{board: Board{e.Scenario.Name, e.Difficulty}}
		}
	case *host.Joined:
		k.withRoom(source, func(r *room) {
			k.members[source.Peer] = member{room: r, seat: source.Seat, name: source.Name}
			if source.Seat != world.NoSeat {
				r.bots[source.Seat] = source.Bot
			}
		})
	case *host.Stepped:
		k.withRoom(source, func(r *room) {
			round := &shooter.WorldFrame(e.Frame).Round
			stateChanged := round.State != r.run.state
			r.step(e.Frame.Tick, round)
			// Update the table every second too, because other rooms compare their scores with it.
			if stateChanged || e.Frame.Tick%world.Second == 0 {
				k.updateTable(r, stateChanged)
			}
		})
	case *host.Left:
		k.withRoom(source, func(r *room) {
			delete(k.members, source.Peer)
			k.updateTable(r, true) // true: save the file too
		})
	case *host.RoomClosed:
		k.withRoom(source, func(*room) { delete(k.rooms, source.Room) })
	}
}

// withRoom calls update with the event's room, and with mu held. It does nothing if the room's scores are not kept.
func (k *Keeper) withRoom(source *host.Source, update func(*room)) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if r := k.rooms[source.Room]; r != nil {
		update(r)
	}
}

// updateTable puts a room's score entry in the table, if the entry has changed. If saveAtOnce is set,
// it also asks for a save without waiting for saveInterval. The caller holds mu.
func (k *Keeper) updateTable(r *room, saveAtOnce bool) {
	if r.dirty {
		r.dirty = false
		k.table = k.table.with(r.entry)
		k.unsaved = k.unsaved.with(r.entry)
	}
	if saveAtOnce && len(k.saveNow) == 0 {
		k.saveNow <- struct{}{} // cannot block, because every sender holds mu
	}
}

// saveLoop saves at each request and every saveInterval, and once more after Close.
func (k *Keeper) saveLoop() {
	defer close(k.done)
	for open := true; open; {
		select {
		case _, open = <-k.saveNow:
		case <-time.After(saveInterval):
		}
		k.saveUnsaved()
	}
}

// saveUnsaved writes the unsaved entries to the file. If that fails, it keeps them for the next try.
func (k *Keeper) saveUnsaved() {
	k.mu.Lock()
	entries := k.unsaved
	k.unsaved = nil
	k.mu.Unlock()
	if len(entries) == 0 {
		return
	}
	saved, err := save(k.folder, entries)
	k.setError(err)
	k.mu.Lock()
	defer k.mu.Unlock()
	if err != nil {
		k.failures.Add(1)
		k.unsaved = entries.with(k.unsaved...)
		return
	}
	// The file may have gained entries from other hosts. Add the entries that arrived here during the save.
	k.table = saved.with(k.unsaved...)
}

// setError records the result of reading or writing the file. It logs only the first of a series of errors.
func (k *Keeper) setError(err error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if err != nil && k.lastErr == nil {
		k.log.Error().Err(err).Msg("scores cannot be saved; the game continues")
	}
	k.lastErr = err
}

// Failures returns how many writes of the score file have failed.
func (k *Keeper) Failures() int64 { return k.failures.Load() }

// Close saves the remaining entries. Call it once, after the last call of Observe.
func (k *Keeper) Close() {
	close(k.saveNow)
	select {
	case <-k.done:
	case <-time.After(closeTimeout):
		k.setError(errors.New("the disk does not answer"))
	}
}
