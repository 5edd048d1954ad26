package checks_test

import (
	"cmp"
	"math"
	"slices"
	"testing"
	"time"

	"ghostfire/internal/engine/check"
	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/enginetest"
	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/shooter"
	"ghostfire/snapshot/model"
	"ghostfire/world"
)

// edit changes a value of type T that is stored in an any.
func edit[T any](held *any, change func(*T)) {
	value := (*held).(T)
	change(&value)
	*held = value
}

// views changes the engine's view, which the general checks read.
func views(change func(*protocol.View)) func(protocol.Event) []protocol.Event {
	return changing(func(e *client.Rendered) { change(e.View) })
}

// scenes changes the shooter's view, which its own checks read.
func scenes(change func(*world.View)) func(protocol.Event) []protocol.Event {
	return views(func(v *protocol.View) { change(shooter.WorldView(v)) })
}

func sprites(kind world.Kind, change func(*model.Sprite)) func(protocol.Event) []protocol.Event {
	return views(func(v *protocol.View) {
		for i := range v.Sprites {
			if shooter.KindOf(&v.Sprites[i].Fields) == kind {
				change(&v.Sprites[i])
			}
		}
	})
}

func traits(kind world.Kind, change func(*world.Traits)) func(protocol.Event) []protocol.Event {
	return sprites(kind, func(s *model.Sprite) {
		var changed world.Traits
		shooter.SetTraits(&changed, &s.Fields)
		change(&changed)
		shooter.SetFields(&s.Fields, &changed)
	})
}

func flashing(kind world.Kind, hurt bool) func(protocol.Event) []protocol.Event {
	return scenes(func(v *world.View) {
		for i := range v.Sprites {
			if v.Sprites[i].Kind == kind {
				v.Sprites[i].Hurt = hurt
			}
		}
	})
}

func ownSprite(change func(*model.Sprite)) func(protocol.Event) []protocol.Event {
	return views(func(v *protocol.View) {
		if v.Seat != world.NoSeat {
			change(enginetest.FindSprite(v, v.Own))
		}
	})
}

func ownShip(change func(*world.Ship)) func(protocol.Event) []protocol.Event {
	return views(func(v *protocol.View) {
		if v.Seat != world.NoSeat {
			edit(&v.Avatar, change)
		}
	})
}

func bullets(change func(*world.Bullet)) func(protocol.Event) []protocol.Event {
	return scenes(func(v *world.View) {
		for i := range v.Bullets {
			change(&v.Bullets[i])
		}
	})
}

func dropping(test func(*world.View, world.Bullet) bool) func(protocol.Event) []protocol.Event {
	return scenes(func(v *world.View) {
		v.Bullets = slices.DeleteFunc(v.Bullets, func(b world.Bullet) bool { return test(v, b) })
	})
}

// frozen returns a tamper function that keeps a field of each sprite at its first value.
func frozen[T any](field func(*model.Sprite) *T) func(protocol.Event) []protocol.Event {
	first := map[world.EntityID]T{}
	return views(func(v *protocol.View) {
		for i := range v.Sprites {
			s := &v.Sprites[i]
			if _, seen := first[s.ID]; !seen {
				first[s.ID] = *field(s)
			}
			*field(s) = first[s.ID]
		}
	})
}

// frozenTrait is like frozen, for the shooter's field with the given name.
func frozenTrait(name string) func(protocol.Event) []protocol.Event {
	i := slices.IndexFunc(shooter.Schema.Fields, func(f model.Field) bool { return f.Name == name })
	return frozen(func(s *model.Sprite) *int32 { return &s.Fields[i] })
}

// keepRemovedBullets returns a tamper function that keeps drawing enemy bullets after they are removed.
func keepRemovedBullets() func(protocol.Event) []protocol.Event {
	var last world.View
	return scenes(func(v *world.View) {
		if v.Seat != 0 {
			return
		}
		for _, b := range last.Bullets {
			b.Pos = b.Pos.Add(b.Velocity.Scale(float64(v.Time - last.Time)))
			gone := !slices.ContainsFunc(v.Bullets, func(now world.Bullet) bool { return now.Volley == b.Volley && now.Velocity == b.Velocity })
			if b.Seat == world.NoSeat && gone && b.Pos.X > 0 && b.Pos.Y > 0 && b.Pos.X < 1280 && b.Pos.Y < 720 {
				v.Bullets = append(v.Bullets, b)
			}
		}
		v.CopyTo(&last)
	})
}

