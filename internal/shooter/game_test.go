package shooter

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/motion"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/engine/testgame"
	"ghostfire/internal/trace"
	"ghostfire/internal/trace/synthetic"
	"ghostfire/snapshot"
	"ghostfire/snapshot/model"
	"ghostfire/snapshot/wire"
	"ghostfire/world"
)

// fakeConn is a connection that stores what is sent, so that a test controls delivery.
type fakeConn struct {
	datagrams, messages [][]byte
	budget, backlog     int
}

func (t *fakeConn) SendDatagram(b []byte)    { t.datagrams = append(t.datagrams, bytes.Clone(b)) }
func (t *fakeConn) Send(b []byte)            { t.messages = append(t.messages, bytes.Clone(b)) }
func (t *fakeConn) SendOnNewStream(b []byte) { t.messages = [][]byte{bytes.Clone(b)} }
func (t *fakeConn) Budget(time.Duration) int { return t.budget }
func (t *fakeConn) Backlog() int             { return t.backlog }

func take(items *[][]byte) [][]byte {
	taken := *items
	*items = nil
	return taken
}

// pair is a host's sender and a client's replica for the shooter, with a world frame that the test edits.
type pair struct {
	tb       testing.TB
	frame    world.Frame
	source   protocol.World
	hooks    protocol.Hooks
	down, up fakeConn
	sender   *host.Sender
	replica  *client.Replica
	results  []client.ReceiveResult
	requests []protocol.ResyncCause
	changes  int
	healed   int

	hostObserver, clientObserver protocol.Observer
}

// scriptedWorld is a World that only the test changes.
type scriptedWorld struct{ frame *world.Frame }

func (e scriptedWorld) Frame() *world.Frame              { return e.frame }
func (scriptedWorld) Step([world.Seats]world.Input)      {}
func (scriptedWorld) SetPlayer(world.Seat, world.Player) {}

func newPair(tb testing.TB, profile string) *pair {
	settings, err := Schema.Profile(profile)
	if err != nil {
		tb.Fatal(err)
	}
	p := &pair{tb: tb, down: fakeConn{budget: 30_000}, up: fakeConn{budget: 100}}
	p.hostObserver = func(protocol.Event) {}
	p.clientObserver = p.hostObserver
	p.frame = world.Frame{Tick: 100, Round: world.Round{Number: 1}}
	p.frame.Ships[0] = world.Ship{Pos: world.Vec{X: 40000, Y: 50000}, Aim: 77}
	p.spawn(world.KindShip).Seat = 0
	schema := SchemaWithWorld(func(snapshot.Room) World { return scriptedWorld{&p.frame} })
	p.source = schema.NewWorld(protocol.RoomConfig{Settings: settings})
	p.sender = host.NewSender(Schema, protocol.Welcome{Host: "h", Settings: settings}, &p.down, func(e protocol.Event) { p.hostObserver(e) })
	game := Schema.Game
	game.NewHooks = func(r protocol.HookedReplica) protocol.Hooks {
		p.hooks = Schema.NewHooks(r)
		return p.hooks
	}
	p.replica = client.NewReplica(testgame.MustDefine(game), &p.up, func(event protocol.Event) {
		p.clientObserver(event)
		switch e := event.(type) {
		case *client.Received:
			p.results = append(p.results, e.Result)
		case *client.ResyncRequested:
			p.requests = append(p.requests, e.Cause)
		case *client.ResyncConfirmed:
			p.healed++
		case *client.FieldsChanged:
			p.changes++
		}
	})
	return p
}

func (p *pair) now() time.Duration { return world.Clock.Time(p.frame.Tick) }

func (p *pair) spawn(kind world.Kind) *world.Entity {
	id := world.EntityID(1)
	if n := len(p.frame.Entities); n > 0 {
		id = p.frame.Entities[n-1].ID + 1
	}
	p.frame.Entities = append(p.frame.Entities, world.Entity{
		ID: id, Pos: world.Vec{X: 10000, Y: 20000}, Health: 40, Traits: world.Traits{Kind: kind, Seat: world.NoSeat, MaxHealth: 40},
	})
	return &p.frame.Entities[len(p.frame.Entities)-1]
}

// step moves every entity except the ship, and makes the host send the next frame.
func (p *pair) step() {
	p.frame.Tick++
	for i := 1; i < len(p.frame.Entities); i++ {
		p.frame.Entities[i].Pos.X += 250
	}
	p.send()
	p.frame.Kills, p.frame.Removals, p.frame.Lasers = nil, nil, nil
}

