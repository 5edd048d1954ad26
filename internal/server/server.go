// Package server is a running host: the QUIC port and its keys, the files
// that lead guests to it, its metrics, and the sessions of SSH guests (ssh.go).
package server

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"slices"
	"sync/atomic"

	"github.com/rs/zerolog"

	"ghostfire/internal/server/monitor"
	"ghostfire/internal/server/statefile"
	"ghostfire/snapshot"
	"ghostfire/snapshot/host"
	"ghostfire/snapshot/live"
	"ghostfire/snapshot/report"
	"ghostfire/transport"
)

const (
	identityFile = "identity" // in the state folder
	stateHint    = "point XDG_STATE_HOME at a folder that can be written"
)

// Config describes a server. Without a metrics address, an SSH address or an invite file, that part is left out.
type Config struct {
	live.HostConfig        // but for the listener's Identity
	Advertise       string // HOST[:PORT] for the invite, in place of this machine's own
	InviteFile      string
	Metrics         string // a TCP address, for /metrics and /healthz
	SSH             SSHConfig
	Folder          statefile.Folder
	KeepKeys        bool // in the Folder; otherwise the invite and the SSH password die with the server
	Rotate          bool // replace the kept ones
	Log             zerolog.Logger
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

// Server is a running host. Its fields do not change once Start has returned.
type Server struct {
	*live.Host
	Monitor  *monitor.Monitor
	Invite   transport.Invite
	Private  bool      // the invite's address is out of reach from the internet
	Findable bool      // the state folder leads a join with no invite here
	SSH      SSHAccess // zero without an SSH port

	config           Config
	mustSaveIdentity bool
	mustSavePassword bool
	guests           atomic.Int64 // ever
	closers          []func()     // in the order of opening
}

// Start returns once every port is open and every file is written. After an error nothing is left open.
func Start(config Config) (*Server, error) {
	s := &Server{Monitor: monitor.New(config.Host.Program), config: config}
	// The secrets are saved late, so that a start that fails leaves the old ones working.
	steps := []func() error{s.loadIdentity, s.listen, s.announce, s.serveMetrics, s.loadPassword, s.serveSSH, s.savePassword, s.saveIdentity, s.writeInvite}
	for _, step := range steps {
		if err := step(); err != nil {
			s.Close()
			return nil, err
		}
	}
	return s, nil
}

// loadIdentity makes a new one unless there is a kept one to use.
func (s *Server) loadIdentity() (err error) {
	if s.config.KeepKeys && !s.config.Rotate {
		s.config.Listen.Identity, err = transport.LoadIdentity(s.config.Folder.Path(identityFile))
		if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	s.config.Listen.Identity = transport.NewIdentity()
	s.mustSaveIdentity = s.config.KeepKeys
	return nil
}

func (s *Server) saveIdentity() error {
	if !s.mustSaveIdentity {
		return nil
	}
	if err := s.config.Listen.Identity.Save(s.config.Folder.Path(identityFile)); err != nil {
		return fmt.Errorf("cannot keep the host's key: %w; %s", err, stateHint)
	}
	return nil
}

func (s *Server) listen() (err error) {
	config := s.config.HostConfig
	config.Host.Observe = func(who *host.Who, event snapshot.Event) {
		s.config.Host.Observe(who, event)
		s.Monitor.Host(who, event)
	}
	s.Host, err = live.StartHost(config)
	if err != nil {
		return PortError{err}
	}
	s.closers = append(s.closers, s.Host.Close)
	return nil
}

// announce makes the invite, and leaves one in the state folder for this user's own joins.
func (s *Server) announce() error {
	address, private, err := transport.Advertise(s.config.Advertise, os.Getenv("SSH_CONNECTION"), s.Addr())
	if err != nil {
		return AdvertiseError{err}
	}
	s.Invite = s.config.Listen.Identity.Invite(address)
	s.Private = private
	claim, err := s.config.Folder.Announce(s.LocalInvite().Reveal())
	s.closers = append(s.closers, claim.Release)
	s.Findable = err == nil
	if err != nil {
		s.config.Log.Warn().Err(err).Msg("a plain `ghostfire join` will not find this host: give it the invite")
	}
	return nil
}

func (s *Server) serveMetrics() error {
	if s.config.Metrics == "" {
		return nil
	}
	listener, err := net.Listen("tcp", s.config.Metrics)
	if err != nil {
		return MetricsError{err}
	}
	failed := func(err error) { s.config.Log.Error().Err(err).Msg("the metrics port has failed") }
	s.closers = append(s.closers, monitor.Serve(listener, s.Monitor.Handler(s.Stats), failed))
	s.config.Log.Info().Stringer("address", listener.Addr()).Msg("serving /metrics and /healthz")
	return nil
}

func (s *Server) writeInvite() error {
	if s.config.InviteFile == "" {
		return nil
	}
	if err := statefile.WriteSecret(s.config.InviteFile, s.Invite.Reveal()); err != nil {
		return InviteFileError{err}
	}
	return nil
}

// Describe makes a run's report that of this host.
func (s *Server) Describe(run *report.Run, link string) {
	run.Describe(s.config.Host.Setup, s.config.Host.Settings, link, s.Addr().String())
	s.Stats().Report(run.Metrics)
}

// Close tells the guests and the clients, and returns once they are gone. Call it once.
func (s *Server) Close() {
	for _, closer := range slices.Backward(s.closers) {
		closer()
	}
}
