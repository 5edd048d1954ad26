package host

import (
	"cmp"
	"math"
	"slices"
	"sync"
	"time"

	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

// DefaultSeatHold is the default for Config.SeatHold. It is long enough for a player's device to switch networks.
const DefaultSeatHold = 30 * time.Second

// RoomHold is how long an absent player's seat is kept while the game is paused or nobody else is playing.
const RoomHold = 15 * time.Minute

// Config describes a host.
type Config struct {
	// Name must differ each time the host starts, so that clients can detect a restart.
	Name string
	// Program is the version of the host's program. Clients get it in their welcome.
	Program string
	Schema  *protocol.Schema
	// Setup is what the players' rooms play. Each room's seed is Setup.Seed plus the number of earlier rooms.
	Setup    model.Setup
	Settings protocol.Settings
	// OneRoom puts all players in the same room, ignoring the room names that they ask for.
	OneRoom bool
	// SeatHold is how long a silent player's seat is kept while another player is playing.
	SeatHold time.Duration
	Limits   Limits
	// Observe is called for each event. A room's events come in order, but calls for different rooms may be
	// concurrent.
	Observe func(*Source, protocol.Event)
}

// Conn is the host's end of a connection.
type Conn interface {
	protocol.HostConn
	Close(code uint8, reason string)
}

// Host keeps the list of rooms and assigns clients to them. Its methods are safe for concurrent use, except Join,
// Advance, Deadline and Worlds, which are for a driver that runs all rooms on one goroutine.
type Host struct {
	config Config

	mu          sync.Mutex
	rooms       []*Room // oldest first; copied on write, so a reader can use the slice after unlocking
	opened      int     // how many rooms have ever been opened
	lastPeerID  protocol.PeerID
	draining    bool
	newSettings *protocol.Settings // overrides config.Settings; nil until SetProfile is called
}

// New returns a host whose tick 0 is at time 0 on the driver's clock. Config.Schema is required. Settings, SeatHold,
// Limits and Observe have defaults.
func New(config Config) (*Host, error) {
	if config.Settings == (protocol.Settings{}) {
		config.Settings, _ = config.Schema.Profile(protocol.DefaultProfile)
	}
	config.SeatHold = cmp.Or(config.SeatHold, DefaultSeatHold)
	config.Limits = cmp.Or(config.Limits, DefaultLimits())
	if config.Observe == nil {
		config.Observe = func(*Source, protocol.Event) {}
	}
	_, err := config.Schema.Scenario(config.Setup)
	return &Host{config: config}, err
}

// Config returns the host's configuration, with the defaults filled in.
func (h *Host) Config() Config { return h.config }

// SetProfile switches all players' rooms to another profile on their next tick. The games continue, and each client
// gets a snapshot with the new settings.
func (h *Host) SetProfile(profile string) error {
	settings, err := h.config.Schema.Profile(profile)
	if err != nil {
		return err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.newSettings = &settings
	return nil
}

// changedSettings returns the settings of the last SetProfile call, or nil.
func (h *Host) changedSettings() *protocol.Settings {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.newSettings
}

// Drain makes the host refuse all new clients. A client that holds a slot can still reconnect.
func (h *Host) Drain() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.draining = true
}

// Draining reports whether Drain has been called.
func (h *Host) Draining() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.draining
}

// openRooms returns the current list of rooms. The caller must not modify it.
func (h *Host) openRooms() []*Room {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.rooms
}

// Idle reports whether there are no rooms.
func (h *Host) Idle() bool { return len(h.openRooms()) == 0 }

// Deadline returns when the next tick of any room is due. Without rooms it returns the largest duration.
func (h *Host) Deadline() time.Duration {
	next := time.Duration(math.MaxInt64)
	for _, r := range h.openRooms() {
		next = min(next, r.Deadline())
	}
	return next
}

// Advance advances every room, oldest first.
func (h *Host) Advance(now time.Duration) {
	for _, r := range h.openRooms() {
		r.Advance(now)
	}
}

// Worlds yields each room's world. A room that no client has entered yet has no world, and is skipped.
func (h *Host) Worlds(yield func(protocol.World) bool) {
	for _, r := range h.openRooms() {
		if r.world != nil && !yield(r.world) {
			return
		}
	}
}

// removeIfEmpty removes a room from the host's list unless a client is in it, is about to enter, or has a seat held.
// It reports whether it removed the room. The list is copied, because readers use it without the lock.
func (h *Host) removeIfEmpty(r *Room) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(r.slots) > 0 {
		return false
	}
	h.rooms = slices.DeleteFunc(slices.Clone(h.rooms), func(other *Room) bool { return other == r })
	return true
}

// Limits bounds a host's resources. Smoke tests have a separate quota, so they cannot crowd out players.
type Limits struct {
	Players, SmokeTests Quota
	Watchers            int           // per room
	MaxSmokeTest        time.Duration // the longest smoke test; 0 means no limit
}

// smokeTestGrace is how much longer than MaxSmokeTest a test's room may stay open. A test's duration counts only from
// when its last bot has joined.
const smokeTestGrace = 30 * time.Second

// Quota is a limit on, or the current use of, the rooms of either players or smoke tests.
type Quota struct {
	Rooms   int
	Clients int // including held seats
	// Load is the number of clients times the number of entities, summed over the rooms. The cost of a tick is
	// proportional to it.
	Load int
}

// DefaultLimits returns limits under which one core can run about 45 ticks per second with both quotas full.
func DefaultLimits() Limits {
	quota := Quota{Rooms: 256, Clients: 512, Load: 30_000}
	return Limits{Players: quota, SmokeTests: quota, Watchers: 8, MaxSmokeTest: 10 * time.Minute}
}

// Usage returns how much of each quota is in use.
func (h *Host) Usage() (players, smokeTests Quota) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.usage(false), h.usage(true)
}

// usage adds up either the smoke tests' rooms or the players' rooms. The caller holds the host's lock.
func (h *Host) usage(smokeTest bool) (used Quota) {
	for _, r := range h.rooms {
		if r.config.SmokeTest == smokeTest {
			used.Rooms++
			used.Clients += len(r.slots)
			used.Load += len(r.slots) * r.maxEntities
		}
	}
	return used
}

// Counts is the number of rooms, clients and entities on a host. A silent or disconnected player counts as a held
// seat.
type Counts struct{ Rooms, SmokeTestRooms, Players, Watchers, HeldSeats, Entities int }

// Counts returns the totals over all rooms, as of each room's last tick.
func (h *Host) Counts() (total Counts) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, r := range h.rooms {
		if r.config.SmokeTest {
			total.SmokeTestRooms++
		} else {
			total.Rooms++
		}
		total.Players += r.counts.Players
		total.Watchers += r.counts.Watchers
		total.HeldSeats += r.counts.HeldSeats
		total.Entities += r.counts.Entities
	}
	return total
}
