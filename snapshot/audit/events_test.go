package audit_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"ghostfire/snapshot"
	"ghostfire/snapshot/audit"
	"ghostfire/snapshot/client"
	"ghostfire/snapshot/motion"
	"ghostfire/world"
)

type events = []snapshot.Event

func without[E any](*E) events { return nil }

// sent changes a copy of each message that the host sends, so that the run goes on as it would.
func sent(change func(*snapshot.Message)) func(snapshot.Event) events {
	return replacing(func(e *snapshot.Sent) events {
		m := *e.Message
		m.Samples = slices.Clone(m.Samples)
		change(&m)
		return events{&snapshot.Sent{Message: &m}}
	})
}

func TestAnEventWithNoCauseIsFound(t *testing.T) {
	const suspect = audit.Suspect
	for name, c := range map[string]struct {
		game
		class       audit.Class
		field, says string
	}{
		"a correction": {game{link: "lan", tamper: replacing(func(e *snapshot.Received) events {
			if !e.HasShip() {
				return events{e}
			}
			return events{&snapshot.Corrected{Tick: e.Tick}, e}
		})}, audit.UnexplainedCorrection, "position", "every input"},
		"a hit that is drawn elsewhere": {
			game{length: time.Minute, tamper: bullets(func(b *world.Bullet) { b.Pos.X += 40 })}, audit.UnexplainedHit, "hit", "drew nothing there",
		},
		"a request": {game{tamper: replacing(func(e *snapshot.Changed) events {
			return events{&snapshot.Requested{Tick: e.Tick, Cause: snapshot.RosterMismatch}}
		})}, audit.UnexplainedSnapshot, "cause", "no picture or datagram"},
		"a snapshot of the host's": {game{tamper: replacing(func(e *snapshot.Offered) events {
			return events{&snapshot.Opened{Epoch: 1, Tick: e.Tick, Cause: snapshot.AcksLapsed}, e}
		})}, audit.UnexplainedSnapshot, "cause", "nothing of the kind"},
		"a press that is lost": {game{tamper: changing(func(e *snapshot.Steered) { e.Intent.Burst = true })}, audit.Misfire, "fired", "the ship was ready"},
		"a skill unpressed":    {game{tamper: changing(func(e *snapshot.Steered) { e.Intent.Laser = false })}, audit.Misfire, "fired", "no press"},

		"other controls":      {game{tamper: changing(func(e *snapshot.Steered) { e.Intent.Move = world.Still })}, suspect, "controls", "what the player holds"},
		"an input not sent":   {game{tamper: replacing(without[snapshot.Uplinked])}, suspect, "sent", "link had room"},
		"an old input":        {game{tamper: changing(func(e *snapshot.InputUsed) { e.Stamp-- })}, suspect, "stamp", "newest that was due"},
		"an input that bends": {game{tamper: changing(func(e *snapshot.InputUsed) { e.Input.Lock = !e.Input.Lock })}, suspect, "controls", "something else"},

		"no update": {game{tamper: replacing(without[snapshot.Offered])}, suspect, "sent", "update_rate"},
		"no bulletin": {game{tamper: replacing(func(e *snapshot.Sent) events {
			return slices.DeleteFunc(events{e}, func(snapshot.Event) bool { return e.Carrier == snapshot.Stream })
		})}, suspect, "bulletin", "stream is free"},
		"a bare update":       {game{tamper: sent(func(m *snapshot.Message) { m.Bare = true })}, suspect, "bytes", "had room for it"},
		"motion held back":    {game{tamper: sent(func(m *snapshot.Message) { m.Coverage.Motion = false })}, suspect, "bytes", "left entities out"},
		"events held back":    {game{link: "lan", tamper: sent(func(m *snapshot.Message) { m.Coverage.Events = false })}, suspect, "bytes", "left events"},
		"an update too large": {game{profile: "buffered", tamper: sent(func(m *snapshot.Message) { m.Bytes += 400 })}, suspect, "bytes", "snapshot_size"},

		"a misread sample": {game{tamper: sent(func(m *snapshot.Message) {
			if len(m.Samples) > 3 {
				m.Samples[3].X++
			}
		})}, suspect, "decoded_x", "coded against the acks up to #"},
		"a datagram thrown away": {game{tamper: replacing(func(e *snapshot.Received) events {
			dropped := *e
			if e.Carrier == snapshot.Datagram {
				dropped.Fate = snapshot.Duplicate
			}
			return events{&dropped}
		})}, suspect, "fate", "is new, in time"},
	} {
		t.Run(name, func(t *testing.T) {
			c.scenario = world.Swarm
			_, outcome := c.audit()
			requireFinding(t, outcome, c.class, c.field, c.says)
		})
	}
}

func TestAnEntityThatIsAlwaysLeftOutStarves(t *testing.T) {
	const boss = 3
	g := game{scenario: world.Swarm, settings: map[string]string{"snapshot_size": "200", "codec": "float"}}
	g.tamper = sent(func(m *snapshot.Message) {
		m.Samples = slices.DeleteFunc(m.Samples, func(s motion.Sample) bool { return s.ID == boss })
	})
	_, outcome := g.audit()
	requireFinding(t, outcome, audit.Suspect, "sample", "boss", "samples of the others")
}

func TestAPlantedLossIsToldAndFailsNothing(t *testing.T) {
	_, outcome := game{scenario: world.Swarm, faults: []string{"lose-spawn@3s"}}.audit()
	requireFinding(t, outcome, audit.PlantedLoss, "exists", "lost spawn", "boss", "healed at tick", "an id is unknown")
	if len(outcome.Findings) != 1 || outcome.LostSpawns != 1 || outcome.Desyncs != 0 {
		t.Errorf("got %+v", outcome)
	}
}

func TestAFaultThatOutlivesItsSnapshotIsNotCalledHealed(t *testing.T) {
	g := game{scenario: world.Swarm, faults: []string{"corrupt@2s"}, tamper: sprites(world.KindShip, func(s *world.Sprite) { s.MaxHealth = 107 })}
	_, outcome := g.audit()
	for _, f := range outcome.Findings {
		if !strings.Contains(f.Explain(), "not healed") {
			t.Error(f.Explain())
		}
	}
	requireFinding(t, outcome, audit.Suspect, "max_health")
}

func TestRecoveryNamesWhatAClientLacks(t *testing.T) {
	g := game{scenario: world.Swarm, faults: []string{"outage:2@1s+3s"}}
	auditor, _ := g.audit()
	if took, why := auditor.Recovery(); took < 50*time.Millisecond || took > 2*time.Second || !strings.Contains(why, "was the last to be whole again: until then its") {
		t.Errorf("it took %v: %s", took, why)
	}
	g.tamper = sprites(world.KindBoss, func(s *world.Sprite) { s.Shield = -1 })
	auditor, _ = g.audit()
	if took, why := auditor.Recovery(); took != 4*time.Second || !strings.Contains(why, "not whole again: its picture is wrong") {
		t.Errorf("it took %v: %s", took, why)
	}
}
