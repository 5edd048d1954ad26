package lab

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"ghostfire/internal/engine/check"
	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/live"
	"ghostfire/internal/engine/measure"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/text"
	"ghostfire/transport"
)

// maxBots is the number of clients that a host admits for smoke tests by default.
const maxBots = 512

// startGap spaces out the bots' handshakes, which would otherwise slow each other down and hit the host's rate limit.
const startGap = 4 * time.Millisecond

// Smoke is a smoke test: bots play against a host over real QUIC. It can be run once.
type Smoke struct {
	Game Game
	// Invite names the host to test. If it is nil, the test starts its own host on loopback, and can then check every frame too.
	Invite  *transport.Invite
	Route   transport.Route
	Tap     transport.Tap // for the bots, and for the test's own host
	Request protocol.SmokeTest
	Clients int
	// Duration counts from when all bots have joined.
	Duration, ConnectTimeout, PeerTimeout time.Duration
	Emulation                             *transport.Emulation
	Link                                  string // what the report calls the emulation
	Faults                                measure.FaultPlan
	Clock                                 live.Clock
	Program                               string // the version that the test's own host reports

	Host   func(*host.Source, protocol.Event)
	Client func(client.Source, protocol.Event)
	Found  func(*check.Finding)
	// Progress, if set, is called each second with the metrics so far.
	Progress func(elapsed time.Duration, metrics measure.Metrics)

	// HostSocket and ClientSocket, if set, replace UDP. HostListener, if set with HostSocket, replaces TCP.
	HostSocket   net.PacketConn
	ClientSocket func() net.PacketConn
	HostListener net.Listener

	meter   *measure.SharedMeter
	ownHost *live.Host // nil with an Invite
	bots    []*bot
	// seatWasHeld is set once the test's own host has held the seat of a player of testRejoin.
	seatWasHeld atomic.Bool

	lagMu sync.Mutex
	lag   measure.Histogram // how late the bots' timers fired, in ms
}

// bot is one client of a smoke test.
type bot struct {
	*live.Client
	name, token string
	faults      measure.FaultPlan                // the injected faults that affect this bot
	received    live.Traffic                     // what the test's own host sent to it, lost packets included
	welcome     atomic.Pointer[protocol.Welcome] // of its first connection; nil until it joins

	// These are set when the test ends.
	metrics measure.Metrics
	playing bool
}

// Failure says why a smoke test could not be completed.
type Failure struct {
	Stage  string
	Err    error
	Advice string // may be empty
}

// Error returns the stage that failed and the cause, followed by the advice if there is any.
func (f *Failure) Error() string {
	return strings.TrimSuffix(fmt.Sprintf("failed at the stage %q: %v; %s", f.Stage, f.Err, f.Advice), "; ")
}

func (f *Failure) Unwrap() error { return f.Err }

// schedulerSlack is the delay that the quality bounds allow for the scheduler of a busy machine.
const schedulerSlack = 60 * time.Millisecond

