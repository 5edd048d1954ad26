package sshgate

import (
	"context"
	"errors"
	"fmt"
	"net"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gliderlabs/ssh"
	"github.com/rs/zerolog"
	gossh "golang.org/x/crypto/ssh"
)

// visit is one connection, from its first byte to its last.
type visit struct {
	gate    *Gate
	conn    net.Conn
	openers chan opener
	closed  chan struct{}
	workers sync.WaitGroup // each ends when conn is closed

	channelRequests atomic.Int32
	hasSession      atomic.Bool

	// Only the handshake uses these.
	greeter        gossh.ServerPreAuthConn
	wrongPasswords int
	refusal        Refusal // should it fail now
	terms          terms   // of the last key that was offered, which is the one that authenticates
	proof          Proof   // likewise, or of the password
}

// opener is an authenticated peer's request for a session.
type opener struct {
	peer    *gossh.ServerConn
	channel gossh.NewChannel
	terms   terms
	proof   Proof
}

func newVisit(g *Gate, conn net.Conn) *visit {
	return &visit{gate: g, conn: conn, openers: make(chan opener, 1), closed: make(chan struct{}), refusal: RefusedHandshake}
}

// hangUp unblocks everything that reads or writes for the visit.
func (v *visit) hangUp() { _ = v.conn.Close() }

// guarded makes a panic end this visit alone.
func (v *visit) guarded(work func()) func() {
	return func() {
		defer func() {
			if cause := recover(); cause != nil {
				v.gate.log.Error().Stringer("peer", v.conn.RemoteAddr()).Str("panic", oneLine(fmt.Sprint(cause), maxMessageBytes)).
					Bytes("stack", debug.Stack()).Msg("an SSH connection panicked")
				v.hangUp()
			}
		}()
		work()
	}
}

func (v *visit) spawn(work func()) { v.workers.Go(v.guarded(work)) }

// refuse counts and logs a connection that gets no game.
func (v *visit) refuse(log *zerolog.Logger, reason Refusal, err error) {
	v.gate.refusals[reason].Add(1)
	log.Info().Stringer("peer", v.conn.RemoteAddr()).Str("refusal", string(reason)).Str("reason", oneLine(err.Error(), maxMessageBytes)).
		Msg("an SSH connection did not get in")
}

func (v *visit) run(ctx context.Context) {
	defer v.gate.lobby.leave(v.conn)
	defer v.workers.Wait()
	defer v.hangUp()
	v.spawn(func() {
		defer close(v.closed)
		v.server().HandleConn(v.conn)
	})
	entry := time.AfterFunc(v.gate.deadlines.entry, v.hangUp)
	defer entry.Stop()

	var o opener
	select {
	case o = <-v.openers:
	case <-v.closed:
		return
	case <-ctx.Done():
		return
	}
	ctx, end := context.WithCancel(ctx)
	defer end()
	v.spawn(func() { v.hangUpAfterFarewell(ctx) })
	v.spawn(func() { v.keepAlive(o.peer) })
	channel, requests, err := o.channel.Accept()
	if err != nil {
		return
	}
	s := newSession(channel, o.terms)
	err = s.negotiate(requests)
	v.spawn(func() {
		defer end()
		s.followResizes(requests)
	})
	if err == nil {
		select {
		case v.gate.seats <- struct{}{}:
			defer func() { <-v.gate.seats }()
			v.gate.guestsEver.Add(1)
			entry.Stop()
			v.gate.lobby.leave(v.conn)
			err = v.play(ctx, Guest{Name: oneLine(o.peer.User(), maxNameBytes), Proof: o.proof, Terminal: s.terminal, SetLastWords: s.setLastWords})
		default:
			err = errFull
		}
	}
	if reason := refusalFor(err); reason != "" {
		v.refuse(&v.gate.log, reason, err)
	}
	end()
	s.exit(err)
	<-v.closed // closing first could reset the connection and lose the last words
}

