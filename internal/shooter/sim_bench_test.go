//go:build !race

package shooter_test

import (
	"fmt"
	"testing"
	"time"

	"ghostfire/internal/engine/measure"
	"ghostfire/internal/trace/synthetic"
	"ghostfire/world"
)

// BenchmarkSpeedup reports virtual over real time, with two bots, the metrics and the checker.
func BenchmarkSpeedup(b *testing.B) {
	for _, entities := range []int{50, 500, 5000} {
		b.Run(fmt.Sprint("entities=", entities), func(b *testing.B) {
			x := experiment("predictive", "4g", world.Swarm)
			x.Setup.Entities, x.Duration = entities, max(5*time.Second, 3000*time.Second/time.Duration(entities))
			var run *measure.Run
			for b.Loop() {
				run = simulate(b, x)
			}
			b.ReportMetric(float64(b.N)*x.Duration.Seconds()/b.Elapsed().Seconds(), "speedup")
			b.ReportMetric(run.Metrics[measure.DownBytes], "down-B/s")
		})
	}
}

// BenchmarkVirtualHour reports how much the live heap grows from the sixth minute to the sixtieth.
func BenchmarkVirtualHour(b *testing.B) {
	for b.Loop() {
		b.ReportMetric(float64(heapGrowth(b, time.Hour))/1000, "grown-kB")
	}
}

// BenchmarkMotion reports bits and error on each kind of motion, for a watcher on 4g, beside classic's error.
func BenchmarkMotion(b *testing.B) {
	for _, workload := range synthetic.All {
		b.Run(workload.Name, func(b *testing.B) {
			csv := workload.Generate(50, 21)
			var run *measure.Run
			for b.Loop() {
				run = simulate(b, traceExperiment("predictive", "4g", csv))
			}
			classic := simulate(b, traceExperiment("classic", "4g", csv))
			b.ReportMetric(run.Metrics[measure.MotionBits], "bits/entity")
			b.ReportMetric(run.Metrics[measure.ViewError], "error-px")
			b.ReportMetric(run.Metrics[measure.Stutter], "stutter-px")
			b.ReportMetric(classic.Metrics[measure.ViewError], "classic-error-px")
		})
	}
}
