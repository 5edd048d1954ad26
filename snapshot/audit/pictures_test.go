package audit_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"ghostfire/snapshot"
	"ghostfire/snapshot/audit"
	"ghostfire/snapshot/client"
	"ghostfire/snapshot/host"
	"ghostfire/world"
)

func views(change func(*world.View)) func(snapshot.Event) []snapshot.Event {
	return changing(func(e *snapshot.Drawn) { change(e.View) })
}

func sprites(kind world.Kind, change func(*world.Sprite)) func(snapshot.Event) []snapshot.Event {
	return views(func(v *world.View) {
		for i := range v.Sprites {
			if v.Sprites[i].Kind == kind {
				change(&v.Sprites[i])
			}
		}
	})
}

func bullets(change func(*world.Bullet)) func(snapshot.Event) []snapshot.Event {
	return views(func(v *world.View) {
		for i := range v.Bullets {
			change(&v.Bullets[i])
		}
	})
}

func dropping(test func(*world.View, world.Bullet) bool) func(snapshot.Event) []snapshot.Event {
	return views(func(v *world.View) {
		v.Bullets = slices.DeleteFunc(v.Bullets, func(b world.Bullet) bool { return test(v, b) })
	})
}

func ownShip(change func(*world.View, *world.Sprite)) func(snapshot.Event) []snapshot.Event {
	return views(func(v *world.View) {
		if v.Seat != world.NoSeat {
			change(v, v.ShipSprite(v.Seat))
		}
	})
}

// frozen keeps a field of each entity as it was first drawn.
func frozen[T any](field func(*world.Sprite) *T) func(snapshot.Event) []snapshot.Event {
	first := map[world.EntityID]T{}
	return views(func(v *world.View) {
		for i := range v.Sprites {
			s := &v.Sprites[i]
			if _, seen := first[s.ID]; !seen {
				first[s.ID] = *field(s)
			}
			*field(s) = first[s.ID]
		}
	})
}

// undying goes on drawing each enemy's bullet that has been drawn, wherever it flies.
func undying() func(snapshot.Event) []snapshot.Event {
	var last world.View
	return views(func(v *world.View) {
		if v.Seat != 0 {
			return
		}
		for _, b := range last.Bullets {
			b.Pos = b.Pos.Add(b.Step.Scale(float64(v.Moment - last.Moment)))
			gone := !slices.ContainsFunc(v.Bullets, func(now world.Bullet) bool { return now.Volley == b.Volley && now.Step == b.Step })
			if b.Seat == world.NoSeat && gone && b.Pos.X > 0 && b.Pos.Y > 0 && b.Pos.X < 1280 && b.Pos.Y < 720 {
				v.Bullets = append(v.Bullets, b)
			}
		}
		v.CopyTo(&last)
	})
}

