package snapshot_test

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot"
	"ghostfire/snapshot/model"
	"ghostfire/snapshot/sim"
	"ghostfire/snapshot/wire"
)

type game = snapshot.Game[Step, Walker, Laps, NoLevel]

// worldFunc is a world made of one function.
type worldFunc func(*Frame)

func (w worldFunc) Step(frame *Frame, _ []snapshot.Player[Step]) { w(frame) }

func withWorld(step worldFunc) game {
	changed := race
	changed.NewWorld = func(snapshot.Room, *Frame) snapshot.World[Step, Walker, Laps, NoLevel] { return step }
	return changed
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got the error %v, want %q", err, text)
	}
}

func listen(t *testing.T, config snapshot.ServerConfig) *snapshot.Server {
	t.Helper()
	server, err := snapshot.ListenWith(t.Context(), race, "127.0.0.1:0", config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	return server
}

func dial(t *testing.T, server *snapshot.Server, config snapshot.ClientConfig) error {
	client, err := snapshot.DialWith(t.Context(), race, server.Invite(), config)
	if err == nil {
		t.Cleanup(func() { _ = client.Close() })
	}
	return err
}

func TestAnInvalidGameIsRefusedByFieldName(t *testing.T) {
	for want, spoil := range map[string]func(*game){
		"Move is not set":           func(g *game) { g.Move = nil },
		"Pose is not set":           func(g *game) { g.Pose = nil },
		"CodeInput is not set":      func(g *game) { g.CodeInput = nil },
		"CodeAvatar is not set":     func(g *game) { g.CodeAvatar = nil },
		"CodeGlobal is not set":     func(g *game) { g.CodeGlobal = nil },
		"NewWorld is not set":       func(g *game) { g.NewWorld = nil },
		`Name is "Race"`:            func(g *game) { g.Name = "Race" },
		"Messages[0] needs a Name":  func(g *game) { g.Messages = []snapshot.MessageType{snapshot.MessageOf[Step]{}} },
		"Players is 0":              func(g *game) { g.Players = 0 },
		"TickRate is 19":            func(g *game) { g.TickRate = 19 },
		"Events[0] needs a Go type": func(g *game) { g.Events = []snapshot.EventType{nil} },
		"Events[1] needs a Go type": func(g *game) { g.Events = slices.Repeat(g.Events, 2) },
	} {
		spoilt := race
		spoil(&spoilt)
		_, err := snapshot.Listen(t.Context(), spoilt, "127.0.0.1:0")
		wantError(t, err, want)
	}
}

func TestChangedSettingsPlayOrAreRefusedByName(t *testing.T) {
	for name, c := range map[string]struct {
		change  func(*snapshot.Settings)
		refusal string
	}{
		"update rate":   {change: func(s *snapshot.Settings) { s.UpdateRate = 20 }},
		"interpolation": {change: func(s *snapshot.Settings) { s.Smoothing = protocol.Interpolate }},
		"no prediction": {change: func(s *snapshot.Settings) { s.Prediction = false }},
		"own profile":   {func(s *snapshot.Settings) { s.Profile = "mine" }, `unknown sync profile "mine"`},
		"far rate":      {func(s *snapshot.Settings) { s.UpdateRate, s.FarRate = 10, 30 }, "far_rate is 30"},
		"tick rate":     {func(s *snapshot.Settings) { s.TickRate = 45 }, "TickRate is 45"},
	} {
		complete, _ := race.Profile("predictive")
		for _, settings := range []snapshot.Settings{{}, complete} {
			c.change(&settings)
			if c.refusal != "" {
				_, err := snapshot.ListenWith(t.Context(), race, "127.0.0.1:0", snapshot.ServerConfig{Settings: settings})
				wantError(t, err, c.refusal)
				continue
			}
			result, err := sim.Run(t.Context(), race, walkOn, sim.Config{Settings: settings, Duration: 3 * time.Second})
			err = cmp.Or(err, dial(t, listen(t, snapshot.ServerConfig{Settings: settings}), snapshot.ClientConfig{}))
			if err != nil || result.Failure != "" {
				t.Errorf("%s: %v %s", name, err, result.Failure)
			}
		}
	}
}

func TestOneLimitLeavesTheOthersAtTheirDefaults(t *testing.T) {
	server := listen(t, snapshot.ServerConfig{MaxWatchers: 1})
	watcher := snapshot.ClientConfig{Watch: true}
	if err := cmp.Or(dial(t, server, snapshot.ClientConfig{}), dial(t, server, watcher)); err != nil {
		t.Fatal(err)
	}
	wantError(t, dial(t, server, watcher), "limit of 1 watcher")
}

func TestEachEventIsInExactlyOneViewOnALinkThatLosesAndRepeats(t *testing.T) {
	const first, last = 120, 480 // clear of the join and of the end of the run
	emitter := withWorld(func(f *Frame) {
		if f.Tick >= first && f.Tick < last && f.Tick%10 == 0 {
			f.Emit(Arrival{f.Tick})
		}
	})
	seen := map[model.Tick]int{}
	bot := func(view *View) Step {
		for arrival := range snapshot.EventsOf[Arrival](view.Events) {
			seen[arrival.Tick]++
		}
		return 0
	}
	config := sim.Config{Players: 1, Duration: 10 * time.Second, Link: "delay 30ms 10ms loss 20% duplicate 20%"}
	if result, err := sim.Run(t.Context(), emitter, bot, config); err != nil || result.Failure != "" {
		t.Fatal(err, result.Failure)
	}
	for tick := model.Tick(first); tick < last; tick += 10 {
		if seen[tick] != 1 {
			t.Errorf("the event of tick %d was in %d views", tick, seen[tick])
		}
	}
}

func TestAWorldMayReorderAndKillItsEntities(t *testing.T) {
	shuffler := withWorld(func(f *Frame) {
		if len(f.Entities) > 20 {
			f.Kill(f.Entities[5].ID)
			f.Kill(f.Entities[3].ID)
		}
		f.Spawn(model.Entity{})
		slices.Reverse(f.Entities)
	})
	result, err := sim.Run(t.Context(), shuffler, walkOn, sim.Config{Duration: 3 * time.Second})
	if entities := result.Metrics["entities_mean"]; err != nil || result.Failure != "" || entities < 19 || entities > 22 {
		t.Errorf("%v entities: %v %s", entities, err, result.Failure)
	}
}

func TestAWorldsMistakeEndsTheRoomAndIsNamed(t *testing.T) {
	for want, step := range map[string]worldFunc{
		"an event has type string":     func(f *Frame) { f.Emit("boom") },
		"removed the entity of seat 1": func(f *Frame) { f.Kill(2) },
		"entity 3 follows entity 3":    func(f *Frame) { f.Entities = append(f.Entities, *f.Spawn(model.Entity{})) },
	} {
		result, err := sim.Run(t.Context(), withWorld(step), walkOn, sim.Config{Duration: time.Second})
		if err != nil || !strings.Contains(result.Failure, want) {
			t.Errorf("got %v and %q, want %q", err, result.Failure, want)
		}
	}
}

func TestAServerStopsWhenItsContextEnds(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	server, err := snapshot.Listen(ctx, race, "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	client, err := snapshot.Dial(t.Context(), race, server.Invite())
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	cancel()
	for client.Err() == nil {
		time.Sleep(time.Millisecond)
	}
	wantError(t, client.Err(), "the host has stopped")
}

func TestAHostRefusesAnotherGameOrSchemaByName(t *testing.T) {
	type Pair struct{ A, B int }
	inOrder := func(c *wire.Coder, p *Pair) {
		wire.Range(c, "a", &p.A, -1, 1)
		wire.Range(c, "b", &p.B, -1, 1)
	}
	withMessage := func(code func(*wire.Coder, *Pair)) []snapshot.MessageType {
		return []snapshot.MessageType{snapshot.MessageOf[Pair]{Name: "pair", Code: code}}
	}
	hosted := race
	hosted.Messages = withMessage(inOrder)
	server, err := snapshot.Listen(t.Context(), hosted, "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	for want, change := range map[string]func(*game){
		`the host runs "race", and the client runs "golf"`: func(g *game) { g.Name = "golf" },
		"differs in Game.Version:":                         func(g *game) { g.Version++ },
		"differs in Game.TickRate:":                        func(g *game) { g.TickRate = 30 },
		"differs in Game.Fields:":                          func(g *game) { g.Fields = []model.Field{{Name: "team", Max: 1}} },
		"differs in Game.CodeInput:": func(g *game) {
			g.CodeInput = func(c *wire.Coder, step *Step) { wire.Range(c, "the step", step, -2, 1) }
		},
		"differs in Game.Messages:": func(g *game) { // two fields of the same size are swapped
			g.Messages = withMessage(func(c *wire.Coder, p *Pair) {
				wire.Range(c, "b", &p.B, -1, 1)
				wire.Range(c, "a", &p.A, -1, 1)
			})
		},
	} {
		other := hosted
		change(&other)
		_, err := snapshot.Dial(t.Context(), other, server.Invite())
		wantError(t, err, want)
	}
}
