package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"strings"
	"sync/atomic"

	"github.com/spf13/cobra"

	"ghostfire/internal/server/monitor"
	"ghostfire/snapshot"
	"ghostfire/snapshot/fault"
	"ghostfire/snapshot/host"
	"ghostfire/snapshot/report"
	"ghostfire/transport"
)

type serveFlags struct {
	hostFlags
	metrics             string
	printInvite, rotate bool
	fps                 int
}

func (a *app) serveCommand() *cobra.Command {
	f := &serveFlags{}
	command := &cobra.Command{
		Use:   "serve",
		Short: "Run a dedicated host with many rooms",
		Long: "Run a dedicated host with many rooms and no screen. Its key, and so its invite,\nsurvives a restart. " +
			"The first line of stdout is the invite on a terminal or with\n--print-invite, and otherwise the path of the file that holds it.",
		Example: `  ghostfire serve
  ghostfire serve --advertise game.example.org --metrics 127.0.0.1:9100
  ghostfire serve --rotate                   old invites stop working`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return a.serve(command.Context(), f) },
	}
	flags := command.Flags()
	f.registerReachable(flags)
	flags.StringVar(&f.metrics, "metrics", "", "serve /metrics and /healthz over HTTP on this `ADDR`")
	flags.BoolVar(&f.printInvite, "print-invite", false, "print the invite, which is a secret, even when stdout is no terminal")
	flags.BoolVar(&f.rotate, "rotate", false, "replace the key, the invite and the SSH password")
	flags.IntVar(&f.fps, "fps", 30, "draw at most `N` frames a second for SSH guests")
	f.register(flags, "write the invite to this `FILE` (default: ghostfire/invite under XDG_STATE_HOME)")
	return reporting(command)
}

func (a *app) serve(ctx context.Context, f *serveFlags) error {
	s, err := f.prepare()
	if err = cmp.Or(err, checkFPS(f.fps)); err != nil {
		return err
	}
	if s.network.faults.Count(fault.Outage) < len(s.network.faults) {
		return errors.New("serve has no client of its own, so the only fault that it can plant is an outage")
	}
	if a.json && f.printInvite {
		return errors.New("--print-invite has no effect with --json, which prints only the report: read --invite-file")
	}
	s.config.Host.Game.Lobby, s.inviteFile = true, cmp.Or(s.inviteFile, a.folder.Path("invite"))
	identityFile := a.folder.Path("identity")
	s.config.Listen.Identity, err = transport.LoadIdentity(identityFile)
	isNew := f.rotate || errors.Is(err, fs.ErrNotExist)
	if isNew {
		s.config.Listen.Identity = transport.NewIdentity()
	} else if err != nil {
		return err
	}

	counts := monitor.New()
	s.config.Ticked = counts.Ticked
	var desyncs atomic.Int64
	countDesyncs := func(_ *host.Who, event snapshot.Event) {
		if opened, ok := event.(*snapshot.Opened); ok && opened.Cause.IsDesync() {
			desyncs.Add(1)
		}
	}
	defer s.stop()
	if err := s.start(a, "serve", counts.Host, countDesyncs); err != nil {
		return err
	}
	if err := s.serveMetrics(a, f.metrics, counts); err != nil {
		return err
	}
	passwordFile := a.folder.Path("ssh_password")
	if f.rotate {
		if err := os.Remove(passwordFile); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	ssh, err := s.startSSH(a, f.fps, func() (string, error) { return keptPassword(passwordFile) })
	if err != nil {
		return err
	}
	// Only now, so that a start that fails leaves the old invite working.
	if isNew {
		if err := s.config.Listen.Identity.Save(identityFile); err != nil {
			return fmt.Errorf("cannot keep the host's key: %w; %s", err, stateHint)
		}
	}
	if err := s.publish(); err != nil {
		return err
	}
	a.announce(s, ssh, passwordFile, f.printInvite || isTerminal(a.stdout))

	ctx, cancel := within(ctx, f.run.duration)
	defer cancel()
	<-ctx.Done()
	a.logging.Info().Msg("stopping")
	run := &report.Run{Metrics: report.Metrics{report.Desyncs: float64(desyncs.Load())}, Checks: []report.Check{}}
	s.describe(run)
	a.conclude(run, s.requirements, nil)
	return nil
}

func (s *hosting) serveMetrics(a *app, address string, counts *monitor.Monitor) error {
	if address == "" {
		return nil
	}
	if err := checkAddress("--metrics", address); err != nil {
		return err
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return networkError{fmt.Errorf("--metrics: %w", err)}
	}
	s.undo = append(s.undo, monitor.Serve(listener, counts.Handler(s.host.Stats, s.config.Clock)))
	a.logging.Info().Stringer("address", listener.Addr()).Msg("serving /metrics and /healthz")
	return nil
}

// announce says how to get in. Stdout may be a log, so unless secrets may be shown it names their files.
func (a *app) announce(s *hosting, ssh *sshAccess, passwordFile string, showSecrets bool) {
	lines := []string{s.inviteFile}
	if showSecrets {
		lines[0] = s.invite.Reveal()
	}
	if ssh != nil {
		lines = append(lines, ssh.command, "host key: "+ssh.fingerprint)
		if ssh.password != "" && showSecrets {
			lines = append(lines, "password: "+ssh.password)
		} else if ssh.password != "" {
			lines = append(lines, "password file: "+passwordFile)
		}
	}
	if !a.json {
		fmt.Fprintln(a.stdout, strings.Join(lines, "\n"))
	}
	a.logging.Info().Stringer("listen", s.host.Addr()).Str("advertised", s.invite.Address).Str("invite_file", s.inviteFile).Msg("serving")
	if s.private && !s.host.Addr().Addr().IsLoopback() {
		a.logging.Warn().Msg("the invite's address is private: for guests on other networks, use --advertise, or have them use --address")
	}
}