func (p *pair) send() {
	p.tb.Helper()
	for _, v := range p.frame.Volleys {
		p.frame.LastVolley = max(p.frame.LastVolley, v.ID)
	}
	idle := protocol.Player{Presence: model.Present, Input: world.Input{}}
	p.source.Step([]protocol.Player{idle, idle})
	if err := Schema.CheckFrame(p.source.Frame()); err != nil {
		p.tb.Fatal(err)
	}
	if err := p.sender.Step(p.source.Frame()); err != nil {
		p.tb.Fatal(err)
	}
}

func (p *pair) each(items [][]byte, receive func([]byte) error) {
	p.tb.Helper()
	for _, b := range items {
		if err := receive(b); err != nil {
			p.tb.Fatal(err)
		}
	}
}

func (p *pair) deliverMessages(messages [][]byte) {
	p.each(messages, func(b []byte) error { return p.replica.ReceiveMessage(p.now(), b) })
}

func (p *pair) deliverDatagrams(datagrams [][]byte) {
	p.each(datagrams, func(b []byte) error { return p.replica.ReceiveDatagram(p.now(), b) })
}

// advance lets the client run at the given time after the current frame.
func (p *pair) advance(after time.Duration) {
	p.tb.Helper()
	if err := p.replica.Advance(p.now() + after); err != nil {
		p.tb.Fatal(err)
	}
}

// answer advances the client, and delivers its messages and datagrams to the host.
func (p *pair) answer() {
	p.advance(time.Millisecond)
	p.each(take(&p.up.messages), p.sender.ReceiveMessage)
	p.each(take(&p.up.datagrams), func(b []byte) error { return p.sender.ReceiveDatagram(p.now()+time.Millisecond, b) })
}

// run lets ticks pass on a perfect link.
func (p *pair) run(ticks world.Tick) {
	for range ticks {
		p.step()
		p.deliver()
	}
}

func (p *pair) deliver() {
	p.deliverMessages(take(&p.down.messages))
	p.deliverDatagrams(take(&p.down.datagrams))
	p.answer()
}

// steer is ApplyIntent for the pair's replica.
func (p *pair) steer(intent world.Intent) {
	p.replica.SetInput(p.replica.Input().(world.Input).With(intent))
}

func (p *pair) view() *world.View {
	var view protocol.View
	p.replica.Animate(p.now())
	p.replica.View(p.now(), &view)
	return WorldView(&view)
}
func TestEachMessageKindUsesItsChannel(t *testing.T) {
	game := world.NewGame(world.Config{Scenario: world.Tour}, 0)
	p := newPair(t, "classic")
	channels := map[string][]protocol.Channel{}
	healthTicks := map[world.Tick]bool{}
	p.hostObserver = func(event protocol.Event) {
		if sent, ok := event.(*host.Sent); ok {
			for _, kind := range Schema.KindNames(sent.Kinds()) {
				channels[kind] = append(channels[kind], sent.Channel)
			}
			if len(sent.Healths) > 0 {
				healthTicks[sent.Tick] = true
			}
		}
	}
	for range 5*world.Second + 1 {
		game.Step([world.Seats]world.Input{})
		p.frame = *game.Frame()
		p.send()
		p.deliver()
	}
	for kind, want := range map[string]protocol.Channel{
		"motion": protocol.Datagram, "health": protocol.Datagram, "volley": protocol.Datagram, "removal": protocol.Datagram,
		ShieldGroup: protocol.Stream, PhaseGroup: protocol.Stream, "spawn": protocol.Stream, "despawn": protocol.Stream, "round": protocol.Stream, "snapshot": protocol.Stream,
	} {
		if got := slices.Compact(channels[kind]); !slices.Equal(got, []protocol.Channel{want}) {
			t.Errorf("%v was sent on %v", kind, got)
		}
	}
	if len(healthTicks) != 5*protocol.HealthRate {
		t.Errorf("health was sent %d times in 5 s", len(healthTicks))
	}
}

