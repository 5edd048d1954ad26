package sim

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"ghostfire/internal/admission"
	"ghostfire/internal/audit"
	"ghostfire/internal/host"
	"ghostfire/internal/measure"
	"ghostfire/internal/report"
	"ghostfire/snapshot"
)

// Experiment is a simulation with bots for clients, measured and audited.
type Experiment struct {
	Config
	Players, Watchers int
	Duration          time.Duration
	Timeline          *measure.Timeline // filled, if set
	// Clock, if set, is given the simulation's clock before any event.
	Clock func(now func() time.Duration)
}

// Run carries the experiment out. The result lacks what only the caller knows: names, checks and speed.
func (x Experiment) Run(ctx context.Context) (*report.Run, error) {
	var s *Sim
	meter := measure.New(func() time.Duration { return s.Now() })
	meter.Timeline = x.Timeline
	type probe struct {
		name    string
		gauge   *measure.Gauge
		auditor *audit.Auditor
	}
	var probes []probe

	config := x.Config
	config.Host = func(who *host.Who, event snapshot.Event) {
		meter.Host(who, event)
		for i := range probes {
			probes[i].auditor.Host(who, event)
		}
		if x.Host != nil {
			x.Host(who, event)
		}
	}
	config.Client = func(name string, event snapshot.Event) {
		p := &probes[slices.IndexFunc(probes, func(p probe) bool { return p.name == name })]
		p.gauge.Client(event)
		p.auditor.Client(event)
		if x.Client != nil {
			x.Client(name, event)
		}
	}
	if s = New(config); x.Clock != nil {
		x.Clock(s.Now)
	}
	for i := range x.Players + x.Watchers {
		hello := admission.Hello{Name: fmt.Sprint("bot-", i+1)}
		if i >= x.Players {
			hello = admission.Hello{Name: fmt.Sprint("watcher-", i-x.Players+1), Watch: true}
		}
		p := probe{hello.Name, meter.Gauge(hello.Name), audit.New(hello.Name, func(d *audit.Desync) { config.Client(d.Client, d) })}
		player := s.Join(hello, true)
		p.gauge.Wire, player.OnDrop = player.Wire, p.auditor.Dropped
		probes = append(probes, p)
	}
	// A trace starts when its watcher arrives, and plays to its end.
	for x.NewSource != nil && s.host.Idle() && s.players[0].Err() == nil {
		s.Run(time.Millisecond)
	}
	for left := x.Duration; left > 0; left -= time.Second {
		if s.Run(min(left, time.Second)); ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
	}

	run := &report.Run{Metrics: meter.Metrics(), Settings: x.Settings.Values(), Sync: x.Settings.Profile, Seed: x.Game.Seed, Target: "sim"}
	// The auditors compare every sample, so their counts replace those of the checksums.
	run.Metrics[report.Desyncs], run.Metrics[report.LostSpawns], run.Metrics[report.Clients] = 0, 0, 0
	for i, p := range probes {
		run.Metrics[report.Desyncs] += float64(p.auditor.Desyncs)
		run.Metrics[report.LostSpawns] += float64(p.auditor.Missing)
		run.Desyncs = append(run.Desyncs, p.auditor.Explained...)
		if player := s.players[i]; player.Err() == nil && player.Replica() != nil {
			run.Metrics[report.Clients]++
		}
	}
	slices.SortStableFunc(run.Desyncs, func(a, b *audit.Desync) int { return cmp.Compare(a.Tick, b.Tick) })
	run.OverCapacity = run.Metrics[report.DownBytes] > renoCapacity(x.Down, x.Up)
	return run, nil
}
