package host

import "ghostfire/internal/engine/protocol"

// SkipChanges updates the entity table without sending the changes.
func (s *Sender) SkipChanges(f *protocol.Frame) { s.table.sync(f, nil, false) }

// AckLastDatagram makes the encoder treat the newest datagram as acked.
func (s *Sender) AckLastDatagram() {
	s.encoder.Ack(&s.datagrams.records[len(s.datagrams.records)-1].batch)
}

// OweSnapshot makes the sender start a new epoch.
func (s *Sender) OweSnapshot(cause protocol.ResyncCause) { s.resync = protocol.Some(cause) }

// QueueEvent queues an event without checking it.
func (s *Sender) QueueEvent(e protocol.GameEvent) {
	s.events.queue = append(s.events.queue, queuedEvent{GameEvent: e})
}

// Welcome returns what the sender tells its client.
func (s *Sender) Welcome() protocol.Welcome { return s.welcome }
