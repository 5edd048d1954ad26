package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"strings"

	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/measure"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/lab"
	"ghostfire/internal/record"
	"ghostfire/internal/server"
	"ghostfire/internal/shooter"
	"ghostfire/internal/statefile"
	"ghostfire/world"
)

// hostAndPlay implements the play and host commands. It starts a host with one room, and joins that host as an ordinary
// client. The play command listens only on loopback, starts without waiting for a partner, and lets the player change
// the sync profile and the emulated link from the game's network panel.
func (a *app) hostAndPlay(ctx context.Context) error {
	folder, folderErr := statefile.DefaultFolder()
	if err := cmp.Or(a.configureServer(folder), a.checkTerminal(), folderErr); err != nil {
		return err
	}
	a.server.Host.OneRoom = true
	var hostControls *shooter.HostControls
	if a.command == "play" {
		a.server.Listen.Address = "127.0.0.1:0"
		a.server.StartMode = world.StartAfterCountdown
		hostControls = shooter.NewHostControls(&a.server.HostConfig, a.link.Name())
	}
	return a.withServer(ctx, func(ctx context.Context, s *server.Server) error {
		// A recording is judged by the profile in its header, so the profile cannot change while recording.
		if hostControls != nil && a.recordFile == "" {
			hostControls.SetProfile = s.SetProfile
		}
		config := playerConfig{hostControls: hostControls, lobbyText: a.lobbyText(s), keeper: s.Scores}
		config.Invite = s.LocalInvite()
		config.Client = a.clientConfig(rand.Text())
		run, _, err := a.play(ctx, config)
		if run != nil {
			s.Describe(run, a.link.Name())
			a.addRun(run, err)
		}
		return err
	})
}

// lobbyText returns the lines with which the lobby tells a partner how to join.
func (a *app) lobbyText(s *server.Server) []string {
	lines := []string{joinPrefix + s.Invite.Reveal()}
	paragraph := func(text ...string) {
		lines = append(lines, "")
		lines = append(lines, text...)
	}
	if url, advice := s.BrowserURL(); url != "" {
		paragraph("Or in a browser:", url)
	} else if advice != "" {
		paragraph(advice)
	}
	switch {
	case a.command == "play":
		reach := "That works on this machine only."
		if s.Findable {
			reach += " As the same user, `ghostfire join` is enough."
		}
		paragraph(reach, "For a partner elsewhere, start with `ghostfire host`.")
	case a.server.Advertise == "" && s.Addr().Addr().IsLoopback():
		paragraph("That works on this machine only, for any of its users.")
	case s.Private:
		paragraph("That address is private. For a partner on another network, host with", "--advertise and your public address, or have them join with --address.")
	}
	if s.NoTCP != nil {
		paragraph("The TCP port is in use, so players can join only over UDP.")
	} else if s.WebURL != "" {
		paragraph("Where UDP is blocked, add: --address " + s.WebURL)
	}
	if s.SSH.Command != "" {
		credentials := "with a key from --authorized-keys"
		if s.SSH.Password != "" {
			credentials = "password: " + s.SSH.Password
		}
		paragraph("Or: "+s.SSH.Command+"   "+credentials, "Host key: "+s.SSH.Fingerprint)
	}
	return lines
}

// serve implements the serve command. It runs a dedicated host until --duration is up or a signal comes. After a signal
// it waits up to --drain for the rooms to empty.
func (a *app) serve(ctx context.Context) error {
	folder, folderErr := statefile.FolderForKeys()
	if err := cmp.Or(a.configureServer(folder), folderErr); err != nil {
		return err
	}
	if a.faults.Count(measure.FaultOutage) < len(a.faults) {
		return errors.New("serve has no client of its own, so the only fault that it can inject is an outage")
	}
	// Users also set GHOSTFIRE_INVITE_FILE for join and smoke. Do not overwrite an invite that they saved for those commands.
	if a.inviteFile == os.Getenv(variableFor("invite-file")) && server.HoldsOtherInvite(folder, a.inviteFile) {
		a.log.Warn().Str("file", a.inviteFile).Msg("GHOSTFIRE_INVITE_FILE holds another host's invite, so this host's invite goes to the state folder")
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
		a.log.Info().Msg("stopping")
		run := measure.NewRun(measure.Metrics{measure.Desyncs: float64(s.Desyncs())}, shooter.Schema.TickRate, labGame.Extras)
		s.Describe(run, a.link.Name())
		a.addRun(run, nil)
		return nil
	})
}

