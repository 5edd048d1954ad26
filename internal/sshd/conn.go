package sshd

import (
	"context"
	"errors"
	"fmt"
	"net"
	"runtime/debug"
	"strings"
	"sync"
	"time"

	"github.com/rs/zerolog"
	"golang.org/x/crypto/ssh"

	"ghostfire/internal/text"
)

// refusal is an error that denies an authenticated peer a game.
type refusal struct {
	reason  string // one of RefusalReasons
	message string
}

func (r refusal) Error() string { return r.message }

// The errors that a guest may be shown.
var (
	errCommand            = refusal{refusedCommand, "this server is a game and runs no commands; connect without a command"}
	errSubsystem          = refusal{refusedCommand, "this server is a game and has no file transfer or other subsystem"}
	errNoTerminal         = refusal{refusedTerminal, "the game needs a terminal; connect from a terminal, with ssh -t"}
	errKeyForbidsTerminal = refusal{refusedTerminal, "the game needs a terminal, but the host's authorized keys forbid a terminal for your key"}
	errFull               = refusal{refusedFull, "the host has as many SSH guests as it can take; try again later"}

	errForwarding    = errors.New("this server is a game and forwards nothing")
	errSecondSession = errors.New("a connection carries one game; open another connection")
	errStopped       = errors.New("the host has stopped")
	errPanicked      = errors.New("the game failed; the host's log says why")
)

// conn is the server's side of one TCP connection.
type conn struct {
	server  *Server
	socket  net.Conn
	workers sync.WaitGroup // each worker ends soon after the socket is closed

	// loginTimer closes the socket unless the guest starts playing in time.
	loginTimer *time.Timer

	// Only the handshake uses these fields.
	preAuth        ssh.ServerPreAuthConn
	wrongPasswords int
	refusalReason  string // what to report if the handshake fails now
}

// close closes the socket, which unblocks every read and write on the connection.
func (c *conn) close() { _ = c.socket.Close() }

// serve runs the handshake, starts the first session that the peer opens and rejects
// all other channels. It returns when the connection and its game have ended.
func (c *conn) serve(ctx context.Context) {
	defer c.server.pending.remove(c.socket)
	defer c.workers.Wait()
	defer c.close()
	defer c.recoverPanic(c.close)
	// Close the connection if the guest takes too long to start playing, or if the server stops before there is a session.
	c.loginTimer = time.AfterFunc(c.server.timeouts.login, c.close)
	defer c.loginTimer.Stop()
	cancelCloseOnStop := context.AfterFunc(ctx, c.close)
	defer cancelCloseOnStop()

	peer, channels, requests, err := ssh.NewServerConn(c.socket, c.handshakeConfig())
	if err != nil {
		c.reportRefusal(&c.server.sampledLog, c.refusalReason, err)
		return
	}
	c.spawn(func() { ssh.DiscardRequests(requests) })
	hasSession := false
	for channel := range channels {
		switch {
		case channel.ChannelType() != "session":
			_ = channel.Reject(ssh.Prohibited, guestMessage(errForwarding))
		case hasSession:
			_ = channel.Reject(ssh.ResourceShortage, guestMessage(errSecondSession))
		default:
			hasSession = true
			cancelCloseOnStop() // the game needs time to restore the terminal
			c.spawn(func() { c.runSession(ctx, peer, channel) })
		}
	}
}

