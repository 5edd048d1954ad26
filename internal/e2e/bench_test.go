//go:build unix

package e2e

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"testing"
	"time"

	"ghostfire/internal/e2e/vterm"
)

// reportTimes reports the median and the 99th percentile of the times, in place of ns/op.
func reportTimes(b *testing.B, name string, times []time.Duration) {
	slices.Sort(times)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(times[len(times)/2].Seconds()*1000, name+"-ms-p50")
	b.ReportMetric(times[(len(times)-1)*99/100].Seconds()*1000, name+"-ms-p99")
}

// BenchmarkFirstFrame measures the time from starting the process to the first complete frame.
func BenchmarkFirstFrame(b *testing.B) {
	var times []time.Duration
	for b.Loop() {
		for range 50 {
			ada, start := newUser(b, "ada"), time.Now()
			w := ada.play()
			w.await("(?s)▲ ada.*Q quit")
			times = append(times, time.Since(start))
			w.Type("qy")
			w.wantExit(0)
		}
	}
	reportTimes(b, "start", times)
}

// BenchmarkKeyToScreen measures the time from a key press to the frame in which the ship's exhaust has turned.
func BenchmarkKeyToScreen(b *testing.B) {
	turns := [...]struct {
		key     string
		exhaust *regexp.Regexp
	}{{"h", regexp.MustCompile("[►◢▼◣◄◤▲◥].≈")}, {"l", regexp.MustCompile("≈.[►◢▼◣◄◤▲◥]")}}
	for _, link := range []string{"lan", "bad"} {
		b.Run(link, func(b *testing.B) {
			w := newUser(b, "ada").play("--link", link)
			w.await("Loose rocks") // a wave with no shots to hide the exhaust
			var times []time.Duration
			for b.Loop() {
				for i := range 300 {
					time.Sleep(20*time.Millisecond + rand.N(67*time.Millisecond)) // keys fall anywhere between two frames
					turn, start := turns[i%len(turns)], time.Now()
					w.Type(turn.key)
					w.until("the exhaust", func(s *vterm.Screen) bool { return turn.exhaust.MatchString(s.String()) })
					times = append(times, time.Since(start))
				}
			}
			reportTimes(b, "key", times)
		})
	}
}
