//go:build !race

package shooter_test

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/measure"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/engine/sim"
	"ghostfire/internal/shooter"
	"ghostfire/internal/testkit"
	"ghostfire/snapshot/model"
	"ghostfire/world"
)

// requireViewMatchesHost fails the test unless a player draws the host's entities near their true positions.
func (r *rig) requireViewMatchesHost(p *sim.Machine) {
	r.t.Helper()
	near := 0
	for _, s := range viewOf(p).Sprites {
		if e := world.FindEntity(r.frame.Entities, s.ID); e != nil && e.Kind == s.Kind && e.Pos.Point().Sub(s.Pos).Len() < 60 {
			near++
		}
	}
	// Entities that spawned or despawned within the last round trip may differ.
	if all := len(r.frame.Entities); near < all-2-all/10 || len(viewOf(p).Sprites) > all+2+all/10 {
		r.t.Errorf("%d of the host's %d entities are drawn in place, among %d", near, all, len(viewOf(p).Sprites))
	}
}

func TestAClientThatJoinsAtAnyTimeIsInSyncAtOnce(t *testing.T) {
	for name, when := range map[string]struct{ start, play time.Duration }{
		"on the first tick": {0, 0}, "in a boss fight": {0, 12 * time.Second}, "years in": {5 * 365 * 24 * time.Hour, 12 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			config := config("predictive", "delay 20ms", world.BossFight)
			config.Start = when.start
			r := newRig(t, config)
			if when.play > 0 {
				r.join("first", true)
				r.Run(when.play)
			}
			late := r.join("late", true)
			boss := func() world.Sprite {
				return viewOf(late).Sprites[slices.IndexFunc(viewOf(late).Sprites, func(s world.Sprite) bool { return s.Kind == world.KindWarden })]
			}
			first, truth := boss(), *world.FindEntity(r.frame.Entities, boss().ID)
			if first.Phase != truth.Phase || math.Abs(float64(first.Health-truth.Health)) > 100 {
				t.Errorf("the boss is %+v, and on the host %+v", first, truth)
			}
			if r.Run(100 * time.Millisecond); boss().SampleTick < first.SampleTick+3 {
				t.Errorf("100 ms on, the boss's newest sample went from tick %d to %d", first.SampleTick, boss().SampleTick)
			}
			r.Run(time.Second)
			r.requireViewMatchesHost(late)
			r.requireInSync()
		})
	}
}

func TestEveryKindOfSpawnAndDespawnStaysInSync(t *testing.T) {
	testkit.Slow(t)
	ways := map[string]int{}
	unseen := []string{"wave", "summons", "dropwave", "kill", "expiry", "exit", "clearing"}
	// Bots seldom let a pickup expire.
	for seed := uint64(1); seed <= 10 && len(unseen) > 0; seed++ {
		countSpawnsAndDespawns(t, seed, ways)
		unseen = slices.DeleteFunc(unseen, func(way string) bool { return ways[way] > 0 })
	}
	if len(unseen) > 0 {
		t.Errorf("the runs had no %v: %v", unseen, ways)
	}
}

// countSpawnsAndDespawns plays a campaign, checks that it stays in sync, and counts in ways why entities spawned and despawned.
func countSpawnsAndDespawns(t *testing.T, seed uint64, ways map[string]int) {
	t.Helper()
	config := config("predictive", "bad", world.Campaign)
	config.Setup.Seed = seed
	config.Faults = measure.FaultPlan{must(measure.ParseFault("twist@200s=skip"))}
	r := newRig(t, config)
	var before []world.Entity
	r.onHost = func(_ *host.Source, event protocol.Event) {
		stepped, ok := event.(*host.Stepped)
		if !ok {
			return
		}
		f := shooter.WorldFrame(stepped.Frame)
		hasBoss := slices.ContainsFunc(f.Entities, func(e world.Entity) bool { return e.Kind.IsBoss() })
		for _, e := range f.Entities {
			if world.FindEntity(before, e.ID) == nil {
				ways[map[bool]string{true: "drop"}[e.Kind.Role() == world.Pickup]+map[bool]string{true: "summons", false: "wave"}[hasBoss]]++
			}
		}
		for _, e := range before {
			switch {
			case world.FindEntity(f.Entities, e.ID) != nil:
			case slices.Contains(f.Kills, e.ID):
				ways["kill"]++
			case e.Kind.Role() == world.Pickup:
				ways["expiry"]++
			case e.Kind == world.KindAsteroid && !hasBoss:
				ways["exit"]++
			default:
				ways["clearing"]++
			}
		}
		before = append(before[:0], f.Entities...)
	}
	r.join("bot", true)
	r.join("other", true)
	r.Run(6 * time.Minute)
	r.requireInSync()
}

