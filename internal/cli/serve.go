package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"ghostfire/internal/engine/fault"
	"ghostfire/internal/engine/measure"
	"ghostfire/internal/server"
	"ghostfire/internal/shooter"
	"ghostfire/internal/shooter/checks"
	"ghostfire/internal/statefile"
	"ghostfire/world"
)

type serveFlags struct {
	hosting
	limits      limitFlags
	printInvite bool
	drain       time.Duration
}

func (a *app) serveCommand() *cobra.Command {
	f := &serveFlags{}
	command := &cobra.Command{
		Use:   "serve",
		Short: "Run a dedicated host with many rooms",
		Long: "Run a dedicated host with many rooms and no screen. Its key, and so its invite,\nsurvives a restart. " +
			"The first line of stdout is the invite on a terminal or with\n--print-invite, and otherwise the path of the file that holds it.",
		Example: `  ghostfire serve
  ghostfire serve --advertise game.example.org --metrics 127.0.0.1:7778
  ghostfire serve --rotate                   old invites stop working`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return a.serve(command.Context(), f) },
	}
	flags := command.Flags()
	f.registerReachable(flags)
	flags.StringVar(&f.config.Metrics, "metrics", "", "serve /metrics, /healthz and /readyz over HTTP on this `ADDR`")
	flags.BoolVar(&f.printInvite, "print-invite", false, "print the invite, which is a secret, even when stdout is no terminal")
	flags.BoolVar(&f.config.Rotate, "rotate", false, "replace the key, the invite and the SSH password")
	flags.IntVar(&f.config.SSH.FPS, "fps", 30, "draw at most `N` frames a second for SSH guests")
	flags.DurationVar(&f.drain, "drain", 0, "on SIGTERM, admit no new players, and exit when the rooms are empty or this `TIME` is up")
	f.limits.register(flags)
	f.register(flags, "write the invite to this `FILE` (default: ghostfire/invite under XDG_STATE_HOME)")
	return reporting(command, daemon)
}

func (a *app) serve(ctx context.Context, f *serveFlags) error {
	folder, folderErr := statefile.FolderForKeys()
	if err := cmp.Or(f.prepare(), checkFPS(f.config.SSH.FPS), f.limits.check(), folderErr); err != nil {
		return err
	}
	if f.network.faults.Count(fault.Outage) < len(f.network.faults) {
		return errors.New("serve has no client of its own, so the only fault that it can plant is an outage")
	}
	if a.json && f.printInvite {
		return errors.New("--print-invite has no effect with --json, which prints only the report: read --invite-file")
	}
	if f.drain < 0 {
		return fmt.Errorf("--drain is %v: it must not be negative", f.drain)
	}
	// The variable also tells join and smoke where a saved invite is.
	if path := f.config.InviteFile; path == os.Getenv(variableFor("invite-file")) && server.HoldsOtherInvite(folder, path) {
		a.log.Warn().Str("file", path).Msg("GHOSTFIRE_INVITE_FILE holds another host's invite, so this host's invite goes to the state folder")
		f.config.InviteFile = ""
	}
	f.config.StartMode = world.StartInLobby
	f.limits.apply(&f.config)
	a.signals.drains.Store(f.drain > 0)
	f.config.KeepKeys = true
	f.config.Folder = folder
	return f.withServer(ctx, a, "serve", func(ctx context.Context, s *server.Server) error {
		a.printAccess(s, f.printInvite || a.stdout.terminal)
		ctx, cancel := within(ctx, f.run.duration)
		defer cancel()
		<-ctx.Done()
		if errors.Is(context.Cause(ctx), errInterrupted) {
			if err := s.DrainFor(a.signals.again, f.drain); err != nil {
				return networkError{err}
			}
		}
		a.log.Info().Msg("stopping")
		run := measure.NewRun(measure.Metrics{measure.Desyncs: float64(s.Desyncs())}, shooter.Schema.TickRate, checks.Extras)
		s.Describe(run, f.network.name)
		a.conclude(run, f.requirements, nil)
		return nil
	})
}

// printAccess says how to get in. Stdout may be a log, so unless secrets may be shown it names their files.
func (a *app) printAccess(s *server.Server, showSecrets bool) {
	lines := []string{s.InviteFile}
	if showSecrets {
		lines[0] = s.Invite.Reveal()
	}
	if s.SSH.Command != "" {
		lines = append(lines, s.SSH.Command, "host key: "+s.SSH.Fingerprint)
		if s.SSH.Password != "" && showSecrets {
			lines = append(lines, "password: "+s.SSH.Password)
		} else if s.SSH.Password != "" {
			lines = append(lines, "password file: "+s.SSH.PasswordFile)
		}
	}
	link, advice := s.BrowserURL()
	if link != "" && showSecrets {
		lines = append(lines, "browser: "+link)
	}
	if !a.json {
		fmt.Fprintln(a.stdout.queue, strings.Join(lines, "\n"))
		a.stdout.queue.Flush()
	}
	if err := a.stdout.queue.Err(); err != nil {
		a.log.Error().Err(err).Msg("cannot print how to get in, and the host goes on")
	}
	a.log.Info().Str("version", programVersion()).Stringer("listen", s.Addr()).Bool("tcp", s.TCP).Str("web_url", s.WebURL).
		Str("advertised", s.Invite.Address).Str("invite_file", s.InviteFile).Msg("serving")
	if advice != "" {
		a.log.Info().Msg(advice)
	}
	if s.Private && !s.Addr().Addr().IsLoopback() {
		a.log.Warn().Msg("the invite's address is private: for guests on other networks, use --advertise, or have them use --address")
	}
}
