package host

import (
	"slices"

	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

// relayInputs notes in a frame what is known of the next steps of this client's avatar, for the other
// senders to pass on. Call it for each sender of a room, before the Step of any.
func (s *Sender) relayInputs(f *protocol.Frame) {
	seat := s.welcome.Seat
	if seat == model.NoSeat || !s.settings.LookAhead || !s.settings.UpdateDue(f.Tick) {
		return
	}
	if f.Relayed == nil {
		f.Relayed = make([]protocol.RelayedSteps, s.schema.Seats)
	}
	s.coming = s.inputs.coming(s.coming[:0], protocol.MaxRelayedSteps)
	next := s.schema.Avatar.AppendSteps(f.Relayed[seat].Steps[:0], f.Avatars[seat], f.Tick, s.coming)
	for len(next) > 1 && next[len(next)-1] == next[len(next)-2] {
		next = next[:len(next)-1]
	}
	// A leap is for the samples to tell of: as a last step it would go on for ever.
	if slices.ContainsFunc(next, func(s protocol.Displacement) bool {
		return protocol.FromTenths(s.X, s.Y).Len() > protocol.TeleportPixels
	}) {
		next = next[:0]
	}
	f.Relayed[seat] = protocol.RelayedSteps{f.Tick, next}
}

// addCourses puts the other seats' steps in the update, if any are known.
func (s *Sender) addCourses(f *protocol.Frame) {
	if !s.settings.LookAhead {
		return
	}
	courses, known := s.message.Relayed.Value[:0], false
	for seat := range s.schema.Seats {
		var next protocol.Displacements
		if seat < len(f.Relayed) && f.Relayed[seat].Tick == f.Tick {
			next = f.Relayed[seat].Steps
		}
		courses = append(courses, next)
		known = known || len(next) > 0 && model.Seat(seat) != s.welcome.Seat
	}
	s.message.Relayed.Value, s.message.Relayed.Present = courses, known
}
