package shooter

import (
	"time"

	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/text"
	"ghostfire/snapshot"
	"ghostfire/snapshot/wire"
	"ghostfire/world"
)

const (
	// chatInterval is the least time between a player's lines, and so also the least time for which a line is shown.
	chatInterval = time.Second
	// maxWaitingLines bounds the lines of one player that wait to be shown. Only a modified client can exceed it.
	maxWaitingLines = 2 * protocol.MaxClientUnacked
)

// chatLine is a line that a player has typed. The player sends it to the host, which sends it on to everyone.
type chatLine struct {
	Seat world.Seat // set by the host
	Text string     // untrusted
}

var messages = []snapshot.MessageType{snapshot.MessageOf[chatLine]{Name: "chat", Code: func(c *wire.Coder, line *chatLine) {
	wire.Enum(c, &line.Seat, world.Seats)
	c.Text(&line.Text, text.MaxLine)
}}}

// relayChat sends the chat lines of the player in a seat to every client.
func relayChat(frame *engineFrame, seat world.Seat, messages []any) {
	for line := range snapshot.MessagesOf[chatLine](messages) {
		line.Seat = seat
		_ = frame.Broadcast(line) // a line that has been decoded can be encoded
	}
}

// Say sends a chat line, and reports whether it could be sent. It refuses more than one line a second.
func (s *Session) Say(line string) (sent bool) {
	line = text.Cut(text.Plain(line), text.MaxLine)
	s.client.With(func(now time.Duration, core *client.Client) {
		sent = line != "" && now >= s.nextChatAt && core.Send(chatLine{Text: line}) == nil
		if sent {
			s.nextChatAt = now + chatInterval
		}
	})
	return sent
}

// chatLog holds each player's lines until they have been shown.
type chatLog [world.Seats]struct {
	waiting []string
	shown   string
	shownAt time.Duration
}

// update takes the chat lines of a rendered frame, and puts the line to show for each seat in the frame's round.
// Lines that arrive together, as after an outage, are shown one after another. Lines that arrive during a fight wait
// until it stops.
func (log *chatLog) update(now time.Duration, view *protocol.View, round *world.Round) {
	add := func(seat world.Seat, line string) {
		if seat != world.NoSeat && len(log[seat].waiting) < maxWaitingLines {
			log[seat].waiting = append(log[seat].waiting, text.Plain(line))
		}
	}
	for line := range snapshot.MessagesOf[chatLine](view.Messages) {
		add(line.Seat, line.Text)
	}
	for line := range snapshot.MessagesOf[chatLine](view.Undelivered) {
		add(view.Seat, "(not delivered) "+line.Text)
	}
	for seat := range log {
		lines := &log[seat]
		switch mayChange := lines.shown == "" || now >= lines.shownAt+chatInterval; {
		case round.State == world.Playing:
			lines.shown = ""
		case mayChange && len(lines.waiting) > 0:
			lines.shown, lines.shownAt = lines.waiting[0], now
			lines.waiting = lines.waiting[1:]
		case mayChange && round.Players[seat].Presence == world.Vacant: // the next player must not inherit the line
			lines.shown = ""
		}
		round.Seats[seat].Chat = lines.shown
	}
}
