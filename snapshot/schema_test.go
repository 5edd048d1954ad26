package snapshot

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"ghostfire/snapshot/motion"
	"ghostfire/snapshot/unit"
	"ghostfire/snapshot/wire"
)

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got the error %v, want %q", err, text)
	}
}

func TestDefineNamesWhatAGameLacks(t *testing.T) {
	avatar := func(spoil func(*Avatar[push, pawn])) func(*Game) {
		return func(g *Game) {
			a := g.Avatar.(Avatar[push, pawn])
			spoil(&a)
			g.Avatar = a
		}
	}
	for want, spoil := range map[string]func(*Game){
		"TickRate is 19: it must be from 20 to 90": func(g *Game) { g.TickRate = MinTickRate - 1 },
		"TickRate is 91":                      func(g *Game) { g.TickRate = MaxTickRate + 1 },
		"Seats is 0: it must be from 1 to 16": func(g *Game) { g.Seats = 0 },
		"Seats is 17":                         func(g *Game) { g.Seats = MaxSeats + 1 },
		"Avatar is missing":                   func(g *Game) { g.Avatar = nil },
		"Avatar.CodeInput is missing":         avatar(func(a *Avatar[push, pawn]) { a.CodeInput = nil }),
		"Avatar.Code is missing":              avatar(func(a *Avatar[push, pawn]) { a.Code = nil }),
		"Avatar.Step is missing":              avatar(func(a *Avatar[push, pawn]) { a.Step = nil }),
		"Avatar.Place is missing":             avatar(func(a *Avatar[push, pawn]) { a.Pose = nil }),
		"Global.Code is missing":              func(g *Game) { g.Global = Global[score]{} },
		"Version is -1":                       func(g *Game) { g.Version = -1 },
		"its input takes 41 bytes": avatar(func(a *Avatar[push, pawn]) {
			a.CodeInput = func(c *wire.Coder, _ *push) { c.Text(new(strings.Repeat("x", 39)), 39) }
		}),
		"puff has an unknown Identity": func(g *Game) {
			g.Events[1] = EventOf[tone]{Name: "puff", Code: func(*wire.Coder, *tone, unit.Tick) {}, Mode: 9}
		},
		"NewSource is missing": func(g *Game) { g.NewWorld = nil },

		"Fields has 13, and may have 12":           func(g *Game) { g.Fields = slices.Repeat(g.Fields[teamField:], MaxFields+1) },
		"Fields[1] has no Name":                    func(g *Game) { g.Fields[phaseField].Name = "" },
		"the field team needs a Max above its Min": func(g *Game) { g.Fields[teamField].Max = -1 },
		"the field team has a Role":                func(g *Game) { g.Fields[teamField].Role = KindField },
		"the field phase has a Role":               func(g *Game) { g.Fields[phaseField].Role = roleCount },
		"the fields have 5 groups, and may have 4": func(g *Game) { g.Fields[kindField].Group, g.Fields[teamField].Group = "a", "b" },

		"Events has 7, and may have 6":      func(g *Game) { g.Events = slices.Repeat(g.Events[:1], MaxEventTypes+1) },
		"Events[0] needs a Name and a Code": func(g *Game) { g.Events[0] = nil },
		"Events[1] needs a Name and a Code": func(g *Game) { g.Events[1] = EventOf[tone]{Name: "puff"} },
		"Events[2] needs a Name and a Code": func(g *Game) { g.Events[2] = EventOf[tone]{Code: func(*wire.Coder, *tone, unit.Tick) {}} },
	} {
		game := testGame()
		spoil(&game)
		_, err := Define(game)
		wantError(t, err, want)
	}
}

