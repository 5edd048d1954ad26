package host

import (
	"cmp"
	"slices"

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

	// minPartsBytes is the space for events and healths in even the smallest update, unless one event needs more.
	minPartsBytes = 40
	// maxPartsBytes is the space for events and healths in one datagram. The remainder covers the avatar, and parts
	// that exceed their bounds, as very large ids do.
	maxPartsBytes = protocol.MaxDatagram - 256
)

// positionChecksumPaths is the time between position checksums, in samples of a precomputed path: about half a second.
const positionChecksumPaths = 5

// minUpdateBytes returns the smallest budget for an update: enough for the header, the avatar and a time sync.
func (s *Sender) minUpdateBytes() int {
	const stampBytes = 1
	return headerBytes + (s.schema.AvatarBits+7)/8 + stampBytes + timeSyncBytes
}

// sendUpdate sends one tick's datagrams, within about budget bytes. caughtUp says that the stream has described this
// frame's entities, which a state checksum requires.
func (s *Sender) sendUpdate(f *protocol.Frame, budget int, caughtUp bool) {
	m := &s.message
	s.coverage = protocol.Coverage{}
	withChecksum := caughtUp && s.table.healthDue && f.Tick >= s.checksumTick+s.schema.TickRate.Second()/protocol.StateChecksumRate
	record := s.beginDatagram(f.Tick, false)
	if own := s.ownAvatar(f); own.Present {
		s.avatarPos, _ = s.schema.Pose(own.Value.State)
		m.Avatar.Value = own.Value
		m.Avatar.Present = s.avatarSchedule.due(s, &own.Value)
	}
	m.TimeSync = s.timeSync.Report(f.Tick)
	limit := s.settings.SnapshotSize
	if m.Avatar.Present {
		limit += s.schema.AvatarBits / 8 // the avatar does not count toward the cap
	}
	if s.settings.SnapshotSize > 0 {
		budget = min(budget, limit)
	}
	s.samples = s.table.prepareUpdate(f, s.samples[:0], s.settings.Codec == protocol.Float)
	candidates := s.dropFar(s.encoder.Stage(int64(f.Tick), s.samples))
	if withChecksum {
		s.events.makeUrgentDue()
		s.checksumTick = f.Tick
		m.StateChecksum = protocol.Some(protocol.NewStateChecksum(f, s.stream.Tick, s.settings.ReliableEvents))
	}

	// Reserve a quarter of the budget for motion, so that a burst of events cannot freeze the entities.
	partsBudget := max(minPartsBytes, s.events.largest, budget*3/4-headerBytes)
	for {
		s.addRelayedSteps(f) // in every datagram, because the avatars' samples need them and go in the last datagram
		s.addParts(record, min(partsBudget, maxPartsBytes))
		if partsBudget <= maxPartsBytes || s.coverage.Events || s.datagrams.ackTimedOut(f.Tick) {
			break
		}
		s.addSamples(record, nil)
		s.finishDatagram(record)
		partsBudget -= maxPartsBytes
		budget -= m.Bytes
		record = s.beginDatagram(f.Tick, false)
	}
	s.sendMotion(f, record, candidates, budget)
	s.table.pathsDue = s.table.pathsDue && (!s.coverage.Motion || s.settings.FarRate < s.settings.UpdateRate)
}

// addParts adds the due events and healths that fit in budget bytes to the open datagram, and codes its parts. It
// drops the state checksum unless the datagram holds everything unacked that the checksum covers.
func (s *Sender) addParts(record *sentDatagram, budget int) {
	m := &s.message
	reserved := min(s.table.pendingHealths, 1) * healthBytes // reserved, so that events cannot starve health
	budget = reserved + s.events.fill(m, &record.events, budget-reserved, s.settings.ReliableEvents)
	withChecksum := m.StateChecksum.Present && !s.events.overflowed && budget >= reserved+stateChecksumBytes
	if withChecksum {
		budget -= stateChecksumBytes
	}
	s.table.fillHealths(m, budget)
	record.healths = append(record.healths, m.Healths...)
	s.coverage.Events = !s.events.overflowed && s.table.pendingHealths == 0
	m.StateChecksum.Present = withChecksum && !s.table.unackedLeftOut
	m.CodeParts(&s.coder, &s.base, &s.welcome)
}

