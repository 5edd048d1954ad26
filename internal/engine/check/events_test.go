package check

import (
	"testing"

	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/engine/testgame"
	"ghostfire/snapshot/model"
)

func TestAnEventMustReachTheGameExactlyOnce(t *testing.T) {
	const happened model.Tick = 100
	for name, c := range map[string]struct {
		reliable    bool
		firstUpdate model.Tick // the link loses the updates before this tick
		deliveries  int
		want        string // the client's value in the finding, or "" for no finding
	}{
		"delivered":           {true, happened, 1, ""},
		"delivered twice":     {true, happened, 2, "twice"},
		"dropped on arrival":  {false, happened, 0, "never"},
		"lost and repeated":   {true, happened + 1, 1, ""},
		"lost and not resent": {true, happened + 1, 0, "never"},
		"lost and unreliable": {false, happened + 1, 0, ""},
	} {
		t.Run(name, func(t *testing.T) {
			schema := testgame.MustDefine(testgame.PawnGame())
			settings, _ := schema.Profile(protocol.DefaultProfile)
			settings.ReliableEvents = c.reliable
			var got string
			conn := newTestConnection(schema, settings, func(f *Finding) { got += f.Shown })

			chime := protocol.GameEvent{Type: testgame.ChimeEvent, Tick: happened, Value: testgame.Tone(7)}
			frame := &protocol.Frame{Tick: happened, Events: []protocol.GameEvent{chime}}
			conn.room.History.Add(frame, nil)
			conn.expectEvents(frame)
			for range c.deliveries {
				conn.eventDelivered(&chime)
			}
			for tick := c.firstUpdate; tick < happened+testgame.OneSecond; tick++ {
				conn.checker.Delivery.add(&Arrivals{Events: []model.Tick{tick}})
				conn.checkEventsArrived()
			}
			if got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}
