// Package server runs a host for players: the game's port, the keys and the invite,
// the score table, the browser's page, SSH guests, and Prometheus metrics.
package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/live"
	"ghostfire/internal/engine/measure"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/scores"
	"ghostfire/internal/shooter"
	"ghostfire/internal/sshd"
	"ghostfire/internal/statefile"
	"ghostfire/internal/web"
	"ghostfire/transport"
	"ghostfire/world"
)

// Config describes a server.
type Config struct {
	// HostConfig configures the engine. Start sets the listener's Identity and the host's Schema.
	live.HostConfig

	StartMode  world.StartMode // how the first run in a players' room starts
	Advertise  string          // the HOST[:PORT] to put in the invite; by default this machine's address
	WebURL     string          // the URL of a reverse proxy in front of the TCP port, from ParseWebURL; optional
	InviteFile string          // where to save the invite; with KeepKeys it defaults to a file in Folder
	Metrics    string          // the TCP address for /metrics and the health probes; optional
	SSH        SSHConfig
	Folder     statefile.Folder
	KeepKeys   bool // save the identity and the SSH password in Folder, so that they survive a restart
	Rotate     bool // replace the saved identity and SSH password
	Log        zerolog.Logger
	Losses     func() Losses // feeds the metrics; optional, and must be safe for concurrent use
}

// Losses counts the lines that a host's log and recording have lost so far.
type Losses struct {
	DroppedLogLines       int64 // because the reader was too slow
	FailedLogWrites       int64
	DroppedRecordingLines int64 // because the disk was too slow
	RecordingFailed       bool  // whether an error has ended the recording
}

// These errors from Start say which part of the Config is at fault.
type (
	// PortError means that the game's port or the SSH port cannot be opened.
	PortError struct{ error }
	// MetricsError means that the metrics port cannot be opened.
	MetricsError struct{ error }
	// AdvertiseError means that Config.Advertise is not a valid address.
	AdvertiseError struct{ error }
	// InviteFileError means that Config.InviteFile cannot be written.
	InviteFileError struct{ error }
)

// pageFiles is a variable so that tests can imitate a build without the browser client.
var pageFiles = web.Files()

// Server is a running host. Its exported fields do not change after Start returns.
type Server struct {
	*live.Host
	Scores     *scores.Keeper
	Invite     transport.Invite
	InviteFile string    // where the invite is saved, or ""
	Private    bool      // whether the invite's address is unreachable from the internet
	Findable   bool      // whether this user's `ghostfire join` finds the host without an invite
	TCP        bool      // whether the game's port is open on TCP too
	NoTCP      error     // why the TCP port is not open, if it was asked for
	WebURL     string    // Config.WebURL
	SSH        SSHAccess // zero without an SSH port

	config  Config
	keyLock *statefile.KeyLock // nil without Config.KeepKeys
	newKeys []keyFile          // in the order in which they are saved
	metrics *metrics
	page    *web.Page
	sshd    *sshd.Server // nil without an SSH port
	tickets ticketTable
	logins  atomic.Int64 // SSH guests admitted so far

	ctx        context.Context // ends when Close is called
	stop       context.CancelFunc
	background sync.WaitGroup
	failure    chan error
	closers    []func() // Close calls them in reverse order
}

// Start returns once every port is open and every file is written.
// After an error, nothing is left open and no file has changed.
func Start(config Config) (*Server, error) {
	s := &Server{WebURL: config.WebURL, config: config, metrics: newMetrics(config.Host.Program), failure: make(chan error, 1)}
	s.ctx, s.stop = context.WithCancel(context.Background())
	// The files come last, so that a port that is taken leaves them unchanged.
	for _, step := range []func() error{s.loadKeys, s.listen, s.checkWebURL, s.listenSSH, s.serveMetrics, s.saveFiles} {
		if err := step(); err != nil {
			s.Close()
			return nil, err
		}
	}
	s.announce()
	if s.NoTCP != nil {
		s.config.Log.Warn().Err(s.NoTCP).Msg("the host runs on UDP alone")
	}
	s.runInBackground(s.waitForSocketFailure)
	if s.sshd != nil {
		s.runInBackground(s.sshd.Serve)
	}
	return s, nil
}

