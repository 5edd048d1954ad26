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
	"time"

	"ghostfire/internal/engine/check"
	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/fault"
	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/live"
	"ghostfire/internal/engine/measure"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/shooter"
	"ghostfire/internal/shooter/checks"
	"ghostfire/internal/text"
	"ghostfire/transport"
	"ghostfire/world"
)

// MaxClients is as many as a host admits to smoke tests.
const MaxClients = 512

// startGap spreads the handshakes of a load test, which would otherwise time each other and trip the host's gate.
const startGap = 4 * time.Millisecond

// Smoke describes a smoke test.
type Smoke struct {
	// Invite is the host's. If it is nil, the test starts its own on loopback, and can then measure errors too.
	Invite  *transport.Invite
	Route   transport.Route
	Tap     transport.Tap // on the bots, and on a host of its own
	Trial   protocol.SmokeTest
	Clients int
	// Duration runs from when all clients are in.
	Duration, ConnectTimeout, PeerTimeout time.Duration
	Emulation                             *transport.Emulation
	Link                                  string // what the report calls the emulation
	Faults                                fault.Plan
	Clock                                 live.Clock
	// Program is this program's version, which a host of its own gives as any other does.
	Program string

	Host   func(*host.Source, protocol.Event)
	Client func(client.Source, protocol.Event)
	Found  func(*check.Finding)
	// Progress, if set, is called each second.
	Progress func(elapsed time.Duration, so measure.Metrics)
	// HostSocket and ClientSocket, if set, replace UDP.
	HostSocket   net.PacketConn
	ClientSocket func() net.PacketConn
	// HostStreams, if set with HostSocket, replaces TCP.
	HostStreams net.Listener
}

// run is a test under way.
type run struct {
	*Smoke
	meter   *measure.SharedMeter
	host    *live.Host
	clients []*live.Client
	tokens  []string       // by client, as are those below
	sent    []live.Traffic // by the test's own host

	mu       sync.Mutex
	lag      measure.Histogram
	welcomes []*protocol.Welcome // each client's first
}

// Run carries the test out. It returns what was measured, even with an error.
// Every stage has a deadline, so it returns within the connect timeout twice over,
// plus the duration, plus a few milliseconds for each client.
func (t *Smoke) Run(ctx context.Context) (*measure.Run, error) {
	r := &run{Smoke: t, sent: make([]live.Traffic, t.Clients), welcomes: make([]*protocol.Welcome, t.Clients)}
	r.meter = measure.NewSharedMeter(measure.MeterConfig{Schema: shooter.Schema, Now: t.Clock, Extension: checks.NewExtension(), Found: t.Found})
	for range t.Clients {
		r.tokens = append(r.tokens, rand.Text())
	}
	invite, err := r.findHost()
	if err != nil {
		return nil, err
	}
	defer r.close()
	r.makeClients(invite)
	answeredOnTCP := r.scoutTCP(ctx)
	err = r.getIn(ctx)
	tcpWorks := answeredOnTCP()
	if failure, ok := errors.AsType[*Failure](err); ok && tcpWorks && errors.Is(err, transport.ErrUnreachable) {
		failure.Advice = tcpAdvice
		return r.result(), err
	}
	if err == nil {
		err = r.play(ctx)
	}
	result := r.result()
	if failure, ok := errors.AsType[*Failure](err); ok && result.GeneratorLimited && !refused(failure.Err) {
		failure.Advice = generatorAdvice
	}
	return result, err
}

func botName(i int) string { return fmt.Sprint("bot-", i+1) }

func (r *run) findHost() (transport.Invite, error) {
	if r.Invite != nil {
		return *r.Invite, nil
	}
	limits := host.DefaultLimits()
	limits.MaxSmokeTest = 0
	var err error
	r.host, err = live.StartHost(live.HostConfig{
		Clock: r.Clock,
		Listen: transport.ListenConfig{
			Address: "127.0.0.1:0", Socket: r.HostSocket, TCPListener: r.HostStreams, Tap: r.Tap,
			Identity: transport.NewIdentity(), TCP: r.Route.Tries(transport.TCP, transport.Invite{}),
		},
		Host: host.Config{
			Schema: shooter.Schema, Program: r.Program, SeatHold: r.PeerTimeout, Limits: limits,
			Observe: func(who *host.Source, e protocol.Event) {
				r.meter.Host(who, e)
				r.Host(who, e)
			},
		},
		Accepted: func(conn *transport.Conn, greeting []byte) {
			if hello, err := protocol.DecodeHello(greeting); err == nil {
				if i := slices.Index(r.tokens, hello.Token); i >= 0 {
					r.sent[i].Add(conn)
				}
			}
		},
	})
	if err != nil {
		return transport.Invite{}, &Failure{"listen", err, "check that this user may open a UDP socket on 127.0.0.1"}
	}
	return r.host.LocalInvite(), nil
}