// hostLimits returns the default limits, changed by the --max flags.
func (a *app) hostLimits() host.Limits {
	limits := host.DefaultLimits()
	limits.Players.Rooms, limits.SmokeTests.Rooms = a.maxRooms, a.maxRooms
	limits.SmokeTests.Load = a.maxTestLoad
	if a.maxClients > 0 {
		limits.Players.Clients, limits.SmokeTests.Clients = a.maxClients, a.maxClients
		// The operator has chosen the scenario too, so raise the load limit to fit that many players.
		scenario, _ := shooter.Schema.Scenario(a.setup) // chooseSetup has checked it
		limits.Players.Load = a.maxClients * scenario.MaxEntities(a.setup.Entities)
	}
	return limits
}

// printAccess prints and logs how to join a dedicated host. Stdout may end up in a log, so the invite and the SSH
// password are printed only on a terminal or with --print-invite. Otherwise the paths of their files are printed.
func (a *app) printAccess(s *server.Server) {
	url, advice := s.BrowserURL()
	showSecrets := a.printInvite || a.stdout.terminal
	invite, password := s.InviteFile, "password file: "+s.SSH.PasswordFile
	if showSecrets {
		invite, password = s.Invite.Reveal(), "password: "+s.SSH.Password
	}
	lines := []string{invite}
	if s.SSH.Command != "" {
		lines = append(lines, s.SSH.Command, "host key: "+s.SSH.Fingerprint)
	}
	if s.SSH.Password != "" {
		lines = append(lines, password)
	}
	if url != "" && showSecrets {
		lines = append(lines, "browser: "+url)
	}
	if !a.json {
		fmt.Fprintln(a.stdout.queue, strings.Join(lines, "\n"))
		a.stdout.queue.Flush()
	}
	if err := a.stdout.queue.Err(); err != nil {
		a.log.Error().Err(err).Msg("cannot print how to join; the host keeps running")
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

// configureServer completes a.server with what all hosting commands have in common. It opens nothing.
func (a *app) configureServer(folder statefile.Folder) (err error) {
	if err := a.planRealTime(); err != nil {
		return err
	}
	config := &a.server
	if config.WebURL != "" {
		if config.WebURL, err = server.ParseWebURL(config.WebURL); err != nil {
			return fmt.Errorf("--web-url %w", err)
		}
	}
	config.Host = host.Config{
		Name: rand.Text(), Program: programVersion(), Schema: shooter.Schema, Setup: a.setup, Settings: a.settings, SeatHold: a.peerTimeout,
	}
	config.Clock = a.clock
	config.Folder = folder
	config.InviteFile = a.inviteFile
	config.StartMode = world.StartInLobby
	config.Listen.Emulation = a.emulation
	config.SSH.Client = a.clientConfig("")
	config.SSH.FPS = a.fps
	config.SSH.Observe = a.events.Client
	config.Losses = a.outputLosses
	config.Log = a.log.Logger
	config.OnPanic = a.beforeCrash
	return nil
}

// withServer opens the outputs, starts the configured server, calls run, and stops the server. If one of the server's
// listeners fails, withServer cancels run's context and returns that failure.
func (a *app) withServer(ctx context.Context, run func(context.Context, *server.Server) error) error {
	config := a.server
	header := newHeader(a.setup, a.settings, a.link.Name())
	header.Host = config.Host.Name
	// A supervisor may restart serve with the same flags, so serve keeps earlier recordings under other names.
	if err := a.openOutputs(ctx, header, record.Options{PlayOnly: true, Limit: int64(a.recordLimit), Rotate: config.KeepKeys}); err != nil {
		return err
	}
	defer a.closeRecording()
	config.Listen.Tap = a.tap.Tap
	config.Host.Observe = func(source *host.Source, event protocol.Event) {
		a.hostEvent(source, event)
		if tune := a.server.Host.Observe; tune != nil { // set by shooter.NewHostControls
			tune(source, event)
		}
	}
	s, err := server.Start(config)
	if err != nil {
		return explainStart(err)
	}
	defer s.Close()
	a.log.Begin()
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
		return networkError{lab.FlagError("metrics", err)}
	case errors.As(err, &server.AdvertiseError{}):
		return lab.FlagError("advertise", err)
	case errors.As(err, &server.InviteFileError{}):
		return lab.FlagError("invite-file", err)
	}
	return err
}
