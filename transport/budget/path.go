package budget

import "time"

const (
	// MaxDatagram always fits a 1,200-byte packet, which every QUIC path carries.
	MaxDatagram = 1163
	// MaxQueuedDatagrams is the length of quic-go's queue, past which it blocks.
	MaxQueuedDatagrams = 32

	// lossyWindow is a window that only steady loss keeps QUIC under.
	lossyWindow = 6 * MaxDatagram
	// windowShare is the part of a small window to use. Reno cuts the window to
	// 0.7 on a loss, and all sending stops until what is in flight fits again;
	// from this share that takes a tick or two.
	windowShare = 0.85
	// windowSlack is what to leave unused of a large window. Reno grows it only
	// while less than three packets of it are free.
	windowSlack = 1200
	// ackWait is how long a packet waits at the receiver for its ack, on average.
	ackWait = 10 * time.Millisecond
)

// Path is what is known of a path at one moment. Sizes are in bytes.
type Path struct {
	Window         int // QUIC's congestion window
	InFlight       int
	Sent           int64 // all that has ever been in flight, which a bare ack never is
	DatagramQueued bool
	SmoothedRTT    time.Duration
	RecentRTT      time.Duration // the fastest of the last few
	Jitter         time.Duration
}

// settled is how many bytes have left flight, acked or lost.
func (p Path) settled() int64 { return p.Sent - int64(p.InFlight) }

// lossy reports whether loss keeps the window so small that what looks like a queue is most likely jitter.
func (p Path) lossy() bool { return p.Window < lossyWindow }

// windowRate is what the congestion window carries.
func (p Path) windowRate() float64 {
	usable := max(windowShare*float64(p.Window), float64(p.Window-windowSlack))
	return usable / (p.SmoothedRTT + ackWait).Seconds()
}