func (r *run) makeClients(invite transport.Invite) {
	rooms := rand.Text() // tests that run at the same time do not meet
	for i := range r.Clients {
		who, trial := client.Source{Number: i + 1, Name: botName(i)}, r.Trial
		trial.Seed += uint64(i / world.Seats)
		trial.Duration = r.Duration
		var c *live.Client
		gauge := r.meter.Client(who.Name, func() measure.WireStats {
			wire := c.Wire()
			if r.host != nil {
				wire.Down = r.sent[i].Stats().BytesSent // the lost ones too
			}
			return wire
		}, func() time.Duration { return c.EventTime() })
		config := live.ClientConfig{
			Invite: invite, Route: r.Route, Tap: r.Tap, Clock: r.Clock, Headless: true, Socket: r.ClientSocket, Lagged: r.lagged,
			Client: client.Config{
				Schema: shooter.Schema,
				Hello:  protocol.Hello{Name: who.Name, Room: fmt.Sprint(rooms, i/world.Seats), Token: r.tokens[i], SmokeTest: &trial},
				Bot:    true, ConnectTimeout: r.ConnectTimeout, PeerTimeout: r.PeerTimeout,
				Observe: func(e protocol.Event) {
					gauge(e)
					r.keepWelcome(i, e)
					r.Client(who, e)
				},
			},
		}
		if r.Emulation != nil {
			emulation := *r.Emulation
			emulation.Seed += uint64(i) << 16
			config.Emulation = &emulation
		}
		if i == 0 {
			config.Faults = r.Faults
		}
		c = live.NewClient(config)
		r.clients = append(r.clients, c)
	}
}

func (r *run) keepWelcome(i int, event protocol.Event) {
	welcomed, ok := event.(*client.Welcomed)
	if !ok || welcomed.Resumed {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.welcomes[i] = new(welcomed.Welcome)
}

func (r *run) lagged(by time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.lag.Add(max(0, by.Seconds()*1000))
}

func (r *run) getIn(ctx context.Context) error {
	for _, c := range r.clients {
		c.Start()
		select {
		case <-time.After(startGap):
		case <-r.clients[0].Done():
			return r.diagnose(r.clients[0].Err())
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	deadline := time.After(2 * r.ConnectTimeout)
	for _, c := range r.clients {
		select {
		case <-c.Joined():
		case <-c.Done():
			return r.diagnose(c.Err())
		case <-deadline:
			return r.diagnose(client.ErrNoSnapshot)
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

func (r *run) play(ctx context.Context) error {
	for elapsed := time.Duration(0); elapsed < r.Duration; {
		step := min(time.Second, r.Duration-elapsed)
		select {
		case <-time.After(step):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		elapsed += step
		// The first client may be frozen by a planted stall, so ask only those that are done.
		for _, c := range r.clients {
			select {
			case <-c.Done():
				return &Failure{"play", c.Err(), "check the host's log"}
			default:
			}
		}
		if r.Progress != nil {
			r.Progress(elapsed, r.meter.Metrics())
		}
	}
	return nil
}

func (r *run) result() *measure.Run {
	result, missing := r.meter.Finish()
	if r.host != nil {
		r.host.Stats().Report(result.Metrics)
	}
	r.mu.Lock()
	r.lag.ReportTail(result.Metrics, measure.GeneratorLag)
	r.mu.Unlock()
	result.GeneratorLimited = result.Metrics[measure.GeneratorLag] > world.Clock.Time(1).Seconds()*1000 && r.Faults.Count(fault.Stall) == 0

	bots := r.debrief()
	playing := slices.DeleteFunc(slices.Clone(bots), func(b bot) bool { return !b.playing })
	result.Metrics[measure.Clients] = float64(len(playing))
	result.Carrier = r.carriers()
	result.OwnHost = r.host != nil
	first := slices.IndexFunc(bots, func(b bot) bool { return b.welcome != nil })
	target := "loopback"
	if r.Invite != nil {
		target = r.Invite.Address
	}
	if first < 0 {
		result.Describe(r.Trial.Setup, protocol.Settings{}, r.Link, target)
		result.Sync = cmp.Or(r.Trial.Profile, protocol.DefaultProfile)
		return result
	}
	welcome := bots[first].welcome
	result.Describe(r.Trial.Setup, welcome.Settings, r.Link, target)
	result.HostVersion = text.Plain(welcome.Program)
	r.judge(result, bots, &welcome.Settings, missing)
	return result
}

// carriers names those that the clients are on.
func (r *run) carriers() string {
	var names []string
	for _, c := range r.clients {
		if carrier := c.Traffic.Carrier(); carrier != "" {
			names = append(names, string(carrier))
		}
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), "+")
}

// bot is how one client has fared.
type bot struct {
	name    string
	metrics measure.Metrics
	faults  fault.Plan        // those planted that strike it
	welcome *protocol.Welcome // nil if it never got in
	playing bool
}

func (r *run) debrief() []bot {
	bots := make([]bot, r.Clients)
	outages := slices.DeleteFunc(slices.Clone(r.Faults), func(f fault.Fault) bool { return f.Kind != fault.Outage })
	for i, c := range r.clients {
		b := &bots[i]
		*b = bot{name: botName(i), metrics: r.meter.Of(i + 1), faults: outages}
		r.mu.Lock()
		b.welcome = r.welcomes[i]
		r.mu.Unlock()
		if i == 0 {
			b.faults = r.Faults
		}
		if b.faults.Active(fault.Stall, r.Clock()) {
			continue // asking it would freeze the test too
		}
		c.With(func(now time.Duration, core *client.Client) {
			b.playing = core.Replica() != nil && core.Err() == nil && core.Silence(now) == 0
		})
	}
	return bots
}

func (r *run) close() {
	var closing sync.WaitGroup
	for _, c := range r.clients {
		closing.Go(func() { c.Close(true) })
	}
	closing.Wait()
	if r.host != nil {
		r.host.Close()
	}
}
