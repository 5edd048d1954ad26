package host

import (
	"fmt"

	"ghostfire/internal/engine/motion"
	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
	"ghostfire/snapshot/wire"
)

const (
	// The float codec resends all extra health in every delta, at floatExtraHealthBytes per entity, as long as that
	// takes at most 1/extraHealthDivisor of the budget.
	floatExtraHealthBytes, extraHealthDivisor = 13, 3
	// snapshotRate is the most snapshots per second that a client can cause.
	snapshotRate = 2
	// maxStampDrift is the most ticks between an input's stamp and the start of its epoch. It allows months, and keeps
	// the stamp small enough to be coded when it is sent back with the avatar.
	maxStampDrift = 1 << 29
)

// Sender sends the state of a room to one client, and receives that client's inputs and acks.
type Sender struct {
	schema   *protocol.Schema
	welcome  protocol.Welcome
	settings *protocol.Settings
	conn     protocol.HostConn
	observe  protocol.Observer
	session  *session
	visible  protocol.VisibleFrame

	// These fields are reset at the start of each epoch.
	base          protocol.UnwrapBase
	stream        protocol.StreamState
	round         int
	table         entityTable
	encoder       *motion.Encoder
	datagrams     sentDatagrams
	events        eventQueue
	snapshotAcked bool // the client has received this epoch's snapshot
	mailCursor    protocol.MailCursor
	// The level that the snapshot had, and the newest level that the stream has carried.
	snapshotLevel, sentLevel *protocol.Level

	inheritedEpoch protocol.Epoch // the last epoch of the sender that this sender replaced, or 0

	resync         protocol.Optional[protocol.ResyncCause] // present while a snapshot is needed, with the reason
	joinedAt       model.Tick                              // the tick of the first snapshot; without clock sync, the client's stamps count from it
	inputs         inputQueue
	avatarSchedule avatarSchedule
	timeSync       TimeSyncBuilder
	coverage       protocol.Coverage // of the update being sent
	avatarPos      model.Point       // distances for priority are measured from here
	checksumTick   model.Tick        // when the state checksum was last due
	positionsDueAt model.Tick        // the first tick of the next update with position checksums
	nextMessageAt  model.Tick        // when the world may get the player's next message
	err            error

	// Buffers and events that are reused to avoid allocation.
	coder       wire.Coder
	message     protocol.Message
	upstream    protocol.ClientDatagram
	samples     []motion.Sample
	ranking     ranking
	upcoming    []any
	sent        Sent
	ackedOrLost AckedOrLost
	used        InputUsed
	offered     protocol.BudgetOffered
	received    InputsReceived
}

// NewSender returns a sender whose first Step sends a snapshot.
func NewSender(schema *protocol.Schema, welcome protocol.Welcome, conn protocol.HostConn, observe protocol.Observer) *Sender {
	s := &Sender{schema: schema, welcome: welcome, conn: conn, observe: observe, session: &session{}, resync: protocol.Some(protocol.CauseJoin)}
	s.settings = &s.welcome.Settings
	s.message.Schema = schema
	s.sent.Message = &s.message
	return s
}

// withSettings returns a new sender for the same connection with different settings. Its first snapshot resets the
// client. It returns s itself if the settings are the same, or if the client has not acked the last snapshot yet.
func (s *Sender) withSettings(settings protocol.Settings) *Sender {
	if settings == *s.settings || !s.snapshotAcked {
		return s
	}
	welcome := s.welcome
	welcome.Settings = settings
	next := NewSender(s.schema, welcome, s.conn, s.observe)
	// Continue the numbering of snapshots, so that the new sender can recognise datagrams from before the change.
	next.inheritedEpoch, next.base.Epoch = s.base.Epoch, s.base.Epoch
	next.round, next.session = s.round, s.session
	return next
}