func TestUnderReorderingHealthNeverRisesAndNothingPlaysTwice(t *testing.T) {
	for _, profile := range []string{"classic", "predictive"} {
		r := newRig(t, config(profile, "delay 100ms 90ms loss 10% duplicate 25%", world.Swarm))
		health := map[world.EntityID]int32{}
		var fired, played int
		var progress [world.Seats]float64
		r.onHost = func(_ *host.Source, event protocol.Event) {
			if stepped, ok := event.(*host.Stepped); ok {
				fired += len(shooter.WorldFrame(stepped.Frame).Lasers)
			}
		}
		r.onClient = func(_ client.Source, event protocol.Event) {
			drawn, ok := event.(*client.Rendered)
			if !ok {
				return
			}
			view := shooter.WorldView(drawn.View)
			for _, s := range view.Sprites {
				if before, seen := health[s.ID]; seen && s.Health > before && s.Kind != world.KindShip {
					t.Fatalf("%s: the health of %d rose from %d to %d", profile, s.ID, before, s.Health)
				}
				health[s.ID] = s.Health
			}
			now := [world.Seats]float64{2, 2}
			for _, laser := range view.Lasers {
				if now[laser.Seat] = laser.Progress; laser.Progress < progress[laser.Seat] {
					played++
				}
			}
			progress = now
			for i, a := range view.Bullets {
				for _, b := range view.Bullets[:i] {
					if a.Volley == 0 && b.Seat == a.Seat && b.Velocity == a.Velocity && b.Pos.Sub(a.Pos).Len() < 40 {
						t.Fatalf("%s: a predicted shot duplicates the confirmed shot %d", profile, b.Volley)
					}
				}
			}
		}
		r.join("a", true)
		r.Run(20 * time.Second)
		if played > fired+1 || played < fired/2 {
			t.Errorf("%s: %d lasers were fired and %d played", profile, fired, played)
		}
		r.requireInSync()
	}
}

func TestACooldownDoesNotFlickerAndOwnShotsShowAtOnce(t *testing.T) {
	r := newRig(t, config("predictive", "bad", world.BossFight))
	p := r.join("a", false)
	r.Run(2 * time.Second)
	shooter.ApplyIntent(p.Client, world.Intent{Burst: true, Laser: true})
	r.Run(40 * time.Millisecond)
	if !slices.ContainsFunc(viewOf(p).Bullets, func(b world.Bullet) bool { return b.Pattern == world.Burst && b.Seat == viewOf(p).Seat }) ||
		!slices.ContainsFunc(viewOf(p).Lasers, func(l world.LaserTrail) bool { return l.Seat == viewOf(p).Seat }) {
		t.Error("the burst and the laser are not on screen 40 ms after the key")
	}
	for range 100 {
		if viewOf(p).Ship.BurstWait < world.BurstCooldown-2*world.Second || viewOf(p).Ship.LaserWait < world.LaserCooldown-2*world.Second {
			t.Fatalf("a cooldown fell back: %+v", viewOf(p).Ship)
		}
		r.Run(16 * time.Millisecond)
	}
}

func TestASteadyLinkNeedsNoCorrections(t *testing.T) {
	testkit.Slow(t)
	for _, profile := range protocol.Profiles()[1:] {
		for _, linkSpec := range []string{"", "lan", "delay 100ms"} {
			for _, scenario := range []world.Scenario{world.Swarm, world.Campaign} {
				t.Run(fmt.Sprint(profile, "/", linkSpec, "/", scenario), func(t *testing.T) {
					x := experiment(profile, linkSpec, scenario)
					x.Duration = 10 * time.Second
					require(t, simulate(t, x), "corrections==0", "input_delay_ms<40")
				})
			}
		}
	}
}