// keepBulletsPastEdge returns a tamper function that keeps drawing bullets after they leave the arena.
func keepBulletsPastEdge() func(protocol.Event) []protocol.Event {
	var last []world.Bullet
	var lastAt world.FracTick
	return scenes(func(v *world.View) {
		if v.Seat != 0 {
			return
		}
		for _, b := range last {
			b.Pos = b.Pos.Add(b.Velocity.Scale(float64(v.Time - lastAt)))
			if min(b.Pos.X, b.Pos.Y, world.ArenaWidth.Pixels()-b.Pos.X, world.ArenaHeight.Pixels()-b.Pos.Y) < 0 {
				v.Bullets = append(v.Bullets, b)
			}
		}
		last, lastAt = slices.Clone(v.Bullets), v.Time
	})
}

// ownLaser moves one point of the player's own laser.
func ownLaser(point int) func(protocol.Event) []protocol.Event {
	return scenes(func(v *world.View) {
		for _, laser := range v.Lasers {
			if laser.Seat == v.Seat {
				laser.Points[point].X += 5
			}
		}
	})
}

func TestWrongViewsAreReported(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: run make test-all")
	}
	nudged := sprites(world.KindAsteroid, func(s *model.Sprite) { s.Pos.X += 6 })
	extrapolating := map[string]string{"look_ahead": "false"}
	for name, c := range map[string]struct {
		testRun
		field, says string
	}{
		"a score":          {testRun{tamper: views(func(v *protocol.View) { edit(&v.Global, func(r *world.Round) { r.Scores[1]++ }) })}, "scores", "round"},
		"a seat":           {testRun{tamper: views(func(v *protocol.View) { v.Seat = 1 })}, "seat", "welcome"},
		"a shield":         {testRun{tamper: frozenTrait("shield")}, "shield", "whole stream up to tick"},
		"a boss's phase":   {testRun{tamper: frozenTrait("phase")}, "phase", "boss_phase"},
		"stale health":     {testRun{tamper: frozen(func(s *model.Sprite) *int32 { return &s.Health })}, "health", "all health up to tick"},
		"a missing entity": {testRun{tamper: views(func(v *protocol.View) { v.Sprites = v.Sprites[:len(v.Sprites)-1] })}, "exists", "lost spawn"},
		"an extra entity": {testRun{tamper: views(func(v *protocol.View) {
			v.Sprites = append(v.Sprites, model.Sprite{ID: 9999})
		})}, "exists", "entity 9999"},
		"a stale sample":        {testRun{tamper: frozen(func(s *model.Sprite) *world.Tick { return &s.SampleTick })}, "sample", "the entity has moved"},
		"a future sample":       {testRun{tamper: sprites(world.KindWarden, func(s *model.Sprite) { s.SampleTick += 99 })}, "sample", "no sample of this entity"},
		"an angle":              {testRun{scenario: world.Swarm, settings: extrapolating, tamper: sprites(world.KindChaser, func(s *model.Sprite) { s.Angle += 256 })}, "angle", "chaser"},
		"a path's angle":        {testRun{scenario: world.Swarm, tamper: sprites(world.KindWarden, func(s *model.Sprite) { s.Angle += 8192 })}, "angle", "boss"},
		"a stale path":          {testRun{tamper: sprites(world.KindWarden, func(s *model.Sprite) { s.SampleTick = min(s.SampleTick, 90) })}, "sample", "a precomputed path is sampled"},
		"a pixel off its path":  {testRun{scenario: world.Swarm, tamper: sprites(world.KindAsteroid, func(s *model.Sprite) { s.Pos.X++ })}, "position", "too far off"},
		"a partner":             {testRun{link: "lan", tamper: views(func(v *protocol.View) { v.Sprites[1-max(0, v.Seat)].Pos.X += 40 })}, "position", "ship"},
		"an interpolated angle": {testRun{profile: "buffered", tamper: sprites(world.KindWarden, func(s *model.Sprite) { s.Angle += 4096 })}, "angle", "boss"},

		"an extrapolation":        {testRun{scenario: world.Swarm, link: "lan", settings: extrapolating, tamper: nudged}, "position", "too far off"},
		"a NaN position":          {testRun{scenario: world.Swarm, tamper: sprites(world.KindChaser, func(s *model.Sprite) { s.Pos.X = math.NaN() })}, "position", "NaN"},
		"a raw position":          {testRun{scenario: world.Swarm, profile: "naive", tamper: nudged}, "position", "too far off"},
		"a chase":                 {testRun{scenario: world.Swarm, profile: "classic", tamper: sprites(world.KindAsteroid, func(s *model.Sprite) { s.Pos.X += 20 })}, "position", "too far off"},
		"playback":                {testRun{scenario: world.Swarm, profile: "buffered", tamper: nudged}, "position", "too far off"},
		"the buffer":              {testRun{profile: "buffered", tamper: views(func(v *protocol.View) { v.Time += 40 })}, "buffer", "2 to 10 updates"},
		"the clock":               {testRun{tamper: views(func(v *protocol.View) { v.Time-- })}, "lead", "true trip times"},
		"a frozen clock":          {testRun{tamper: views(func(v *protocol.View) { v.Time = min(v.Time, 90) })}, "lead", "true trip times"},
		"the clock estimate":      {testRun{settings: extrapolating, tamper: changing(func(e *client.Rendered) { e.Now += 100 * time.Millisecond })}, "estimate", "true trip times"},
		"an unsynchronised clock": {testRun{profile: "naive", tamper: views(func(v *protocol.View) { v.Time += 9 })}, "lead", "no estimate"},

		"own ship position":    {testRun{tamper: ownSprite(func(s *model.Sprite) { s.Pos.Y += 3 })}, "position", "player's own"},
		"own ship angle":       {testRun{tamper: ownSprite(func(s *model.Sprite) { s.Angle += world.HalfTurn })}, "angle", "own ship"},
		"own ship cooldown":    {testRun{tamper: ownShip(func(s *world.Ship) { s.BurstWait += 5 })}, "burst_wait", "own ship"},
		"unpredicted own ship": {testRun{profile: "naive", tamper: ownShip(func(s *world.Ship) { s.Power = 9 })}, "power", "own ship"},

		"bullet position":           {testRun{tamper: bullets(func(b *world.Bullet) { b.Pos.X++ })}, "position", "exact function"},
		"bullet velocity":           {testRun{tamper: bullets(func(b *world.Bullet) { b.Velocity.Y = -b.Velocity.Y })}, "course", "degrees"},
		"bullet seat":               {testRun{tamper: bullets(func(b *world.Bullet) { b.Seat = 1 })}, "seat", "volley"},
		"bullet pattern":            {testRun{tamper: bullets(func(b *world.Bullet) { b.Pattern = world.Ring })}, "pattern", "ring"},
		"bullet volley":             {testRun{tamper: bullets(func(b *world.Bullet) { b.Volley += 1000 })}, "exists", "no such volley"},
		"missing bullet":            {testRun{tamper: dropping(func(_ *world.View, b world.Bullet) bool { return b.Seat == world.NoSeat })}, "exists", "a bullet at"},
		"missing unreliable bullet": {testRun{profile: "classic", tamper: dropping(func(_ *world.View, b world.Bullet) bool { return b.Seat == world.NoSeat })}, "exists", "a bullet at"},
		"missing partner bullet":    {testRun{tamper: dropping(func(v *world.View, b world.Bullet) bool { return b.Seat == 1-v.Seat })}, "exists", "gun"},
		"missing predicted bullet":  {testRun{tamper: dropping(func(_ *world.View, b world.Bullet) bool { return b.Volley == 0 })}, "exists", "player's own"},
		"removed bullet":            {testRun{tamper: keepRemovedBullets()}, "removed", "still draws it"},
		"duplicate bullet":          {testRun{tamper: scenes(func(v *world.View) { v.Bullets = slices.Repeat(v.Bullets, 2) })}, "count", "twice"},
		"no wind-up":                {testRun{tamper: scenes(func(v *world.View) { v.WindUps = nil })}, "exists", "a wind-up at"},
		"no laser":                  {testRun{tamper: scenes(func(v *world.View) { v.Lasers = nil })}, "exists", "laser of seat"},
		"no explosion":              {testRun{tamper: scenes(func(v *world.View) { v.Effects = nil })}, "effect", "killed on tick"},
		"an extra explosion":        {testRun{tamper: scenes(func(v *world.View) { v.Effects = append(v.Effects, world.Effect{Kind: world.Explosion}) })}, "exists", "no matching kill"},
		"no flash":                  {testRun{tamper: flashing(world.KindWarden, false)}, "hurt", "does not flash"},
		"an endless flash":          {testRun{tamper: flashing(world.KindShip, true)}, "hurt", "lost no health"},
		"an extra predicted bullet": {testRun{scenario: world.Swarm, link: "delay 20ms", tamper: scenes(func(v *world.View) {
			for _, b := range v.Bullets {
				if b.Volley == 0 {
					b.Pos.Y += 30
					v.Bullets = append(v.Bullets, b)
				}
			}
		})}, "exists", "fired no shot"},
		"a wind-up's aim": {testRun{tamper: scenes(func(v *world.View) {
			for i := range v.WindUps {
				v.WindUps[i].Angle += 256
			}
		})}, "aim", "where and when"},
		"a wind-up's progress": {testRun{tamper: scenes(func(v *world.View) {
			for i := range v.WindUps {
				v.WindUps[i].Progress /= 2
			}
		})}, "progress", "where and when"},
		"a wind-up's owner": {testRun{tamper: scenes(func(v *world.View) {
			for i := range v.WindUps {
				v.WindUps[i].Owner++
			}
		})}, "shooter", "where and when"},
		"a bullet past the edge": {testRun{tamper: keepBulletsPastEdge()}, "exists", "until they leave the arena"},
		"a wind-up as a beam": {testRun{tamper: scenes(func(v *world.View) {
			for _, w := range v.WindUps {
				v.Beams = append(v.Beams, world.Beam{Volley: w.Volley})
			}
		})}, "pattern", "drawn as a beam"},
		"the own laser's start": {testRun{link: "lan", tamper: ownLaser(0)}, "exists", "fired no laser from that position"},
		"the own laser's chain": {testRun{link: "lan", tamper: ownLaser(1)}, "points", "the host's laser has arrived"},
		"a laser's points": {testRun{tamper: scenes(func(v *world.View) {
			for i := range v.Lasers {
				v.Lasers[i].Points[1].X += 5
			}
		})}, "points", "laser of seat"},
		"a laser that never fades": {testRun{tamper: scenes(func(v *world.View) {
			for i := range v.Lasers {
				v.Lasers[i].Progress = 0
			}
		})}, "progress", "plays once"},
	} {
		t.Run(name, func(t *testing.T) {
			c.scenario = cmp.Or(c.scenario, world.Tour)
			_, outcome := c.run()
			requireFinding(t, outcome, check.Suspect, c.field, c.says)
		})
	}
}

