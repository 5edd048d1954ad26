// Package server is a running host: the QUIC port and its keys (keys.go), the files
// that lead guests to it (invite.go), its metrics, and the sessions of SSH guests (ssh.go).
package server

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/rs/zerolog"

	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/live"
	"ghostfire/internal/engine/measure"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/server/monitor"
	"ghostfire/internal/server/scores"
	"ghostfire/internal/server/sshgate"
	"ghostfire/internal/server/statefile"
	"ghostfire/internal/shooter"
	"ghostfire/internal/web"
	"ghostfire/transport"
	"ghostfire/world"
)

// Config describes a server. Without a metrics address or an SSH address, that part is left out.
type Config struct {
	live.HostConfig                 // but for the listener's Identity; the host's Schema is replaced by one with the Opening and the scores
	Opening         world.StartMode // of the players' rooms
	Advertise       string          // HOST[:PORT] for the invite, in place of this machine's own
	WebURL          string          // of a reverse proxy in front of the TCP port, as ParseWebURL returns it; or ""
	InviteFile      string          // if empty there is none, or with KeepKeys one in the Folder
	Metrics         string          // a TCP address, for /metrics and the probes
	SSH             SSHConfig
	Folder          statefile.Folder
	KeepKeys        bool // in the Folder; otherwise the invite and the SSH password die with the server
	Rotate          bool // replace the kept ones
	Log             zerolog.Logger
	Losses          func() Losses // for the metrics; safe from any goroutine
}

// Losses counts what a host's outputs have lost so far.
type Losses struct {
	DroppedLogLines       int64 // the reader was too slow
	FailedLogWrites       int64
	DroppedRecordingLines int64 // the disk was too slow
	RecordingFailed       bool  // an error has ended it
}

type (
	// PortError says that the port for QUIC or for SSH cannot be opened.
	PortError struct{ error }
	// MetricsError says the same of the metrics port.
	MetricsError struct{ error }
	// AdvertiseError says that Config.Advertise is no address.
	AdvertiseError struct{ error }
	// InviteFileError says that Config.InviteFile cannot be written.
	InviteFileError struct{ error }
)

// pageFiles is a variable so that tests can stand in for a build without the browser client.
var pageFiles = web.Files()

// Server is a running host. Its fields do not change once Start has returned.
type Server struct {
	*live.Host
	Monitor    *monitor.Monitor
	Scores     *scores.Keeper
	Invite     transport.Invite
	InviteFile string    // "" if there is none
	Private    bool      // the invite's address is out of reach from the internet
	Findable   bool      // the state folder leads a join with no invite here
	TCP        bool      // the port is open on TCP too
	NoTCP      error     // why it is not, if that was asked for
	WebURL     string    // Config's
	SSH        SSHAccess // zero without an SSH port

	config  Config
	keys    keys
	update  statefile.Update
	page    *web.Page
	gate    *sshgate.Gate // nil without an SSH port
	tickets tickets
	guests  atomic.Int64 // ever
	failure chan error
	closers []func() // in the order of opening
}

// Start returns once every port is open and every file is written.
// After an error nothing is left open, and no file has changed.
func Start(config Config) (*Server, error) {
	s := &Server{Monitor: monitor.New(config.Host.Program), WebURL: config.WebURL, config: config, failure: make(chan error, 1)}
	steps := []func() error{
		s.loadIdentity, s.loadPassword,
		s.keepScores, s.listen, s.checkWebURL, s.makeInvite, s.listenSSH, s.serveMetrics,
		s.draftKeys, s.draftInvite,
		s.announce, s.update.Commit, s.shareKeys,
	}
	for _, step := range steps {
		if err := step(); err != nil {
			s.update.Discard()
			s.Close()
			return nil, err
		}
	}
	s.logNewKeys()
	if s.NoTCP != nil {
		s.config.Log.Warn().Err(s.NoTCP).Msg("the host runs on UDP alone")
	}
	s.watchSocket()
	s.serveSSH()
	return s, nil
}

// Failed delivers the error of the first part that stops for good. The server should then be closed.
func (s *Server) Failed() <-chan error { return s.failure }

func (s *Server) watchSocket() {
	ctx, cancel := context.WithCancel(context.Background())
	s.closers = append(s.closers, cancel)
	go func() {
		select {
		case err := <-s.Host.Failed():
			s.fail(err)
		case <-ctx.Done():
		}
	}()
}

// fail logs the end of a part, and reports it.
func (s *Server) fail(err error) {
	s.config.Log.Error().Err(err).Msg("a part of the host has failed")
	select {
	case s.failure <- err:
	default:
	}
}

func (s *Server) keepScores() error {
	s.Scores = scores.Open(s.config.Folder, s.config.Log)
	s.closers = append(s.closers, s.Scores.Close)
	s.config.Host.Schema = shooter.ForPeople(s.config.Opening, s.Scores.Best)
	return nil
}

func (s *Server) listen() (err error) {
	config := s.config.HostConfig
	config.Host.Observe = func(who *host.Source, event protocol.Event) {
		s.config.Host.Observe(who, event)
		s.Monitor.Host(who, event)
		s.Scores.Host(who, event)
	}
	s.page = web.New(pageFiles, config.Host.OneRoom)
	config.Listen.HTTPHandler = s.page
	lent := config.Listen.TCP && (samePort(config.Listen.Address, s.config.SSH.Address) || samePort(config.Listen.Address, s.config.Metrics))
	config.Listen.TCP = config.Listen.TCP && !lent
	s.Host, err = live.StartHost(config)
	if err != nil {
		return PortError{err}
	}
	s.closers = append(s.closers, s.Host.Close)
	s.NoTCP = s.Host.NoTCP()
	if lent {
		s.NoTCP = fmt.Errorf("TCP port %d is given to SSH or to the metrics", s.Addr().Port())
	}
	s.TCP = config.Listen.TCP && s.NoTCP == nil
	return nil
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

// samePort reports whether two addresses name one port number.
func samePort(a, b string) bool {
	_, first, _ := net.SplitHostPort(a)
	_, second, _ := net.SplitHostPort(b)
	return first == second && strings.Trim(first, "0") != ""
}

func (s *Server) serveMetrics() error {
	if s.config.Metrics == "" {
		return nil
	}
	listener, err := net.Listen(transport.ListenNetwork("tcp", s.config.Metrics), s.config.Metrics)
	if err != nil {
		return MetricsError{err}
	}
	s.addMetrics()
	failed := func(err error) { s.fail(fmt.Errorf("stopped serving metrics: %w", err)) }
	s.closers = append(s.closers, monitor.Serve(listener, s.Monitor.Handler(s.Stats), failed))
	s.config.Log.Info().Stringer("address", listener.Addr()).Msg("serving /metrics, /healthz and /readyz")
	return nil
}

// Describe makes a run's report that of this host.
func (s *Server) Describe(run *measure.Run, link string) {
	run.Describe(s.config.Host.Setup, s.config.Host.Settings, link, s.Addr().String())
	s.Stats().Report(run.Metrics)
}

// Close tells the guests and the clients, and returns once they are gone. Call it once.
func (s *Server) Close() {
	for _, closer := range slices.Backward(s.closers) {
		closer()
	}
}