func TestAStoppedShipEndsUpExactlyWhereTheHostHasIt(t *testing.T) {
	for _, profile := range protocol.Profiles() {
		r := newRig(t, config(profile, "delay 80ms 30ms loss 30%", world.Tour))
		mover, partner := r.join("mover", false), r.join("partner", false)
		r.Run(2 * time.Second)
		start := r.frame.Ships[0].Pos
		shooter.ApplyIntent(mover.Client, world.Intent{Move: world.UpLeft})
		r.Run(777 * time.Millisecond)
		shooter.ApplyIntent(mover.Client, world.Intent{})
		r.Run(4 * time.Second)
		truth := r.frame.Ships[0].Pos
		// Motion travels in tenths of a pixel.
		if off := viewOf(partner).ShipSprite(0).Pos.Sub(truth.Point()); truth == start || math.Abs(off.X) > 0.0501 || math.Abs(off.Y) > 0.0501 {
			t.Errorf("%s: the partner draws it %v off", profile, off)
		}
	}
}

func TestAnEntityThatRestsWhileEveryCounterWrapsStillMoves(t *testing.T) {
	// Seq wraps after 4,096 updates, ticks after 1,024 and clock stamps after 105 s.
	const rest = 6000
	csv := "tick,id,x,y\n"
	for tick := range rest + 90 {
		csv += fmt.Sprintf("%d,a,%d,50\n", tick, 100+max(0, min(45, tick-rest)))
	}
	x := traceExperiment("predictive", "bad", []byte(csv))
	var last world.Point
	x.Client = func(_ client.Source, event protocol.Event) {
		if drawn, ok := event.(*client.Rendered); ok {
			last = drawn.View.Sprites[0].Pos
		}
	}
	require(t, simulate(t, x), "desyncs==0", "snapshot_requests==0", "reconnects==0", "view_error_px_mean<0.1", "rtt_ms<220", "rtt_ms>180")
	if last != (world.Point{X: 145, Y: 50}) {
		t.Errorf("it ended up at %v", last)
	}
}

func TestAClientSuspendedBeyondTheHistoryResyncsAndDoesNotOvershoot(t *testing.T) {
	r := newRig(t, config("predictive", "4g", world.Tour))
	p := r.join("a", false)
	r.Run(4 * time.Second) // past the tour's own request
	r.requests = 0
	opened := 0
	r.onHost = func(_ *host.Source, event protocol.Event) {
		if _, ok := event.(*host.EpochStarted); ok {
			opened++
		}
	}
	shooter.ApplyIntent(p.Client, world.Intent{Move: world.Right})
	r.Run(200 * time.Millisecond)
	p.Stall(10 * time.Second)
	r.Run(10 * time.Second)
	parkedAt := r.frame.Ships[0].Pos.Point()
	shooter.ApplyIntent(p.Client, world.Intent{})
	for range 200 {
		if r.Run(10 * time.Millisecond); viewOf(p).ShipSprite(0).Pos.X > parkedAt.X+12 {
			t.Fatalf("the ship is drawn at %v, past the host's %v", viewOf(p).ShipSprite(0).Pos, parkedAt)
		}
	}
	shooter.ApplyIntent(p.Client, world.Intent{Move: world.Up})
	r.Run(time.Second)
	if flown := parkedAt.Y - r.frame.Ships[0].Pos.Y.Pixels(); opened != 1 || flown < 200 || flown > 260 {
		t.Errorf("%d snapshots; a second of flying went %.0f px", opened, flown)
	}
	r.requireViewMatchesHost(p)
	r.requireInSync()
}

func TestTheGameGoesOnWhenTheHostingPlayerIsDown(t *testing.T) {
	r := newRig(t, config("predictive", "lan", world.BossFight))
	r.join("host", false)
	guest := r.join("guest", true)
	r.await(10*time.Minute, "the idle ship to go down", func() bool { return r.frame.Entities[0].Status == world.Downed })
	downAt := viewOf(guest).Time
	r.Run(500 * time.Millisecond)
	if viewOf(guest).Time < downAt+20 || !viewOf(guest).Ship.Flying || viewOf(guest).Round.State != world.Playing {
		t.Errorf("the guest went from view time %v to %v, round %+v", downAt, viewOf(guest).Time, viewOf(guest).Round)
	}
}