// sendMotion adds position samples to the open datagram and sends it. It then sends more datagrams while samples and
// budget remain.
func (s *Sender) sendMotion(f *protocol.Frame, record *sentDatagram, candidates []motion.Candidate, budget int) {
	trailerBits, withChecksum := protocol.TrailerBits, f.Tick >= s.positionsDueAt
	if withChecksum {
		trailerBits += protocol.PositionChecksumBits
	}
	due := len(candidates)
	candidates = s.choose(candidates, 8*budget-s.coder.Offset()-trailerBits)
	allChosen := len(candidates) == due
	for {
		n, _ := s.encoder.Fit(candidates, 8*min(budget, protocol.MaxDatagram)-s.coder.Offset()-trailerBits)
		s.coverage.Motion = allChosen && n == len(candidates)
		s.addSamples(record, candidates[:n])
		if withChecksum && n > 0 {
			s.addPositionChecksum(f)
		}
		s.finishDatagram(record)
		candidates = candidates[n:]
		budget -= s.message.Bytes
		if len(candidates) == 0 || budget < 2*headerBytes || s.datagrams.ackTimedOut(f.Tick) {
			return
		}
		record = s.beginDatagram(f.Tick, false)
		s.addParts(record, 0)
	}
}

// sendKeepalive sends an empty datagram. It shows that the host is alive to a client that may not have the snapshot
// yet.
func (s *Sender) sendKeepalive(tick model.Tick) {
	record := s.beginDatagram(tick, true)
	s.addParts(record, 0)
	s.coverage = protocol.Coverage{}
	s.addSamples(record, nil)
	s.finishDatagram(record)
}

// beginDatagram starts a new datagram and codes its header. It returns the record that tracks the datagram until it is
// acked.
func (s *Sender) beginDatagram(tick model.Tick, keepalive bool) *sentDatagram {
	record := s.datagrams.add(tick, s.reportAckedOrLost)
	m := &s.message
	m.Reset(protocol.Envelope{Channel: protocol.Datagram, Epoch: s.base.Epoch, Seq: s.datagrams.newest, Tick: tick})
	m.Acked, m.Keepalive = s.datagrams.lastArrival, keepalive
	m.CodeHeader(s.coder.Write(), &s.base)
	return record
}

// addSamples codes the open datagram's motion batch. Every datagram needs a batch, even if it is empty.
func (s *Sender) addSamples(record *sentDatagram, candidates []motion.Candidate) {
	s.encoder.Write(&s.coder, candidates, &record.batch)
	s.message.Samples = record.batch.Samples(s.message.Samples)
}

// addPositionChecksum adds the checksum of the entities that the open datagram samples. It takes only their ids from
// the samples, and everything else from the frame.
func (s *Sender) addPositionChecksum(f *protocol.Frame) {
	var sum uint16
	for _, sample := range s.message.Samples {
		i, found := slices.BinarySearchFunc(f.Entities, model.EntityID(sample.ID), func(e model.Entity, id model.EntityID) int { return cmp.Compare(e.ID, id) })
		if !found {
			continue // the client adds a term for this sample, so the checksum fails
		}
		e := &f.Entities[i]
		pos := e.Pos
		if s.settings.LookAhead && s.schema.IsPrecomputed(&e.Fields) {
			pos = e.Ahead.Pos
		}
		sum += protocol.PositionDigest(e.ID, f.Tick, pos)
	}
	s.message.PositionChecksum = protocol.Some(sum)
	// The extra tick moves the checksum through the cycle of the precomputed paths, which only some updates sample.
	s.positionsDueAt = f.Tick + positionChecksumPaths*model.Tick(protocol.PathInterval(s.schema.TickRate).Min) + 1
}

// finishDatagram codes the trailer, and sends the datagram.
func (s *Sender) finishDatagram(record *sentDatagram) {
	m := &s.message
	s.coverage.Ordinal++
	m.Coverage = s.coverage
	m.CodeTrailer(&s.coder)
	s.send(s.conn.SendDatagram)
	record.Envelope = m.Envelope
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
// late or the host teleported the avatar.
func (a *avatarSchedule) due(s *Sender, own *protocol.OwnAvatar) bool {
	settings, second := s.settings, s.schema.TickRate.Second()
	predictable := settings.Codec == protocol.Packed && settings.ClockSync && settings.MaxPrediction() >= second/2
	teleports := s.schema.Teleports(own.State)
	if predictable && !a.lateInput && teleports == a.teleports && own.Stamp < a.sentAt+second/minAvatarRate {
		return false
	}
	*a = avatarSchedule{sentAt: own.Stamp, teleports: teleports}
	return true
}

// addRelayedSteps adds the next steps of the other players' avatars to the datagram, if any are known.
func (s *Sender) addRelayedSteps(f *protocol.Frame) {
	if !s.settings.LookAhead {
		return
	}
	relayed, known := s.message.Relayed.Value[:0], false
	for seat := range s.schema.Seats {
		var steps protocol.Displacements
		if seat < len(f.Relayed) && f.Relayed[seat].Tick == f.Tick {
			steps = f.Relayed[seat].Steps
		}
		relayed = append(relayed, steps)
		known = known || len(steps) > 0 && model.Seat(seat) != s.welcome.Seat
	}
	s.message.Relayed.Value, s.message.Relayed.Present = relayed, known
}