func TestAPictureThatIsWrongIsASuspect(t *testing.T) {
	nudged := sprites(world.KindAsteroid, func(s *world.Sprite) { s.Pos.X += 6 })
	for name, c := range map[string]struct {
		game
		field, says string
	}{
		"a score":          {game{tamper: views(func(v *world.View) { v.Round.Scores[1]++ })}, "scores", "round"},
		"a seat":           {game{tamper: views(func(v *world.View) { v.Seat = 1 })}, "seat", "welcome"},
		"a shield":         {game{tamper: frozen(func(s *world.Sprite) *int32 { return &s.Shield })}, "shield", "whole stream up to tick"},
		"a boss's phase":   {game{tamper: frozen(func(s *world.Sprite) *int32 { return &s.Phase })}, "phase", "boss_phase"},
		"stale health":     {game{tamper: frozen(func(s *world.Sprite) *int32 { return &s.Health })}, "health", "told all health"},
		"an entity lacks":  {game{tamper: views(func(v *world.View) { v.Sprites = v.Sprites[:len(v.Sprites)-1] })}, "exists", "lost spawn"},
		"an extra entity":  {game{tamper: views(func(v *world.View) { v.Sprites = append(v.Sprites, world.Sprite{ID: 9999}) })}, "exists", "entity 9999"},
		"a stale sample":   {game{tamper: frozen(func(s *world.Sprite) *world.Tick { return &s.Sampled })}, "sample", "it has moved"},
		"a sample to come": {game{tamper: sprites(world.KindBoss, func(s *world.Sprite) { s.Sampled += 99 })}, "sample", "sent nothing"},
		"an angle":         {game{tamper: sprites(world.KindChaser, func(s *world.Sprite) { s.Angle += 256 })}, "angle", "chaser"},
		"a played angle":   {game{profile: "buffered", tamper: sprites(world.KindBoss, func(s *world.Sprite) { s.Angle += 4096 })}, "angle", "boss"},

		"a forecast":     {game{link: "lan", tamper: nudged}, "position", "forecast"},
		"no number":      {game{tamper: sprites(world.KindChaser, func(s *world.Sprite) { s.Pos.X = math.NaN() })}, "position", "NaN"},
		"a raw position": {game{profile: "naive", tamper: nudged}, "position", "no smoothing"},
		"a chase":        {game{profile: "classic", tamper: sprites(world.KindAsteroid, func(s *world.Sprite) { s.Pos.X += 20 })}, "position", "chase_rate"},
		"playback":       {game{profile: "buffered", tamper: nudged}, "position", "playback"},
		"the buffer":     {game{profile: "buffered", tamper: views(func(v *world.View) { v.Moment += 40 })}, "buffer", "2 to 10 updates"},
		"the clock":      {game{tamper: views(func(v *world.View) { v.Moment-- })}, "lead", "true trips"},
		"a frozen one":   {game{tamper: views(func(v *world.View) { v.Moment = min(v.Moment, 90) })}, "lead", "true trips"},
		"its estimate":   {game{tamper: changing(func(e *snapshot.Drawn) { e.Now += 100 * time.Millisecond })}, "estimate", "true trips"},
		"a free clock":   {game{profile: "naive", tamper: views(func(v *world.View) { v.Moment += 9 })}, "lead", "no estimate"},

		"the own ship's place": {game{tamper: ownShip(func(_ *world.View, s *world.Sprite) { s.Pos.Y += 3 })}, "position", "player's own"},
		"its angle":            {game{tamper: ownShip(func(_ *world.View, s *world.Sprite) { s.Angle += world.HalfTurn })}, "angle", "own ship"},
		"its cooldown":         {game{tamper: ownShip(func(v *world.View, _ *world.Sprite) { v.Ship.BurstWait += 5 })}, "burst_wait", "own ship"},
		"an unpredicted one":   {game{profile: "naive", tamper: ownShip(func(v *world.View, _ *world.Sprite) { v.Ship.Power = 9 })}, "power", "own ship"},

		"a bullet's place":  {game{tamper: bullets(func(b *world.Bullet) { b.Pos.X++ })}, "position", "exact function"},
		"its course":        {game{tamper: bullets(func(b *world.Bullet) { b.Step.Y = -b.Step.Y })}, "course", "degrees"},
		"its side":          {game{tamper: bullets(func(b *world.Bullet) { b.Seat = 1 })}, "seat", "volley"},
		"its pattern":       {game{tamper: bullets(func(b *world.Bullet) { b.Pattern = world.Ring })}, "pattern", "ring"},
		"its volley":        {game{tamper: bullets(func(b *world.Bullet) { b.Volley += 1000 })}, "exists", "no such volley"},
		"one that lacks":    {game{tamper: dropping(func(_ *world.View, b world.Bullet) bool { return b.Seat == world.NoSeat })}, "exists", "a bullet at"},
		"one sent once":     {game{profile: "classic", tamper: dropping(func(_ *world.View, b world.Bullet) bool { return b.Seat == world.NoSeat })}, "exists", "a bullet at"},
		"the partner's":     {game{tamper: dropping(func(v *world.View, b world.Bullet) bool { return b.Seat == 1-v.Seat })}, "exists", "gun"},
		"no ghost":          {game{tamper: dropping(func(_ *world.View, b world.Bullet) bool { return b.Volley == 0 })}, "exists", "player's own"},
		"one that stays":    {game{tamper: undying()}, "removed", "still draws it"},
		"one drawn twice":   {game{tamper: views(func(v *world.View) { v.Bullets = slices.Repeat(v.Bullets, 2) })}, "count", "twice"},
		"no wind-up":        {game{tamper: views(func(v *world.View) { v.WindUps = nil })}, "exists", "a wind-up at"},
		"no laser":          {game{tamper: views(func(v *world.View) { v.Lasers = nil })}, "exists", "laser of seat"},
		"no explosion":      {game{tamper: views(func(v *world.View) { v.Effects = nil })}, "effect", "killed on tick"},
		"a stray explosion": {game{tamper: views(func(v *world.View) { v.Effects = append(v.Effects, world.Effect{Kind: world.Explosion}) })}, "exists", "no such kill"},
		"no flash":          {game{tamper: sprites(world.KindBoss, func(s *world.Sprite) { s.Hurt = false })}, "hurt", "does not flash"},
		"an endless flash":  {game{tamper: sprites(world.KindShip, func(s *world.Sprite) { s.Hurt = true })}, "hurt", "lost nothing"},
		"a stray ghost": {game{link: "lan", tamper: bullets(func(b *world.Bullet) {
			if b.Volley == 0 {
				b.Pos.Y += 30
			}
		})}, "exists", "fired no shot"},
		"a wind-up's aim": {game{tamper: views(func(v *world.View) {
			for i := range v.WindUps {
				v.WindUps[i].Angle += 256
			}
		})}, "aim", "where and when"},
		"its progress": {game{tamper: views(func(v *world.View) {
			for i := range v.WindUps {
				v.WindUps[i].Progress /= 2
			}
		})}, "progress", "where and when"},
		"a laser's points": {game{tamper: views(func(v *world.View) {
			for i := range v.Lasers {
				v.Lasers[i].Points[1].X += 5
			}
		})}, "points", "laser of seat"},
		"a laser that stands": {game{tamper: views(func(v *world.View) {
			for i := range v.Lasers {
				v.Lasers[i].Progress = 0
			}
		})}, "progress", "plays once"},
	} {
		t.Run(name, func(t *testing.T) {
			c.scenario = world.Tour
			_, outcome := c.audit()
			requireFinding(t, outcome, audit.Suspect, c.field, c.says)
		})
	}
}

