package host

import (
	"ghostfire/internal/engine/motion"
	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

// Upper bounds on the sizes of a datagram's parts in bytes, for dividing the budget.
const (
	headerBytes        = 12 // including the trailer and the flags of empty parts
	timeSyncBytes      = 14
	healthBytes        = 8
	stateChecksumBytes = 8

	// minEventBytes is the space for events and healths in even the smallest update, unless one event needs more.
	minEventBytes = 40
	// maxEventBytes is the space for events and healths in one datagram. The remainder covers the avatar, and parts
	// that exceed their bounds, as very large ids do.
	maxEventBytes = protocol.MaxDatagram - 256
)

// positionChecksumPaths is the time between position checksums, in samples of a precomputed path: about half a second.
const positionChecksumPaths = 5

// minUpdateBytes returns the smallest budget for an update: enough for the header, the avatar and a time sync.
func (s *Sender) minUpdateBytes() int {
	const stampBytes = 1
	return headerBytes + (s.schema.AvatarBits+7)/8 + stampBytes + timeSyncBytes
}

// sendUpdate sends one tick's datagrams, within about budget bytes. The player's avatar and the time sync go first, then
// events and health values, and position samples get the remaining space. streamCaughtUp says that the stream has
// described this frame's entities, which a state checksum requires.
func (s *Sender) sendUpdate(frame *protocol.Frame, budget int, streamCaughtUp bool) {
	message := &s.message
	s.coverage = protocol.Coverage{}
	// A state checksum covers health, so it goes only in an update that health is due in.
	withChecksum := streamCaughtUp && s.table.healthDue && frame.Tick >= s.checksumTick+s.schema.TickRate.Second()/protocol.StateChecksumRate
	record := s.beginDatagram(frame.Tick, false)
	// Add the avatar if it is due. Its position is needed either way, because nearby entities get priority.
	if own := s.ownAvatar(frame); own.Present {
		s.avatarPos, _ = s.schema.Pose(own.Value.State)
		message.Avatar.Value = own.Value
		message.Avatar.Present = s.avatarSchedule.due(s, &own.Value)
	}
	message.TimeSync = s.timeSync.Report(frame.Tick)

	// The snapshot_size setting, if set, caps the update. The avatar does not count toward the cap.
	if sizeCap := s.settings.SnapshotSize; sizeCap > 0 {
		if message.Avatar.Present {
			sizeCap += s.schema.AvatarBits / 8
		}
		budget = min(budget, sizeCap)
	}

	// Sample the entities, and keep the samples that have changed and are due at their distance from the player.
	s.samples = s.table.prepareUpdate(frame, s.samples[:0], s.settings.Codec == protocol.Float)
	dueSamples := s.dropFar(s.encoder.Stage(int64(frame.Tick), s.samples))
	if withChecksum {
		s.events.makeUrgentDue() // the client can verify the checksum only if it has the events that it covers
		s.checksumTick = frame.Tick
		message.StateChecksum = protocol.Some(protocol.NewStateChecksum(frame, s.stream.Tick, s.settings.ReliableEvents))
	}

	// Reserve a quarter of the budget for motion, so that a burst of events cannot freeze the entities.
	eventBudget := max(minEventBytes, s.events.largest, budget*3/4-headerBytes)
	// Events and health values may fill several datagrams. The last datagram stays open for the samples.
	for {
		s.addRelayedSteps(frame) // in every datagram, because the avatars' samples need them and go in the last datagram
		s.addEventsAndHealth(record, min(eventBudget, maxEventBytes))
		if eventBudget <= maxEventBytes || s.coverage.Events || s.datagrams.ackTimedOut(frame.Tick) {
			break // the budget is spent, everything is in, or too many datagrams are unacked
		}
		// Send this datagram without samples, and open another.
		s.addSamples(record, nil)
		s.finishDatagram(record)
		eventBudget -= maxEventBytes
		budget -= message.Bytes
		record = s.beginDatagram(frame.Tick, false)
	}
	s.sendMotion(frame, record, dueSamples, budget)
	// Precomputed paths stay due if samples may have been left out, for lack of space or because of far_rate.
	s.table.pathsDue = s.table.pathsDue && (!s.coverage.Motion || s.settings.FarRate < s.settings.UpdateRate)
}

// addEventsAndHealth adds the due events and health values that fit in budget bytes to the open datagram. It then
// encodes everything between the datagram's header and its position samples, so every datagram needs this call.
func (s *Sender) addEventsAndHealth(record *sentDatagram, budget int) {
	message := &s.message
	// Events go first, but leave room for one health value if any is due, so that they cannot starve health.
	healthReserve := min(s.table.pendingHealths, 1) * healthBytes
	spareBytes := s.events.fill(message, &record.events, budget-healthReserve, s.settings.ReliableEvents)
	// Keep a planned state checksum only if all due events fitted and there is still space for it.
	withChecksum := message.StateChecksum.Present && !s.events.overflowed && spareBytes >= stateChecksumBytes
	if withChecksum {
		spareBytes -= stateChecksumBytes
	}
	s.table.fillHealths(message, healthReserve+spareBytes)
	record.healths = append(record.healths, message.Healths...)
	s.coverage.Events = !s.events.overflowed && s.table.pendingHealths == 0
	// The client can verify the state checksum only if this datagram has every unacked event and health value.
	message.StateChecksum.Present = withChecksum && !s.table.unackedLeftOut
	message.CodeParts(&s.coder, &s.base, &s.welcome)
}

// sendMotion picks the due position samples that fit in budget bytes, adds them to the open datagram and sends it. It
// sends more datagrams while picked samples and budget remain. When a position checksum is due, each datagram with
// samples gets one.
func (s *Sender) sendMotion(frame *protocol.Frame, record *sentDatagram, candidates []motion.Candidate, budget int) {
	trailerBits, withChecksum := protocol.TrailerBits, frame.Tick >= s.positionsDueAt
	if withChecksum {
		trailerBits += protocol.PositionChecksumBits
	}
	// Choose by priority among the samples, for the bits that remain after what is already written and the trailer.
	dueCount := len(candidates)
	candidates = s.choose(candidates, 8*budget-s.coder.Offset()-trailerBits)
	allChosen := len(candidates) == dueCount
	for {
		// Fill the open datagram. Coverage tells the client whether every due sample has now been sent.
		fitted, _ := s.encoder.Fit(candidates, 8*min(budget, protocol.MaxDatagram)-s.coder.Offset()-trailerBits)
		s.coverage.Motion = allChosen && fitted == len(candidates)
		s.addSamples(record, candidates[:fitted])
		if withChecksum && fitted > 0 {
			s.addPositionChecksum(frame)
		}
		s.finishDatagram(record)
		candidates = candidates[fitted:]
		budget -= s.message.Bytes
		// Stop if all are sent, the budget is too small for a useful datagram, or too many datagrams are unacked.
		if len(candidates) == 0 || budget < 2*headerBytes || s.datagrams.ackTimedOut(frame.Tick) {
			return
		}
		record = s.beginDatagram(frame.Tick, false)
		s.addEventsAndHealth(record, 0) // a budget of 0 writes these parts as empty
	}
}

// sendKeepalive sends an empty datagram. It shows that the host is alive to a client that may not have the snapshot
// yet.
func (s *Sender) sendKeepalive(tick model.Tick) {
	record := s.beginDatagram(tick, true)
	s.addEventsAndHealth(record, 0)
	s.coverage = protocol.Coverage{}
	s.addSamples(record, nil)
	s.finishDatagram(record)
}

// beginDatagram starts a new datagram and codes its header. It returns the record that tracks the datagram until it is
// acked.
func (s *Sender) beginDatagram(tick model.Tick, keepalive bool) *sentDatagram {
	record := s.datagrams.add(tick, s.reportAckedOrLost)
	message := &s.message
	message.Reset(protocol.Envelope{Channel: protocol.Datagram, Epoch: s.base.Epoch, Seq: s.datagrams.newest, Tick: tick})
	message.Acked, message.Keepalive = s.datagrams.lastArrival, keepalive
	message.CodeHeader(s.coder.Write(), &s.base)
	return record
}

// addSamples codes the open datagram's motion batch. Every datagram needs a batch, even if it is empty.
func (s *Sender) addSamples(record *sentDatagram, candidates []motion.Candidate) {
	s.encoder.Write(&s.coder, candidates, &record.batch)
	s.message.Samples = record.batch.Samples(s.message.Samples)
}

// addPositionChecksum adds a checksum of the positions that the open datagram samples, so that the client can detect a
// wrongly decoded sample. It takes only the ids from the samples and the positions from the frame, so that the checksum
// does not depend on the encoder.
func (s *Sender) addPositionChecksum(frame *protocol.Frame) {
	var sum uint16
	for _, sample := range s.message.Samples {
		i, found := protocol.FindEntity(frame.Entities, model.EntityID(sample.ID))
		if !found {
			continue // the client adds a term for this sample, so the checksum fails
		}
		entity := &frame.Entities[i]
		pos := entity.Pos
		// The samples of a path that is sent in advance are future positions.
		if s.settings.LookAhead && s.schema.IsPrecomputed(&entity.Fields) {
			pos = entity.Ahead.Pos
		}
		sum += protocol.PositionDigest(entity.ID, frame.Tick, pos)
	}
	s.message.PositionChecksum = protocol.Some(sum)
	// The extra tick moves the checksum through the cycle of the precomputed paths, which only some updates sample.
	s.positionsDueAt = frame.Tick + positionChecksumPaths*model.Tick(protocol.PathInterval(s.schema.TickRate).Min) + 1
}

// finishDatagram codes the trailer, and sends the datagram.
func (s *Sender) finishDatagram(record *sentDatagram) {
	message := &s.message
	s.coverage.Ordinal++
	message.Coverage = s.coverage
	message.CodeTrailer(&s.coder)
	s.send(s.conn.SendDatagram)
	record.Envelope = message.Envelope
}

// reportAckedOrLost tells the observer whether a datagram was acked or lost.
func (s *Sender) reportAckedOrLost(record *sentDatagram) {
	s.ackedOrLost = AckedOrLost{&record.Envelope, record.acked}
	s.observe(&s.ackedOrLost)
}

// minAvatarRate is how many times per second a player's avatar is sent while the client can predict it exactly.
const minAvatarRate = 15

// avatarSchedule decides which updates carry the player's own avatar. Its zero value is ready to use.
type avatarSchedule struct {
	sentAt    model.Tick
	teleports int
	lateInput bool // an input has arrived late since the avatar was last sent
}

// due reports whether this update must carry the avatar, and if so records it as sent. With the packed codec, clock
// sync and enough prediction, the client already has the exact avatar. Most updates then skip it, unless an input was
// late, or the world has teleported or pushed the avatar or changed the level.
func (a *avatarSchedule) due(s *Sender, own *protocol.OwnAvatar) bool {
	settings, second := s.settings, s.schema.TickRate.Second()
	predictable := settings.Codec == protocol.Packed && settings.ClockSync && settings.MaxPrediction() >= second/2
	teleports := s.schema.Teleports(own.State)
	changedByHost := teleports != a.teleports || max(own.PushedAt.Value, own.LevelAt) > a.sentAt
	if predictable && !a.lateInput && !changedByHost && own.Stamp < a.sentAt+second/minAvatarRate {
		return false
	}
	*a = avatarSchedule{sentAt: own.Stamp, teleports: teleports}
	return true
}

// addRelayedSteps adds the next steps of the other players' avatars to the datagram, if any are known.
func (s *Sender) addRelayedSteps(frame *protocol.Frame) {
	if !s.settings.LookAhead {
		return
	}
	relayed, anyKnown := s.message.Relayed.Value[:0], false
	for seat := range s.schema.Seats {
		var steps protocol.Displacements
		// Steps that were computed on an earlier tick are out of date.
		if seat < len(frame.Relayed) && frame.Relayed[seat].Tick == frame.Tick {
			steps = frame.Relayed[seat].Steps
		}
		relayed = append(relayed, steps)
		anyKnown = anyKnown || len(steps) > 0 && model.Seat(seat) != s.welcome.Seat
	}
	s.message.Relayed.Value, s.message.Relayed.Present = relayed, anyKnown
}
