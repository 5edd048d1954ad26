package host

import (
	"fmt"
	"time"

	"ghostfire/internal/engine/motion"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/text"
	"ghostfire/snapshot/model"
	"ghostfire/snapshot/wire"
)

const (
	// floatShieldBytes is what the float codec takes for one shield. It repeats them all while they take a shieldShare of the room at most.
	floatShieldBytes, shieldShare = 13, 3
	// snapshotRate is the most snapshots that a client can cause in a second.
	snapshotRate = 2
	// maxStampDrift is how far an input may be from its epoch's first tick: months, and well within what the wire can echo.
	maxStampDrift = 1 << 29
)

// Sender is the host's side of one client.
type Sender struct {
	schema   *protocol.Schema
	welcome  protocol.Welcome
	settings *protocol.Settings
	conn     protocol.HostConn
	observe  protocol.Observer

	// Each epoch starts these afresh.
	near      protocol.UnwrapBase
	stream    protocol.StreamState
	round     int
	roster    entityTable
	encoder   *motion.Encoder
	datagrams sentDatagrams
	events    eventQueue
	confirmed bool // the client has this epoch's snapshot

	inherited protocol.Epoch // the last epoch of the sender that this one replaces, or 0

	reopen        protocol.Optional[protocol.ResyncCause] // why a snapshot is owed
	joinedAt      model.Tick                              // from which the client counts its stamps, unless clocks are synchronised
	inputs        inputQueue
	confirmation  confirmation
	stamps        TimeSyncBuilder
	coverage      protocol.Coverage // of the update being sent
	centre        model.Point       // where the client's avatar is
	worldSummedAt model.Tick
	said          string
	err           error

	// Memory for reuse.
	coder    wire.Coder
	message  protocol.Message
	upstream protocol.ClientDatagram
	samples  []motion.Sample
	ranking  ranking
	coming   []any
	sent     Sent
	settled  AckedOrLost
	used     InputUsed
	offered  protocol.BudgetOffered
	heard    InputsReceived
}

// NewSender returns a sender whose first Step sends a snapshot.
func NewSender(schema *protocol.Schema, welcome protocol.Welcome, conn protocol.HostConn, observe protocol.Observer) *Sender {
	s := &Sender{schema: schema, welcome: welcome, conn: conn, observe: observe, reopen: protocol.Some(protocol.CauseJoin)}
	s.settings = &s.welcome.Settings
	s.message.Schema = schema
	s.sent.Message = &s.message
	return s
}

// withSettings returns the sender for other settings on the same connection, whose first snapshot makes
// the client start afresh. Until the client has the last snapshot, or if nothing changes, that is still this one.
func (s *Sender) withSettings(settings protocol.Settings) *Sender {
	if settings == *s.settings || !s.confirmed {
		return s
	}
	welcome := s.welcome
	welcome.Settings = settings
	next := NewSender(s.schema, welcome, s.conn, s.observe)
	next.inherited, next.near.Epoch = s.near.Epoch, s.near.Epoch
	next.round, next.said = s.round, s.said
	return next
}

// Input returns a player's input for the step after a frame.
func (s *Sender) Input(before *protocol.Frame) any {
	tick := before.Tick + 1
	input := s.inputs.take(tick)
	if input == nil {
		input = s.schema.IdleInput(before.Avatars[s.welcome.Seat])
	}
	s.used = InputUsed{Tick: tick, Stamp: s.inputs.stamp, Input: input}
	if s.settings.ClockSync && s.inputs.stamp > 0 {
		s.used.Behind = s.schema.TickRate.Time(tick - s.inputs.stamp)
	}
	if s.used.Behind > 0 {
		s.stamps.lateInputs++
		s.confirmation.urgent = true
	}
	s.observe(&s.used)
	return input
}

