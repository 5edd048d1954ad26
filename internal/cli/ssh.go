package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"

	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/live"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/scores"
	"ghostfire/internal/server"
	"ghostfire/internal/shooter"
	"ghostfire/internal/sshd"
	"ghostfire/internal/statefile"
	"ghostfire/render/term"
)

// The names of the SSH keys' files in the state folder.
const passwordFile, hostKeyFile = "ssh_password", "ssh_host_key"

// sshConfig configures the SSH port, through which guests play without installing the game.
type sshConfig struct {
	Address        string        // if empty, there is no SSH port
	AuthorizedKeys string        // a file of public keys to accept instead of a password; optional
	MaxGuests      int           // playing at one time; 0 admits none
	FPS            int           // the frame rate of each guest's screen
	Client         client.Config // for every guest's client; the server sets Hello and Observe
	Observe        func(client.Source, protocol.Event)
}

// sshAccess is what a guest needs to log in. Password is empty if only keys are accepted.
type sshAccess struct{ Command, Password, PasswordFile, Fingerprint string }

// listenSSH opens the SSH port, if there is one, and puts the command and the fingerprint that guests need in s.SSH.
// The command names the invite's host, unless the port is bound to one address and none is advertised. startServer serves the port later.
func (s *gameServer) listenSSH() error {
	config := s.sshConfig
	refusals := server.CountersByReason(s.Registry, "ssh_refusals", "SSH connections that were refused.", sshd.RefusalReasons)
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
		Log:                s.Config.Log,
		IsResumePassword:   s.tickets.hasPassword,
		Play:               s.playGuest,
		Refused:            func(reason string) { refusals[reason].Inc() },
	})
	if _, ok := errors.AsType[*net.OpError](err); ok {
		return server.NewPortError(err)
	} else if err != nil {
		return err
	}
	s.OnClose(s.sshd.Close)
	bound := s.sshd.Addr().(*net.TCPAddr)
	machine, _, _ := net.SplitHostPort(s.Invite.Address)
	if !bound.IP.IsUnspecified() && s.Config.Advertise == "" {
		machine = bound.IP.String()
	}
	s.SSH.Command = fmt.Sprintf("ssh -p %d NAME@%s", bound.Port, machine)
	s.SSH.Fingerprint = ssh.FingerprintSHA256(hostKey.PublicKey())
	return nil
}

// loadPassword sets the SSH password, if SSH is on and has no authorized keys. With Config.KeepKeys it comes from the
// state folder. A new identity replaces a saved password even if this run does not use it, because both admit players.
func (s *gameServer) loadPassword() error {
	if s.sshConfig.Address != "" && s.sshConfig.AuthorizedKeys == "" {
		s.SSH.Password = sshd.NewPassword()
	}
	if !s.Config.KeepKeys {
		return nil
	}
	path := s.Config.Folder.Path(passwordFile)
	used := s.SSH.Password != ""
	_, err := os.Lstat(path)
	mustReplace := s.NewIdentity && err == nil // a password file exists
	if !used && !mustReplace {
		return nil
	}
	content, err := s.LoadKey(path, []byte(sshd.NewPassword()+"\n"), s.NewIdentity)
	if err != nil || !used {
		return err
	}
	s.SSH.PasswordFile = path
	s.SSH.Password = strings.TrimSpace(string(content))
	if s.SSH.Password == "" {
		return fmt.Errorf("%s is empty: delete it to get a new password", path)
	}
	return nil
}

// loadHostKey returns the SSH host key. The key is saved even without Config.KeepKeys and
// is never rotated, because ssh reports a changed host key to every earlier guest as an attack.
func (s *gameServer) loadHostKey() (ssh.Signer, error) {
	path := s.Config.Folder.Path(hostKeyFile)
	if _, err := os.Stat(path); err == nil && !statefile.IsPrivate(path) {
		return nil, fmt.Errorf("%s is open to other users; run chmod 600 on it, or delete it to get a new key", path)
	}
	content, err := s.LoadKey(path, sshd.NewHostKey(), false) // false: never replace a saved key
	if err != nil {
		return nil, err
	}
	key, err := ssh.ParsePrivateKey(content)
	if err != nil {
		return nil, fmt.Errorf("%s: %w; delete it to get a new key", path, err)
	}
	return key, nil
}

// registerSSHMetrics adds the metrics of SSH guests, which stay at zero without an SSH port.
func (s *gameServer) registerSSHMetrics() {
	limit, guests := 0, func() int { return 0 }
	if s.sshd != nil {
		limit, guests = s.sshConfig.MaxGuests, s.sshd.Guests
	}
	s.Registry.Gauge("ssh_guests", "SSH guests who are playing or watching.", guests)
	s.Registry.LimitGauges("guests", limit, guests)
	s.Registry.CounterFunc("ssh_logins", "SSH guests who were admitted.", s.logins.Load)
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
func (s *gameServer) playGuest(ctx context.Context, guest sshd.Guest) (summary string, err error) {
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
	config := s.sshConfig.Client
	config.Hello = login.hello
	config.Observe = func(event protocol.Event) {
		tracker.Observe(event)
		s.sshConfig.Observe(client.Source{Number: number, Name: login.hello.Name}, event)
	}
	game := shooter.NewSession(live.ClientConfig{Client: config, Invite: s.LocalInvite(), Clock: s.Config.Clock, OnPanic: s.Config.OnPanic}, nil)
	game.ResumeHelp = resumeHelp
	game.WaitToDraw = s.AcquireSpareCore // drawing must not delay the host's ticks
	game.OnAway = login.setAway
	defer func() { summary = tracker.Summary() }() // after the client has closed
	game.Client().Start()
	defer func() { game.Client().Close(seatHold == 0) }() // gives up the seat unless it is held

	err = game.Show(ctx, terminal, s.sshConfig.FPS)
	if err != nil || ctx.Err() != nil { // the guest did not quit, so hold the seat for a reconnection
		seatHold = max(s.Config.Host.SeatHold, host.RoomHold)
		login.setAway(true)
	}
	err = cmp.Or(err, game.Client().Err(), ctx.Err())
	if client.SeatsTaken(err) {
		err = fmt.Errorf("%w, but you can log in as the user watch", err)
	}
	return "", err
}
