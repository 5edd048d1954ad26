package client

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"ghostfire/internal/engine/motion"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/engine/testgame"
	"ghostfire/snapshot/model"
)

func sampleAt(p model.Point) *motion.Sample {
	return &motion.Sample{X: int32(math.Round(10 * p.X)), Y: int32(math.Round(10 * p.Y))}
}

func TestExtrapolationFollowsEachKindOfMotion(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	maxTicks := float64(protocol.MaxExtrapolation(testgame.TickRate))
	for name, c := range map[string]struct {
		path         func(t float64) model.Point
		noise, bound float64
	}{
		"a line":           {func(t float64) model.Point { return model.Point{X: 3.33 * t, Y: -1.7 * t} }, 0, 0.15},
		"a circle":         {func(t float64) model.Point { return model.Point{X: 150 * math.Cos(t/40), Y: 150 * math.Sin(t/40)} }, 0, 0.8},
		"a noisy line":     {func(t float64) model.Point { return model.Point{X: 3 * t} }, 1, 3},
		"noise at rest":    {func(float64) model.Point { return model.Point{X: 50} }, 1, 1.6},
		"a very fast line": {func(t float64) model.Point { return model.Point{X: 300 * t} }, 0, 0.15},
	} {
		var history track
		var f extrapolator
		total := 0.0
		for tick := model.Tick(1); tick <= 400; tick++ {
			noise := model.Point{X: random.NormFloat64(), Y: random.NormFloat64()}.Scale(c.noise)
			history.add(tick, sampleAt(c.path(float64(tick)).Add(noise)))
			if f.update(&history, maxTicks); tick > 100 {
				total += f.trajectory.posAt(model.FracTick(tick+6), maxTicks).Sub(c.path(float64(tick + 6))).Len()
			}
		}
		if total/300 > c.bound {
			t.Errorf("%s: %.2f px off, six ticks ahead", name, total/300)
		}
	}
}

func TestPrecomputedPathIsInterpolatedAndThenExtrapolated(t *testing.T) {
	for name, c := range map[string]struct {
		path           func(t float64) model.Point
		within, beyond float64
	}{
		"a line":   {func(t float64) model.Point { return model.Point{X: 3.33 * t, Y: -1.7 * t} }, 0.1, 0.4},
		"a circle": {func(t float64) model.Point { return model.Point{X: 150 * math.Cos(t/40), Y: 150 * math.Sin(t/40)} }, 0.15, 1},
		"a weave":  {func(t float64) model.Point { return model.Point{X: 3 * t, Y: 23 * math.Sin(t/10)} }, 0.3, 4},
		"a start":  {func(t float64) model.Point { return model.Point{X: 3 * max(0, t-20)} }, 1.2, 0.1},
	} {
		r, e := &Replica{maxExtrapolation: float64(protocol.MaxExtrapolation(testgame.TickRate))}, &entity{lookAhead: 20}
		// Out of order, and with one sample lost.
		for _, tick := range []model.Tick{0, 5, 15, 10, 20, 25, 30, 40, 45, 50} {
			e.addSample(tick, sampleAt(c.path(float64(tick))))
		}
		for at := 0.0; at < 55; at += 0.25 {
			bound := c.within
			if at > 50 {
				bound = c.beyond
			} else if at > 30 && at < 40 {
				bound *= 3
			}
			if got, _ := r.followPath(e, model.FracTick(at+20)); got.Sub(c.path(at)).Len() > bound {
				t.Errorf("%s at %v: %v, want %v", name, at, got, c.path(at))
			}
		}
	}
}

func TestPrecomputedPathHandlesRestsAndTeleports(t *testing.T) {
	r, e := &Replica{maxExtrapolation: float64(protocol.MaxExtrapolation(testgame.TickRate))}, &entity{lookAhead: 20}
	for _, f := range [][2]int{{0, 7}, {20, 7}, {25, 22}, {30, 37}, {35, 900}, {40, 915}} {
		e.addSample(model.Tick(f[0]), sampleAt(model.Point{X: float64(f[1])}))
	}
	for at, want := range map[model.FracTick]float64{-5: 7, 10: 7, 19: 7, 34: 49, 35: 900, 37: 906} {
		if got, _ := r.followPath(e, at+20); math.Abs(got.X-want) > 1e-9 {
			t.Errorf("at %v: %v, want %v", at, got.X, want)
		}
	}
}

func TestInterpolation(t *testing.T) {
	var history track
	// Out of order, and with a rest from tick 16 to 97 and a teleport on tick 103.
	for _, f := range [][2]int{{10, 0}, {16, 6}, {13, 3}, {19, 6}, {100, 9}, {103, 900}, {106, 903}, {13, 77}} {
		history.add(model.Tick(f[0]), sampleAt(model.Point{X: float64(f[1])}))
	}
	for at, want := range map[model.FracTick]float64{5: 0, 11.5: 1.5, 14: 4, 60: 6, 98: 7, 102: 9, 104: 901, 108: 905, 500: 903 + MaxCoast} {
		if got, _ := history.interpolate(at, 3); math.Abs(got.X-want) > 1e-9 {
			t.Errorf("at %v: %v, want %v", at, got.X, want)
		}
	}
}