// A field that is added to one of these structs fails here until it is synced.
func TestEveryFieldIsSynced(t *testing.T) {
	for name, pick := range map[string]struct {
		host   func(*world.Frame) any
		client func(*world.View) any
	}{
		"world.Traits needs a row in fields": {func(f *world.Frame) any { return &f.Entities[1].Traits }, func(v *world.View) any { return v.Sprites[1].Traits }},
		"world.Ship belongs in codeShip":     {func(f *world.Frame) any { return &f.Ships[0] }, func(v *world.View) any { return v.Ship }},
		"world.Round belongs in codeRound":   {func(f *world.Frame) any { return &f.Round }, func(v *world.View) any { return v.Round }},
	} {
		p := newPair(t, "naive")
		p.spawn(world.KindChaser)
		p.run(10)
		value := reflect.ValueOf(pick.host(&p.frame)).Elem()
		eachLeaf(value, "", func(path string, leaf reflect.Value) {
			switch {
			case path == ".Seats.Chat": // each client fills this in from the chat messages
				return
			case leaf.CanInt():
				leaf.SetInt(leaf.Int() + 1)
			case leaf.CanUint():
				leaf.SetUint(leaf.Uint() + 1)
			case leaf.Kind() == reflect.Bool:
				leaf.SetBool(!leaf.Bool())
			default:
				leaf.SetString("changed")
			}
			if slices.Contains([]string{".Kind", ".Seat", ".MaxHealth"}, path) {
				p.frame.Entities[1].ID++ // these fields are constant, so only a new spawn sends them
			}
			if p.run(10); pick.client(p.view()) != value.Interface() {
				t.Fatalf("a change of %s does not arrive: each field of %s", path, name)
			}
		})
	}
}

func eachLeaf(v reflect.Value, path string, visit func(string, reflect.Value)) {
	switch v.Kind() {
	case reflect.Struct:
		for i := range v.NumField() {
			eachLeaf(v.Field(i), path+"."+v.Type().Field(i).Name, visit)
		}
	case reflect.Array:
		for i := range v.Len() {
			eachLeaf(v.Index(i), path, visit)
		}
	default:
		visit(path, v)
	}
}

func TestAnOutOfRangeDirectionIsAnError(t *testing.T) {
	p := newPair(t, "naive")
	p.run(3)
	p.steer(world.Intent{Move: 99})
	if err := p.replica.Advance(p.now() + time.Second); err == nil || !strings.Contains(err.Error(), "the direction is 99") || len(p.up.datagrams) > 0 {
		t.Errorf("%d datagrams, and the error %v", len(p.up.datagrams), err)
	}
}

func TestABotPlaysAVacantSeatAndAnAwayPlayerKeepsUpgradesAndScore(t *testing.T) {
	settings, _ := Schema.Profile(protocol.DefaultProfile)
	source := Schema.NewWorld(protocol.RoomConfig{Setup: model.Setup{Scenario: "swarm", Entities: 10, Seed: 1}, Settings: settings})
	fly := func(ticks world.Tick, presence model.Presence, input world.Input) (world.Ship, world.Round) {
		for range ticks {
			before := WorldFrame(source.Frame()).Round.Scores
			source.Step([]protocol.Player{{Presence: model.Present, Input: world.Input{}}, {Presence: presence, Input: input}})
			if f := WorldFrame(source.Frame()); f.Round.Scores != before && len(f.Kills) == 0 {
				t.Errorf("the scores went from %v to %v on a tick with no kill", before, f.Round.Scores)
			}
		}
		f := WorldFrame(source.Frame())
		return f.Ships[1], f.Round
	}
	start, _ := fly(1, model.Present, world.Input{})
	if ship, round := fly(5*world.Second, model.Vacant, world.Input{}); ship.Pos == start.Pos || round.Scores[1] == 0 {
		t.Fatalf("the bot left the ship as %+v, and the round as %+v", ship, round)
	}
	// The engine repeats the last input of a player who has gone silent.
	last := world.Input{Move: world.Up}
	away, awayRound := fly(1, model.Away, last)
	held, heldRound := fly(10*world.Second, model.Away, last)
	if held.Pos != away.Pos || held.Flying || heldRound.Players[1].Presence != world.Away || heldRound.Scores[1] < awayRound.Scores[1] {
		t.Errorf("the held ship went from %+v to %+v, and the round from %+v to %+v", away, held, awayRound, heldRound)
	}
	back, round := fly(1, model.Present, last)
	if back.Spread != held.Spread || back.Rate != held.Rate || back.Power != held.Power || round.Scores[1] < heldRound.Scores[1] || round.Players[1].Presence != world.Present {
		t.Errorf("came back as %+v with %+v, from %+v with %+v", back, round, held, heldRound)
	}
}