// Step sends whatever is due after a frame. Call it with every frame, after [protocol.Schema.CheckFrame]. If the frame
// has a value that cannot be coded, this call and all later calls return the error.
func (s *Sender) Step(whole *protocol.Frame) error {
	f := s.visible.Update(s.schema, whole, s.welcome.Seat)
	s.timeSync.step()
	// If the world has restarted since the last snapshot, the client needs a new snapshot.
	if s.base.Epoch > 0 && f.Round != s.round {
		s.resync = protocol.Some(protocol.CauseNewRound)
	}
	if s.snapshotDue(f.Tick) {
		s.sendSnapshot(f)
		return s.err
	}
	// Note the frame's events and kills on every tick, even if no update is due. fail ignores a nil error.
	s.fail(f.Tick, s.events.collect(s.schema, f))
	s.table.markKilled(f.Kills)
	// Health and precomputed paths have slower rates of their own. Once due, they stay due until an update sends them.
	s.table.healthDue = s.table.healthDue || s.settings.DueAtRate(f.Tick, protocol.HealthRate)
	s.table.pathsDue = s.table.pathsDue || f.Tick%model.Tick(protocol.PathInterval(s.schema.TickRate).Min) == 0
	if s.settings.UpdateDue(f.Tick) {
		s.sendChanges(f)
	}
	return s.err
}

// snapshotDue reports whether to send a snapshot on this tick. A join or a new round gets a snapshot at once.
// Snapshots that the client can cause are rate limited.
func (s *Sender) snapshotDue(tick model.Tick) bool {
	if !s.resync.Present {
		return false
	}
	immediate := s.resync.Value == protocol.CauseJoin || s.resync.Value == protocol.CauseNewRound
	return immediate || tick >= s.base.EpochTick+s.schema.TickRate.Second()/snapshotRate
}

// sendChanges asks the connection for a byte budget, spends it first on a stream delta, and spends the rest on an
// update.
func (s *Sender) sendChanges(f *protocol.Frame) {
	// The budget covers one update interval. The stream is backlogged while earlier bytes are still waiting to be sent.
	budget := s.conn.Budget(s.schema.TickRate.FracTime(s.settings.UpdateInterval()))
	backlogged := s.conn.Backlog() > 0
	s.offered = protocol.BudgetOffered{Tick: f.Tick, Bytes: budget, Backlogged: backlogged}
	s.observe(&s.offered)
	if backlogged {
		// QUIC sends datagrams before stream data, so leave half for the stream. Hold back the delta: newer values
		// will replace the unsent values.
		budget /= 2
	} else {
		budget -= s.sendDelta(f, budget)
	}
	switch {
	case budget <= 0 || s.datagrams.ackTimedOut(f.Tick):
		// There is no bandwidth left, or acks have stopped and the client needs a new snapshot first.
	case s.datagrams.arrivals == 0 && (backlogged && !s.snapshotAcked || f.Tick > s.base.EpochTick+protocol.AckHistory):
		// Nothing in this epoch is acked yet. Either the snapshot is still being sent and needs the bandwidth, or the
		// client has already had to keep unacked samples for too long.
		s.sendKeepalive(f.Tick)
	default:
		streamCaughtUp := !backlogged
		s.sendUpdate(f, max(budget, s.minUpdateBytes()), streamCaughtUp)
	}
}

// startEpoch starts the epoch of a new snapshot. It forgets everything that the client was known to have: the entity
// table, the acked positions, and the unacked datagrams and events.
func (s *Sender) startEpoch(f *protocol.Frame) {
	if s.base.Epoch == s.inheritedEpoch { // this is the sender's first snapshot
		s.joinedAt = f.Tick
	}
	s.base = protocol.UnwrapBase{Epoch: s.base.Epoch + 1, EpochTick: f.Tick}
	s.observe(&EpochStarted{s.base.Epoch, f.Tick, s.resync.Value})
	s.resync.Present, s.snapshotAcked = false, false
	s.round = f.Round
	s.encoder = motion.NewEncoder(protocol.MotionFormat(s.settings.Codec), protocol.ToTenths(s.settings.Threshold), protocol.PathInterval(s.schema.TickRate))
	s.table = entityTable{schema: s.schema, predicted: s.settings.PredictedSeat(s.welcome.Seat), lookAhead: s.settings.LookAhead, pathsDue: true}
	s.datagrams, s.events = sentDatagrams{}, eventQueue{}
}

