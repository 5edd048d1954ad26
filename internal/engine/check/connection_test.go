package check

import (
	"testing"
	"time"

	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/engine/testgame"
	"ghostfire/snapshot/model"
)

// newTestConnection returns a watcher's connection to an empty room. It passes each finding to found.
func newTestConnection(schema *protocol.Schema, settings protocol.Settings, found func(*Finding)) *connection {
	monitor := NewMonitor(schema, nil, func() time.Duration { return 0 }, found)
	room := &Room{History: NewHistory(schema), Rules: noRules{}}
	conn := &connection{monitor: monitor, room: room, welcome: protocol.Welcome{Settings: settings}, checking: &waitingFrame{}}
	conn.checker = NewChecker(room.History, room.Rules, settings, model.NoSeat, conn.reportInFrame)
	return conn
}

func TestEachInjectedFaultExplainsOneResyncRequest(t *testing.T) {
	schema := testgame.MustDefine(testgame.PawnGame())
	settings, _ := schema.Profile(protocol.DefaultProfile)
	findings := 0
	conn := newTestConnection(schema, settings, func(*Finding) { findings++ })

	// The second fault comes before the first fault's request has been checked.
	conn.observeClient(&client.FaultInjected{Forgotten: 1})
	conn.observeClient(&client.FaultInjected{Forgotten: 2})
	for request, want := range []int{0, 0, 1} {
		conn.checkRequest(&client.ResyncRequested{})
		if findings != want {
			t.Errorf("after %d requests there are %d findings, want %d", request+1, findings, want)
		}
	}
}