func TestDefineTakesAGameAtEachLimit(t *testing.T) {
	game := testGame()
	game.TickRate, game.Seats = MaxTickRate, MaxSeats
	game.Fields = slices.Repeat(game.Fields[teamField:], MaxFields)
	for i := range game.Fields {
		game.Fields[i].Group = strings.Repeat("g", i%MaxGroups)
	}
	game.Events = slices.Repeat(game.Events[:1], MaxEventTypes)
	for _, game := range []Game{game, {TickRate: MinTickRate, Seats: 1, Avatar: game.Avatar, NewWorld: game.NewWorld}} {
		if _, err := Define(game); err != nil {
			t.Error(err)
		}
	}
}

func TestCheckFrameNamesWhatIsWrong(t *testing.T) {
	event := func(e GameEvent) func(*Frame) { return func(f *Frame) { f.Events = []GameEvent{e} } }
	for want, spoil := range map[string]func(*Frame){
		"the frame has 1 avatars, and the game 2 seats":                               func(f *Frame) { f.Avatars = f.Avatars[:1] },
		"seat 1: the avatar has the type *snapshot.pawn, and must have snapshot.pawn": func(f *Frame) { f.Avatars[1] = &pawn{} },
		"the global state has the type <nil>, and must have snapshot.score":           func(f *Frame) { f.Global = nil },

		"an event has the type 4, and the game has 4 types":             event(GameEvent{Type: 4}),
		"an event has the type -1":                                      event(GameEvent{Type: -1}),
		"chime has the type int, and must have snapshot.tone":           event(GameEvent{Type: chimeEvent, Value: 1}),
		"the event dim needs a Subject":                                 event(GameEvent{Type: dimEvent, Value: tone(1)}),
		"the event flare needs a Subject, and its frame needs Subjects": func(f *Frame) { f.Events, f.Projectiles = []GameEvent{flare(1, 1)}, nil },

		fmt.Sprint("entities, and may have ", motion.MaxSlots): func(f *Frame) { f.Entities = make([]Entity, motion.MaxSlots+1) },
		"the id 0: ids start at 1":                             func(f *Frame) { f.Entities[0].ID = 0 },
		"entity 1 follows 1":                                   func(f *Frame) { f.Entities[1].ID = 1 },
		"entity 2 follows 3":                                   func(f *Frame) { f.Entities[0].ID = 3 },
		"entity 2 is at {NaN 200}":                             func(f *Frame) { f.Entities[1].Pos.X = math.NaN() },
		"entity 2 is at {100 -1.0000001e+07}":                  func(f *Frame) { f.Entities[1].Pos.Y = -MaxCoordinate - 1 },
		"entity 2 has a value beyond the game's 5 fields":      func(f *Frame) { f.Entities[1].Fields[teamField+1] = 1 },
	} {
		p := newPair(t, "predictive")
		p.spawn(chaserKind)
		spoil(&p.frame)
		wantError(t, p.schema.CheckFrame(&p.frame), want)
	}
	game := testGame()
	game.Global = nil
	wantError(t, MustDefine(game).CheckFrame(&newPair(t, "predictive").frame), "a global state of type snapshot.score, and the game defines none")
}

func TestAValueThatTheWireCannotHoldIsTheHostsErrorAndIsNamed(t *testing.T) {
	for want, spoil := range map[string]func(*pair){
		"phase is 4, and the wire holds from 0 to 3":  func(p *pair) { p.frame.Entities[1].Fields[phaseField] = 4 },
		"team is -2, and the wire holds from -1 to 1": func(p *pair) { p.spawn(bossKind).Fields[teamField] = -2 },
		"shield is -1": func(p *pair) { p.frame.Entities[1].Fields[shieldField] = -1 },
		"pawn is 1000, and the wire holds from 0 to 999": func(p *pair) { p.frame.Avatars[0] = pawn{Y: 1000} },
		"score is -1":   func(p *pair) { p.frame.Global = score{Points: -1} },
		"flare is 1000": func(p *pair) { p.light(1, 1000) },
	} {
		for _, profile := range Profiles() {
			// With no ticks before it, the value is in the snapshot.
			for _, before := range []unit.Tick{0, 10} {
				p := newPair(t, profile)
				p.spawn(chaserKind)
				p.run(before)
				spoil(p)
				var err error
				for range second {
					p.frame.Tick++
					err = p.sender.Step(&p.frame)
					p.frame.Events = nil
					p.deliver() // which fails the test if a spoilt message was sent
				}
				wantError(t, err, want)
			}
		}
	}
}