func TestACorrectionThatOvershootsIsASuspect(t *testing.T) {
	last := map[world.EntityID]world.Sprite{}
	g := game{scenario: world.Swarm, link: "lan", faults: []string{"link-down:1@2s+2s=loss 100%", "link-up:1@2s+2s=loss 100%"}}
	g.tamper = views(func(v *world.View) {
		for i := 0; v.Seat == 0 && i < len(v.Sprites); i++ {
			s := &v.Sprites[i]
			before := last[s.ID]
			last[s.ID] = *s
			if s.Kind == world.KindAsteroid && before.ID != 0 && s.Sampled > before.Sampled+world.Second {
				s.Pos = before.Pos.Lerp(s.Pos, 2.2)
			}
		}
	})
	_, outcome := g.audit()
	requireFinding(t, outcome, audit.Suspect, "position", "eases from where")
}

func TestABeamThatIsWrongIsASuspect(t *testing.T) {
	for field, change := range map[string]func(*world.View){
		"exists": func(v *world.View) { v.Beams = nil },
		"aim": func(v *world.View) {
			for i := range v.Beams {
				v.Beams[i].To = v.Beams[i].From.Lerp(v.Beams[i].To, 0.5)
			}
		},
	} {
		_, outcome := game{scenario: world.BossFight, length: 12 * time.Second, tamper: views(change)}.audit()
		requireFinding(t, outcome, audit.Suspect, field, "beam")
	}
}

func TestWhatTheLinkOrTheProfileExplainsIsNoFinding(t *testing.T) {
	for _, profile := range snapshot.Profiles() {
		for _, words := range []string{"lan", "awful", "delay 50ms rate 48kbit"} {
			g := game{profile: profile, link: words, scenario: world.Tour, faults: []string{"outage:2@2s+1500ms", "host-stall@5s+400ms"}}
			if _, outcome := g.audit(); len(outcome.Findings) > 0 {
				t.Errorf("%s on %s: %s", profile, words, outcome.Findings[0].Explain())
			}
		}
	}
}

func TestAClientThatCannotBeJudgedDoesNotPass(t *testing.T) {
	g := game{faults: []string{"reconnect@2s"}, tamper: changing(func(e *snapshot.Joined) { e.Peer += 100 })}
	_, outcome := g.audit()
	requireFinding(t, outcome, audit.Suspect, "peer", "could not be judged")
}
