//go:build !race

package snapshot_test

import (
	"bytes"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"ghostfire/snapshot"
	"ghostfire/snapshot/model"
	"ghostfire/snapshot/sim"
	"ghostfire/snapshot/wire"
)

// noise returns a million bytes that do not compress.
func noise(seed byte) []byte {
	b := make([]byte, 1_000_000)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(b)
	return b
}

func TestALargeLevelIsSentOnceAndThenOnlyItsChanges(t *testing.T) {
	decor := noise(1)
	game := newCorridorGame(decor, func(f *corridorFrame, _ players) {
		if f.Tick == 10*second {
			f.Level.Decor[500_000]++
			f.LevelChanged = true
		}
	})
	var last *Corridor
	result := simulate(t, game, func(view *corridorView) Step {
		last = view.Level
		return 1
	}, sim.Config{Link: "delay 20ms", Duration: 20 * time.Second, Faults: []string{"reconnect@8s", "reconnect@13s"}}, "")
	decor[500_000]++
	if rate := result.Metrics["down_bytes_per_s"]; !bytes.Equal(last.Decor, decor) || rate > 5000 || result.Metrics["reconnects"] != 2 {
		t.Errorf("the client has the last level: %v; after joining it got %.0f bytes a second", bytes.Equal(last.Decor, decor), rate)
	}
}

func TestALargeLevelMayBeReplacedInPlay(t *testing.T) {
	for _, link := range []string{"lan", "4g", "delay 30ms rate 2mbit", "delay 30ms rate 1mbit"} {
		game := newCorridorGame(noise(1), func(f *corridorFrame, _ players) {
			if f.Tick == 30*second {
				f.Level.Decor, f.LevelChanged = noise(2), true
			}
		})
		var last *Corridor
		simulate(t, game, func(view *corridorView) Step {
			last = view.Level
			return 1
		}, sim.Config{Link: link, Duration: 60 * time.Second}, "")
		if !bytes.Equal(last.Decor, noise(2)) {
			t.Errorf("%s: the client lacks the new level", link)
		}
	}
}

func TestALevelOverTheLimitEndsTheRoom(t *testing.T) {
	game := newCorridorGame(make([]byte, 1<<20), func(*corridorFrame, players) {})
	simulate(t, game, stayStill, sim.Config{Duration: time.Second}, "the level cannot be sent")
}

func TestAClientPredictsInItsOwnCopyOfTheLevel(t *testing.T) {
	const wall, opensAt = 30, 3 * second
	game := newCorridorGame(nil, func(f *corridorFrame, _ players) {
		f.Level.Wall, f.LevelChanged = wall, true
		if f.Tick >= opensAt {
			f.Level.Wall = farWall
		}
	})
	var walkedOnAt model.FracTick
	simulate(t, game, func(view *corridorView) Step {
		if view.Self > wall && walkedOnAt == 0 {
			walkedOnAt = view.Time
		}
		return 1
	}, sim.Config{Link: "delay 100ms"}, "")
	// The client learns of the opening a round trip after the tick that it was predicting.
	if late := walkedOnAt - model.FracTick(opensAt); late < 6 || late > 20 {
		t.Errorf("the client walked on %.0f ticks after the wall opened", late)
	}
}

func TestTheCheckerNamesALevelThatClientsDoNotGet(t *testing.T) {
	unannounced := newCorridorGame(nil, func(f *corridorFrame, _ players) { f.Level.Wall = 30 })
	simulate(t, unannounced, walkForward, sim.Config{Duration: 2 * time.Second}, "Corridor.Wall: host 30, client 100000")
	late := newCorridorGame(nil, func(f *corridorFrame, _ players) { f.Level.Wall += Walker(f.Tick / 74) })
	failure := simulate(t, late, walkForward, sim.Config{Duration: 2 * time.Second}, "without setting Frame.LevelChanged").Failure
	if !strings.Contains(failure, "at tick 74 ") {
		t.Errorf("the finding does not name the tick of the edit:\n%s", failure)
	}
	forgetful := newCorridorGame([]byte{7}, func(*corridorFrame, players) {})
	forgetful.CodeLevel = func(c *wire.Coder, level *Corridor) { wire.Near(c, &level.Wall, 0, 20) }
	simulate(t, forgetful, walkForward, sim.Config{Duration: 2 * time.Second}, "Game.CodeLevel leaves something out")
}

func TestAPushIsSmoothedCountedAndAccepted(t *testing.T) {
	const distance = 40
	knock := func(change func(*corridorFrame)) corridorGame {
		return newCorridorGame(nil, func(f *corridorFrame, _ players) {
			if f.Tick%second == 0 && f.Tick > second {
				change(f)
			}
		})
	}
	var previous, longestStep float64
	result := simulate(t, knock(func(f *corridorFrame) { f.Push(0, f.Avatars[0]-distance) }), func(view *corridorView) Step {
		longestStep = max(longestStep, previous-view.Sprites[0].Pos.X)
		previous = view.Sprites[0].Pos.X
		return 0
	}, sim.Config{Link: "4g", Duration: 9500 * time.Millisecond}, "")
	if result.Metrics["pushes"] != 8 || result.Metrics["corrections"] != 0 || longestStep > distance*2/3 || previous > -8*distance+1 {
		t.Errorf("%v pushes and %v corrections; the avatar got to %.0f in steps of up to %.0f", result.Metrics["pushes"], result.Metrics["corrections"], previous, longestStep)
	}
	simulate(t, knock(func(f *corridorFrame) { f.Avatars[0] -= distance }), stayStill, sim.Config{}, "only by a push or a teleport")
}

func TestTheCheckerNamesAStepFunctionThatDependsOnMoreThanItsArguments(t *testing.T) {
	game := newCorridorGame(nil, func(f *corridorFrame, _ players) {
		if len(f.Entities) == 2 {
			f.Spawn(model.Entity{Fields: model.Fields{1}})
		}
	})
	calls := 0
	game.Steps = map[int32]snapshot.StepFunc[Corridor]{1: func(pose model.EntityPose, _ *model.Fields, _ model.Tick, _ *Corridor) model.EntityPose {
		calls++
		pose.Pos.X += float64(calls % 7)
		return pose
	}}
	simulate(t, game, stayStill, sim.Config{Link: "4g"}, "step function")
}

func TestReusingAnEntitysIDEndsTheRoomAndSaysSo(t *testing.T) {
	game := newCorridorGame(nil, func(f *corridorFrame, _ players) {
		f.Entities = append(f.Entities[:2], model.Entity{ID: 3, Fields: model.Fields{1 + int32(f.Tick/second%2)}})
	})
	simulate(t, game, stayStill, sim.Config{Duration: 2 * time.Second}, "do not reuse an id")
}

// With little jitter the host often has no input buffered, and relays a guess.
func TestABotMayReverseOnEveryTick(t *testing.T) {
	game := newCorridorGame(nil, func(*corridorFrame, players) {})
	game.TickRate = 30
	dither := func(view *corridorView) Step { return Step(int(view.Time)%2*2 - 1) }
	for _, delay := range []string{"30ms", "35ms", "40ms", "45ms"} {
		simulate(t, game, dither, sim.Config{Players: 2, Link: "delay " + delay}, "")
	}
}
