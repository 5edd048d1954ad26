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
	unacked      []sentFrame // oldest first
	lastSent     sentFrame
	maxInFlight  int           // 0 until the first reply
	rtt          time.Duration // the round trip of the last reply
	emptyLinkRTT time.Duration // the round trip of an empty link
}

type sentFrame struct {
	tag      int // from 1
	sentAt   time.Time
	bytes    int
	inFlight int // the unacknowledged bytes just after this frame was sent
}

// hasReplied reports whether the terminal has ever acknowledged a frame. The window is 0 until then.
func (p *pacer) hasReplied() bool { return p.maxInFlight > 0 }

// readyAt returns the earliest time at which the next frame may be sent, or zero for at once. The terminal acknowledges
// each frame with a reply, which may bring that time forward.
func (p *pacer) readyAt() time.Time {
	switch {
	case !p.hasReplied(): // without acknowledgements, keep to a fixed byte rate
		return p.lastSent.sentAt.Add(time.Duration(p.lastSent.bytes) * time.Second / noReplyRate)
	case len(p.unacked) < maxUnacked && p.inFlight() < p.maxInFlight: // there is room for another frame
		return time.Time{}
	default:
		// Too much is in flight. After a timeout, probe with one more frame:
		// its reply also acknowledges the frames whose replies were lost.
		return p.lastSent.sentAt.Add(replyTimeout + 2*min(p.rtt, replyTimeout))
	}
}

// awayDeadline returns when the terminal counts as away if it stays silent, given the time of its last
// key or reply. It returns zero if no reply is outstanding, or if the terminal has never replied.
func (p *pacer) awayDeadline(lastEventAt time.Time) time.Time {
	if !p.hasReplied() || len(p.unacked) == 0 {
		return time.Time{}
	}
	silentSince := p.unacked[0].sentAt
	if lastEventAt.After(silentSince) {
		silentSince = lastEventAt
	}
	return silentSince.Add(awayTimeout + p.emptyLinkRTT)
}

// inFlight returns the number of unacknowledged bytes.
func (p *pacer) inFlight() (bytes int) {
	for _, frame := range p.unacked {
		bytes += frame.bytes
	}
	return bytes
}

// addQueries records a frame as sent, and returns the frame with a query for the cursor position at its end. The
// terminal's reply to the query shows that it has displayed the frame.
func (p *pacer) addQueries(now time.Time, frame []byte) []byte {
	if len(p.unacked) == 0 {
		// The link is empty, so an extra query ahead of the frame measures the round trip without queueing.
		query := p.appendQuery(make([]byte, 0, maxQueryBytes), now, 0 /* frameBytes */)
		frame = slices.Insert(frame, 0, query...)
	}
	return p.appendQuery(frame, now, len(frame))
}

// appendQuery records a frame of frameBytes as sent and unacknowledged. It appends to dst a cursor move and a query for
// the cursor position. The column of the move is the frame's tag, a sequence number that the terminal's reply will
// echo. Once maxUnacked frames are outstanding, it reuses the last tag.
func (p *pacer) appendQuery(dst []byte, now time.Time, frameBytes int) []byte {
	p.lastSent = sentFrame{tag: p.lastSent.tag, sentAt: now, bytes: frameBytes, inFlight: p.inFlight() + frameBytes}
	if len(p.unacked) < maxUnacked {
		p.lastSent.tag = p.lastSent.tag%tagCount + 1 // cycles from 1 to tagCount
		p.unacked = append(p.unacked, p.lastSent)
	}
	return append(appendMove(dst, tagRow, p.lastSent.tag), positionQuery...)
}

// onReply handles the terminal's reply to the frame with the given tag (sequence number), which acknowledges that frame
// and all earlier frames. As in TCP Vegas, it then adjusts the limit on bytes in flight to the queueing delay, which is
// how far the measured round trip exceeds that of an empty link.
func (p *pacer) onReply(now time.Time, tag int) {
	i := slices.IndexFunc(p.unacked, func(frame sentFrame) bool { return frame.tag == tag })
	if i < 0 {
		return
	}
	frame := p.unacked[i]
	p.unacked = slices.Delete(p.unacked, 0, i+1)
	p.rtt = max(now.Sub(frame.sentAt), time.Microsecond)

	// Update the estimate of the round trip without queueing.
	onEmptyLink := frame.inFlight == 0 // a query that was sent with no frame bytes ahead of it
	switch {
	case !p.hasReplied():
		p.maxInFlight, p.emptyLinkRTT = initialWindow, p.rtt
	case p.rtt < p.emptyLinkRTT, onEmptyLink: // the second case also detects a longer route
		p.emptyLinkRTT = p.rtt
	}
	if onEmptyLink {
		return // a query without a frame says nothing about the throughput
	}

	// Adjust the window, p.maxInFlight, which is the limit on unacknowledged bytes.
	targetDelay := targetQueueDelay + p.emptyLinkRTT/8
	targetRTT := float64(p.emptyLinkRTT + targetDelay)
	// At the measured throughput, this window would give the target round trip.
	targetWindow := int(float64(frame.inFlight) * targetRTT / float64(p.rtt))
	switch queueDelay := p.rtt - p.emptyLinkRTT; {
	case queueDelay > targetDelay: // shrink
		// The link carried this frame within the delay, which gives a lower bound on its rate. Without the
		// bound, a large frame's own transmission time would count as queueing, and the link would sit idle.
		minWindow := int(float64(frame.bytes) * targetRTT / float64(queueDelay))
		p.maxInFlight = max(1, targetWindow, minWindow)
	case queueDelay > targetDelay/2: // near the target, so grow carefully
		p.maxInFlight = max(p.maxInFlight, targetWindow)
	default: // hardly any queueing, so allow twice as much
		p.maxInFlight = max(p.maxInFlight, 2*frame.inFlight)
	}
}
