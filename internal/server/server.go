// Package server runs a host for the players of any game: the game's port, the keys and the invite, and Prometheus
// metrics. A game adds its own ports, keys and metrics through the hooks in [Config].
package server

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/live"
	"ghostfire/internal/engine/measure"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/statefile"
	"ghostfire/transport"
)

// Config describes a server.
type Config struct {
	// HostConfig configures the engine. Start sets the listener's Identity.
	live.HostConfig

	Advertise  string // the HOST[:PORT] to put in the invite; by default this machine's address
	InviteFile string // where to save the invite; with KeepKeys it defaults to a file in Folder
	Metrics    string // the TCP address for /metrics and the health probes; optional
	Folder     statefile.Folder
	KeepKeys   bool // save the identity in Folder, so that it survives a restart
	Rotate     bool // replace the saved identity
	Log        zerolog.Logger
	Outputs    []Output

	// BeforeListen, if set, runs once the identity is loaded, and may change the server's Config.
	// AfterListen, if set, runs once the game's port is open, and before any file is written.
	BeforeListen, AfterListen func(*Server) error
	// KeyFiles names the files in Folder that the hooks keep keys in. The invite is never written to them.
	KeyFiles []string
}

// Output is a file that a host writes, such as its log. The metrics report its losses. Its functions must be safe for concurrent use.
type Output struct {
	Name     string
	Failures func() int64 // counts the writes that failed
	Dropped  func() int64 // counts the lines that were dropped because the output was too slow; optional
}

// These errors from Start say which part of the Config is at fault.
type (
	// PortError means that a port for players cannot be opened.
	PortError struct{ error }
	// MetricsError means that the metrics port cannot be opened.
	MetricsError struct{ error }
	// AdvertiseError means that Config.Advertise is not a valid address.
	AdvertiseError struct{ error }
	// InviteFileError means that Config.InviteFile cannot be written.
	InviteFileError struct{ error }
)

// NewPortError returns a PortError for a port that a hook could not open.
func NewPortError(err error) error { return PortError{err} }

// Server is a running host. Its exported fields do not change after Start returns.
type Server struct {
	*live.Host
	Config      Config
	Registry    Registry // for the hooks' metrics
	Invite      transport.Invite
	InviteFile  string // where the invite is saved, or ""
	Private     bool   // whether the invite's address is unreachable from the internet
	Findable    bool   // whether this user's join command finds the host without an invite
	TCP         bool   // whether the game's port is open on TCP too
	NoTCP       error  // why the TCP port is not open, if it was asked for
	NewIdentity bool   // whether KeepKeys made a new identity, because there was none or because of Rotate

	keyLock *statefile.KeyLock // nil without Config.KeepKeys
	newKeys []keyFile          // in the order in which they are saved
	metrics *metrics

	ctx        context.Context // ends when Close is called
	stop       context.CancelFunc
	background sync.WaitGroup
	failure    chan error
	closers    []func() // Close calls them in reverse order
}

// Start returns once every port is open and every file is written.
// After an error, nothing is left open and no file has changed.
func Start(config Config) (*Server, error) {
	s := &Server{Config: config, metrics: newMetrics(config.Host.Schema.Name, config.Host.Program), failure: make(chan error, 1)}
	s.Registry = s.metrics.registry
	s.ctx, s.stop = context.WithCancel(context.Background())
	// The files come last, so that a port that is taken leaves them unchanged.
	for _, step := range []func(*Server) error{(*Server).loadIdentity, config.BeforeListen, (*Server).listen, config.AfterListen, (*Server).serveMetrics, (*Server).saveFiles} {
		if step == nil {
			continue
		}
		if err := step(s); err != nil {
			s.Close()
			return nil, err
		}
	}
	s.announce()
	if s.NoTCP != nil {
		s.Config.Log.Warn().Err(s.NoTCP).Msg("the host runs on UDP alone")
	}
	s.RunInBackground(s.waitForSocketFailure)
	return s, nil
}

// listen starts the engine on the game's port, and makes the invite.
func (s *Server) listen() (err error) {
	s.YieldTCPPort(s.Config.Metrics, "the metrics")
	config := s.Config.HostConfig
	// Send each of the engine's events to the caller and to the metrics.
	config.Host.Observe = func(source *host.Source, event protocol.Event) {
		s.Config.Host.Observe(source, event)
		s.metrics.observe(source, event)
	}
	s.Host, err = live.StartHost(config)
	if err != nil {
		return PortError{err}
	}
	s.OnClose(s.Host.Close)
	s.NoTCP = cmp.Or(s.NoTCP, s.TCPError())
	s.TCP = config.Listen.TCP && s.NoTCP == nil

	// Put an address in the invite that other machines can reach.
	address, err := transport.Advertise(s.Config.Advertise, os.Getenv("SSH_CONNECTION"), s.Addr())
	if err != nil {
		return AdvertiseError{err}
	}
	s.Invite = config.Listen.Identity.Invite(address)
	s.Private = transport.IsPrivate(address)
	return nil
}

// YieldTCPPort makes the game use only UDP if another service's address has the game's port number, other than 0.
// It then sets s.NoTCP. Call it before the game's port is opened.
func (s *Server) YieldTCPPort(address, service string) {
	listen := &s.Config.Listen
	_, gamePort, _ := net.SplitHostPort(listen.Address)
	_, port, _ := net.SplitHostPort(address)
	if listen.TCP && port == gamePort && strings.Trim(port, "0") != "" {
		listen.TCP = false
		s.NoTCP = fmt.Errorf("the TCP port of %s is used for %s", listen.Address, service)
	}
}

// OnClose registers a function for Close to call.
func (s *Server) OnClose(closer func()) { s.closers = append(s.closers, closer) }

// RunInBackground runs a task, such as serving a port, on a goroutine. The task must return when its context
// ends. If it returns earlier, its error is logged and sent on the channel that Failed returns.
func (s *Server) RunInBackground(task func(ctx context.Context) error) {
	s.background.Go(func() {
		err := task(s.ctx)
		if s.ctx.Err() != nil {
			return
		}
		s.Config.Log.Error().Err(err).Msg("a part of the host has failed")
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
	run.Describe(s.Config.Host.Setup, s.Config.Host.Settings, link, s.Addr().String())
	s.Stats().Report(run.Metrics)
}

// DrainFor refuses new clients and waits until the last room has closed, the timeout has passed,
// or abort is closed. It returns an error if a port fails meanwhile. A timeout of 0 skips the drain.
func (s *Server) DrainFor(abort <-chan struct{}, timeout time.Duration) error {
	if timeout == 0 {
		return nil
	}
	drained := s.Drain()
	s.Config.Log.Info().Int("rooms", s.openRooms()).Stringer("at_most", timeout).Msg("draining")
	select {
	case <-drained:
		return nil
	case err := <-s.Failed():
		return err
	case <-time.After(timeout):
	case <-abort:
	}
	s.Config.Log.Warn().Int("rooms", s.openRooms()).Msg("the drain is over; ending the remaining games")
	return nil
}

// openRooms counts the rooms of players and of smoke tests.
func (s *Server) openRooms() int {
	stats := s.Stats()
	return stats.Rooms + stats.SmokeTestRooms
}

// Close tells the clients that the host is stopping, and returns once they are gone. Call it once.
func (s *Server) Close() {
	s.stop()
	s.background.Wait()
	for _, closer := range slices.Backward(s.closers) {
		closer()
	}
}