func TestWrongBeamsAreReported(t *testing.T) {
	for field, change := range map[string]func(*world.View){
		"exists": func(v *world.View) { v.Beams = nil },
		"aim": func(v *world.View) {
			for i := range v.Beams {
				v.Beams[i].To = v.Beams[i].From.Lerp(v.Beams[i].To, 0.5)
			}
		},
	} {
		_, outcome := testRun{scenario: world.BossFight, length: 12 * time.Second, tamper: scenes(change)}.run()
		requireFinding(t, outcome, check.Suspect, field, "beam")
	}
}

func TestABeamWindUpDrawnAsAShotIsReported(t *testing.T) {
	for name, c := range map[string]struct {
		draw        func(*world.View, world.WindUp)
		field, says string
	}{
		"as a bullet": {func(v *world.View, w world.WindUp) {
			v.Bullets = append(v.Bullets, world.Bullet{Volley: w.Volley, Pattern: w.Pattern, Seat: world.NoSeat})
		}, "bullets", "exact function"},
		"as an active beam": {func(v *world.View, w world.WindUp) {
			v.AddVolley(&world.Volley{ID: w.Volley, Pattern: w.Pattern, Fired: check.FloorTick(v.Time), Origin: world.VecOf(w.Origin), Angle: w.Angle})
		}, "exists", "active only from tick"},
	} {
		t.Run(name, func(t *testing.T) {
			tamper := scenes(func(v *world.View) {
				for _, w := range v.WindUps {
					if w.Pattern == world.BossBeam {
						c.draw(v, w)
					}
				}
			})
			_, outcome := testRun{scenario: world.BossFight, length: 12 * time.Second, tamper: tamper}.run()
			requireFinding(t, outcome, check.Suspect, c.field, c.says)
		})
	}
}

