package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"ghostfire/internal/engine/live"
	"ghostfire/internal/engine/measure"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/lab"
	"ghostfire/transport"
	"ghostfire/world"
)

// minSmoke leaves a second to measure after the one that warms up.
const minSmoke = 2 * time.Second

type smokeFlags struct {
	clients  int
	remote   bool
	invite   inviteFlags
	route    routeFlags
	baseline baselineFlag
	setupFlags
}

func (a *app) smokeCommand() *cobra.Command {
	f := &smokeFlags{}
	command := &cobra.Command{
		Use:   "smoke [INVITE]",
		Short: "Have bots play over real QUIC, and give a verdict",
		Long: "Have bots play over real QUIC, and check that the game was playable for each of\n" +
			"them, that the replicas equal the host and that a player would get in. With an\n" +
			"invite it tests that host, in rooms of its own; with none it starts a host on\n" +
			"loopback. Only what --link and --fault plant is allowed for.\n\n" +
			"Exit codes: 0 passed, 1 a check failed, 2 bad input, 3 could not get in.",
		Example: `  ghostfire smoke
  ghostfire smoke --link 4g
  ghostfire smoke --remote --require 'rtt_ms<80' --json
  ghostfire smoke --invite-file invite --clients 200 --scenario swarm`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error { return a.smoke(command.Context(), f, args) },
	}
	flags := command.Flags()
	flags.IntVar(&f.clients, "clients", 2, "`N` bots, two to a room")
	flags.BoolVar(&f.remote, "remote", false, "exit 2 if there is no invite, instead of testing a host of its own")
	f.invite.register(flags)
	f.route.register(flags, transport.UDP)
	f.baseline.register(flags)
	f.observe.tap.register(flags)
	f.register(flags, setup{scenario: world.Tour, seed: 1, duration: 6 * time.Second, connect: connectTimeout})
	return reporting(command)
}

func (a *app) smoke(ctx context.Context, f *smokeFlags, args []string) error {
	clock := live.NewClock()
	setup, gameErr := f.game.setup()
	settings, changes, syncErr := f.sync.resolve(f.sync.profile)
	requirements, runErr := f.run.requirements()
	network, linkErr := f.link.network(clock, f.run.duration, setup.Seed)
	invite, inviteErr := f.invite.find(args, nil)
	switch err := cmp.Or(gameErr, syncErr, runErr, linkErr, inviteErr, f.timeouts.check(), f.baseline.read()); {
	case err != nil:
		return err
	case f.remote && invite == nil:
		return fmt.Errorf("--remote needs an invite: %s", inviteHint)
	case f.clients < 1 || f.clients > lab.MaxClients:
		return fmt.Errorf("--clients is %d: it must be from 1 to %d", f.clients, lab.MaxClients)
	case f.run.duration < minSmoke:
		return fmt.Errorf("--duration is %v: the first second is left out of the rates, so it must be %v or more", f.run.duration, minSmoke)
	}
	route, err := a.route(&f.route, invite, f.clients, &f.timeouts)
	if err != nil {
		return err
	}
	test := lab.Smoke{
		Invite: invite, Route: route, Clients: f.clients, Duration: f.run.duration, ConnectTimeout: f.timeouts.connect, PeerTimeout: f.timeouts.peer,
		Trial:     protocol.SmokeTest{Setup: setup, Settings: changes},
		Emulation: network.emulation, Link: network.name, Faults: network.faults, Clock: clock, Program: programVersion(),
	}
	if err := test.CheckFaults(); err != nil {
		return err
	}
	observers, err := a.observe(ctx, &f.observe, observation{header: header("smoke", setup, settings[0], network.name), now: clock, routine: zerolog.DebugLevel})
	if err != nil {
		return err
	}
	defer observers.close()
	a.log.Begin() // it tells why a bot does not get in
	test.Tap = a.tap.Tap
	test.Host = observers.host
	test.Client = observers.clientThatBegins
	test.Found = observers.found
	if f.sync.flags.Changed("sync") {
		test.Trial.Profile = f.sync.profile
	}
	target := "No invite was given, so this tests a host of its own on loopback"
	if invite != nil {
		target = "Testing the host at " + invite.Address
	}
	if a.json {
		a.log.Info().Msg(target)
	} else {
		fmt.Fprintf(a.stdout.queue, "%s: %d bots, %s, %v\n", target, f.clients, gameTitle(setup.Scenario, setup.Difficulty), f.run.duration)
	}
	if a.stderr.terminal {
		test.Progress = func(elapsed time.Duration, so measure.Metrics) {
			fmt.Fprintf(a.stderr, "%5v  %s\n", elapsed, so.Brief())
		}
	}

	run, err := test.Run(ctx)
	a.stderr.queue.Flush() // progress and logs come before the report
	if run != nil {
		observers.concluded(run)
		run.Require(requirements...)
		a.runs = append(a.runs, run)
		a.compareWith(&f.baseline)
	}
	if _, failed := errors.AsType[*lab.Failure](err); failed {
		return networkError{err}
	}
	if err == nil && !a.json {
		a.printSmoke(run)
	}
	return err
}

func (a *app) printSmoke(run *measure.Run) {
	fmt.Fprintf(a.stdout, "The host runs ghostfire %s\n", cmp.Or(run.HostVersion, "of no stated version"))
	fmt.Fprintf(a.stdout, "The bots played over %s\n\n", strings.ToUpper(run.Carrier))
	run.WriteMetrics(a.stdout, measure.Handshake, measure.RoundTrip, measure.Jitter, measure.LossDown, measure.LossUp,
		measure.LateInputs, measure.UpdateRate, measure.StateAge, measure.DownBytes, measure.TickTime, measure.Reconnects)
	fmt.Fprintln(a.stdout)
	run.WriteTraffic(a.stdout)
	a.printBaseline()
	if run.Spread != nil {
		run.WriteSpread(a.stdout)
		fmt.Fprintln(a.stdout)
	}
	if run.GeneratorLimited {
		fmt.Fprintf(a.stdout, "The load generator itself was the limit: its timers fired %.0f ms late at p99.\n\n", run.Metrics[measure.GeneratorLag])
	}
	fmt.Fprintln(a.stdout, "Checks of the path and the pace show the worst bot's figure.")
	a.printVerdict(run)
}
