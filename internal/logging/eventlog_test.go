package logging_test

import (
	"bytes"
	"encoding/json"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/measure"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/engine/sim"
	"ghostfire/internal/logging"
	"ghostfire/internal/shooter"
	"ghostfire/snapshot/model"
	"ghostfire/transport/link"
	"ghostfire/world"
)

type line struct {
	Level, Message, Peer, Carrier, Fate string
	Kind, Changed                       []string
	Tick, Bytes                         int
	Late                                int `json:"late_ms"`
	Behind                              int `json:"behind_ms"`
	HeldBack                            int `json:"held_back"`
}

// logOf simulates a short game on a link, and returns its log.
func logOf(t *testing.T, level zerolog.Level, entity world.EntityID, linkSpec string, faults ...measure.Fault) (lines []line) {
	var out bytes.Buffer
	events := &logging.EventLogger{Schema: shooter.Schema, Log: zerolog.New(&out).Level(level), Entity: entity}
	settings, _ := shooter.Schema.Profile(protocol.DefaultProfile)
	spec, _ := link.Parse(linkSpec)
	_, err := sim.Experiment{
		Config: sim.Config{
			Schema: shooter.Schema, Setup: model.Setup{Scenario: "swarm", Entities: 5}, Settings: settings, Down: spec, Up: spec, Faults: faults,
			Host: events.Host, Client: events.Client,
		},
		Players: 1, Duration: 12 * time.Second, Clock: func(now func() time.Duration) { events.Now = now },
	}.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for text := range bytes.Lines(out.Bytes()) {
		lines = append(lines, line{})
		if err := json.Unmarshal(text, &lines[len(lines)-1]); err != nil {
			t.Fatal(err)
		}
	}
	return lines
}

// withMessage returns the lines whose message contains the text.
func withMessage(lines []line, message string) []line {
	return slices.DeleteFunc(slices.Clone(lines), func(l line) bool { return !strings.Contains(l.Message, message) })
}

func TestAHealthyGameLogsNoWarning(t *testing.T) {
	if lines := logOf(t, zerolog.WarnLevel, 0, "delay 50ms 20ms"); len(lines) > 0 {
		t.Errorf("got %+v", lines)
	}
}

func TestWarningsDiagnoseAndAreRateLimited(t *testing.T) {
	lines := logOf(t, zerolog.WarnLevel, 0, "delay 200ms loss 25%", measure.Fault{Kind: measure.FaultStall, At: 4 * time.Second, Length: 700 * time.Millisecond})
	late := withMessage(lines, "late message")
	if len(late) < 2 || len(late) > 3 || late[0].Late <= 250 || late[0].Peer != "bot-1" || len(late[0].Kind) == 0 || late[1].HeldBack == 0 {
		t.Errorf("late messages: %+v", late)
	}
	if behind := withMessage(lines, "out of sync: its inputs"); len(behind) == 0 || behind[0].Behind <= 250 {
		t.Errorf("late inputs: %+v", behind)
	}
}

func TestTheLogSaysWhatAHealingSnapshotChanged(t *testing.T) {
	healed := withMessage(logOf(t, zerolog.WarnLevel, 0, "lan", measure.Fault{Kind: measure.FaultCorrupt, At: 3 * time.Second}), "healed")
	if len(healed) != 1 || !slices.Contains(healed[0].Changed, "entity 1, field max_health: host 100, client 107") {
		t.Errorf("got %+v", healed)
	}
}

func TestTraceLevelLogsEachMessagesResultAndFiltersByEntity(t *testing.T) {
	all := withMessage(logOf(t, zerolog.TraceLevel, 0, "bad"), "message")
	fates := map[string]int{}
	for _, l := range all {
		if fates[l.Fate]++; l.Level == "trace" && l.Fate != "wrong epoch" && (l.Tick == 0 || l.Bytes == 0 || l.Carrier == "" || len(l.Kind) == 0) {
			t.Fatalf("incomplete: %+v", l)
		}
	}
	for _, fate := range []string{"sent", "applied", "applied late", "never acked"} {
		if fates[fate] == 0 {
			t.Errorf("no message was %s: %v", fate, fates)
		}
	}
	traced := func(id world.EntityID) int {
		return len(slices.DeleteFunc(logOf(t, zerolog.TraceLevel, id, "bad"), func(l line) bool { return l.Level != "trace" }))
	}
	if boss, nobody := traced(3), traced(9999); boss == 0 || boss >= len(all) || nobody > 0 {
		t.Errorf("%d lines in all, %d about the boss, %d about no entity", len(all), boss, nobody)
	}
}

func TestMessagesAllocateNothingUnlessTheyAreTraced(t *testing.T) {
	events := &logging.EventLogger{Schema: shooter.Schema, Log: zerolog.New(io.Discard).Level(zerolog.DebugLevel), Now: func() time.Duration { return 0 }}
	m := &protocol.Message{Envelope: protocol.Envelope{Schema: shooter.Schema}}
	who := &host.Source{Room: 1, Name: "ann"}
	// AllocsPerRun's warm-up call logs the two warnings, and later ones are suppressed.
	all := []protocol.Event{
		&host.Sent{Message: m}, &host.AckedOrLost{Envelope: &m.Envelope}, &host.InputUsed{Behind: time.Second},
		&client.Received{Message: m}, &client.Received{Message: m, Result: client.TooLate, Late: time.Second}, &client.SentToHost{},
	}
	allocations := testing.AllocsPerRun(10, func() {
		for _, event := range all {
			events.Host(who, event)
			events.Client(client.Source{Number: 1, Name: who.Name}, event)
		}
	})
	if allocations > 0 {
		t.Errorf("got %v allocations", allocations)
	}
}