func TestTargetBufferGrowsWithDelayJitterAndLoss(t *testing.T) {
	const ms = time.Millisecond
	for _, c := range []struct {
		trip, jitter time.Duration
		loss, want   float64
	}{{0, 0, 0, 2}, {200 * ms, 0, 0, 3}, {200 * ms, 50 * ms, 0, 4}, {200 * ms, 0, 0.02, 4}, {200 * ms, 0, 0.2, 5}, {time.Second, 0, 1, 10}} {
		if got := targetBuffer(c.trip, c.jitter, 100*ms, c.loss); got != c.want {
			t.Errorf("%+v: %v", c, got)
		}
	}
}

func TestPredictionStopsAtItsLimit(t *testing.T) {
	p := predictor{schema: testgame.MustDefine(testgame.PawnGame())}
	p.start(&protocol.OwnAvatar{Stamp: 100, State: testgame.Pawn{X: 100, Y: 100}}, 5)
	for tick := model.Tick(101); tick <= 120; tick++ {
		p.issue(tick, testgame.Push(1))
	}
	held := p.avatar()
	p.confirm(&protocol.OwnAvatar{Stamp: 101, State: testgame.Pawn{X: 100, Y: 107}})
	if p.predicted != 106 || held != (testgame.Pawn{X: 105, Y: 100}) || p.avatar() != (testgame.Pawn{X: 105, Y: 107}) {
		t.Errorf("held at %v; after a correction at tick %d and %v", held, p.predicted, p.avatar())
	}
}

// When the clock steps back soon after a join, the client repeats inputs of ticks that it never issued.
func TestInputsThatWereNeverIssuedAreIdle(t *testing.T) {
	game := testgame.PawnGame()
	avatar := game.Avatar.(protocol.AvatarOf[testgame.Push, testgame.Pawn])
	// As with an input that counts key presses, the idle input depends on the avatar.
	const idle testgame.Push = 1
	avatar.Adopt = func(testgame.Pawn, testgame.Push) testgame.Push { return idle }
	game.Avatar = avatar

	p := predictor{schema: testgame.MustDefine(game)}
	p.start(&protocol.OwnAvatar{Stamp: 100, State: testgame.Pawn{X: 100, Y: 100}}, 5)
	for tick := model.Tick(100 - protocol.MaxDatagramInputs); tick <= 100+protocol.MaxDatagramInputs; tick++ {
		if got := p.input(tick); got != idle {
			t.Fatalf("the input of tick %d is %v, want %v", tick, got, idle)
		}
	}
}

func TestPartnerFollowsItsSamplesBeforeItsRelayedSteps(t *testing.T) {
	settings, err := protocol.Profile("predictive", testgame.TickRate)
	if err != nil {
		t.Fatal(err)
	}
	r := &Replica{settings: &settings, maxExtrapolation: float64(protocol.MaxExtrapolation(testgame.TickRate))}
	// In each case the partner is at (100, 0) on tick 100, and then flies down at 5 px a tick.
	for name, c := range map[string]struct {
		samples map[model.Tick]float64 // x by tick
		want    map[model.FracTick]model.Point
	}{
		"after a turn": {
			map[model.Tick]float64{97: 85, 98: 90, 99: 95, 100: 100},
			map[model.FracTick]model.Point{97: {X: 85}, 99.5: {X: 97.5}, 102: {X: 100, Y: 10}},
		},
		"after a rest": {
			map[model.Tick]float64{80: 100, 100: 100},
			map[model.FracTick]model.Point{97: {X: 100}, 99.5: {X: 100}, 102: {X: 100, Y: 10}},
		},
		"after lost samples, where the first step is run backwards": {
			map[model.Tick]float64{90: 50, 100: 100},
			map[model.FracTick]model.Point{98: {X: 100, Y: -10}, 99.5: {X: 100, Y: -2.5}},
		},
	} {
		e := &entity{partner: 1, relayed: protocol.RelayedSteps{Tick: 100, Steps: protocol.Displacements{{X: 0, Y: 50}}}}
		for tick, x := range c.samples {
			e.addSample(tick, sampleAt(model.Point{X: x}))
		}
		for at, want := range c.want {
			if got := r.extrapolate(e, at); got.Sub(want).Len() > 1e-9 {
				t.Errorf("%s: at tick %v it is at %v, want %v", name, at, got, want)
			}
		}
	}
}

func TestDespawnLogIsBoundedAndDropsTheOldest(t *testing.T) {
	var d despawnLog
	const total = 2*maxDespawns + 10
	for id := range model.EntityID(total) {
		d.add(id, 1, testgame.TickRate)
	}
	if size := len(d.recent) + len(d.older); size > 2*maxDespawns || d.lastTick(9) != 0 || d.lastTick(total-maxDespawns) != 1 {
		t.Errorf("%d despawns are remembered, or not the newest", size)
	}
	period := testgame.TickRate.TickAt(despawnMemory) + 1
	if d.add(5, 1+period, testgame.TickRate); d.lastTick(total-1) != 1 {
		t.Error("a despawn is forgotten as soon as a new generation starts")
	}
	if d.add(6, 1+2*period, testgame.TickRate); d.lastTick(total-1) != 0 || d.lastTick(5) != 1+period {
		t.Error("the wrong despawns are remembered after twice despawnMemory")
	}
}
