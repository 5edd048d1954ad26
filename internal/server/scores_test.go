package server_test

import (
	"os"
	"testing"
	"time"

	"ghostfire/internal/game"
	"ghostfire/internal/server"
	"ghostfire/internal/server/scores"
	"ghostfire/snapshot"
	"ghostfire/snapshot/client"
	"ghostfire/snapshot/live"
	"ghostfire/world"
)

func TestAPlayerIsGivenTheScoreToBeat(t *testing.T) {
	config := newConfig(t)
	const table = `{"format":"ghostfire-scores","version":1,"runs":[{"id":"A","scenario":"campaign","difficulty":"normal","score":700}]}`
	check(t, os.WriteFile(config.Folder.Path(scores.FileName), []byte(table), 0o600))
	s, err := server.Start(config)
	check(t, err)
	defer s.Close()
	player := live.NewClient(live.ClientConfig{Invite: s.LocalInvite(), Client: client.Config{Schema: game.Schema, Observe: func(snapshot.Event) {}}})
	player.Start()
	defer player.Close(true)
	select {
	case <-player.Joined():
	case <-player.Done():
		t.Fatal(player.Err())
	}
	player.With(func(_ time.Duration, core *client.Client) {
		if best := core.Replica().Global().(world.Round).Best; best != 700 {
			t.Errorf("the score to beat is %d", best)
		}
	})
}
