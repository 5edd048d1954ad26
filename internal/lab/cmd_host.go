package lab

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"strings"

	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/live"
	"ghostfire/internal/engine/measure"
	"ghostfire/internal/server"
	"ghostfire/internal/statefile"
)

// hostAndPlay implements the play and host commands. It starts a host with one room, and joins that host as an ordinary
// client. The play command listens only on loopback.
func (a *App) hostAndPlay(ctx context.Context) error {
	folder, folderErr := statefile.DefaultFolder(a.Schema.Name)
	if err := cmp.Or(a.configureServer(folder), a.checkTerminal(), folderErr); err != nil {
		return err
	}
	a.server.Host.OneRoom = true
	if a.Command == "play" {
		a.server.Listen.Address = "127.0.0.1:0"
	}
	return a.withServer(ctx, func(ctx context.Context, s *server.Server) error {
		a.Invite = s.Invite.Reveal()
		run, _, err := a.play(ctx, live.ClientConfig{Invite: s.LocalInvite(), Client: a.ClientConfig(rand.Text())}, nil)
		if run != nil {
			s.Describe(run, a.Link.Name())
			a.addRun(run, err)
		}
		return err
	})
}

// serve implements the serve command. It runs a dedicated host until --duration is up or a signal comes. After a signal
// it waits up to --drain for the rooms to empty.
func (a *App) serve(ctx context.Context) error {
	folder, folderErr := statefile.FolderForKeys(a.Schema.Name)
	if err := cmp.Or(a.configureServer(folder), folderErr); err != nil {
		return err
	}
	if a.faults.Count(measure.FaultOutage) < len(a.faults) {
		return errors.New("serve has no client of its own, so the only fault that it can inject is an outage")
	}
	// Users also set the variable of --invite-file for join and smoke. Do not overwrite an invite that they saved for those commands.
	if a.inviteFile == os.Getenv(a.variableFor("invite-file")) && server.HoldsOtherInvite(folder, a.inviteFile) {
		a.Log.Warn().Str("file", a.inviteFile).Msg(a.variableFor("invite-file") + " holds another host's invite, so this host's invite goes to the state folder")
		a.server.InviteFile = ""
	}
	a.server.KeepKeys = true
	a.server.Host.Limits = a.hostLimits()
	a.signals.draining.Store(a.drain > 0)
	return a.withServer(ctx, func(ctx context.Context, s *server.Server) error {
		a.printAccess(s)
		ctx, cancel := a.forDuration(ctx)
		defer cancel()
		<-ctx.Done()
		if errors.Is(context.Cause(ctx), errInterrupted) {
			if err := s.DrainFor(a.signals.second, a.drain); err != nil {
				return networkError{err}
			}
		}
		a.Log.Info().Msg("stopping")
		run := measure.NewRun(measure.Metrics{measure.Desyncs: float64(s.Desyncs())}, a.Schema.TickRate, a.Extras)
		s.Describe(run, a.Link.Name())
		a.addRun(run, nil)
		return nil
	})
}

// hostLimits returns the default limits, changed by the --max flags.
func (a *App) hostLimits() host.Limits {
	limits := host.DefaultLimits()
	limits.Players.Rooms, limits.SmokeTests.Rooms = a.maxRooms, a.maxRooms
	limits.SmokeTests.Load = a.maxTestLoad
	if a.maxClients > 0 {
		limits.Players.Clients, limits.SmokeTests.Clients = a.maxClients, a.maxClients
		// The operator has chosen the scenario too, so raise the load limit to fit that many players.
		limits.Players.Load = a.maxClients * a.maxEntities(a.setup)
	}
	return limits
}