// Run runs the test: it starts a host if there is no invite, joins the bots, lets them play, and judges the
// measurements. On its own host it then tests that a freed seat can be taken. It returns what was measured, even with
// an error. Every stage has a deadline, so it returns within three times the connect timeout, plus the duration, plus a
// few milliseconds for each bot.
func (t *Smoke) Run(ctx context.Context) (*measure.Run, error) {
	network := &measure.Network{Faults: t.Faults, Slack: schedulerSlack}
	if t.Emulation != nil {
		network.Down, network.Up = t.Emulation.Down, t.Emulation.Up
	}
	t.meter = t.Game.newMeter(measure.MeterConfig{Now: t.Clock, Found: t.Found, Network: network})
	for i := range t.Clients {
		t.bots = append(t.bots, &bot{name: fmt.Sprint("bot-", i+1), token: rand.Text()})
	}
	invite := t.Invite
	if invite == nil {
		if err := t.startHost(); err != nil {
			return nil, &Failure{"listen", err, "check that this user may open a UDP socket on 127.0.0.1"}
		}
		defer t.ownHost.Close()
		invite = new(t.ownHost.LocalInvite())
	}
	roomPrefix := rand.Text() // keeps concurrent tests apart
	for i := range t.bots {
		t.makeClient(i, *invite, roomPrefix)
	}
	defer t.closeBots()

	stopProbe := t.probeTCP(ctx)
	err := t.join(ctx)
	tcpWorks := stopProbe()
	if err == nil {
		err = t.play(ctx)
	}
	run := t.result()
	if err == nil && run.OwnHost {
		t.closeBots()
		err = t.judgeRejoin(ctx, run)
	}
	// Improve a failure's advice if TCP would have worked, or if this machine was too slow to run the bots.
	if failure, ok := errors.AsType[*Failure](err); ok {
		_, refused := errors.AsType[*client.ClosedError](err)
		if tcpWorks && errors.Is(err, transport.ErrUnreachable) {
			failure.Advice = "the host does answer on TCP, so TCP would work: `join` falls back to it, and --carrier tcp tests it"
		} else if run.GeneratorLimited && !refused {
			failure.Advice = generatorAdvice
		}
	}
	return run, err
}

// startHost starts the test's own host on loopback. The host's events go to the meter, and each connection that the
// host accepts is added to its bot's traffic count.
func (t *Smoke) startHost() (err error) {
	limits := host.DefaultLimits()
	limits.MaxSmokeTest = 0 // no limit on the duration
	t.ownHost, err = live.StartHost(live.HostConfig{
		Clock: t.Clock,
		Listen: transport.ListenConfig{
			Address: "127.0.0.1:0", Socket: t.HostSocket, TCPListener: t.HostListener, Tap: t.Tap,
			Identity: transport.NewIdentity(), TCP: t.Route.Tries(transport.TCP, transport.Invite{}),
		},
		Host: host.Config{
			Schema: t.Game.Schema, Program: t.Program, SeatHold: t.PeerTimeout, Limits: limits,
			Observe: func(source *host.Source, e protocol.Event) {
				if source.Room != 0 && !source.SmokeTest {
					if left, ok := e.(*host.Left); ok && left.SeatHeld {
						t.seatWasHeld.Store(true)
					}
					return // the room of testRejoin is neither measured nor recorded
				}
				t.meter.ObserveHost(source, e)
				t.Host(source, e)
			},
		},
		OnAccept: func(conn *transport.Conn, greeting []byte) {
			hello, err := protocol.DecodeHello(greeting)
			for _, b := range t.bots {
				if err == nil && b.token == hello.Token {
					b.received.Add(conn)
				}
			}
		},
	})
	return err
}

// makeClient creates the client of the bot with the given index, but does not connect it. The bots fill one room after
// another, and each room gets its own seed.
func (t *Smoke) makeClient(index int, invite transport.Invite, roomPrefix string) {
	b := t.bots[index]
	room := index / t.Game.Schema.Seats
	request := t.Request
	request.Seed += uint64(room)
	request.Duration = t.Duration
	// Register the bot with the meter, which reads the bot's traffic and clock through these two functions.
	measureEvent := t.meter.AddClient(b.name, func() measure.WireStats {
		wire := b.WireStats()
		if t.ownHost != nil {
			// Count what the host sent, so that lost packets are included.
			wire.Down = b.received.Stats().BytesSent
		}
		return wire
	}, func() time.Duration { return b.EventTime() })
	config := live.ClientConfig{
		Invite: invite, Route: t.Route, Tap: t.Tap, Clock: t.Clock, Headless: true, Socket: t.ClientSocket, OnTimerLag: t.addLag,
		Client: client.Config{
			Schema: t.Game.Schema,
			Hello:  protocol.Hello{Name: b.name, Room: fmt.Sprint(roomPrefix, room), Token: b.token, SmokeTest: &request},
			Bot:    true, ConnectTimeout: t.ConnectTimeout, PeerTimeout: t.PeerTimeout,
			Observe: func(e protocol.Event) {
				measureEvent(e)
				if welcomed, ok := e.(*client.Welcomed); ok && !welcomed.Resumed {
					b.welcome.Store(new(welcomed.Welcome))
				}
				t.Client(client.Source{Number: index + 1, Name: b.name}, e)
			},
		},
	}
	if t.Emulation != nil {
		config.Emulation = new(*t.Emulation)
		const seedsPerBot = 1 << 16 // keeps the bots' random losses independent
		config.Emulation.Seed += uint64(index) * seedsPerBot
	}
	// Outages come through the emulation and affect every bot. The other faults affect only the first bot.
	b.faults = slices.DeleteFunc(slices.Clone(t.Faults), func(f measure.Fault) bool { return index > 0 && f.Kind != measure.FaultOutage })
	if index == 0 {
		config.Faults = t.Faults
	}
	b.Client = live.NewClient(config)
}