// server returns a server for this connection alone, so its callbacks need not look the visit up.
func (v *visit) server() *ssh.Server {
	server := &ssh.Server{
		Version:     "ghostfire",
		HostSigners: []ssh.Signer{v.gate.hostKey.Signer},
		ServerConfigCallback: func(ssh.Context) *gossh.ServerConfig {
			return &gossh.ServerConfig{
				MaxAuthTries:        maxAuthAttempts,
				PreAuthConnCallback: func(conn gossh.ServerPreAuthConn) { v.greeter = conn },
			}
		},
		// Set even with no keys: a server without any handler admits everyone.
		PublicKeyHandler:         v.checkKey,
		ChannelHandlers:          map[string]ssh.ChannelHandler{"default": v.openChannel},
		ConnectionFailedCallback: func(_ net.Conn, err error) { v.refuse(&v.gate.strayLog, v.refusal, err) },
	}
	if v.gate.password != nil {
		server.PasswordHandler = v.checkPassword
	}
	return server
}

func (v *visit) checkKey(_ ssh.Context, key ssh.PublicKey) (listed bool) {
	v.refusal = RefusedCredentials
	v.terms, listed = v.gate.keys[string(key.Marshal())]
	v.proof = Proof{Key: gossh.FingerprintSHA256(key)}
	return listed
}

func (v *visit) checkPassword(_ ssh.Context, attempt string) bool {
	if v.wrongPasswords >= maxWrongPasswords {
		return false // it was sent ahead, before the connection was closed
	}
	err := v.gate.password.judge(attempt, originOf(v.conn), time.Now())
	if err == nil {
		v.terms = terms{}
		v.proof = Proof{}
		if !v.gate.password.isShared(attempt) {
			v.proof.OwnPassword = attempt
		}
		return true
	}
	v.refusal = RefusedCredentials
	v.gate.strayLog.Warn().Stringer("peer", v.conn.RemoteAddr()).Err(err).Msg("refused an SSH password")
	v.wrongPasswords++
	if v.wrongPasswords == maxWrongPasswords || errors.Is(err, errTooManyGuesses) {
		v.refusal = RefusedGuessing
		_ = v.greeter.SendAuthBanner(notice(errTooManyGuesses) + "\r\n")
		v.hangUp()
	}
	return false
}

// openChannel runs on a goroutine of its own for each request.
func (v *visit) openChannel(_ *ssh.Server, peer *gossh.ServerConn, channel gossh.NewChannel, _ ssh.Context) {
	switch {
	case v.channelRequests.Add(1) > maxChannelRequests:
		v.hangUp()
	case channel.ChannelType() != "session":
		_ = channel.Reject(gossh.Prohibited, notice(errForwarding))
	case v.hasSession.Swap(true):
		_ = channel.Reject(gossh.ResourceShortage, notice(errSecondSession))
	default:
		v.openers <- opener{peer, channel, v.terms, v.proof}
	}
}

// keepAlive notices a peer that is gone without a word. Any reply will do, a refusal too.
func (v *visit) keepAlive(peer gossh.Conn) {
	for {
		select {
		case <-v.closed:
			return
		case <-time.After(v.gate.deadlines.keepAliveInterval):
		}
		silence := time.AfterFunc(v.gate.deadlines.keepAlive, v.hangUp)
		_, _, err := peer.SendRequest("keepalive@openssh.com", true, nil)
		silence.Stop()
		if err != nil {
			v.hangUp()
			return
		}
	}
}

// hangUpAfterFarewell bounds the time from the end of a game to the end of its connection.
func (v *visit) hangUpAfterFarewell(game context.Context) {
	<-game.Done()
	select {
	case <-v.closed:
	case <-time.After(v.gate.deadlines.farewell):
		v.hangUp()
	}
}

// play returns what the guest should be told.
func (v *visit) play(ctx context.Context, guest Guest) (err error) {
	log := v.gate.log.With().Str("name", guest.Name).Stringer("peer", v.conn.RemoteAddr()).Logger()
	log.Info().Str("term", guest.Terminal.Term).Msg("an SSH guest came in")
	defer func() {
		if cause := recover(); cause != nil {
			log.Error().Str("panic", oneLine(fmt.Sprint(cause), maxMessageBytes)).Bytes("stack", debug.Stack()).Msg("an SSH guest's game panicked")
			err = errPanicked
		}
	}()
	err = v.gate.play(ctx, guest)
	if err == nil {
		log.Info().Msg("an SSH guest left")
		return nil
	}
	log.Info().Str("reason", oneLine(err.Error(), maxMessageBytes)).Msg("an SSH guest left")
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		return errStopped // only a guest who is still there reads it
	}
	return err
}