// runSession accepts a session channel, waits for the guest to describe a
// terminal and ask for a shell, runs the game, and tells the guest how it ended.
func (c *conn) runSession(ctx context.Context, peer *ssh.ServerConn, newChannel ssh.NewChannel) {
	ctx, endGame := context.WithCancel(ctx)
	defer endGame()
	// Let the peer close first: closing here could reset the connection and lose the final message.
	context.AfterFunc(ctx, func() { time.AfterFunc(c.server.timeouts.close, c.close) })
	c.spawn(func() { c.sendKeepalives(ctx, peer) })
	channel, requests, err := newChannel.Accept()
	if err != nil {
		return
	}
	// Authentication stored the guest's login in the connection's permissions.
	login := peer.Permissions.ExtraData[loginKey].(login)
	guestSession := newSession(channel, login.noTerminal)
	err = guestSession.awaitShell(requests)
	// The requests end when the guest closes the channel, which ends the game too.
	c.spawn(func() {
		defer endGame()
		guestSession.forwardResizes(requests)
	})
	summary := ""
	if err == nil {
		summary, err = c.play(ctx, Guest{Name: oneLine(peer.User(), maxNameBytes), Credential: login.Credential, Terminal: guestSession.terminal})
	}
	if refused, ok := errors.AsType[refusal](err); ok {
		c.reportRefusal(&c.server.config.Log, refused.reason, err)
	}
	endGame() // starts the close timer, so that a guest who does not read cannot block exit
	guestSession.exit(summary, err)
}

// play runs the guest's game, or returns errFull if the server has its limit of guests. A guest who plays no longer counts
// as a pending connection. The summary and the error are for the guest to read; a panic in the game becomes an error.
func (c *conn) play(ctx context.Context, guest Guest) (summary string, err error) {
	select {
	case c.server.guestSlots <- struct{}{}:
		defer func() { <-c.server.guestSlots }()
	default:
		return "", errFull
	}
	c.loginTimer.Stop()
	c.server.pending.remove(c.socket)
	defer c.recoverPanic(func() { err = errPanicked })

	log := c.server.config.Log.With().Str("name", guest.Name).Stringer("peer", c.socket.RemoteAddr()).Logger()
	log.Info().Str("term", guest.Terminal.Term).Msg("an SSH guest came in")
	summary, err = c.server.config.Play(ctx, guest)
	entry := log.Info()
	if err != nil {
		entry.Str("reason", errorLine(err))
	}
	entry.Msg("an SSH guest left")
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		// Either the server has stopped, or the guest is gone and will not read this.
		err = errStopped
	}
	return summary, err
}

// sendKeepalives closes the connection if the peer stops answering. Any reply counts, even a refusal.
func (c *conn) sendKeepalives(ctx context.Context, peer ssh.Conn) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(c.server.timeouts.keepaliveInterval):
		}
		timeout := time.AfterFunc(c.server.timeouts.keepalive, c.close)
		_, _, err := peer.SendRequest("keepalive@openssh.com", true, nil)
		timeout.Stop()
		if err != nil {
			c.close()
			return
		}
	}
}

// spawn runs work on a new goroutine. A panic in it closes only this connection.
func (c *conn) spawn(work func()) {
	c.workers.Go(func() {
		defer c.recoverPanic(c.close)
		work()
	})
}

// recoverPanic stops a panic, logs it and calls onPanic. It must be deferred.
func (c *conn) recoverPanic(onPanic func()) {
	if cause := recover(); cause != nil {
		c.server.config.Log.Error().Stringer("peer", c.socket.RemoteAddr()).Str("panic", oneLine(fmt.Sprint(cause), maxMessageBytes)).
			Bytes("stack", debug.Stack()).Msg("an SSH connection panicked")
		onPanic()
	}
}

// reportRefusal counts and logs a connection that gets no game.
func (c *conn) reportRefusal(log *zerolog.Logger, reason string, err error) {
	c.server.config.Refused(reason)
	log.Info().Stringer("peer", c.socket.RemoteAddr()).Str("refusal", reason).Str("reason", errorLine(err)).Msg("an SSH connection did not get in")
}

// guestMessage formats an error for a guest's terminal.
func guestMessage(err error) string { return "ghostfire: " + errorLine(err) }

// errorLine returns an error's text as one short, printable line.
func errorLine(err error) string { return oneLine(err.Error(), maxMessageBytes) }

// oneLine replaces the control characters in a message and cuts it to
// maxBytes, which makes it safe for a terminal or a log.
func oneLine(message string, maxBytes int) string {
	return text.Cut(text.Plain(strings.ReplaceAll(message, "\n", " ")), maxBytes)
}
