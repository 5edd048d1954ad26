package host

import (
	"time"

	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
	"ghostfire/snapshot/wire"
)

// TimeSyncBuilder collects the trip times and losses of a client's datagrams, and summarises them as a
// [protocol.TimeSync]. Its zero value is ready to use.
type TimeSyncBuilder struct {
	clockEpoch                           uint8
	first, last, fastest, slowest, total protocol.Timestamp // trip times since the last report; total is relative to first
	count                                int                // how many datagrams have arrived since the last report
	arrived, highest                     int64              // how many datagrams have arrived in all, and their highest number
	tickTime                             time.Duration
	reports                              int
	reportedAt                           model.Tick
	silence, longestSilence              model.Tick
	lateInputs                           int64
	counting                             bool // see protocol.TimeSync.Counting
}

// step counts one tick of silence. The wait for the first datagram does not count, because the client is loading its
// snapshot.
func (b *TimeSyncBuilder) step() {
	if b.arrived > 0 {
		b.longestSilence = max(b.longestSilence, b.silence)
		b.silence++
	}
}

// Add records a datagram that arrived at time now, given the timestamp and the number that the client put in it.
// The datagram's trip time is the difference between the two times, so it includes the offset between the two clocks.
func (b *TimeSyncBuilder) Add(now time.Duration, sent protocol.Timestamp, number int64) {
	b.arrived++
	b.highest = max(b.highest, number)
	b.silence = 0
	trip := protocol.TimestampOf(now) - sent
	if b.count == 0 { // the first datagram since the last report
		b.restart(trip)
	}
	// Timestamps wrap around, so take the value that is nearest to the first trip time.
	trip = wire.Unwrap(trip, b.first, protocol.TimestampBits)
	b.last = trip
	b.fastest, b.slowest = min(b.fastest, trip), max(b.slowest, trip)
	b.total += trip - b.first // for the mean
	b.count++
}

// restart resets the fastest, slowest and mean trip time to a single measurement.
func (b *TimeSyncBuilder) restart(trip protocol.Timestamp) {
	b.first, b.total = trip, 0
	b.fastest, b.slowest = trip, trip
}

// Report returns a time sync, which summarises the client's datagrams since the last report, if one is due.
// The first few are due sooner. While the client is silent, every call returns a time sync that says so,
// because the host soon stops sending when it gets no acks.
func (b *TimeSyncBuilder) Report(tick model.Tick) protocol.Optional[protocol.TimeSync] {
	report := protocol.TimeSync{LateInputs: b.lateInputs, Counting: b.counting, LongestSilence: b.longestSilence}
	if b.count == 0 && b.silence > reportGap {
		report.Silent = true
		return protocol.Some(report)
	}
	// Otherwise a report needs a new datagram, and enough ticks since the last report.
	gap := reportGap
	if b.reports < protocol.EarlyReports {
		gap = earlyGap
	}
	if b.count == 0 || tick < b.reportedAt+gap {
		return protocol.Optional[protocol.TimeSync]{}
	}
	report.ClockEpoch = b.clockEpoch
	report.Fastest = b.fastest
	report.Mean = b.first + b.total/protocol.Timestamp(b.count) // total sums the differences from first
	report.Slowest = b.slowest
	report.Lost = max(0, b.highest-b.arrived) // the client numbers its datagrams from 1
	report.TickTime = b.tickTime
	// Start the next report's measurements.
	b.count = 0
	b.reports++
	b.reportedAt = tick
	return protocol.Some(report)
}

// Rebase tells the sender that the host has moved its clock back to skip a stall. The next time sync has a new clock
// epoch, which makes the client restart its clock estimate. Trip times that may include the stall are discarded,
// except the last, so that even a host that stalls constantly has something to report.
func (s *Sender) Rebase(skipped time.Duration) {
	b := &s.timeSync
	b.last -= protocol.TimestampOf(skipped)
	b.restart(b.last)
	b.count = min(b.count, 1)
	b.clockEpoch++
	b.reports = 0 // the next few reports come sooner
}

// The ticks between time syncs, for the first few reports and afterwards.
const (
	earlyGap  model.Tick = 3
	reportGap model.Tick = 15
)
