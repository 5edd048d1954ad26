package host

import (
	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

// confirmRate is how many times a second a player hears of an avatar that has gone as predicted.
const confirmRate = 15

// confirmation decides which updates carry a player's own avatar. Its zero value is ready.
type confirmation struct {
	sentAt model.Tick
	resets int
	urgent bool // an input has come late since
}

// due reports whether an update must have the avatar. The packed codec sends only news, and a player
// who predicts far enough has the avatar exactly, unless an input is late or the host changes it.
func (c *confirmation) due(s *Sender, own *protocol.OwnAvatar) bool {
	settings, second := s.settings, s.schema.TickRate.Second()
	foreseen := settings.Codec == protocol.Packed && settings.ClockSync && settings.MaxPrediction() >= second/2
	resets := s.schema.Teleports(own.State)
	if foreseen && !c.urgent && resets == c.resets && own.Stamp < c.sentAt+second/confirmRate {
		return false
	}
	*c = confirmation{sentAt: own.Stamp, resets: resets}
	return true
}
