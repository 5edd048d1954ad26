package host

import (
	"ghostfire/internal/engine/motion"
	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

// Upper bounds on the sizes of a datagram's parts, in bytes, to plan with.
const (
	headerBytes   = 12 // with the checksum and empty lists
	echoBytes     = 14
	healthBytes   = 8
	worldSumBytes = 8

	// leastPartsBytes is the room for events and health in the thinnest update, unless an event is larger.
	leastPartsBytes = 40
	// maxPartsBytes leaves slack for parts that exceed their bounds, as very large ids do.
	maxPartsBytes = protocol.MaxDatagram - 256
)

// leastRoom holds what every update has.
func (s *Sender) leastRoom() int {
	const stampBytes = 1
	return headerBytes + (s.schema.AvatarBits+7)/8 + stampBytes + echoBytes
}

// sendUpdate sends one tick's datagrams, in room bytes. The stream is caught up if it has described this very frame.
func (s *Sender) sendUpdate(f *protocol.Frame, room int, caughtUp bool) {
	m := &s.message
	s.coverage = protocol.Coverage{}
	summing := caughtUp && s.roster.healthDue && f.Tick >= s.worldSummedAt+s.schema.TickRate.Second()/protocol.StateChecksumRate
	record := s.beginDatagram(f.Tick, false)
	if own := s.ownAvatar(f); own.Present {
		s.centre, _ = s.schema.Pose(own.Value.State)
		m.Avatar = protocol.Optional[protocol.OwnAvatar]{s.confirmation.due(s, &own.Value), own.Value}
	}
	m.TimeSync = s.stamps.Report(f.Tick)
	limit := s.settings.SnapshotSize
	if m.Avatar.Present {
		limit += s.schema.AvatarBits / 8 // exempt from the cap
	}
	if s.settings.SnapshotSize > 0 {
		room = min(room, limit)
	}
	s.samples = s.roster.follow(f, s.samples[:0], s.settings.Codec == protocol.Float)
	candidates := s.dropFar(s.encoder.Stage(int64(f.Tick), s.samples))
	if summing {
		s.events.hasten()
		s.worldSummedAt = f.Tick
		m.StateChecksum = protocol.Some(protocol.NewStateChecksum(f, s.stream.Tick, s.settings.ReliableEvents))
	}

	// Motion always keeps a quarter of the room, so that a burst of events cannot freeze the picture.
	partsRoom := max(leastPartsBytes, s.events.largest, room*3/4-headerBytes)
	for {
		s.addCourses(f) // in each, as they are of use only with the avatars' samples, which ride in the last
		s.addParts(record, min(partsRoom, maxPartsBytes))
		if partsRoom <= maxPartsBytes || s.coverage.Events || s.datagrams.lapsed(f.Tick) {
			break
		}
		s.finishDatagram(record, nil)
		partsRoom -= maxPartsBytes
		room -= m.Bytes
		record = s.beginDatagram(f.Tick, false)
	}
	s.sendMotion(f.Tick, record, candidates, room)
	s.roster.pathsDue = s.roster.pathsDue && (!s.coverage.Motion || s.settings.FarRate < s.settings.UpdateRate)
}

// addParts writes the events and healths that are due, as far as their room allows.
func (s *Sender) addParts(record *sentDatagram, room int) {
	m := &s.message
	kept := min(s.roster.healthOwed, 1) * healthBytes // or events could starve health
	room = kept + s.events.fill(m, &record.events, room-kept, s.settings.ReliableEvents)
	summing := m.StateChecksum.Present && !s.events.owed && room >= kept+worldSumBytes
	if summing {
		room -= worldSumBytes
	}
	s.roster.fillHealths(m, room)
	record.healths = append(record.healths, m.Healths...)
	s.coverage.Events = !s.events.owed && s.roster.healthOwed == 0
	m.StateChecksum.Present = summing && !s.roster.newsOwed
	m.CodeParts(&s.coder, &s.near, &s.welcome)
}

// sendMotion fills the datagram that is open, and as many more as the room allows.
func (s *Sender) sendMotion(tick model.Tick, record *sentDatagram, candidates []motion.Candidate, room int) {
	due := len(candidates)
	candidates = s.choose(candidates, 8*room-s.coder.Offset()-protocol.TrailerBits)
	allChosen := len(candidates) == due
	for {
		n, _ := s.encoder.Fit(candidates, 8*min(room, protocol.MaxDatagram)-s.coder.Offset()-protocol.TrailerBits)
		s.coverage.Motion = allChosen && n == len(candidates)
		s.finishDatagram(record, candidates[:n])
		candidates = candidates[n:]
		room -= s.message.Bytes
		if len(candidates) == 0 || room < 2*headerBytes || s.datagrams.lapsed(tick) {
			return
		}
		record = s.beginDatagram(tick, false)
		s.addParts(record, 0)
	}
}

// sendBare shows the client that the host is there, while it may not have the snapshot to use anything more.
func (s *Sender) sendBare(tick model.Tick) {
	record := s.beginDatagram(tick, true)
	s.addParts(record, 0)
	s.coverage = protocol.Coverage{}
	s.finishDatagram(record, nil)
}

func (s *Sender) beginDatagram(tick model.Tick, bare bool) *sentDatagram {
	record := s.datagrams.add(tick, s.settle)
	m := &s.message
	m.Reset(protocol.Envelope{Channel: protocol.Datagram, Epoch: s.near.Epoch, Seq: s.datagrams.newest, Tick: tick})
	m.Acked, m.Keepalive = s.datagrams.lastArrival, bare
	m.CodeHeader(s.coder.Write(), &s.near)
	return record
}

func (s *Sender) finishDatagram(record *sentDatagram, candidates []motion.Candidate) {
	m := &s.message
	s.encoder.Write(&s.coder, candidates, &record.batch)
	m.Samples = record.batch.Samples(m.Samples)
	s.coverage.Ordinal++
	m.Coverage = s.coverage
	m.CodeTrailer(&s.coder)
	s.send(s.conn.SendDatagram)
	record.Envelope = m.Envelope
}

// acknowledge applies an ack, and reports whether both ends still share their baselines.
func (s *Sender) acknowledge(a *protocol.Ack) bool {
	return s.datagrams.acknowledge(a, func(record *sentDatagram) {
		s.encoder.Ack(&record.batch)
		s.events.acknowledge(record.events)
		s.roster.acknowledge(record.Tick, record.healths)
		s.settle(record)
	})
}

func (s *Sender) settle(record *sentDatagram) {
	s.settled = AckedOrLost{&record.Envelope, record.acked}
	s.observe(&s.settled)
}