func TestASuspendedHostDoesNotCatchUpTheMissedTicks(t *testing.T) {
	for _, length := range []time.Duration{300 * time.Millisecond, 20 * time.Second, time.Minute} {
		r := newRig(t, config("predictive", "4g", world.Swarm))
		p := r.join("a", false)
		r.Run(2 * time.Second)
		before := r.frame.Tick
		if r.StallHost(length); length > 30*time.Second {
			p.Stall(length) // the hosting player is suspended with it
		}
		if r.Run(length + time.Millisecond); r.frame.Tick > before+5 {
			t.Errorf("%v: %d ticks ran at once", length, r.frame.Tick-before)
		}
		r.Run(3 * time.Second)
		start := r.frame.Ships[0].Pos
		shooter.ApplyIntent(p.Client, world.Intent{Move: world.Up})
		r.Run(200 * time.Millisecond)
		if lead := viewOf(p).Time - world.FracTick(r.frame.Tick); p.Err() != nil || r.frame.Ships[0].Pos == start || lead < 2 || lead > 7 {
			t.Errorf("%v: afterwards the lead is %.1f ticks, the ship at %v, the error %v", length, lead, r.frame.Ships[0].Pos, p.Err())
		}
		r.requireInSync()
	}
}

func TestAPartnerIsToldAtOnceOfAQuit(t *testing.T) {
	r := newRig(t, config("predictive", "delay 20ms", world.Campaign))
	stays, quits := r.join("stays", true), r.join("quits", true)
	r.Run(time.Second)
	if player := viewOf(stays).Round.Players[1]; player.Name != "quits" {
		t.Fatalf("the partner is %+v", player)
	}
	quits.Leave(true)
	if r.Run(100 * time.Millisecond); viewOf(stays).Round.Players[1].Presence != world.Vacant {
		t.Errorf("100 ms on, the partner is %+v", viewOf(stays).Round.Players[1])
	}
}

func TestAClientThatStopsAckingCostsTheOtherNothing(t *testing.T) {
	r := newRig(t, config("predictive", "delay 50ms", world.Swarm))
	r.join("good", true)
	mute := r.join("mute", true)
	r.Run(time.Second)
	mute.Kill()
	sent := map[string]int{}
	r.onHost = func(who *host.Source, event protocol.Event) {
		if e, ok := event.(*host.Sent); ok && e.Channel == protocol.Datagram {
			sent[who.Name]++
		}
	}
	before := r.frame.Tick
	r.Run(40 * time.Second)
	if ticks := int(r.frame.Tick - before); ticks != 40*world.TickRate || sent["good"] != ticks || sent["mute"] > 3*world.TickRate {
		t.Errorf("%d ticks, datagrams %v", ticks, sent)
	}
	if presence := r.frame.Round.Players[1].Presence; presence != world.Vacant {
		t.Errorf("after 40 s the seat is still held: %v", presence)
	}
	r.requireInSync()
}

func TestOnANarrowLinkUpdatesGetSmallerNotOlder(t *testing.T) {
	testkit.Slow(t)
	for _, profile := range []string{"classic", "predictive"} {
		x := experiment(profile, "delay 50ms rate 128kbit", world.Swarm)
		x.Setup.Entities = 500
		x.Duration = 90 * time.Second
		require(t, simulate(t, x), "state_age_ms_p99<200", "down_bytes_per_s<16000", "shield_updates>60", "missing_entities_percent<1")
		x = experiment(profile, "delay 50ms rate 48kbit", world.Tour)
		x.Duration = time.Minute
		require(t, simulate(t, x), "state_age_ms_p99<200", "boss_phases>=36", "missing_message_kinds==0")
	}
}

func TestASeatOutlivesItsConnection(t *testing.T) {
	for _, outage := range []time.Duration{2 * time.Second, 10 * time.Second, 25 * time.Second} {
		r := newRig(t, config("predictive", "4g", world.Swarm))
		p := r.join("a", true)
		r.Run(5 * time.Second)
		ship := viewOf(p).ShipSprite(0).ID
		p.CutLink(outage)
		r.Run(outage - time.Millisecond)
		if p.Silence(p.Now()) == 0 || r.frame.Entities[0].Status != world.Parked {
			t.Errorf("%v: the client is silent for %v, the ship %+v", outage, p.Silence(p.Now()), r.frame.Entities[0])
		}
		r.await(2*time.Second, "play to resume", func() bool {
			return p.Silence(p.Now()) == 0 && r.frame.Ships[0].Flying && viewOf(p).Ship.Flying && p.Replica().Network().NewestTick > r.frame.Tick-9
		})
		r.Run(3 * time.Second)
		if score := viewOf(p).Round.Scores[0]; viewOf(p).ShipSprite(viewOf(p).Seat).ID != ship || score == 0 || score > r.frame.Round.Scores[0] {
			t.Errorf("%v: back in seat %d with %d points", outage, viewOf(p).Seat, score)
		}
		r.requireInSync()
	}
}

