package scores

import (
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/server/statefile"
	"ghostfire/internal/shooter"
	"ghostfire/world"
)

const (
	// saveInterval bounds how much play a crash can lose.
	saveInterval = 5 * time.Second
	// closeWait is how long a stalled disk may delay an exit. It is longer than the wait for the file's lock.
	closeWait = 3 * time.Second
)

var errStalled = errors.New("the disk does not answer")

// Keeper enters a host's runs in its table. A run is written every few seconds, and whenever its
// fight stops or a player leaves. Only its own goroutine waits for the disk. It is safe for concurrent use.
type Keeper struct {
	folder statefile.Folder
	log    zerolog.Logger
	wake   chan struct{} // holds one request to save
	stop   chan struct{}
	done   chan struct{}

	failures atomic.Int64

	mu      sync.Mutex
	rooms   map[int]*room
	peers   map[protocol.PeerID]member
	table   Table // the file as it was last read, with what is unsaved
	unsaved Table // which bounds it, and is tried again with the next run
	trouble error // of the last read or write
}

// member is a client in a room whose scores are kept.
type member struct {
	room *room
	seat world.Seat // world.NoSeat for a watcher
	name string
}

// Open reads a folder's table, and writes nothing until there is a run. A table that cannot be read is logged, and stops no game.
func Open(folder statefile.Folder, log zerolog.Logger) *Keeper {
	k := &Keeper{
		folder: folder, log: log, wake: make(chan struct{}, 1), stop: make(chan struct{}), done: make(chan struct{}),
		rooms: map[int]*room{}, peers: map[protocol.PeerID]member{},
	}
	var err error
	k.table, err = Load(folder)
	k.report(err)
	go k.write()
	return k
}

// Best returns the score that a room's current run has to beat, which is the
// highest on its board apart from the run's own. It also reports whether the
// run is being recorded. It never waits for the disk.
func (k *Keeper) Best(number int) (best int32, recorded bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	r := k.rooms[number]
	if r == nil {
		return 0, false
	}
	for i := range k.table {
		entry := &k.table[i]
		own := entry.ID == r.entry.ID && r.recorded.number == r.run.number
		if entry.Board == r.board && !own {
			return entry.Score, r.counting
		}
	}
	return 0, r.counting
}

// Host takes one of a host's events. It never waits for the disk.
func (k *Keeper) Host(who *host.Source, event protocol.Event) {
	if who.SmokeTest {
		return
	}
	switch e := event.(type) {
	case *host.RoomOpened:
		k.open(who.Room, e)
	case *host.Joined:
		k.inRoom(who, func(r *room) {
			k.peers[who.Peer] = member{room: r, seat: who.Seat, name: who.Name}
			if who.Seat != world.NoSeat {
				r.bots[who.Seat] = who.Bot
			}
		})
	case *host.Stepped:
		k.inRoom(who, func(r *room) {
			if r.step(e.Frame.Tick, &shooter.Truth(e.Frame).Round) {
				k.enter(r)
				k.saveSoon()
			} else if e.Frame.Tick%world.Second == 0 {
				k.enter(r) // other rooms compare their scores with the table
			}
		})
	case *host.Left:
		k.inRoom(who, func(r *room) {
			delete(k.peers, who.Peer)
			k.enter(r)
			k.saveSoon()
		})
	case *host.RoomClosed:
		k.inRoom(who, func(*room) { delete(k.rooms, who.Room) })
	}
}

func (k *Keeper) open(number int, opened *host.RoomOpened) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if opened.Difficulty != "" {
		k.rooms[number] = &room{board: Board{Scenario: opened.Scenario.Name, Difficulty: opened.Difficulty}}
	}
}

// inRoom calls f with the lock held, if the room's scores are kept.
func (k *Keeper) inRoom(who *host.Source, f func(*room)) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if r := k.rooms[who.Room]; r != nil {
		f(r)
	}
}

// enter needs the lock.
func (k *Keeper) enter(r *room) {
	if !r.dirty {
		return
	}
	r.dirty = false
	k.table = k.table.With(r.entry)
	k.unsaved = k.unsaved.With(r.entry)
}

// saveSoon asks the writing goroutine to save without waiting for saveInterval.
func (k *Keeper) saveSoon() {
	select {
	case k.wake <- struct{}{}:
	default:
	}
}

func (k *Keeper) write() {
	defer close(k.done)
	ticker := time.NewTicker(saveInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			k.save()
		case <-k.wake:
			k.save()
		case <-k.stop:
			k.save()
			return
		}
	}
}

func (k *Keeper) save() {
	k.mu.Lock()
	entries := k.unsaved
	k.unsaved = nil
	k.mu.Unlock()
	if len(entries) == 0 {
		return
	}
	saved, err := save(k.folder, entries)
	k.report(err)
	k.mu.Lock()
	defer k.mu.Unlock()
	if err != nil {
		k.failures.Add(1)
		k.unsaved = entries.With(k.unsaved...)
		return
	}
	k.table = saved.With(k.unsaved...)
}

// report notes how a read or a write went. A host that has a trouble logs it once, not with every run.
func (k *Keeper) report(err error) {
	k.mu.Lock()
	known := k.trouble != nil
	k.trouble = err
	k.mu.Unlock()
	if err != nil && !known {
		k.log.Error().Err(err).Msg("scores cannot be saved, and the game goes on")
	}
}

// Failures returns how many writes of the score file have failed.
func (k *Keeper) Failures() int64 { return k.failures.Load() }

// Close saves what is left. Call it once, after the host has stopped.
func (k *Keeper) Close() {
	close(k.stop)
	select {
	case <-k.done:
	case <-time.After(closeWait):
		k.report(errStalled)
	}
}
