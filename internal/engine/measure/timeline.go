package measure

import (
	"math"
	"time"

	"ghostfire/snapshot/model"
)

// timelinePoints is as many as a plot can show. A longer run has wider bins, so memory stays flat.
const timelinePoints = 2000

// Timeline is a client's figures over time, for a plot.
type Timeline struct {
	// Entity, unless 0, is the one whose true and drawn positions are kept.
	Entity model.EntityID

	zero  time.Duration // the driver's time at which the first bin starts
	width time.Duration
	bins  []bin
	now   time.Duration
	down  uint64
}

// Curve is one of a timeline's figures.
type Curve int

// The curves.
const (
	ErrorPixels Curve = iota
	BytesPerSecond
	AgeMilliseconds
	TrueX
	TrueY
	DrawnX
	DrawnY
	curveCount
)

type bin [curveCount]Mean

// NewTimeline returns a timeline for a run of the given length.
func NewTimeline(length time.Duration, entity model.EntityID) *Timeline {
	// Rates need a whole number of updates to a bin; positions should show each frame.
	width := 200 * time.Millisecond
	if entity != 0 {
		width = FrameInterval
	}
	width = max(width, length/timelinePoints)
	return &Timeline{Entity: entity, width: width, bins: make([]bin, length/width+1)}
}

func (t *Timeline) bin(at time.Duration) *bin {
	return &t.bins[min(len(t.bins)-1, int((at-t.zero)/t.width))]
}

func (t *Timeline) frame(now time.Duration, age float64, down uint64) {
	elapsed := now - t.now
	t.now = now
	if elapsed < now {
		t.bin(now)[BytesPerSecond].merge(Mean{float64(down - t.down), elapsed.Seconds()})
	}
	t.down = down
	t.bin(now)[AgeMilliseconds].Add(age)
}

func (t *Timeline) errors(at time.Duration, frame Mean) { t.bin(at)[ErrorPixels].merge(frame) }

func (t *Timeline) entity(at time.Duration, truth, drawn model.Point) {
	b := t.bin(at)
	b[TrueX].Add(truth.X)
	b[TrueY].Add(truth.Y)
	b[DrawnX].Add(drawn.X)
	b[DrawnY].Add(drawn.Y)
}

// Points returns a curve against seconds, with NaN where it has no value.
func (t *Timeline) Points(curve Curve) (seconds, values []float64) {
	for i := range t.bins {
		value := math.NaN()
		if m := t.bins[i][curve]; m.count > 0 {
			value = m.sum / m.count
		}
		seconds, values = append(seconds, (time.Duration(i)*t.width+t.width/2).Seconds()), append(values, value)
	}
	return seconds, values
}
