package term

import (
	"slices"
	"time"
)

const (
	// Each frame ends by moving the cursor and asking the terminal where the cursor is. The column, called the
	// tag, identifies the frame. The terminal clamps tagRow to its last row, so that after a dropped link the
	// shell's output appears below the frame.
	tagRow   = 999
	tagCount = MinColumns
	// maxUnacked is less than tagCount, so that a tag is never ambiguous.
	maxUnacked    = 32
	positionQuery = "\x1b[6n"
	// maxQueryBytes is the room that two queries take in a frame.
	maxQueryBytes = 2 * len("\x1b[999;40H"+positionQuery)

	// noReplyRate is the limit in bytes a second for a terminal that has never replied. It fits 256 kbit/s.
	noReplyRate = 24_000
	// initialWindow, in bytes, is about four frames of a fight at 80x24.
	initialWindow = 4000
	// targetQueueDelay, plus an eighth of the round trip, is how long frames may queue in the link.
	targetQueueDelay = 27 * time.Millisecond
	// replyTimeout, plus twice the round trip, is when a reply counts as lost.
	replyTimeout = time.Second
	// awayTimeout, plus the round trip, is how long a reply may be outstanding before the terminal
	// counts as away. It is longer than TCP takes to retransmit a lost segment.
	awayTimeout = 700 * time.Millisecond
)

// pacer decides when the terminal can take another frame. Buffers along the way accept megabytes,
// so only the terminal's replies show how much it has displayed. A reply acknowledges a frame.
//
// The pacer limits the unacknowledged bytes to a window. As in TCP Vegas, the window grows while the
// round trip stays near its minimum, and shrinks when the round trip rises. The caller supplies
// the time. The zero value is ready to use.
type pacer struct {
	unacked []sentFrame // oldest first
	last    sentFrame
	window  int           // 0 until the first reply
	rtt     time.Duration // the round trip of the last reply
	baseRTT time.Duration // the round trip of an empty link
}

type sentFrame struct {
	tag      int // from 1
	sentAt   time.Time
	bytes    int
	inFlight int // the unacknowledged bytes just after this frame was sent
}

// readyAt returns the earliest time for the next frame. A reply may bring that time forward.
func (p *pacer) readyAt() time.Time {
	switch {
	case p.window == 0:
		return p.last.sentAt.Add(time.Duration(p.last.bytes) * time.Second / noReplyRate)
	case len(p.unacked) < maxUnacked && p.inFlight() < p.window:
		return time.Time{}
	default:
		// Probe with one more frame: its reply also acknowledges the frames whose replies were lost.
		return p.last.sentAt.Add(replyTimeout + 2*min(p.rtt, replyTimeout))
	}
}

// awayDeadline returns when the terminal counts as away if it stays silent, given the time of its last
// key or reply. It returns zero if no reply is outstanding, or if the terminal has never replied.
func (p *pacer) awayDeadline(lastEventAt time.Time) time.Time {
	if p.window == 0 || len(p.unacked) == 0 {
		return time.Time{}
	}
	silentSince := p.unacked[0].sentAt
	if lastEventAt.After(silentSince) {
		silentSince = lastEventAt
	}
	return silentSince.Add(awayTimeout + p.baseRTT)
}

// inFlight returns the number of unacknowledged bytes.
func (p *pacer) inFlight() (bytes int) {
	for _, frame := range p.unacked {
		bytes += frame.bytes
	}
	return bytes
}

// addQueries records a frame as sent, and returns the frame with a position query at its end.
func (p *pacer) addQueries(now time.Time, frame []byte) []byte {
	if len(p.unacked) == 0 {
		// The link is empty, so an extra query ahead of the frame measures the base round trip.
		query := p.appendQuery(make([]byte, 0, maxQueryBytes), now, 0)
		frame = slices.Insert(frame, 0, query...)
	}
	return p.appendQuery(frame, now, len(frame))
}

// appendQuery records a frame of the given size, and appends a position query with the frame's tag to dst.
// Once maxUnacked frames are outstanding, it reuses the last tag.
func (p *pacer) appendQuery(dst []byte, now time.Time, bytes int) []byte {
	p.last = sentFrame{p.last.tag, now, bytes, p.inFlight() + bytes}
	if len(p.unacked) < maxUnacked {
		p.last.tag = p.last.tag%tagCount + 1
		p.unacked = append(p.unacked, p.last)
	}
	return append(appendMove(dst, tagRow, p.last.tag), positionQuery...)
}

// onReply acknowledges the tagged frame and all earlier frames, and adjusts the window to the measured round trip.
func (p *pacer) onReply(now time.Time, tag int) {
	i := slices.IndexFunc(p.unacked, func(frame sentFrame) bool { return frame.tag == tag })
	if i < 0 {
		return
	}
	frame := p.unacked[i]
	p.unacked = slices.Delete(p.unacked, 0, i+1)
	p.rtt = max(now.Sub(frame.sentAt), time.Microsecond)

	switch {
	case p.window == 0:
		p.window, p.baseRTT = initialWindow, p.rtt
	case p.rtt < p.baseRTT, frame.inFlight == 0: // a query on an empty link also detects a longer route
		p.baseRTT = p.rtt
	}
	if frame.inFlight == 0 {
		return
	}

	targetDelay := targetQueueDelay + p.baseRTT/8
	targetRTT := float64(p.baseRTT + targetDelay)
	// At the measured throughput, this window would give the target round trip.
	targetWindow := int(float64(frame.inFlight) * targetRTT / float64(p.rtt))
	switch delay := p.rtt - p.baseRTT; {
	case delay > targetDelay:
		// The link carried this frame within the delay, which gives a lower bound on its rate. Without the
		// bound, a large frame's own transmission time would count as queueing, and the link would sit idle.
		minWindow := int(float64(frame.bytes) * targetRTT / float64(delay))
		p.window = max(1, targetWindow, minWindow)
	case delay > targetDelay/2:
		p.window = max(p.window, targetWindow)
	default:
		p.window = max(p.window, 2*frame.inFlight)
	}
}