func TestEachWorkloadDecodesExactlyUnderLossReorderingAndDuplication(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: run make test-all")
	}
	const maxDelay = 12
	for _, workload := range synthetic.All {
		for seed, profile := range []string{"predictive", "classic"} {
			t.Run(workload.Name+" "+profile, func(t *testing.T) {
				source, err := trace.Read(bytes.NewReader(workload.Generate(12, uint64(seed))), trace.Options{})
				if err != nil {
					t.Fatal(err)
				}
				p, random := newPair(t, profile), rand.New(rand.NewPCG(uint64(seed), 0))
				sent, checked := map[uint32]*protocol.Message{}, 0
				p.hostObserver = func(event protocol.Event) {
					if e, ok := event.(*host.Sent); ok {
						sent[e.Digest] = &protocol.Message{}
						e.CopyTo(sent[e.Digest])
					}
				}
				p.clientObserver = func(event protocol.Event) {
					if e, ok := event.(*client.Received); ok && e.Channel == protocol.Datagram && e.Result.Used() {
						checked += len(e.Samples)
						if difference, found := e.FirstDifference(sent[e.Digest]); found {
							t.Fatalf("tick %d: %v", e.Tick, difference)
						}
					}
				}
				arriving := map[world.Tick][][]byte{}
				for player := source.Play(); world.Clock.Time(player.Frame().Tick) <= source.Duration(); player.Step([world.Seats]world.Input{}) {
					p.frame = *player.Frame()
					p.send()
					for _, b := range take(&p.down.datagrams) {
						for range random.IntN(3) {
							due := p.frame.Tick + world.Tick(random.IntN(maxDelay))
							arriving[due] = append(arriving[due], b)
						}
					}
					p.down.datagrams = arriving[p.frame.Tick]
					p.deliver()
				}
				if checked < 100 || len(p.requests) > 0 {
					t.Errorf("%d samples arrived, and the requests were %v", checked, p.requests)
				}
			})
		}
	}
}

// loopback acks each batch some ticks after it was written.
type loopback struct {
	encoder *motion.Encoder
	coder   wire.Coder
	flight  [6]motion.Batch // a 4g link's round trip
	tick    int
}

// send encodes the next batch, and returns its size in bits.
func (l *loopback) send(samples []motion.Sample) int {
	l.tick++
	batch := &l.flight[l.tick%len(l.flight)]
	l.encoder.Ack(batch)
	batch.Reset()
	candidates := l.encoder.Stage(int64(l.tick), samples)
	l.encoder.Write(l.coder.Write(), candidates, batch)
	return l.coder.Offset()
}

// samplesOf returns the motion samples for each tick of a trace.
func samplesOf(tb testing.TB, csv []byte) (frames [][]motion.Sample) {
	tb.Helper()
	source, err := trace.Read(bytes.NewReader(csv), trace.Options{})
	if err != nil {
		tb.Fatal(err)
	}
	tenths := func(l world.Length) int32 { return int32(math.Round(float64(l) * 10 / float64(world.Px))) }
	for player := source.Play(); world.Clock.Time(player.Frame().Tick) <= source.Duration(); player.Step([world.Seats]world.Input{}) {
		var samples []motion.Sample
		for _, e := range player.Frame().Entities {
			s := motion.Sample{ID: uint64(e.ID), X: tenths(e.Pos.X), Y: tenths(e.Pos.Y), HasAngle: e.Kind.Rotates()}
			if s.HasAngle {
				s.Angle = e.Angle.Coarse()
			}
			samples = append(samples, s)
		}
		frames = append(frames, samples)
	}
	return frames
}

// BenchmarkEncode times all of a sender's work on motion: staging, writing and
// taking the ack. Set BENCH_TRACE to a CSV file to time that as well.
func BenchmarkEncode(b *testing.B) {
	run := func(name string, csv func() []byte) {
		b.Run(name, func(b *testing.B) {
			frames := samplesOf(b, csv())
			l := loopback{encoder: motion.NewEncoder(motion.Packed, 0, motion.SparseInterval{Min: 1, Max: 1})}
			entities := 0
			for b.Loop() {
				frame := frames[l.tick%len(frames)]
				l.send(frame)
				entities += len(frame)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(entities), "ns/entity")
		})
	}
	for _, entities := range []int{50, 500, 5000} {
		run(fmt.Sprint("mixed-", entities), func() []byte { return synthetic.Mixed(entities, 1) })
	}
	run("noisy-50", func() []byte { return synthetic.Noisy(50, 1) })
	if path := os.Getenv("BENCH_TRACE"); path != "" {
		csv, err := os.ReadFile(path)
		if err != nil {
			b.Fatal(err)
		}
		run("trace", func() []byte { return csv })
	}
}