// sendSnapshot starts a new epoch, and sends the whole frame on a new stream.
func (s *Sender) sendSnapshot(f *protocol.Frame) {
	s.startEpoch(f)
	m := &s.message
	m.Reset(protocol.Envelope{Channel: protocol.Stream, Epoch: s.base.Epoch, Tick: f.Tick})
	m.Welcome = protocol.Some(s.welcome)
	m.Global = protocol.Some(f.Global)
	m.Avatar = s.ownAvatar(f)
	s.addLevelAndMessages(f)
	// The table is now empty, so the changes are a spawn for every entity, and no extra health needs repeating.
	m.Changes = s.table.sync(f, m.Changes, false)
	m.TableChecksum = protocol.Some(s.table.checksum(f.Global))
	m.Samples = s.table.sampleSpawns(f, m.Changes, m.Samples, true) // true: a snapshot has every entity's position
	// Each live projectile is sent as the event that would create it.
	if f.Projectiles != nil {
		m.LastProjectile = f.Projectiles.NewestID()
		for _, e := range f.Projectiles.Live() {
			if err := s.schema.CheckLiveProjectile(&e, f); err != nil {
				s.fail(f.Tick, err)
				return
			}
			m.Events[e.Type] = append(m.Events[e.Type], e)
		}
	}
	m.CodeStream(s.coder.Write(), &s.stream)
	s.send(s.conn.SendOnNewStream)
}

// sendDelta sends the differences between the frame and the entity table on the stream, with the table's checksum once
// per second. It returns the number of bytes sent. Real changes are sent whatever the budget.
func (s *Sender) sendDelta(f *protocol.Frame, budget int) int {
	m := &s.message
	m.Reset(protocol.Envelope{Channel: protocol.Stream, Tick: f.Tick})
	// The float codec repeats extra health, such as armour, even if it has not changed, while that takes little budget.
	resendExtraHealth := s.settings.Codec == protocol.Float && extraHealthDivisor*floatExtraHealthBytes*s.table.countExtraHealth() <= budget
	m.Changes = s.table.sync(f, m.Changes, resendExtraHealth)
	s.fail(f.Tick, s.table.err)
	s.addLevelAndMessages(f)
	m.Samples = s.table.sampleSpawns(f, m.Changes, m.Samples, false) // false: not a snapshot, so only precomputed paths
	if f.Global != s.stream.Global {
		m.Global = protocol.Some(f.Global)
	}
	if f.Tick >= s.table.checksumTick+s.schema.TickRate.Second() {
		m.TableChecksum = protocol.Some(s.table.checksum(f.Global))
		s.table.checksumTick = f.Tick
	}
	if len(m.Changes) == 0 && !m.Global.Present && !m.Level.Present && !m.Batch.Present && !m.TableChecksum.Present { // nothing to send
		return 0
	}
	m.CodeStream(s.coder.Write(), &s.stream)
	s.send(s.conn.Send)
	return m.Bytes
}

// send reports the message just coded to the observer, and passes its bytes to transmit. It sends nothing after an
// error.
func (s *Sender) send(transmit func([]byte)) {
	b, err := protocol.FinishMessage(&s.coder, s.message.Channel)
	s.fail(s.message.Tick, err)
	if s.err != nil {
		return
	}
	s.message.SetSize(b)
	s.observe(&s.sent)
	transmit(b)
}

// fail stores err as the sender's error, unless err is nil or an error is already stored.
func (s *Sender) fail(tick model.Tick, err error) {
	if err != nil && s.err == nil {
		s.err = fmt.Errorf("tick %d cannot be sent: %w", tick, err)
	}
}

// ownAvatar returns the player's avatar, and the tick that the client put on the last input applied to it. With clock
// sync that is the frame's tick. Without it, the client counts ticks by itself from the first snapshot.
// The result is absent for a watcher.
func (s *Sender) ownAvatar(f *protocol.Frame) protocol.Optional[protocol.OwnAvatar] {
	if s.welcome.Seat == model.NoSeat {
		return protocol.Optional[protocol.OwnAvatar]{}
	}
	own := protocol.OwnAvatar{Stamp: f.Tick, State: f.Avatars[s.welcome.Seat]}
	if !s.settings.ClockSync {
		own.Stamp = max(s.inputs.stamp, s.joinedAt)
	}
	// After AckHistory ticks, the client has either had an avatar that includes the push, or needs a snapshot.
	if pushedAt := f.PushedAt[s.welcome.Seat]; pushedAt > max(0, f.Tick-protocol.AckHistory) {
		own.PushedAt = protocol.Some(pushedAt)
	}
	if f.Level != nil {
		own.LevelAt = f.Level.Since
	}
	return protocol.Some(own)
}
