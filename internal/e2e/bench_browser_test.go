//go:build unix

package e2e

import (
	"io"
	"net/http"
	"regexp"
	"strconv"
	"testing"
	"time"
)

// scrape reads one of a host's metrics.
func scrape(b *testing.B, address, metric string) float64 {
	response, err := http.Get("http://" + address + "/metrics")
	must(b, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	must(b, err)
	match := regexp.MustCompile(`(?m)^ghostfire_` + metric + ` (\S+)$`).FindSubmatch(text)
	if match == nil {
		b.Fatalf("no %s in:\n%s", metric, text)
	}
	value, err := strconv.ParseFloat(string(match[1]), 64)
	must(b, err)
	return value
}

// megabytes returns the size of the WebAssembly memory, which never shrinks, plus the live JavaScript heap.
func (p *tab) megabytes() float64 {
	var heap struct{ UsedSize float64 }
	p.do("HeapProfiler.collectGarbage", fields{})
	p.call(p.session, "Runtime.getHeapUsage", fields{}, &heap)
	return (heap.UsedSize + evaluate[float64](p, "probe.instance.exports.mem.buffer.byteLength")) / 1e6
}

// BenchmarkBrowser has a browser with an empty cache and a terminal play swarm for a minute.
func BenchmarkBrowser(b *testing.B) {
	const (
		players   = 2
		datagrams = `sent_messages_total\{carrier="datagram"\}`
		keyHold   = time.Second // for each direction
		turns     = 60
	)
	for b.Loop() {
		browser := newUser(b, "bob").chromium()
		host := newUser(b, "host").playWithBrowserClient(240, 24, "serve", "--scenario", "swarm", "--metrics", "127.0.0.1:0")
		pageURL := host.await(urlPattern)
		metrics := host.await(`/healthz.*?(127\.0\.0\.1:\d+)`)[1]
		newUser(b, "ada").play("join", pageURL[1]+"/"+pageURL[2], "--bot").await("▲ ada")
		bob := browser.open(desktop, pageURL[0])
		bob.joinAs("bob")
		bob.await("▲ bob")
		b.ReportMetric(evaluate[float64](bob, "probe.firstFrameAt"), "first-frame-ms")
		b.ReportMetric(evaluate[float64](bob, "performance.getEntries().reduce((sum, e) => sum + (e.transferSize ?? 0), 0)")/1e6, "download-MB")

		start := time.Now()
		frames := evaluate[float64](bob, "probe.frames")
		sent := scrape(b, metrics, datagrams)
		keys := []string{"ArrowLeft", "ArrowUp", "ArrowRight", "ArrowDown"}
		for i := range turns {
			bob.hold(keys[i%len(keys)])
			time.Sleep(keyHold)
			bob.release(keys[i%len(keys)])
			if i == turns/3 {
				b.ReportMetric(bob.megabytes(), "MB-at-20s")
			}
		}
		seconds := time.Since(start).Seconds()
		b.ReportMetric((evaluate[float64](bob, "probe.frames")-frames)/seconds, "frames/s")
		b.ReportMetric((scrape(b, metrics, datagrams)-sent)/players/seconds, "updates/s")
		b.ReportMetric(bob.megabytes(), "MB-at-60s")
		b.ReportMetric(0, "ns/op")

		bob.press("Tab")
		bob.await(`(?s)loss down +0\.0%.*resyncs +0 `) // every update arrived
		if desyncs := scrape(b, metrics, "desyncs_total"); desyncs > 0 {
			b.Errorf("%v desyncs", desyncs)
		}
	}
}