// addLag records how late a bot's timer fired, in milliseconds. Late timers show that this machine is overloaded.
func (t *Smoke) addLag(late time.Duration) {
	t.lagMu.Lock()
	defer t.lagMu.Unlock()
	t.lag.Add(max(0, late.Seconds()*1000))
}

// probeTCP checks in the background whether a host that is being tested over UDP alone answers on TCP.
// The probe starts after half the connect timeout, so that it neither contacts a host that answers
// on UDP nor delays a failure. The returned function ends the probe and reports its result.
func (t *Smoke) probeTCP(ctx context.Context) (stop func() (answered bool)) {
	ctx, cancel := context.WithCancel(ctx)
	var probing sync.WaitGroup
	answered := false
	if t.Invite != nil && t.ClientSocket == nil && !t.Route.Tries(transport.TCP, *t.Invite) {
		probing.Go(func() {
			if sleep(ctx, t.ConnectTimeout/2) != nil {
				return
			}
			if conn, err := transport.Probe(ctx, *t.Invite, transport.DialConfig{Route: transport.Route{Carrier: transport.TCP}}); err == nil {
				conn.Close(0, "")
				<-conn.Done()
				answered = true
			}
		})
	}
	return func() bool {
		cancel()
		probing.Wait()
		return answered
	}
}

