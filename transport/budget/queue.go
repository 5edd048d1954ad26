package budget

import "time"

const (
	// queueTarget is the queueing delay to settle at: enough to keep a slow link
	// busy, and nearly one full packet's time at 256 kbit/s.
	queueTarget = 30 * time.Millisecond
	// jitterAllowance is how many times the jitter a round trip may exceed the
	// fastest ever seen before it counts as queueing.
	jitterAllowance = 2
	// emptyQueue is less than a short packet takes on a slow link.
	emptyQueue = 5 * time.Millisecond
	// longQueue is further past the target than steering for it ever strays.
	longQueue = 50 * time.Millisecond

	// rebaseAfter is how long a queue may stand with no more than littleFlight of ours, or half of the most
	// that it has had. Then the sender all but pauses, and what remains is taken for a longer path.
	rebaseAfter  = time.Second
	littleFlight = 2 * MaxDatagram
	// fallingShare is what is left of a round trip that is still falling in that pause: the queue was ours after all.
	fallingShare = 0.9
)

// queue tells the part of a round trip that is spent waiting from the path's length.
type queue struct {
	baseRTT  time.Duration // with no queue
	levelRTT time.Duration // the least while it has been empty

	emptyFor   time.Duration // how long there has been none at all
	clearFor   time.Duration // how long none past the target
	calmFor    time.Duration // how long there has been no long one
	stoodFor   time.Duration // how long one has stood
	notOursFor time.Duration // and how long with little in flight
	peakRTT    time.Duration // in the pause that follows
	peakFlight int           // while it has stood
}

// targetRTT is the longest round trip that does not count as queueing.
func (q *queue) targetRTT(path Path) time.Duration {
	return q.baseRTT + queueTarget + jitterAllowance*path.Jitter
}

func (q *queue) stands() bool { return q.stoodFor > 0 }

func (q *queue) long() bool { return q.calmFor == 0 }

// needsPause reports whether the path must run empty. On a slow link even two packets are a queue.
func (q *queue) needsPause(path Path) bool { return q.notOursFor > rebaseAfter && !path.lossy() }

func (q *queue) observe(elapsed time.Duration, path Path) {
	q.rebase(path)
	excess := path.RecentRTT - q.targetRTT(path)
	q.watchLevel(elapsed, path)
	q.clearFor = lasted(excess <= 0, q.clearFor+elapsed)
	q.calmFor = lasted(excess <= longQueue, q.calmFor+elapsed)
	q.stoodFor = lasted(excess > 0, q.stoodFor+elapsed)
	q.peakFlight = max(q.peakFlight, path.InFlight)
	if !q.stands() {
		q.peakFlight = 0
	}
	little := path.InFlight <= max(littleFlight, q.peakFlight/2)
	q.notOursFor = lasted(q.stands() && little, q.notOursFor+elapsed)
}

// watchLevel takes a round trip that does not grow for an empty path. The base will not do:
// it does not follow a path that has become longer by less than the target.
func (q *queue) watchLevel(elapsed time.Duration, path Path) {
	q.emptyFor = lasted(path.RecentRTT <= q.levelRTT+emptyQueue, q.emptyFor+elapsed)
	if q.emptyFor == 0 || path.RecentRTT < q.levelRTT {
		q.levelRTT = path.RecentRTT
	}
}

// lasted is the length of a state that goes on, and 0 for one that does not.
func lasted(goesOn bool, length time.Duration) time.Duration {
	if goesOn {
		return length
	}
	return 0
}

// rebase follows the path's length: down at once, and up after a pause.
func (q *queue) rebase(path Path) {
	pause := 2 * path.RecentRTT // one trip to drain, and one to see it
	if path.lossy() {
		pause = path.RecentRTT
	}
	q.baseRTT = min(q.baseRTT, path.RecentRTT)
	q.peakRTT = max(q.peakRTT, path.RecentRTT)
	switch {
	case q.notOursFor <= rebaseAfter:
		q.peakRTT = 0
	case !path.lossy() && float64(path.RecentRTT) < fallingShare*float64(q.peakRTT):
		q.notOursFor = rebaseAfter
		q.peakRTT = 0
	case q.notOursFor > rebaseAfter+pause:
		q.baseRTT = path.RecentRTT
	}
}
