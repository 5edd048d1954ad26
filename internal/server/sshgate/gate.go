// Package sshgate lets guests in over SSH and hands each one's terminal to a function.
// It knows no game, and offers no shell, command, subsystem or forwarding.
//
// A connection is accepted here, waits in the lobby (lobby.go), proves itself (visit.go),
// describes its terminal (session.go) and plays.
package sshgate

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/rs/zerolog"
	gossh "golang.org/x/crypto/ssh"

	"ghostfire/render/term"
)

// Config says where a gate listens, whom it admits and what they play.
type Config struct {
	Address            string
	HostKeyFile        string // made on first use
	AuthorizedKeysFile string // optional, in OpenSSH's format; read once
	Password           string // "" admits keys only

	// Play runs one guest's game. It must return soon after ctx ends, which it does when the guest
	// is gone or the gate stops. The guest sees an error's text, and gets exit status 1.
	Play func(ctx context.Context, guest Guest) error
	Log  zerolog.Logger
}

// Guest is someone who has been admitted.
type Guest struct {
	Name     string // the SSH user, as one short printable line; anyone may claim any name
	Terminal term.Remote
}

// Gate is an SSH server.
type Gate struct {
	listener  net.Listener
	hostKey   gossh.Signer
	keys      keyring
	password  *passwordCheck // nil if only keys admit
	play      func(context.Context, Guest) error
	log       zerolog.Logger
	strayLog  zerolog.Logger // sampled, for what anyone on the network can cause
	lobby     lobby
	seats     chan struct{} // holds a token for each guest
	deadlines deadlines
}

// Listen reads the keys and opens the port, which Serve closes. A failure to open it is a *net.OpError.
func Listen(config Config) (*Gate, error) {
	if config.Password == "" && config.AuthorizedKeysFile == "" {
		return nil, errors.New("SSH needs a password or a file of authorized keys")
	}
	if config.Play == nil {
		return nil, errors.New("SSH needs a game to play")
	}
	g := &Gate{
		play:      config.Play,
		log:       config.Log,
		strayLog:  config.Log.Sample(&zerolog.BurstSampler{Burst: strayLogsPerMinute, Period: time.Minute}),
		seats:     make(chan struct{}, maxGuests),
		deadlines: deadlines{entryTimeout, keepAliveInterval, keepAliveTimeout, farewellTimeout},
	}
	if config.Password != "" {
		g.password = newPasswordCheck(config.Password)
	}
	var err error
	if config.AuthorizedKeysFile != "" {
		g.keys, err = loadKeyring(config.AuthorizedKeysFile, config.Log)
		if err != nil {
			return nil, fmt.Errorf("authorized keys: %w", err)
		}
	}
	g.hostKey, err = loadHostKey(config.HostKeyFile)
	if err != nil {
		return nil, fmt.Errorf("SSH host key: %w", err)
	}
	g.listener, err = net.Listen("tcp", config.Address)
	if err != nil {
		return nil, fmt.Errorf("SSH: %w", err)
	}
	return g, nil
}

// Addr returns where the gate listens.
func (g *Gate) Addr() net.Addr { return g.listener.Addr() }

// Fingerprint returns the host key's fingerprint as ssh shows it to a new guest.
func (g *Gate) Fingerprint() string { return gossh.FingerprintSHA256(g.hostKey.PublicKey()) }

// Serve admits guests until ctx ends. Their games then have farewellTimeout to restore the
// terminals before the connections are cut. It returns once every game has.
func (g *Gate) Serve(ctx context.Context) {
	var visits sync.WaitGroup
	defer visits.Wait()
	defer context.AfterFunc(ctx, func() { _ = g.listener.Close() })()
	for {
		conn, err := g.listener.Accept()
		switch {
		case err == nil:
			g.lobby.enter(conn)
			visits.Go(func() { newVisit(g, conn).run(ctx) })
		case !errors.Is(err, net.ErrClosed):
			// Usually the process is out of descriptors, which passes.
			g.strayLog.Warn().Err(err).Msg("cannot accept an SSH connection")
			time.Sleep(acceptPause)
		default:
			return // only the end of ctx closes the listener
		}
	}
}
