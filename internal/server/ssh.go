package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"strings"
	"sync"
	"time"

	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/live"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/server/scores"
	"ghostfire/internal/server/sshgate"
	"ghostfire/internal/shooter"
	"ghostfire/render/term"
)

// SSHConfig lets guests in with nothing installed.
type SSHConfig struct {
	Address        string
	AuthorizedKeys string // a file, whose keys admit in place of the password
	MaxGuests      int    // playing at one time; 0 admits none
	FPS            int
	Client         client.Config // for every guest, but for Hello and Observe
	Observe        func(client.Source, protocol.Event)
}

// SSHAccess is how a guest gets in. It has no password if only keys admit.
type SSHAccess struct{ Command, Password, PasswordFile, Fingerprint string }

func (s *Server) listenSSH() error {
	config := s.config.SSH
	if config.Address == "" {
		return nil
	}
	gate, err := sshgate.Listen(sshgate.Config{
		Address: config.Address, HostKeyFile: s.config.Folder.Path(hostKeyFile), AuthorizedKeysFile: config.AuthorizedKeys,
		Password: s.SSH.Password, OwnPassword: s.tickets.admits, MaxGuests: config.MaxGuests, Log: s.config.Log, Play: s.playAsGuest,
	})
	if _, ok := errors.AsType[*net.OpError](err); ok {
		return PortError{err}
	} else if pathErr, ok := errors.AsType[*fs.PathError](err); ok && pathErr.Path != config.AuthorizedKeys {
		return fmt.Errorf("%w; %s", err, stateHint)
	} else if err != nil {
		return err
	}
	s.gate = gate
	s.closers = append(s.closers, gate.Close)
	s.keys.newHostKey = gate.NewHostKey()
	bound := gate.Addr().(*net.TCPAddr)
	machine, _, _ := net.SplitHostPort(s.Invite.Address)
	if !bound.IP.IsUnspecified() && s.config.Advertise == "" {
		machine = bound.IP.String()
	}
	s.SSH.Command = fmt.Sprintf("ssh -p %d NAME@%s", bound.Port, machine)
	s.SSH.Fingerprint = gate.Fingerprint()
	return nil
}

func (s *Server) serveSSH() {
	if s.gate == nil {
		return
	}
	ctx, cancel := context.WithCancel(context.Background())
	var serving sync.WaitGroup
	serving.Go(func() {
		if err := s.gate.Serve(ctx); err != nil {
			s.fail(err)
		}
	})
	s.closers = append(s.closers, serving.Wait, cancel) // Close runs them from the last
}

// SSHStats returns the figures of SSH guests, which are zero without an SSH port.
func (s *Server) SSHStats() sshgate.Stats {
	if s.gate == nil {
		return sshgate.Stats{}
	}
	return s.gate.Stats()
}

// firstGuest is the number of the first SSH guest. The one before is the hosting player's.
const firstGuest = 2

// playAsGuest makes an SSH guest an ordinary client of the host. NAME+ROOM names a room, and the name watch takes no seat.
func (s *Server) playAsGuest(ctx context.Context, guest sshgate.Guest) error {
	name, room, namesRoom := strings.Cut(guest.Name, "+")
	if namesRoom && room == "" {
		return errors.New("the room after the + is empty: name one, or leave out the + to be paired with anyone")
	}
	if err := errors.Join(protocol.CheckName("name", name), protocol.CheckName("room", room)); err != nil {
		return err
	}
	stay := s.tickets.enter(guest, protocol.Hello{Name: name, Room: room, Watch: name == "watch"})
	if stay == nil {
		return errors.New("your seat is no longer held: log in with the host's password")
	}
	var hold time.Duration
	defer func() { stay.end(hold) }()
	wayBack := stay.wayBack()
	for _, line := range wayBack {
		// Beneath the game's screen, since a frozen link lets nothing more through.
		fmt.Fprint(guest.Terminal.Stream, line, "\r\n")
	}
	terminal, err := term.OpenRemote(guest.Terminal)
	if err != nil {
		return err
	}
	witness := scores.NewWitness(s.Scores)
	defer func() { guest.SetLastWords(witness.Summary()) }()
	game := s.gameFor(stay, wayBack, witness)
	game.Client().Start()
	dropped := false
	defer func() { game.Client().Close(!dropped) }()
	lost := game.Show(ctx, terminal, s.config.SSH.FPS)
	dropped = lost != nil || ctx.Err() != nil
	if dropped {
		hold = max(s.config.Host.SeatHold, host.RoomHold)
		stay.setAway(true)
	}
	return cmp.Or(lost, game.Client().Err(), ctx.Err()) // the gate tells a guest that the host has stopped
}

func (s *Server) gameFor(stay *stay, wayBack []string, witness *scores.Witness) *shooter.Game {
	config := s.config.SSH.Client
	config.Hello = stay.hello
	config.Hello.Generation = stay.login
	if stay.resumeOnly {
		config.Hello.Resume = &protocol.Resume{}
	}
	who := client.Source{Number: firstGuest + int(s.guests.Add(1)) - 1, Name: stay.hello.Name}
	config.Observe = func(event protocol.Event) {
		witness.Observe(event)
		s.config.SSH.Observe(who, event)
	}
	game := shooter.New(live.ClientConfig{Client: config, Invite: s.LocalInvite(), Clock: s.config.Clock, Crashing: s.config.Crashing}, nil)
	game.WayBack = wayBack
	game.Turn = s.SpareTurn
	game.Away = stay.setAway
	return game
}

// wayBack is what a guest must be told in order to come back. One with a key needs nothing.
func (t *ticket) wayBack() []string {
	if t.password == "" {
		return nil
	}
	return []string{"If your link drops, this password gets your seat back: " + t.password, "It is no invite: keep it to yourself."}
}