func TestARestartedClientTakesItsSeatBackAndAnotherClientCannot(t *testing.T) {
	r := newRig(t, config("predictive", "4g", world.Swarm))
	r.join("a", true)
	old := r.join("b", true)
	r.Run(3 * time.Second)
	old.Kill()
	r.clients["outsider"] = r.monitor.AddClient("outsider")
	outsider := r.Join(protocol.Hello{Name: "outsider"}, true)
	again := r.join("b", true)
	r.Run(time.Second)
	if viewOf(again).Seat != 1 || viewOf(again).Round.Scores[1] == 0 || outsider.Err() == nil || !strings.Contains(outsider.Err().Error(), "full") {
		t.Errorf("back in seat %d with %v; the outsider had %v", viewOf(again).Seat, viewOf(again).Round.Scores, outsider.Err())
	}
}

func TestAClientReportsARestartedOrUnreachableHost(t *testing.T) {
	r := newRig(t, config("predictive", "delay 20ms", world.Swarm))
	p := r.join("a", true)
	r.RestartHost()
	if r.Run(3 * time.Second); p.Err() == nil || !strings.Contains(p.Err().Error(), "restarted") {
		t.Errorf("after a restart: %v", p.Err())
	}
	p = r.join("b", true)
	p.CutLink(time.Hour)
	if r.Run(29 * time.Second); p.Err() != nil {
		t.Errorf("gave up early: %v", p.Err())
	}
	if r.Run(2 * time.Second); !errors.Is(p.Err(), client.ErrHostLost) {
		t.Errorf("after the timeout: %v", p.Err())
	}
}

// The engine's checker sees only the engine's view, so the shooter must draw exactly that view.
func TestTheShooterDrawsTheEntitiesOfTheEnginesView(t *testing.T) {
	for _, profile := range protocol.Profiles() {
		x := experiment(profile, "4g", world.Tour)
		x.Watchers, x.Duration = 1, 8*time.Second
		compared := 0
		x.Client = func(who client.Source, event protocol.Event) {
			drawn, ok := event.(*client.Rendered)
			if !ok {
				return
			}
			engine, view := drawn.View, shooter.WorldView(drawn.View)
			if len(view.Sprites) != len(engine.Sprites) || view.Time != engine.Time || view.Seat != engine.Seat || view.Round != engine.Global {
				t.Fatalf("%s: %s draws %+v, and its engine has %+v", profile, who.Name, view, engine)
			}
			for i, s := range view.Sprites {
				got := model.Sprite{ID: s.ID, Pos: s.Pos, Angle: s.Angle, Health: s.Health, SampleTick: s.SampleTick}
				shooter.SetFields(&got.Fields, &s.Traits)
				got.HurtAt = engine.Sprites[i].HurtAt
				if want := engine.Sprites[i]; got != want {
					t.Fatalf("%s: %s draws %+v, and its engine has %+v", profile, who.Name, s, want)
				}
				compared++
			}
		}
		simulate(t, x)
		if compared == 0 {
			t.Errorf("%s: nothing was drawn", profile)
		}
	}
}

// A trait that both conversions forgot would pass the test above, and the checker.
func TestEveryTraitRoundTripsThroughTheEnginesFields(t *testing.T) {
	var traits world.Traits
	value := reflect.ValueOf(&traits).Elem()
	for i := range value.NumField() {
		value.Field(i).SetInt(int64(i + 1))
	}
	var fields model.Fields
	var got world.Traits
	shooter.SetFields(&fields, &traits)
	shooter.SetTraits(&got, &fields)
	if got != traits {
		t.Errorf("got %#v, want %#v", got, traits)
	}
}
