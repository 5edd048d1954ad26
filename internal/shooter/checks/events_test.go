package checks_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"ghostfire/internal/engine/check"
	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/shooter/checks"
	"ghostfire/snapshot/model"
	"ghostfire/world"
)

type events = []protocol.Event

func without[E any](*E) events { return nil }

// sent returns a tamper function that changes a copy of each message that the host sends. Only the monitor sees the
// change.
func sent(change func(*protocol.Message)) func(protocol.Event) events {
	return replacing(func(e *host.Sent) events {
		m := *e.Message
		m.Samples = slices.Clone(m.Samples)
		change(&m)
		return events{&host.Sent{Message: &m}}
	})
}

// changeHeldInput returns a tamper function that changes the held input that the monitor sees.
func changeHeldInput(change func(before world.Input, now *world.Input)) func(protocol.Event) events {
	return changing(func(e *client.InputChanged) {
		edit(&e.Input, func(now *world.Input) { change(e.Before.(world.Input), now) })
	})
}

// wrongFirstInput returns a tamper function that starts each connection with a direction that no player can hold.
func wrongFirstInput() func(protocol.Event) events {
	return replacing(func(e *client.Welcomed) events {
		return events{e, &client.InputChanged{Before: world.Input{}, Input: world.Input{Move: world.UpRight + 1}}}
	})
}

func TestUnexplainedEventsAreReported(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: run make test-all")
	}
	const suspect = check.Suspect
	for name, c := range map[string]struct {
		testRun
		class       check.Class
		field, says string
	}{
		"a correction": {testRun{link: "lan", tamper: replacing(func(e *client.Received) events {
			if !e.HasAvatar() {
				return events{e}
			}
			return events{&client.Corrected{Tick: e.Tick}, e}
		})}, check.UnexplainedCorrection, "position", "every input"},
		"a hit that is drawn elsewhere": {
			testRun{length: time.Minute, tamper: bullets(func(b *world.Bullet) { b.Pos.X += 40 })}, checks.UnexplainedHit, "hit", "drew nothing there",
		},
		"a resync request": {testRun{tamper: replacing(func(e *client.FieldsChanged) events {
			return events{&client.ResyncRequested{Tick: e.Tick, Cause: protocol.EntityTableMismatch}}
		})}, check.UnexplainedSnapshot, "cause", "none of its frames or datagrams"},
		"an unrequested snapshot": {testRun{tamper: replacing(func(e *protocol.BudgetOffered) events {
			return events{&host.EpochStarted{Epoch: 1, Tick: e.Tick, Cause: protocol.AcksStopped}, e}
		})}, check.UnexplainedSnapshot, "cause", "a cause that has not happened"},
		"a press that is lost":    {testRun{tamper: changeHeldInput(func(before world.Input, now *world.Input) { now.Presses.Burst = before.Presses.Burst + 1 })}, checks.Misfire, "fired", "the ship was ready"},
		"a skill without a press": {testRun{tamper: changeHeldInput(func(before world.Input, now *world.Input) { now.Presses.Laser = before.Presses.Laser })}, checks.Misfire, "fired", "had not pressed"},

		"wrong controls":                         {testRun{tamper: changeHeldInput(func(_ world.Input, now *world.Input) { now.Move = world.Still })}, suspect, "controls", "that the player holds"},
		"controls lost in a reconnect":           {testRun{faults: []string{"reconnect@2s"}, tamper: wrongFirstInput()}, suspect, "controls", "did not survive a reconnect"},
		"a pause that the engine is not told of": {testRun{faults: []string{"freeze@2s+2s"}, tamper: changing(func(e *host.Stepped) { e.Frame.Paused = false })}, suspect, "value", "paused flag"},
		"an input not sent":                      {testRun{tamper: replacing(without[client.SentToHost])}, suspect, "sent", "link had room"},
		"an old input":                           {testRun{tamper: changing(func(e *host.InputUsed) { e.Stamp-- })}, suspect, "stamp", "newest input that was due"},
		"an altered input":                       {testRun{tamper: changing(func(e *host.InputUsed) { edit(&e.Input, func(in *world.Input) { in.Lock = !in.Lock }) })}, suspect, "controls", "differs from what the client issued"},

		"an update too large": {testRun{profile: "buffered", tamper: sent(func(m *protocol.Message) { m.Bytes += 400 })}, suspect, "bytes", "snapshot_size"},

		"a misdecoded sample": {testRun{tamper: sent(func(m *protocol.Message) {
			if len(m.Samples) > 3 {
				m.Samples[3].X++
			}
		})}, suspect, "decoded_x", "encoded against the acks up to #"},
		"a corrupt datagram that was never sent": {testRun{tamper: replacing(func(e *client.Received) events {
			if e.Channel != protocol.Datagram {
				return events{e}
			}
			unsent := *e.Message
			unsent.Digest++
			return events{e, &client.Received{Message: &unsent, Replica: e.Replica, Result: client.Corrupt}}
		})}, suspect, "decoded_checksum", "failed its checksum"},
		"a datagram thrown away": {testRun{tamper: replacing(func(e *client.Received) events {
			dropped := *e
			if e.Channel == protocol.Datagram {
				dropped.Result = client.Duplicate
			}
			return events{&dropped}
		})}, suspect, "fate", "is new, on time"},
	} {
		t.Run(name, func(t *testing.T) {
			c.scenario = world.Swarm
			_, outcome := c.run()
			requireFinding(t, outcome, c.class, c.field, c.says)
		})
	}
}