func TestClientSettingsThatDifferFromTheRoomsAreReported(t *testing.T) {
	g := testRun{faults: []string{"reconnect@2s"}, tamper: changing(func(e *client.Received) { e.Replica.Welcome().Settings.MaxRewind = 77 })}
	_, outcome := g.run()
	requireFinding(t, outcome, check.Suspect, "max_rewind", "settings differ")
}

func TestWhatTheLinkOrTheProfileExplainsIsNoFinding(t *testing.T) {
	for _, profile := range protocol.Profiles() {
		for _, linkSpec := range []string{"lan", "awful", "delay 50ms rate 48kbit"} {
			g := testRun{profile: profile, link: linkSpec, scenario: world.Tour, faults: []string{"outage:2@2s+1500ms", "host-stall@5s+400ms"}}
			if _, outcome := g.run(); len(outcome.Findings) > 0 {
				t.Errorf("%s on %s: %s", profile, linkSpec, outcome.Findings[0].Explain(world.Clock))
			}
		}
	}
}

func TestAClientThatCannotBeCheckedIsReported(t *testing.T) {
	g := testRun{faults: []string{"reconnect@2s"}, tamper: changing(func(e *host.Joined) { e.Peer += 100 })}
	_, outcome := g.run()
	requireFinding(t, outcome, check.Suspect, "peer", "could not be checked")
}
