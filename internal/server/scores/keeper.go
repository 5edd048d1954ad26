package scores

import (
	"errors"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"ghostfire/internal/game"
	"ghostfire/internal/server/statefile"
	"ghostfire/snapshot"
	"ghostfire/snapshot/host"
	"ghostfire/world"
)

// closeWait is how long a stalled disk may delay an exit. It outlasts the wait for the file's lock.
const closeWait = 3 * time.Second

var errStalled = errors.New("the disk does not answer")

// Keeper enters a host's runs in its table. A run is written whenever its fight stops or a player
// leaves, so a crash loses little. Only its own goroutine waits for the disk. It is safe for concurrent use.
type Keeper struct {
	folder statefile.Folder
	log    zerolog.Logger
	wake   chan struct{} // holds one request to save
	stop   chan struct{}
	done   chan struct{}

	mu      sync.Mutex
	rooms   map[int]*room
	peers   map[snapshot.PeerID]*room
	table   Table // the file as it was last read, with what is unsaved
	unsaved Table // which bounds it, and is tried again with the next run
	trouble error // of the last read or write
}

// Open reads a folder's table, and writes nothing until there is a run. A table that cannot be read is logged, and stops no game.
func Open(folder statefile.Folder, log zerolog.Logger) *Keeper {
	k := &Keeper{
		folder: folder, log: log, wake: make(chan struct{}, 1), stop: make(chan struct{}), done: make(chan struct{}),
		rooms: map[int]*room{}, peers: map[snapshot.PeerID]*room{},
	}
	var err error
	k.table, err = Load(folder)
	k.report(err)
	go k.write()
	return k
}

// Best returns the score to beat in a game. It never waits for the disk.
func (k *Keeper) Best(config world.Config) int32 {
	k.mu.Lock()
	defer k.mu.Unlock()
	board := k.table.of(Board{Scenario: config.Scenario.String(), Difficulty: config.Difficulty.String()})
	if len(board) == 0 {
		return 0
	}
	return board[0].Score
}

// Host takes one of a host's events. It never waits for the disk.
func (k *Keeper) Host(who *host.Who, event snapshot.Event) {
	if who.Trial {
		return
	}
	switch e := event.(type) {
	case *snapshot.RoomOpened:
		k.open(who.Room, e)
	case *snapshot.Joined:
		k.inRoom(who, func(r *room) {
			k.peers[who.Peer] = r
			if who.Seat != world.NoSeat {
				r.bots[who.Seat] = who.Bot
			}
		})
	case *snapshot.Stepped:
		k.inRoom(who, func(r *room) {
			if r.step(e.Frame.Tick, &game.Truth(e.Frame).Round) {
				k.enter(r)
			}
		})
	case *snapshot.Left:
		k.inRoom(who, func(r *room) {
			delete(k.peers, who.Peer)
			k.enter(r)
		})
	case *snapshot.RoomClosed:
		k.inRoom(who, func(*room) { delete(k.rooms, who.Room) })
	}
}

func (k *Keeper) open(number int, opened *snapshot.RoomOpened) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if opened.Difficulty != "" {
		k.rooms[number] = &room{scenario: opened.Scenario.Name}
	}
}

// inRoom calls f with the lock held, if the room's scores are kept.
func (k *Keeper) inRoom(who *host.Who, f func(*room)) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if r := k.rooms[who.Room]; r != nil {
		f(r)
	}
}

// enter needs the lock.
func (k *Keeper) enter(r *room) {
	if !r.fresh {
		return
	}
	r.fresh = false
	k.table = k.table.With(r.entry)
	k.unsaved = k.unsaved.With(r.entry)
	select {
	case k.wake <- struct{}{}:
	default:
	}
}

func (k *Keeper) write() {
	defer close(k.done)
	for {
		select {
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

// Close saves what is left. Call it once, after the host has stopped.
func (k *Keeper) Close() {
	close(k.stop)
	select {
	case <-k.done:
	case <-time.After(closeWait):
		k.report(errStalled)
	}
}