func TestAHealthThatTheWireCannotHoldIsNamed(t *testing.T) {
	for _, profile := range Profiles() {
		p := newPair(t, profile)
		p.run(10)
		p.frame.Entities[0].Health = -1
		var err error
		for range second {
			p.frame.Tick++
			err = p.sender.Step(&p.frame)
		}
		wantError(t, err, "health is -1")
	}
}

func TestAnEventThatIsTooLargeIsNamed(t *testing.T) {
	game := testGame()
	game.Events[chimeEvent] = EventOf[string]{Name: "chat", Code: func(c *wire.Coder, text *string, _ unit.Tick) { c.Text(text, 200) }}
	p := newPair(t, "predictive")
	p.sender = NewSender(MustDefine(game), p.sender.welcome, &p.down, func(Event) {})
	p.step()
	p.frame.Tick++
	p.frame.Events = []GameEvent{{Type: chimeEvent, Value: strings.Repeat("a", MaxEventBytes)}}
	wantError(t, p.sender.Step(&p.frame), "the event chat takes 70 bytes, and may take 64")
}

func TestAnInputThatTheWireCannotHoldIsTheClientsErrorAndIsNamed(t *testing.T) {
	for want, input := range map[string]any{
		"the push is 99, and the wire holds from -1 to 1":         push(99),
		"the input has the type int, and must have snapshot.push": 1,
		"the input has the type <nil>":                            nil,
	} {
		p := newPair(t, "naive")
		p.run(3)
		p.replica.SetInput(input)
		wantError(t, p.replica.Advance(p.now()+time.Second), want)
		if len(p.up.datagrams) > 0 {
			t.Errorf("%d datagrams were sent with the input %v", len(p.up.datagrams), input)
		}
	}
}

// listing gives a snapshot one event, whatever it is.
type listing struct {
	flares
	event GameEvent
}

func (l listing) Live(events []GameEvent) []GameEvent { return append(events, l.event) }

func TestALastingEventIsCheckedToo(t *testing.T) {
	for want, event := range map[string]GameEvent{
		"has the type int": {Type: flareEvent, Projectile: 1, Value: 3},
		"has the type 9":   {Type: 9, Projectile: 1, Value: tone(1)},
		"opens no subject": {Type: chimeEvent, Projectile: 1, Value: tone(1)},
	} {
		p := newPair(t, DefaultProfile)
		p.frame.Projectiles = listing{p.flares, event}
		wantError(t, p.sender.Step(&p.frame), want)
	}
}

func TestHooksHaveTheGlobalStateFromTheFirstSnapshotOn(t *testing.T) {
	p := newPair(t, DefaultProfile)
	p.replica.Resume(push(1)) // there is no avatar to adopt yet
	p.flares[1] = 1
	var global any
	p.replica.hooks.Event = func(time.Duration, GameEvent) { global = p.replica.Global() }
	p.run(1)
	if global != p.frame.Global {
		t.Errorf("got %v", global)
	}
}

func TestANumberedEventFromTheFutureIsMalformed(t *testing.T) {
	p := newPair(t, DefaultProfile)
	p.run(5)
	never := p.frame.Tick + 1<<20
	p.sender.events.queue = append(p.sender.events.queue, queuedEvent{GameEvent: GameEvent{Type: chimeEvent, Value: tone(1), Tick: never, Expires: never}})
	p.step()
	if err := p.replica.ReceiveDatagram(p.now(), p.down.datagrams[0]); !errors.Is(err, wire.ErrMalformed) {
		t.Errorf("got %v", err)
	}
}