// Step sends what is due after a frame. Call it with every frame, once that has passed [Schema.CheckFrame].
// It fails, for good, if the frame has a value that the wire cannot hold.
func (s *Sender) Step(f *protocol.Frame) error {
	s.stamps.step()
	if s.near.Epoch > 0 && f.Round != s.round {
		s.reopen = protocol.Some(protocol.CauseNewRound)
	}
	if s.owesSnapshot(f.Tick) {
		s.sendSnapshot(f)
		return s.err
	}
	s.fail(f.Tick, s.events.collect(s.schema, f))
	s.roster.noteKills(f.Kills)
	s.roster.healthDue = s.roster.healthDue || s.settings.DueAtRate(f.Tick, protocol.HealthRate)
	s.roster.pathsDue = s.roster.pathsDue || f.Tick%model.Tick(protocol.PathInterval(s.schema.TickRate).Min) == 0
	if s.settings.UpdateDue(f.Tick) {
		s.sendNews(f)
	}
	return s.err
}

func (s *Sender) owesSnapshot(tick model.Tick) bool {
	if !s.reopen.Present {
		return false
	}
	hostsOwn := s.reopen.Value == protocol.CauseJoin || s.reopen.Value == protocol.CauseNewRound
	return hostsOwn || tick >= s.near.EpochTick+s.schema.TickRate.Second()/snapshotRate
}

// sendNews shares the link's budget between the stream and an update.
func (s *Sender) sendNews(f *protocol.Frame) {
	room := s.conn.Budget(s.schema.TickRate.FracTime(s.settings.UpdateInterval()))
	backlogged := s.conn.Backlog() > 0
	s.offered = protocol.BudgetOffered{f.Tick, room, backlogged}
	s.observe(&s.offered)
	if backlogged {
		// Datagrams outrank streams in QUIC, so leave a share. Changes wait, and newer values replace them.
		room /= 2
	} else {
		room -= s.sendDelta(f, room)
	}
	switch {
	case room <= 0 || s.datagrams.lapsed(f.Tick):
	case s.datagrams.arrivals == 0 && (backlogged && !s.confirmed || f.Tick > s.near.EpochTick+protocol.AckHistory):
		// Motion yields to a snapshot in flight, and a client cannot keep samples for ever that it has not seen acked.
		s.sendBare(f.Tick)
	default:
		s.sendUpdate(f, max(room, s.leastRoom()), !backlogged)
	}
}

func (s *Sender) openEpoch(f *protocol.Frame) {
	if s.near.Epoch == s.inherited {
		s.joinedAt = f.Tick
	}
	s.near = protocol.UnwrapBase{Epoch: s.near.Epoch + 1, EpochTick: f.Tick}
	s.observe(&EpochStarted{s.near.Epoch, f.Tick, s.reopen.Value})
	s.reopen.Present, s.confirmed = false, false
	s.round = f.Round
	s.encoder = motion.NewEncoder(protocol.MotionFormat(s.settings.Codec), protocol.ToTenths(s.settings.Threshold), protocol.PathInterval(s.schema.TickRate))
	s.roster = entityTable{schema: s.schema, predicted: s.settings.PredictedSeat(s.welcome.Seat), lookAhead: s.settings.LookAhead, pathsDue: true}
	s.datagrams, s.events = sentDatagrams{}, eventQueue{}
}