// Each run does worse than the link that the checker is told about explains, just as a run with a faulty sender would.
func TestQualityBelowWhatTheLinkAllowsIsReported(t *testing.T) {
	for field, g := range map[string]testRun{
		"age":    {link: "delay 200ms", claimedLink: "lan"},
		"tick":   {link: "delay 400ms", claimedLink: "lan"},
		"rate":   {link: "delay 5ms loss 30%", claimedLink: "delay 5ms"},
		"late":   {link: "delay 20ms loss 50%", claimedLink: "delay 20ms"},
		"sample": {link: "lan", settings: map[string]string{"snapshot_size": "200", "codec": "float", "look_ahead": "false"}, tamper: frozenBossSample()},
	} {
		t.Run(field, func(t *testing.T) {
			g.scenario = world.Swarm
			_, outcome := g.run()
			requireFinding(t, outcome, check.Suspect, field, "link")
		})
	}
}

// frozenBossSample returns a tamper function that hides every new sample of the boss.
func frozenBossSample() func(protocol.Event) []protocol.Event {
	return sprites(world.KindWarden, func(s *model.Sprite) { s.SampleTick = min(s.SampleTick, 60) })
}

func TestAnErrorThatOutlastsAllMotionIsReported(t *testing.T) {
	// The error is too small for the bound on moving entities, and starts after the last sample.
	var frames int
	g := testRun{scenario: world.Swarm, link: "lan", faults: []string{"freeze@2s+5s"}, settings: map[string]string{"look_ahead": "false"}}
	g.tamper = sprites(world.KindWarden, func(s *model.Sprite) {
		frames++
		if frames > 900 {
			s.Pos.X += 0.5
		}
	})
	_, outcome := g.run()
	requireFinding(t, outcome, check.Suspect, "position", "boss", "nothing has moved")
}

func TestStaleHealthComesBeforeTheResyncThatItCauses(t *testing.T) {
	// A checksum reveals stale health sooner than the checker can rule out a late update, so the request is seen first.
	stale, requested := frozen(func(s *model.Sprite) *int32 { return &s.Health }), false
	g := testRun{scenario: world.Swarm, length: 3 * time.Second, tamper: func(event protocol.Event) events {
		if e, ok := event.(*client.Rendered); ok && !requested {
			requested = true
			return append(events{&client.ResyncRequested{Cause: protocol.EntityTableMismatch}}, stale(e)...)
		}
		return stale(event)
	}}
	_, outcome := g.run()
	requireFinding(t, outcome, check.UnexplainedSnapshot, "cause")
	if first := outcome.Findings[0]; first.Field != "health" {
		t.Errorf("the first finding is %s", first.Explain(world.Clock))
	}
}

func TestAnInjectedLossIsReportedInItsOwnClass(t *testing.T) {
	_, outcome := testRun{scenario: world.Swarm, faults: []string{"lose-spawn@3s"}}.run()
	requireFinding(t, outcome, check.InjectedLoss, "exists", "lost spawn", "boss", "healed at tick", "an entity id was unknown")
	if len(outcome.Findings) != 1 || outcome.LostSpawns != 1 || outcome.Desyncs != 0 {
		t.Errorf("got %+v", outcome)
	}
}

func TestAFaultThatOutlivesItsSnapshotIsNotCalledHealed(t *testing.T) {
	g := testRun{scenario: world.Swarm, faults: []string{"corrupt@2s"}, tamper: traits(world.KindShip, func(s *world.Traits) { s.MaxHealth = 107 })}
	_, outcome := g.run()
	for _, f := range outcome.Findings {
		if !strings.Contains(f.Explain(world.Clock), "not healed") {
			t.Error(f.Explain(world.Clock))
		}
	}
	requireFinding(t, outcome, check.Suspect, "max_health")
}

func TestRecoveryExplainsWhatDelayedAClient(t *testing.T) {
	g := testRun{scenario: world.Swarm, faults: []string{"outage:2@1s+3s"}}
	monitor, _ := g.run()
	if took, why := monitor.Recovery(); took < 50*time.Millisecond || took > 2*time.Second || !strings.Contains(why, "was the last to recover: until then its") {
		t.Errorf("Recovery() = %v, %q", took, why)
	}
	g.tamper = traits(world.KindWarden, func(s *world.Traits) { s.Shield = -1 })
	monitor, _ = g.run()
	if took, why := monitor.Recovery(); took != 4*time.Second || !strings.Contains(why, "has not recovered: its view is wrong") {
		t.Errorf("Recovery() = %v, %q", took, why)
	}
}