// sleep waits for d. It returns the context's cause if that ends first.
func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// join starts the bots, and waits until all are in the game or one has failed.
func (t *Smoke) join(ctx context.Context) error {
	for _, b := range t.bots {
		b.Start()
		select {
		case <-time.After(startGap):
		case <-t.bots[0].Done(): // do not start the rest against a host that has refused the first bot
			return t.joinFailure(t.bots[0].Err())
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	joining, cancel := context.WithTimeoutCause(ctx, 2*t.ConnectTimeout, client.ErrNoSnapshot)
	defer cancel()
	for _, b := range t.bots {
		err := b.AwaitJoin(joining)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err != nil {
			return t.joinFailure(err)
		}
	}
	return nil
}

// joinFailure names the stage at which a bot failed to join. The transport's errors include their own advice.
func (t *Smoke) joinFailure(err error) *Failure {
	switch closed, refused := errors.AsType[*client.ClosedError](err); {
	case refused && closed.Reason == host.DrainingReason:
		return &Failure{"admission", err, "test the host that replaces it, or test it after its restart"}
	case refused && closed.Code == protocol.CloseIncompatible:
		return &Failure{"admission", err, "check that the invite is for this game, and run the test with the build that the host runs"}
	case refused:
		return &Failure{"admission", err, "check --clients, --duration and the number of entities against the host's limits"}
	case errors.Is(err, transport.ErrWrongSecret), errors.Is(err, transport.ErrVersion), errors.Is(err, transport.ErrBusy):
		return &Failure{"admission", err, ""}
	case errors.Is(err, client.ErrNoSnapshot):
		return &Failure{"snapshot", err, "check that the host is ticking, and that the network carries 1,200-byte packets"}
	case t.Invite != nil:
		err = withAddressHint(err, *t.Invite, t.Route)
	}
	return &Failure{"handshake", err, ""}
}

// play waits out the test's duration, and checks each second that no bot has stopped.
func (t *Smoke) play(ctx context.Context) error {
	for elapsed := time.Duration(0); elapsed < t.Duration; {
		step := min(time.Second, t.Duration-elapsed)
		if err := sleep(ctx, step); err != nil {
			return err
		}
		elapsed += step
		for _, b := range t.bots {
			select {
			case <-b.Done(): // Err alone would block on a bot that is frozen by an injected stall
				return &Failure{"play", b.Err(), "check the host's log"}
			default:
			}
		}
		if t.Progress != nil {
			t.Progress(elapsed, t.meter.Metrics())
		}
	}
	return nil
}

// result collects the measurements of all bots into a run. If any bot has joined, it adds the checks that decide
// whether the test passes.
func (t *Smoke) result() *measure.Run {
	run, missingKinds := t.meter.Finish()
	run.OwnHost = t.ownHost != nil
	target := "loopback"
	if run.OwnHost {
		t.ownHost.Stats().Report(run.Metrics)
	} else {
		target = t.Invite.Address
	}
	t.lagMu.Lock()
	t.lag.ReportP99(run.Metrics, measure.GeneratorLag)
	t.lagMu.Unlock()
	// This machine was the bottleneck if the bots' timers fired more than a tick late, and no injected stall explains that.
	run.GeneratorLimited = run.Metrics[measure.GeneratorLag] > t.Game.Schema.TickRate.Time(1).Seconds()*1000 && t.Faults.Count(measure.FaultStall) == 0

	// Collect each bot's metrics, whether it is still playing, and its carrier (UDP or TCP). Any bot's welcome message
	// gives the host's settings and version.
	var welcome *protocol.Welcome
	var carriers []string
	run.Metrics[measure.Clients] = 0
	for i, b := range t.bots {
		welcome = cmp.Or(welcome, b.welcome.Load())
		b.metrics = t.meter.ClientMetrics(i + 1)
		if !b.faults.Active(measure.FaultStall, t.Clock()) { // With would block on a frozen bot
			b.With(func(now time.Duration, core *client.Client) {
				b.playing = core.Replica() != nil && core.Err() == nil && core.Silence(now) == 0
			})
		}
		if b.playing {
			run.Metrics[measure.Clients]++
		}
		if carrier := b.Traffic.Carrier(); carrier != "" {
			carriers = append(carriers, string(carrier))
		}
	}
	slices.Sort(carriers)
	run.Carrier = strings.Join(slices.Compact(carriers), "+")
	// No bot joined, so describe the run by what was requested, and add no checks.
	if welcome == nil {
		run.Describe(t.Request.Setup, protocol.Settings{}, t.Link, target)
		run.Sync = cmp.Or(t.Request.Profile, protocol.DefaultProfile)
		return run
	}
	run.Describe(t.Request.Setup, welcome.Settings, t.Link, target)
	run.HostVersion = text.Plain(welcome.Program)
	t.judgeSync(run, missingKinds)
	t.judgeAdmission(run)
	t.judgeBots(run, welcome.Settings)
	return run
}

// closeBots makes every bot quit. Calling it again does nothing.
func (t *Smoke) closeBots() {
	var closing sync.WaitGroup
	for _, b := range t.bots {
		closing.Go(func() { b.Close(true) })
	}
	closing.Wait()
}

// withAddressHint adds advice to the error of a failed dial, if the host's TCP port was closed or its address is private.
func withAddressHint(err error, invite transport.Invite, route transport.Route) error {
	direct := invite.URL == "" && route.Via == nil
	if errors.Is(err, syscall.ECONNREFUSED) && direct && !route.Tries(transport.UDP, invite) {
		return fmt.Errorf("%w (check that the host is running, and not with --tcp=false; --carrier udp needs no TCP port)", err)
	}
	if errors.Is(err, transport.ErrUnreachable) && direct && transport.IsPrivate(invite.Address) {
		return fmt.Errorf("%w (it is a private address: from another network, start the host with --advertise, or give its public one with --address)", err)
	}
	return err
}