// printAccess prints and logs how to join a dedicated host. Stdout may end up in a log, so secrets such as the invite
// are printed only on a terminal or with --print-invite. Otherwise the paths of their files are printed.
func (a *App) printAccess(s *server.Server) {
	showSecrets := a.printInvite || a.Stdout.terminal
	lines, logLine := []string{s.InviteFile}, a.Log.Info()
	if showSecrets {
		lines[0] = s.Invite.Reveal()
	}
	var advice string
	if a.Access != nil {
		lines, advice = a.Access(lines, showSecrets, logLine)
	}
	if !a.JSON {
		fmt.Fprintln(a.Stdout.queue, strings.Join(lines, "\n"))
		a.Stdout.queue.Flush()
	}
	if err := a.Stdout.queue.Err(); err != nil {
		a.Log.Error().Err(err).Msg("cannot print how to join; the host keeps running")
	}
	logLine.Str("version", a.Version).Stringer("listen", s.Addr()).Bool("tcp", s.TCP).
		Str("advertised", s.Invite.Address).Str("invite_file", s.InviteFile).Msg("serving")
	if advice != "" {
		a.Log.Info().Msg(advice)
	}
	if s.Private && !s.Addr().Addr().IsLoopback() {
		a.Log.Warn().Msg("the invite's address is private: for players on other networks, use --advertise, or have them use --address")
	}
}

// configureServer completes a.server with what all hosting commands have in common. It opens nothing.
func (a *App) configureServer(folder statefile.Folder) error {
	if err := a.planRealTime(); err != nil {
		return err
	}
	config := &a.server
	config.Host = host.Config{
		Name: rand.Text(), Program: a.Version, Schema: a.Schema, Setup: a.setup, Settings: a.settings, SeatHold: a.peerTimeout,
		Observe: a.hostEvent,
	}
	config.Clock = a.clock
	config.Folder = folder
	config.InviteFile = a.inviteFile
	config.Listen.Emulation = a.emulation
	config.Outputs = []server.Output{{Name: "log", Failures: a.Log.Failed, Dropped: a.Log.Dropped}}
	config.Log = a.Log.Logger
	config.OnPanic = a.beforeCrash
	return nil
}

// withServer opens the outputs, starts the configured server, calls run, and stops the server. If one of the server's
// listeners fails, withServer cancels run's context and returns that failure.
func (a *App) withServer(ctx context.Context, run func(context.Context, *server.Server) error) error {
	if err := a.openOutputs(ctx, a.setup, a.settings, a.Link.Name()); err != nil {
		return err
	}
	defer a.closeRecording()
	a.server.Listen.Tap = a.tap.Tap
	start := server.Start
	if a.StartServer != nil {
		start = a.StartServer
	}
	s, err := start(a.server)
	if err != nil {
		return explainStart(err)
	}
	defer s.Close()
	a.Log.Begin()
	a.beginRecording()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		select {
		case err := <-s.Failed():
			cancel(networkError{err})
		case <-ctx.Done():
		}
	}()
	err = run(ctx, s)
	if failure, failed := errors.AsType[networkError](context.Cause(ctx)); failed {
		return failure
	}
	return err
}

// explainStart prefixes an error of server.Start with the flag that caused it, and wraps a failure to listen in
// networkError, which selects the exit code.
func explainStart(err error) error {
	switch {
	case errors.As(err, &server.PortError{}):
		return networkError{err}
	case errors.As(err, &server.MetricsError{}):
		return networkError{FlagError("metrics", err)}
	case errors.As(err, &server.AdvertiseError{}):
		return FlagError("advertise", err)
	case errors.As(err, &server.InviteFileError{}):
		return FlagError("invite-file", err)
	}
	return err
}

// PrintInvite prints the command with which others join, if this process hosts the game. The invite is a secret, so it
// is printed only on a terminal. It returns once the line is written, so that the game can then take over the screen.
func (a *App) PrintInvite() {
	if a.Invite != "" && a.Stderr.terminal {
		fmt.Fprintln(a.Stderr, "Others can join with:", a.Schema.Name, "join", a.Invite)
		a.Stderr.queue.Flush()
	}
}