// listen opens the score table, starts the engine on the game's port, and makes the invite. The TCP port with the
// same number serves the browser's page. If SSH or the metrics need that port, the game uses only UDP, and s.NoTCP says why.
func (s *Server) listen() (err error) {
	s.Scores = scores.Open(s.config.Folder, s.config.Log)
	s.onClose(s.Scores.Close)
	config := s.config.HostConfig
	config.Host.Schema = shooter.NewSchema(s.config.StartMode, s.Scores.Best)
	// Send each of the engine's events to the caller, the metrics and the score table.
	config.Host.Observe = func(source *host.Source, event protocol.Event) {
		s.config.Host.Observe(source, event)
		s.metrics.observe(source, event)
		s.Scores.Observe(source, event)
	}
	s.page = web.New(pageFiles, config.Host.OneRoom)
	config.Listen.HTTPHandler = s.page
	if address := config.Listen.Address; config.Listen.TCP && (samePort(address, s.config.SSH.Address) || samePort(address, s.config.Metrics)) {
		config.Listen.TCP = false
		s.NoTCP = fmt.Errorf("the TCP port of %s is used for SSH or for the metrics", address)
	}
	s.Host, err = live.StartHost(config)
	if err != nil {
		return PortError{err}
	}
	s.onClose(s.Host.Close)
	s.NoTCP = cmp.Or(s.NoTCP, s.TCPError())
	s.TCP = config.Listen.TCP && s.NoTCP == nil

	// Put an address in the invite that other machines can reach.
	address, err := transport.Advertise(s.config.Advertise, os.Getenv("SSH_CONNECTION"), s.Addr())
	if err != nil {
		return AdvertiseError{err}
	}
	s.Invite = config.Listen.Identity.Invite(address)
	s.Private = transport.IsPrivate(address)
	return nil
}

// samePort reports whether two HOST:PORT addresses have the same port, other than 0.
func samePort(a, b string) bool {
	_, first, _ := net.SplitHostPort(a)
	_, second, _ := net.SplitHostPort(b)
	return first == second && strings.Trim(first, "0") != ""
}

// checkWebURL fails the start if Config.WebURL promises a browser game that the host cannot serve.
func (s *Server) checkWebURL() error {
	switch {
	case s.WebURL == "":
		return nil
	case s.NoTCP != nil:
		return PortError{fmt.Errorf("--web-url needs the TCP port: %w", s.NoTCP)}
	case !s.page.HasModule():
		return errors.New("--web-url needs the browser client, which this build lacks: build with `make build`")
	}
	return nil
}

// onClose registers a function for Close to call.
func (s *Server) onClose(closer func()) { s.closers = append(s.closers, closer) }

// runInBackground runs a task, such as serving a port, on a goroutine. The task must return when its context
// ends. If it returns earlier, its error is logged and sent on the channel that Failed returns.
func (s *Server) runInBackground(task func(ctx context.Context) error) {
	s.background.Go(func() {
		err := task(s.ctx)
		if s.ctx.Err() != nil {
			return
		}
		s.config.Log.Error().Err(err).Msg("a part of the host has failed")
		select {
		case s.failure <- err:
		default: // another task failed first
		}
	})
}

// waitForSocketFailure returns the error that ends the game's port, or nil when ctx ends.
func (s *Server) waitForSocketFailure(ctx context.Context) error {
	select {
	case err := <-s.Host.Failed():
		return err
	case <-ctx.Done():
		return nil
	}
}

// Failed delivers an error if one of the server's ports fails permanently. The server should then be closed.
func (s *Server) Failed() <-chan error { return s.failure }

// Desyncs returns how often a player's checksum has failed. Smoke tests are not counted.
func (s *Server) Desyncs() int64 { return s.metrics.playerDesyncs.Load() }

// Describe adds the host's setup and statistics to a report. Link is the name of the emulated network.
func (s *Server) Describe(run *measure.Run, link string) {
	run.Describe(s.config.Host.Setup, s.config.Host.Settings, link, s.Addr().String())
	s.Stats().Report(run.Metrics)
}

// DrainFor refuses new clients and waits until the last room has closed, the timeout has passed,
// or abort is closed. It returns an error if a port fails meanwhile. A timeout of 0 skips the drain.
func (s *Server) DrainFor(abort <-chan struct{}, timeout time.Duration) error {
	if timeout == 0 {
		return nil
	}
	drained := s.Drain()
	s.config.Log.Info().Int("rooms", s.openRooms()).Stringer("at_most", timeout).Msg("draining")
	select {
	case <-drained:
		return nil
	case err := <-s.Failed():
		return err
	case <-time.After(timeout):
	case <-abort:
	}
	s.config.Log.Warn().Int("rooms", s.openRooms()).Msg("the drain is over; ending the remaining games")
	return nil
}

// openRooms counts the rooms of players and of smoke tests.
func (s *Server) openRooms() int {
	stats := s.Stats()
	return stats.Rooms + stats.SmokeTestRooms
}

// Close tells the SSH guests and the clients that the host is stopping, and returns once they are gone. Call it once.
func (s *Server) Close() {
	s.stop()
	s.background.Wait()
	for _, closer := range slices.Backward(s.closers) {
		closer()
	}
}
