package term

import (
	"slices"
	"time"
)

const (
	// Each frame ends by asking where the cursor is. Its column is the frame's tag. This row
	// stands for the last, so that a shell which follows a cut link writes below the picture.
	tagRow   = 999
	tagCount = MinColumns
	// maxUnanswered is below tagCount, so that a reply names one frame.
	maxUnanswered = 32
	positionQuery = "\x1b[6n"
	// maxStampBytes is the room that a frame needs for two queries.
	maxStampBytes = 2 * len("\x1b[999;40H"+positionQuery)

	// muteRate, in bytes a second, is for a terminal that has never answered. It fits 256 kbit/s.
	muteRate    = 24_000
	firstWindow = 4000 // bytes: about four frames of a fight at 80x24
	// queueAllowance is how long frames may wait in the link, on top of an eighth of its round trip.
	queueAllowance = 27 * time.Millisecond
	// replyPatience, beyond twice the round trip, is when a reply counts as lost.
	replyPatience = time.Second
)

// pacer decides when the terminal can take another frame. Buffers on the way
// accept megabytes, so only the terminal's replies tell what it has shown.
//
// It bounds the unanswered bytes by a window that, as in TCP Vegas, grows while
// replies come as fast as they ever did and shrinks when they lag. It reads no
// clock, and its zero value is ready.
type pacer struct {
	unanswered    []sentFrame // oldest first
	last          sentFrame
	window        int           // 0 until the first reply
	roundTrip     time.Duration // of the last reply
	baseRoundTrip time.Duration // the round trip of an empty link
}

type sentFrame struct {
	tag      int // from 1
	at       time.Time
	bytes    int
	inFlight int // the bytes unanswered once it was sent, its own included
}

// readyAt returns when the next frame may go, unless a reply comes first.
func (p *pacer) readyAt() time.Time {
	switch {
	case p.window == 0:
		return p.last.at.Add(time.Duration(p.last.bytes) * time.Second / muteRate)
	case len(p.unanswered) == 0, len(p.unanswered) < maxUnanswered && p.inFlight() < p.window:
		return time.Time{}
	default:
		// The reply to one more frame would stand for all that were lost.
		return p.last.at.Add(replyPatience + 2*min(p.roundTrip, replyPatience))
	}
}

func (p *pacer) inFlight() (bytes int) {
	for _, frame := range p.unanswered {
		bytes += frame.bytes
	}
	return bytes
}

// stamp records a frame as sent, and returns it with its query.
func (p *pacer) stamp(now time.Time, frame []byte) []byte {
	if len(p.unanswered) == 0 {
		// The link is empty, so a query ahead of the frame measures the bare round trip.
		query := p.appendQuery(make([]byte, 0, maxStampBytes), now, 0)
		frame = slices.Insert(frame, 0, query...)
	}
	return p.appendQuery(frame, now, len(frame))
}

func (p *pacer) appendQuery(to []byte, now time.Time, bytes int) []byte {
	p.last = sentFrame{p.last.tag, now, bytes, p.inFlight() + bytes}
	if len(p.unanswered) < maxUnanswered {
		p.last.tag = p.last.tag%tagCount + 1
		p.unanswered = append(p.unanswered, p.last)
	}
	return append(appendMove(to, tagRow, p.last.tag), positionQuery...)
}

// answered records that the terminal has shown the tagged frame, and so all before it.
func (p *pacer) answered(now time.Time, tag int) {
	i := slices.IndexFunc(p.unanswered, func(frame sentFrame) bool { return frame.tag == tag })
	if i < 0 {
		return
	}
	frame := p.unanswered[i]
	p.unanswered = slices.Delete(p.unanswered, 0, i+1)
	p.roundTrip = max(now.Sub(frame.at), time.Microsecond)

	switch {
	case p.window == 0:
		p.window, p.baseRoundTrip = firstWindow, p.roundTrip
	case p.roundTrip < p.baseRoundTrip, frame.inFlight == 0: // an empty link also shows a route that has grown longer
		p.baseRoundTrip = p.roundTrip
	}
	if frame.inFlight == 0 {
		return
	}

	allowance := queueAllowance + p.baseRoundTrip/8
	fitting := int(float64(frame.inFlight) * float64(p.baseRoundTrip+allowance) / float64(p.roundTrip))
	queued := p.roundTrip - p.baseRoundTrip
	switch {
	case queued > allowance:
		// The link carried this frame within that time at least. A large frame's own
		// crossing is no queue, and taking it for one would leave the link idle between frames.
		carried := int(float64(frame.bytes) * float64(p.baseRoundTrip+allowance) / float64(queued))
		p.window = max(1, fitting, carried)
	case queued > allowance/2:
		p.window = max(p.window, fitting)
	default:
		p.window = max(p.window, 2*frame.inFlight)
	}
}