func (s *Sender) sendSnapshot(f *protocol.Frame) {
	s.openEpoch(f)
	m := &s.message
	m.Reset(protocol.Envelope{Channel: protocol.Stream, Epoch: s.near.Epoch, Tick: f.Tick})
	m.Welcome = protocol.Some(s.welcome)
	m.Global = protocol.Some(f.Global)
	m.Avatar = s.ownAvatar(f)
	m.Changes = s.roster.catchUp(f, m.Changes, false)
	m.TableChecksum = protocol.Some(s.roster.sum(f.Global))
	m.Samples = s.roster.placeSpawns(f, m.Changes, m.Samples, true)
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

// sendDelta puts on the stream whatever the roster lacks, and returns the bytes that it took.
func (s *Sender) sendDelta(f *protocol.Frame, room int) int {
	m := &s.message
	m.Reset(protocol.Envelope{Channel: protocol.Stream, Tick: f.Tick})
	allShields := s.settings.Codec == protocol.Float && shieldShare*floatShieldBytes*s.roster.shielded <= room
	m.Changes = s.roster.catchUp(f, m.Changes, allShields)
	m.Samples = s.roster.placeSpawns(f, m.Changes, m.Samples, false)
	if f.Global != s.stream.Global {
		m.Global = protocol.Some(f.Global)
	}
	if f.Tick >= s.roster.summedAt+s.schema.TickRate.Second() {
		m.TableChecksum = protocol.Some(s.roster.sum(f.Global))
		s.roster.summedAt = f.Tick
	}
	if len(m.Changes) == 0 && !m.Global.Present && !m.TableChecksum.Present {
		return 0
	}
	m.CodeStream(s.coder.Write(), &s.stream)
	s.send(s.conn.Send)
	return m.Bytes
}

// send passes on the message just coded, and tells the observer.
func (s *Sender) send(carry func([]byte)) {
	b, err := protocol.FinishMessage(&s.coder, s.message.Channel)
	s.fail(s.message.Tick, err)
	if s.err != nil {
		return
	}
	s.message.SetSize(b)
	s.observe(&s.sent)
	carry(b)
}

// fail keeps the first error, if this is one.
func (s *Sender) fail(tick model.Tick, err error) {
	if err != nil && s.err == nil {
		s.err = fmt.Errorf("tick %d cannot be sent: %w", tick, err)
	}
}

func (s *Sender) ownAvatar(f *protocol.Frame) protocol.Optional[protocol.OwnAvatar] {
	if s.welcome.Seat == model.NoSeat {
		return protocol.Optional[protocol.OwnAvatar]{}
	}
	own := protocol.OwnAvatar{f.Tick, f.Avatars[s.welcome.Seat]}
	if !s.settings.ClockSync {
		own.Stamp = max(s.inputs.stamp, s.joinedAt)
	}
	return protocol.Some(own)
}

// ReceiveDatagram takes a client's inputs and acks, which arrived at the given
// time on the host's clock. After an error, close the connection.
func (s *Sender) ReceiveDatagram(now time.Duration, b []byte) error {
	u := &s.upstream
	u.Code(s.coder.Read(b), s.schema)
	if err := s.coder.End(); err != nil {
		return err
	}
	if s.inherited > 0 && u.Epoch <= s.inherited {
		return nil // its stamps follow the old settings
	}
	if u.Epoch > s.near.Epoch || u.Epoch == s.near.Epoch && u.Ack.Newest > s.datagrams.newest {
		return fmt.Errorf("%w: an ack of something never sent", wire.ErrMalformed)
	}
	if drift := u.Newest - s.near.EpochTick; len(u.Inputs) > 0 && max(drift, -drift) > maxStampDrift {
		return fmt.Errorf("%w: an input for tick %d", wire.ErrMalformed, u.Newest)
	}
	s.heard = InputsReceived{u.Number}
	s.observe(&s.heard)
	if u.Number > s.stamps.highest && len(u.Inputs) > 0 {
		s.inputs.newest = u.Newest
	}
	s.stamps.Add(now, u.Stamp, u.Number)
	s.inputs.file(u.Newest, u.Inputs, s.settings.ClockSync)
	if u.Epoch == s.near.Epoch && u.Epoch > 0 {
		s.confirmed = true
		if !s.acknowledge(&u.Ack) && !s.reopen.Present {
			s.reopen = protocol.Some(protocol.AcksStopped)
		}
	}
	return nil
}

// ReceiveMessage takes a client's request for a snapshot, or its line. After an error, close the connection.
func (s *Sender) ReceiveMessage(b []byte) error {
	var r protocol.ClientMessage
	r.Code(s.coder.Read(b))
	if err := s.coder.End(); err != nil {
		return err
	}
	if r.Chat != "" {
		s.said = text.Plain(r.Chat)
		return nil
	}
	// A request from an earlier epoch has its answer on the way.
	if r.Epoch == s.near.Epoch && !s.reopen.Present {
		s.reopen = protocol.Some(r.Cause)
	}
	return nil
}

// takeChat returns the newest line that the client has said since the last call, if any.
func (s *Sender) takeChat() string {
	line := s.said
	s.said = ""
	return text.Cut(line, text.MaxLine)
}

// SetTickTime gives the time that the host spent on its last tick, for the client to show.
func (s *Sender) SetTickTime(d time.Duration) { s.stamps.tickTime = d }

// Rebase says that the host's clock has jumped back, so that the client estimates it afresh.
func (s *Sender) Rebase(skipped time.Duration) { s.stamps.rebase(skipped) }
