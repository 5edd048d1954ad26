package lab

import (
	"math"
	"strings"
	"testing"

	"ghostfire/internal/engine/measure"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/shooter"
	"ghostfire/internal/trace"
	"ghostfire/snapshot/model"
	"ghostfire/transport/link"
)

func TestATraceIsPlottedInItsOwnTime(t *testing.T) {
	const start, speed = 200, 180
	motion, err := trace.Read(strings.NewReader("time_s,id,x,y\n0,a,200,0\n4,a,920,0\n2,a,560,0\n"), trace.Options{})
	if err != nil {
		t.Fatal(err)
	}
	job := &Job{Trace: motion}
	job.Schema = shooter.With(func(protocol.RoomConfig) shooter.World { return motion.Play() })
	job.Setup = model.Setup{Scenario: "swarm", Seed: 1}
	job.Down, _ = link.Parse("bad")
	job.Up = job.Down
	job.Watchers = 1
	job.Duration = motion.Duration()
	job.FromFirstClient = true
	job.Timeline = measure.NewTimeline(job.Duration, 1)
	if _, err := job.CarryOut(t.Context()); err != nil {
		t.Fatal(err)
	}
	seconds, xs := job.Timeline.Points(measure.TrueX)
	plotted := 0
	for i, x := range xs {
		if math.IsNaN(x) {
			continue
		}
		plotted++
		if want := start + speed*seconds[i]; math.Abs(x-want) > speed*measure.FrameGap.Seconds() {
			t.Fatalf("at %.2f s x is %.1f, and in the trace %.1f", seconds[i], x, want)
		}
	}
	if plotted < len(xs)/2 {
		t.Errorf("%d of %d points are plotted", plotted, len(xs))
	}
}
