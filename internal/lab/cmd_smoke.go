package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/measure"
	"ghostfire/internal/engine/protocol"
)

// smoke implements the smoke command. Bots play against the invite's host, or against a new host on loopback if there
// is no invite, and the results are checked and printed.
func (a *App) smoke(ctx context.Context) error {
	invite, inviteErr := a.findInvite(nil)
	if err := cmp.Or(a.planRealTime(), inviteErr); err != nil {
		return err
	}
	if a.remote && invite == nil {
		return errors.New("--remote needs an invite: " + a.inviteHint())
	}
	route, routeErr := a.route(invite, a.clients)
	test := &Smoke{
		Game: a.Game, Invite: invite, Route: route, Request: protocol.SmokeTest{Setup: a.setup, Settings: a.changes}, Clients: a.clients,
		Duration: a.duration, ConnectTimeout: a.connectTimeout, PeerTimeout: a.peerTimeout,
		Emulation: a.emulation, Link: a.Link.Name(), Faults: a.faults, Clock: a.clock, Program: a.Version,
		Host: a.hostEvent, Found: a.recordFinding,
	}
	if err := cmp.Or(routeErr, test.CheckFaults()); err != nil {
		return err
	}
	if err := a.openOutputs(ctx, a.setup, a.settings, test.Link); err != nil {
		return err
	}
	defer a.closeRecording()
	a.Log.Begin() // the log says why a bot cannot join
	test.Tap = a.tap.Tap
	test.Client = func(source client.Source, event protocol.Event) {
		if _, playing := event.(*client.Ticked); playing {
			a.beginRecording()
		}
		a.clientEvent(source, event)
	}
	if a.Given("sync") { // otherwise the host's own profile is tested
		test.Request.Profile = a.profile
	}
	if a.Stderr.terminal {
		test.Progress = func(elapsed time.Duration, metrics measure.Metrics) {
			fmt.Fprintf(a.Stderr, "%5v  %s\n", elapsed, metrics.LinkSummary())
		}
	}
	target := "No invite was given, so this tests a host of its own on loopback"
	if invite != nil {
		target = "Testing the host at " + invite.Address
	}
	target = fmt.Sprintf("%s: %d bots, %s, %v", target, a.clients, a.title(a.setup.Scenario, a.setup.Difficulty), a.duration)
	a.Log.Info().Msg(target)

	run, err := test.Run(ctx)
	a.Stderr.queue.Flush() // progress and logs come before the report
	if run != nil {
		run.Require(a.requirements...)
		a.Runs = append(a.Runs, run)
		a.summary.Baseline = a.baseline.Compare(a.Runs)
	}
	if _, failed := errors.AsType[*Failure](err); failed {
		return networkError{err}
	}
	if err == nil && !a.JSON {
		test.Write(a.Stdout, target, run, a.summary.Baseline)
	}
	return err
}
