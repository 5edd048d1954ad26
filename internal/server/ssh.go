package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"

	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/live"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/scores"
	"ghostfire/internal/shooter"
	"ghostfire/internal/sshd"
	"ghostfire/render/term"
)

// SSHConfig configures the SSH port, through which guests play without installing the game.
type SSHConfig struct {
	Address        string        // if empty, there is no SSH port
	AuthorizedKeys string        // a file of public keys to accept instead of a password; optional
	MaxGuests      int           // playing at one time; 0 admits none
	FPS            int           // the frame rate of each guest's screen
	Client         client.Config // for every guest's client; the server sets Hello and Observe
	Observe        func(client.Source, protocol.Event)
}

// SSHAccess is what a guest needs to log in. Password is empty if only keys are accepted.
type SSHAccess struct{ Command, Password, PasswordFile, Fingerprint string }

// listenSSH opens the SSH port, if there is one, and puts the command and the fingerprint that guests need in s.SSH.
// The command names the invite's host, unless the port is bound to one address and none is advertised. Start serves the port later.
func (s *Server) listenSSH() error {
	config := s.config.SSH
	if config.Address == "" {
		return nil
	}
	hostKey, err := s.loadHostKey()
	if err != nil {
		return err
	}
	s.sshd, err = sshd.Listen(sshd.Config{
		Address:            config.Address,
		HostKey:            hostKey,
		AuthorizedKeysFile: config.AuthorizedKeys,
		Password:           s.SSH.Password,
		MaxGuests:          config.MaxGuests,
		Log:                s.config.Log,
		IsResumePassword:   s.tickets.hasPassword,
		Play:               s.playGuest,
		Refused:            func(reason string) { s.metrics.sshRefusals[reason].Inc() },
	})
	if _, ok := errors.AsType[*net.OpError](err); ok {
		return PortError{err}
	} else if err != nil {
		return err
	}
	s.onClose(s.sshd.Close)
	bound := s.sshd.Addr().(*net.TCPAddr)
	machine, _, _ := net.SplitHostPort(s.Invite.Address)
	if !bound.IP.IsUnspecified() && s.config.Advertise == "" {
		machine = bound.IP.String()
	}
	s.SSH.Command = fmt.Sprintf("ssh -p %d NAME@%s", bound.Port, machine)
	s.SSH.Fingerprint = ssh.FingerprintSHA256(hostKey.PublicKey())
	return nil
}

// parseUserName reads an SSH user name of the form NAME or NAME+ROOM. The name "watch" joins as a watcher.
func parseUserName(user string) (protocol.Hello, error) {
	name, room, hasRoom := strings.Cut(user, "+")
	if hasRoom && room == "" {
		return protocol.Hello{}, errors.New("the room after the + is empty: name a room, or leave out the + to be paired with anyone")
	}
	hello := protocol.Hello{Name: name, Room: room, Watch: name == "watch"}
	return hello, errors.Join(protocol.CheckName("name", name), protocol.CheckName("room", room))
}

// playGuest connects an ordinary client to the host for an SSH guest, and draws the game on the
// guest's terminal until the guest quits or disconnects. It returns a summary of the guest's last run.
func (s *Server) playGuest(ctx context.Context, guest sshd.Guest) (summary string, err error) {
	number := int(s.logins.Add(1)) + 1 // client 1 is the hosting player
	hello, err := parseUserName(guest.Name)
	if err != nil {
		return "", err
	}
	// Find the seat of a returning guest, or register a new guest.
	login := s.tickets.logIn(guest.Credential, hello)
	if login == nil {
		return "", errors.New("your seat is no longer held: log in with the host's password")
	}
	var seatHold time.Duration // stays 0 if the guest quits
	defer func() { login.end(seatHold) }()
	resumeHelp := login.resumeHelp()
	for _, line := range resumeHelp {
		// Print this before the game's screen opens, because nothing can be sent once the connection drops.
		fmt.Fprint(guest.Terminal.Stream, line, "\r\n")
	}
	terminal, err := term.OpenRemote(guest.Terminal)
	if err != nil {
		return "", err
	}

	// Build the guest's client. The tracker follows its events to write the summary.
	tracker := scores.NewTracker(s.Scores)
	config := s.config.SSH.Client
	config.Hello = login.hello
	config.Observe = func(event protocol.Event) {
		tracker.Observe(event)
		s.config.SSH.Observe(client.Source{Number: number, Name: login.hello.Name}, event)
	}
	game := shooter.NewSession(live.ClientConfig{Client: config, Invite: s.LocalInvite(), Clock: s.config.Clock, OnPanic: s.config.OnPanic}, nil)
	game.ResumeHelp = resumeHelp
	game.WaitToDraw = s.AcquireSpareCore // drawing must not delay the host's ticks
	game.OnAway = login.setAway
	defer func() { summary = tracker.Summary() }() // after the client has closed
	game.Client().Start()
	defer func() { game.Client().Close(seatHold == 0) }() // gives up the seat unless it is held

	err = game.Show(ctx, terminal, s.config.SSH.FPS)
	if err != nil || ctx.Err() != nil { // the guest did not quit, so hold the seat for a reconnection
		seatHold = max(s.config.Host.SeatHold, host.RoomHold)
		login.setAway(true)
	}
	err = cmp.Or(err, game.Client().Err(), ctx.Err())
	if client.SeatsTaken(err) {
		err = fmt.Errorf("%w, but you can log in as the user watch", err)
	}
	return "", err
}
