package cli

import (
	"os"
	"testing"
	"time"

	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/live"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/scores"
	"ghostfire/internal/shooter"
	"ghostfire/snapshot/model"
	"ghostfire/world"
)

func TestAPlayerIsGivenTheScoreToBeat(t *testing.T) {
	config := newConfig(t)
	const table = `{"format":"ghostfire-scores","version":1,"runs":[{"id":"A","scenario":"campaign","difficulty":"normal","score":700}]}`
	check(t, os.WriteFile(config.Folder.Path(scores.FileName), []byte(table), 0o600))
	s, err := startTestServer(config)
	check(t, err)
	defer s.Close()
	if best := scoreToBeat(join(t, s)); best != 700 {
		t.Errorf("the score to beat is %d, want 700", best)
	}
}

// join connects a player to a server and waits until the player is in a room.
func join(t *testing.T, s *gameServer) *live.Client {
	player := live.NewClient(live.ClientConfig{Invite: s.LocalInvite(), Client: client.Config{Schema: shooter.Schema, Observe: func(protocol.Event) {}}})
	player.Start()
	t.Cleanup(func() { player.Close(true) })
	if err := player.AwaitJoin(t.Context()); err != nil {
		t.Fatal(err)
	}
	return player
}

func scoreToBeat(player *live.Client) (best int32) {
	player.With(func(_ time.Duration, core *client.Client) { best = core.Replica().Global().(world.Round).Best })
	return best
}

func TestTheScoreToBeatFollowsOtherRooms(t *testing.T) {
	config := newConfig(t)
	config.StartMode = world.StartInLobby
	s, err := startTestServer(config)
	check(t, err)
	defer s.Close()
	player := join(t, s)

	// Another room scores 7,000 and ends while the player waits in the lobby.
	other := &host.Source{Room: 99, Peer: 99}
	frame := &world.Frame{Round: world.Round{Number: 1, Sector: 1, Scores: [world.Seats]int32{7000}}}
	frame.Round.Players[0] = world.Player{Name: "bob", Presence: world.Present}
	s.Scores.Observe(other, &host.RoomOpened{Scenario: &model.Scenario{Name: "campaign"}, Difficulty: "normal"})
	for _, frame.Round.State = range []world.RoundState{world.Playing, world.Over} {
		s.Scores.Observe(other, &host.Stepped{Frame: shooter.ToEngineFrame(frame, new(protocol.Frame))})
	}
	for deadline := time.Now().Add(5 * time.Second); scoreToBeat(player) != 7000; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("the score to beat is %d, want 7000", scoreToBeat(player))
		}
	}
}
