package snapshot_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"ghostfire/snapshot"
	"ghostfire/snapshot/model"
	"ghostfire/snapshot/sim"
	"ghostfire/snapshot/wire"
)

// echoGame returns a game whose world adds each note to heard, and sends it back to its player.
func echoGame(heard *[]Note) corridorGame {
	return newCorridorGame(nil, func(f *corridorFrame, seats players) {
		for seat, player := range seats {
			for note := range snapshot.MessagesOf[Note](player.Messages) {
				*heard = append(*heard, note)
				if err := f.Send(model.Seat(seat), note); err != nil {
					panic(err)
				}
			}
		}
	})
}

// talker is a bot that sends a numbered note whenever its view passes the next of some ticks.
type talker struct {
	ticks                     []model.Tick
	sent, echoed, undelivered []Note
	refusals                  []error
}

func (b *talker) play(view *corridorView) Step {
	b.echoed = slices.AppendSeq(b.echoed, snapshot.MessagesOf[Note](view.Messages))
	b.undelivered = slices.AppendSeq(b.undelivered, snapshot.MessagesOf[Note](view.Undelivered))
	for ; len(b.ticks) > 0 && model.Tick(view.Time) >= b.ticks[0]; b.ticks = b.ticks[1:] {
		note := Note(fmt.Sprint("note ", len(b.sent)))
		if err := view.Send(note); err != nil {
			b.refusals = append(b.refusals, err)
		} else {
			b.sent = append(b.sent, note)
		}
	}
	return 0
}

func TestMessagesArriveOnceAndInOrderAcrossOutagesAndReconnects(t *testing.T) {
	for _, fault := range []string{"outage@3s+1.3s", "outage@3s+2.5s", "outage@3s+8s", "reconnect@3.15s", "link-down@3s+3s=loss 100%", "link@2s+5s=delay 80ms loss 40%"} {
		var heard []Note
		bot := talker{ticks: []model.Tick{174, 185, 240, 306}}
		simulate(t, echoGame(&heard), bot.play, sim.Config{Link: "4g", Faults: []string{fault}, Duration: 20 * time.Second}, "")
		if len(bot.sent) != 4 || !slices.Equal(heard, bot.sent) || !slices.Equal(bot.echoed, bot.sent) {
			t.Errorf("%s: sent %q, the world got %q, and %q came back", fault, bot.sent, heard, bot.echoed)
		}
	}
}

func TestAFloodOfMessagesIsSlowedAndThenRefused(t *testing.T) {
	var heard []Note
	bot := talker{ticks: slices.Repeat([]model.Tick{second}, 100)}
	simulate(t, echoGame(&heard), bot.play, sim.Config{Duration: 3 * time.Second}, "")
	if len(bot.sent) != 64 || len(heard) < 36 || len(heard) > 41 || !slices.Equal(heard, bot.sent[:len(heard)]) {
		t.Errorf("%d messages were accepted, and in 2 s the world got %q", len(bot.sent), heard)
	}
	wantError(t, bot.refusals[0], "64 messages are still waiting")
}

func TestAMessageOfTheWrongSizeOrTypeIsRefusedAtBothEnds(t *testing.T) {
	for want, message := range map[string]any{"1000": Note(strings.Repeat("x", 1000)), "has type int": 7} {
		var onHost, onClient error
		game := newCorridorGame(nil, func(f *corridorFrame, _ players) { onHost = f.Broadcast(message) })
		simulate(t, game, func(view *corridorView) Step {
			onClient = view.Send(message)
			return 0
		}, sim.Config{Duration: time.Second}, "")
		wantError(t, onHost, want)
		wantError(t, onClient, want)
	}
}

func TestTheWorldIsToldOfEachMessageThatDoesNotArrive(t *testing.T) {
	for name, c := range map[string]struct {
		seat   model.Seat
		count  int
		faults []string
		want   int
	}{
		"a vacant seat":      {seat: 1, count: 3, want: 3},
		"a full outbox":      {count: 300, want: 300 - 256},
		"a seat that ends":   {count: 3, faults: []string{"link-down@1.5s+1s=loss 100%", "quit@2.2s+2s"}, want: 3},
		"a player who stays": {count: 3, faults: []string{"outage@1.5s+2s"}},
	} {
		var undelivered []snapshot.Undelivered
		game := newCorridorGame(nil, func(f *corridorFrame, _ players) {
			undelivered = append(undelivered, f.Undelivered...)
			for i := 0; i < c.count && f.Tick == 2*second; i++ {
				_ = f.Send(c.seat, Note("hello"))
			}
		})
		arrived := 0
		simulate(t, game, func(view *corridorView) Step {
			arrived += len(view.Messages)
			return 0
		}, sim.Config{Faults: c.faults, Watchers: 1}, "")
		if len(undelivered) != c.want || arrived != c.count-c.want || c.want > 0 && undelivered[0] != (snapshot.Undelivered{Seat: c.seat, Message: Note("hello")}) {
			t.Errorf("%s: %d arrived, and the world was told of %v", name, arrived, undelivered)
		}
	}
}

func TestTheCheckerNamesAMessageThatItsCoderChanges(t *testing.T) {
	game := echoGame(new([]Note))
	game.Messages = []snapshot.MessageType{snapshot.MessageOf[Note]{Name: "note", Code: func(c *wire.Coder, note *Note) {
		*note = (*note)[:min(len(*note), 4)]
		c.Text((*string)(note), 4)
	}}}
	bot := talker{ticks: []model.Tick{second}}
	simulate(t, game, bot.play, sim.Config{Duration: 2 * time.Second}, "host sent note 0, client received note")
}

func TestCloseWaitsForMessagesAndReportsThoseThatTheHostMissed(t *testing.T) {
	for _, hostStops := range []bool{false, true} {
		heard := make(chan []any, 10)
		game := newCorridorGame(nil, func(_ *corridorFrame, seats players) {
			if seats[0].Messages != nil {
				heard <- seats[0].Messages
			}
		})
		server, err := snapshot.Listen(t.Context(), game, "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		client, err := snapshot.Dial(t.Context(), game, server.Invite())
		if err != nil {
			t.Fatal(err)
		}
		// The host takes 3 s for a full queue, so stopping it at once leaves some unacked.
		for i := 0; i == 0 || hostStops && i < 60; i++ {
			if err := client.Send(Note("goodbye")); err != nil {
				t.Fatal(err)
			}
		}
		if hostStops {
			server.Close()
			wantError(t, client.Close(), "may not have reached the host")
			wantError(t, client.Send(Note("hello")), "stopped")
			continue
		}
		if err := client.Close(); err != nil || len(heard) != 1 {
			t.Errorf("got %v, and the world has %d messages", err, len(heard))
		}
		server.Close()
	}
}

func TestAPausedWorldGetsAMessageOnce(t *testing.T) {
	received := 0
	game := newCorridorGame(nil, func(f *corridorFrame, seats players) {
		f.Paused = true
		received += len(seats[0].Messages)
	})
	sent := false
	simulate(t, game, func(view *corridorView) Step {
		sent = sent || view.Send(Note("hello")) == nil
		return 0
	}, sim.Config{Duration: time.Second}, "")
	if received != 1 {
		t.Errorf("the world got the message %d times", received)
	}
}
