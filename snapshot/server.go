package snapshot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"sync"
	"time"

	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/live"
	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
	"ghostfire/transport"
)

// ServerConfig holds a server's options. Every field has a default.
type ServerConfig struct {
	Settings Settings
	// Setup is what the rooms play. Each room's seed is Setup.Seed plus the number of earlier rooms.
	Setup model.Setup
	// Identity is the key and the secret that invites are made from. By default each server has a new identity.
	Identity *transport.Identity
	// Advertise is the address in the invite. By default it is an address of this machine.
	Advertise string
	// OneRoom puts every player in the same room.
	OneRoom bool
	// PeerTimeout is how long an absent player's seat is held while others play on. The default is 30 s.
	PeerTimeout time.Duration
	// The defaults are 256 rooms, 512 clients, and 8 watchers per room.
	MaxRooms, MaxClients, MaxWatchers int
}

// Server is a running host. It is safe for concurrent use.
type Server struct {
	invite string
	close  func()
}

// Listen hosts a game on a UDP address such as ":7777", until ctx ends or the server is closed.
func Listen[I, A, G comparable, L any](ctx context.Context, game Game[I, A, G, L], address string) (*Server, error) {
	return ListenWith(ctx, game, address, ServerConfig{})
}

// ListenWith is [Listen] with options.
func ListenWith[I, A, G comparable, L any](ctx context.Context, game Game[I, A, G, L], address string, config ServerConfig) (*Server, error) {
	schema, err := game.Schema(nil)
	if err != nil {
		return nil, err
	}
	settings, err := schema.Resolve(protocol.Settings(config.Settings))
	if err != nil {
		return nil, fmt.Errorf("invalid settings: %w", err)
	}
	if min(config.MaxRooms, config.MaxClients, config.MaxWatchers, int(config.PeerTimeout)) < 0 {
		return nil, errors.New("invalid config: MaxRooms, MaxClients, MaxWatchers and PeerTimeout must not be negative")
	}
	limits := host.DefaultLimits()
	limits.Players.Rooms = cmp.Or(config.MaxRooms, limits.Players.Rooms)
	limits.Players.Clients = cmp.Or(config.MaxClients, limits.Players.Clients)
	limits.Watchers = cmp.Or(config.MaxWatchers, limits.Watchers)
	identity := *cmp.Or(config.Identity, new(transport.NewIdentity()))
	running, err := live.StartHost(live.HostConfig{
		Host: host.Config{
			Schema: schema, Setup: config.Setup, Settings: settings,
			OneRoom: config.OneRoom, SeatHold: config.PeerTimeout, Limits: limits, Observe: logRoomFailure,
		},
		Listen: transport.ListenConfig{Address: address, Identity: identity},
	})
	if err != nil {
		return nil, err
	}
	advertised, err := transport.Advertise(config.Advertise, "", running.Addr())
	if err != nil {
		running.Close()
		return nil, fmt.Errorf("invalid Advertise: %w", err)
	}
	closeOnce := sync.OnceFunc(running.Close)
	stop := context.AfterFunc(ctx, closeOnce)
	return &Server{invite: identity.Invite(advertised).Reveal(), close: func() {
		stop()
		closeOnce()
	}}, nil
}

// logRoomFailure is the host's event observer. It logs each room that ended because the game panicked or produced an
// invalid frame, and ignores all other events.
func logRoomFailure(source *host.Source, event protocol.Event) {
	if failed, ok := event.(*host.RoomFailed); ok {
		log.Printf("room %d failed: %v\n%s", source.Room, failed.Cause, failed.Stack)
	}
}

// Invite returns the text that a client passes to [Dial]. Anyone who has it can join.
func (s *Server) Invite() string { return s.invite }

// Close tells the clients, and returns when the server has stopped.
func (s *Server) Close() { s.close() }
