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
	"sync/atomic"
	"syscall"
	"time"

	"github.com/rs/zerolog"
	gossh "golang.org/x/crypto/ssh"

	"ghostfire/render/term"
	"ghostfire/transport"
)

// Config says where a gate listens, whom it admits and what they play.
type Config struct {
	Address            string
	HostKeyFile        string // only read; see Gate.NewHostKey
	AuthorizedKeysFile string // optional, in OpenSSH's format; read once
	Password           string // "" admits keys only
	// OwnPassword, if set, reports whether a password is one that a guest has been given for coming back.
	OwnPassword func(password string) bool
	MaxGuests   int // playing at one time; 0 admits none

	// Play runs one guest's game. It must return soon after ctx ends, which it does when the guest
	// is gone or the gate stops. The guest sees an error's text, and gets exit status 1.
	Play func(ctx context.Context, guest Guest) error
	Log  zerolog.Logger
}

// Guest is someone who has been admitted.
type Guest struct {
	Name string // the SSH user, as one short printable line; anyone may claim any name
	Proof
	Terminal term.Remote
	// SetLastWords leaves a line for the guest to read once the game has returned, so a guest who reads nothing holds no game up.
	SetLastWords func(line string)
}

// Proof is what sets a guest apart from others. It is empty for one who knew only Config.Password.
type Proof struct {
	Key         string // the fingerprint of the key that admitted the guest
	OwnPassword string // one that Config.OwnPassword has accepted
}

// Gate is an SSH server.
type Gate struct {
	listener  net.Listener
	hostKey   *hostKey
	keys      keyring
	password  *passwordCheck // nil if only keys admit
	play      func(context.Context, Guest) error
	log       zerolog.Logger
	strayLog  zerolog.Logger // sampled, for what anyone on the network can cause
	lobby     lobby
	seats     chan struct{} // holds a token for each guest
	deadlines deadlines

	guestsEver atomic.Int64
	refusals   map[Refusal]*atomic.Int64
}

// Listen reads the keys and opens the port, which Serve or Close closes. A failure to open it is a *net.OpError.
func Listen(config Config) (*Gate, error) {
	if config.Password == "" && config.AuthorizedKeysFile == "" {
		return nil, errors.New("SSH needs a password or a file of authorized keys")
	}
	if config.Play == nil {
		return nil, errors.New("SSH needs a game to play")
	}
	if config.MaxGuests < 0 {
		return nil, errors.New("the limit of SSH guests is below 0")
	}
	g := &Gate{
		play:      config.Play,
		log:       config.Log,
		strayLog:  config.Log.Sample(&zerolog.BurstSampler{Burst: strayLogsPerMinute, Period: time.Minute}),
		seats:     make(chan struct{}, config.MaxGuests),
		refusals:  map[Refusal]*atomic.Int64{},
		deadlines: deadlines{entryTimeout, keepAliveInterval, keepAliveTimeout, farewellTimeout},
	}
	for _, reason := range Refusals() {
		g.refusals[reason] = new(atomic.Int64)
	}
	if config.Password != "" {
		g.password = newPasswordCheck(config.Password)
		g.password.isOwn = config.OwnPassword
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
	g.listener, err = net.Listen(transport.ListenNetwork("tcp", config.Address), config.Address)
	if err != nil {
		return nil, fmt.Errorf("SSH: %w", err)
	}
	return g, nil
}

// Addr returns where the gate listens.
func (g *Gate) Addr() net.Addr { return g.listener.Addr() }

// Fingerprint returns the host key's fingerprint as ssh shows it to a new guest.
func (g *Gate) Fingerprint() string { return gossh.FingerprintSHA256(g.hostKey.PublicKey()) }

// NewHostKey returns what the caller should save as Config.HostKeyFile, or nil if that has the key already.
func (g *Gate) NewHostKey() []byte { return g.hostKey.unsaved }

// Close closes the port of a gate that is not being served. It may be called again.
func (g *Gate) Close() { _ = g.listener.Close() }

// Serve admits guests until ctx ends, or the port fails for good, which is its only error. Their games then
// have farewellTimeout to restore the terminals before the connections are cut. It returns once every game has.
func (g *Gate) Serve(ctx context.Context) error {
	var visits sync.WaitGroup
	defer visits.Wait()
	serving, stop := context.WithCancel(ctx)
	defer stop()
	context.AfterFunc(serving, g.Close)
	for ctx.Err() == nil {
		conn, err := g.listener.Accept()
		switch {
		case err == nil:
			g.lobby.enter(conn)
			v := newVisit(g, conn)
			visits.Go(v.guarded(func() { v.run(serving) }))
		case ctx.Err() != nil:
		case errors.Is(err, net.ErrClosed), errors.Is(err, syscall.EINVAL), errors.Is(err, syscall.EBADF):
			return fmt.Errorf("stopped listening for SSH: %w", err)
		default:
			// Usually the process is out of descriptors, which passes.
			g.strayLog.Warn().Err(err).Msg("cannot accept an SSH connection")
			time.Sleep(acceptPause)
		}
	}
	return nil
}
