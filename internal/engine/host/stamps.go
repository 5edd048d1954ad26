package host

import (
	"time"

	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
	"ghostfire/snapshot/wire"
)

// TimeSyncBuilder sums up a client's stamps on the host. Its zero value is ready.
type TimeSyncBuilder struct {
	era                                  uint8
	first, last, fastest, slowest, total protocol.Timestamp
	count                                int
	arrived, highest                     int64
	tickTime                             time.Duration
	reports                              int
	reportedAt                           model.Tick
	silence, longestSilence              model.Tick
	lateInputs                           int64
}

// step counts a tick. The wait for the first datagram is no silence: the client is loading its snapshot.
func (m *TimeSyncBuilder) step() {
	if m.arrived > 0 {
		m.longestSilence = max(m.longestSilence, m.silence)
		m.silence++
	}
}

func (m *TimeSyncBuilder) Add(now time.Duration, sent protocol.Timestamp, number int64) {
	m.arrived++
	m.highest = max(m.highest, number)
	m.silence = 0
	trip := protocol.TimestampOf(now) - sent
	if m.count == 0 {
		m.restart(trip)
	}
	trip = wire.Unwrap(trip, m.first, protocol.TimestampBits)
	m.last = trip
	m.fastest, m.slowest = min(m.fastest, trip), max(m.slowest, trip)
	m.total += trip - m.first
	m.count++
}

func (m *TimeSyncBuilder) restart(trip protocol.Timestamp) {
	m.first, m.total = trip, 0
	m.fastest, m.slowest = trip, trip
}

// Report returns an echo when one is due. In a silence every update has one, since
// a host that gets no acks soon has to stop sending.
func (m *TimeSyncBuilder) Report(tick model.Tick) protocol.Optional[protocol.TimeSync] {
	e := protocol.TimeSync{LateInputs: m.lateInputs, LongestSilence: m.longestSilence}
	if m.count == 0 && m.silence > reportGap {
		e.Silent = true
		return protocol.Some(e)
	}
	gap := reportGap
	if m.reports < protocol.EarlyReports {
		gap = earlyGap
	}
	if m.count == 0 || tick < m.reportedAt+gap {
		return protocol.Optional[protocol.TimeSync]{}
	}
	e.ClockEpoch = m.era
	e.Fastest = m.fastest
	e.Mean = m.first + m.total/protocol.Timestamp(m.count)
	e.Slowest = m.slowest
	e.Lost = max(0, m.highest-m.arrived)
	e.TickTime = m.tickTime
	m.count = 0
	m.reports++
	m.reportedAt = tick
	return protocol.Some(e)
}

// rebase keeps only the last trip, as the others may have waited out the stall. Even a host that stalls all the time can then echo.
func (m *TimeSyncBuilder) rebase(skipped time.Duration) {
	m.last -= protocol.TimestampOf(skipped)
	m.restart(m.last)
	m.count = min(m.count, 1)
	m.era, m.reports = m.era+1, 0
}

// The ticks between time syncs: early in a connection, and later.
const (
	earlyGap  model.Tick = 3
	reportGap model.Tick = 15
)
