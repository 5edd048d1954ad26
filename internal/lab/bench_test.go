package lab_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"ghostfire/internal/engine/measure"
	"ghostfire/transport"
	"ghostfire/transport/transporttest"
	"ghostfire/world"
)

// These run on the real clock and real sockets. Each host is another process, whose own metrics give its CPU time.

const (
	loadClients = 200
	loadTime    = 8 * time.Second
	// settleTime leaves handshakes and first snapshots out of a host's CPU time.
	settleTime = 2 * time.Second

	cpuSeconds    = "process_cpu_seconds_total"
	residentBytes = "process_resident_memory_bytes"
	datagramsSent = `ghostfire_sent_messages_total{carrier="datagram"}`
)

// child is a host that runs in a child process.
type child struct {
	address string // an invite, for the program
	metrics string
}

// startChild runs this binary, which prints where its host is to stdout and where its metrics are to stderr.
func startChild(b *testing.B, args ...string) child {
	command := exec.Command(must(os.Executable()), args...)
	command.Env = append(os.Environ(), "XDG_STATE_HOME="+b.TempDir())
	stdout, stderr := bufio.NewReader(must(command.StdoutPipe())), bufio.NewReader(must(command.StderrPipe()))
	if err := command.Start(); err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _, _ = command.Process.Kill(), command.Wait() })
	c := child{address: strings.TrimSpace(must(stdout.ReadString('\n')))}
	for c.metrics == "" {
		c.metrics = regexp.MustCompile(`127\.0\.0\.1:\d+`).FindString(must(stderr.ReadString('\n')))
	}
	go func() { _, _ = io.Copy(io.Discard, stderr) }()
	return c
}

func startServe(b *testing.B) child {
	return startChild(b, "serve", "--listen=127.0.0.1:0", "--metrics=127.0.0.1:0", "--print-invite", "--duration=2m")
}

type scrape map[string]float64

func (c child) read() scrape {
	response := must(http.Get("http://" + c.metrics + "/metrics")) //nolint:bodyclose // it cannot see through must
	defer response.Body.Close()
	values := scrape{}
	for line := range strings.Lines(string(must(io.ReadAll(response.Body)))) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		values[name], _ = strconv.ParseFloat(value, 64) // comments count as 0
	}
	return values
}

// microsecondsPer returns the CPU time since an earlier scrape, divided by the increase of a counter.
func (r scrape) microsecondsPer(counter string, before scrape) float64 {
	return 1e6 * (r[cpuSeconds] - before[cpuSeconds]) / (r[counter] - before[counter])
}

// load runs a swarm against the program, and reads its metrics once the load has settled and at its end.
func (c child) load(b *testing.B, clients, entities int) (run *measure.Run, first, last scrape) {
	test := newTest("swarm")
	test.Invite, test.Clients, test.Request.Entities, test.Duration = new(must(transport.ParseInvite(c.address))), clients, entities, loadTime
	test.Progress = func(elapsed time.Duration, _ measure.Metrics) {
		switch elapsed {
		case settleTime:
			first = c.read()
		case loadTime:
			last = c.read()
		}
	}
	run, err := test.Run(b.Context())
	if err != nil {
		b.Fatal(err)
	}
	if run.Metrics[measure.Desyncs] > 0 {
		b.Error("a replica differed from the host")
	}
	return run, first, last
}

func reportMetrics(b *testing.B, run *measure.Run, metrics ...measure.Metric) {
	b.ReportMetric(0, "ns/op")
	for _, metric := range metrics {
		b.ReportMetric(run.Metrics[metric], string(metric))
	}
}

func bareTraffic(bytes int) transporttest.Traffic {
	return transporttest.Traffic{Bytes: bytes, Interval: world.Clock.Time(1)}
}

// serveBare runs a host that is only quic-go sending datagrams, as the baseline for CPU time.
func serveBare(datagramBytes string) {
	bare, registry := must(transporttest.ListenBare()), prometheus.NewRegistry()
	registry.MustRegister(collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		prometheus.NewCounterFunc(prometheus.CounterOpts{Name: "sent"}, func() float64 { return float64(bare.Sent()) }))
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	go func() { _ = http.Serve(listener, promhttp.HandlerFor(registry, promhttp.HandlerOpts{})) }()
	fmt.Println(bare.Addr())
	fmt.Fprintln(os.Stderr, listener.Addr())
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	if err := bare.Run(ctx, bareTraffic(must(strconv.Atoi(datagramBytes)))); err != nil {
		panic(err)
	}
}

// bareCost returns a bare host's CPU microseconds for each client in each tick.
func bareCost(b *testing.B, down, up int) float64 {
	c := startChild(b, "bare", strconv.Itoa(down))
	ctx, cancel := context.WithCancel(b.Context())
	cost := make(chan float64, 1)
	go func() {
		defer cancel()
		time.Sleep(settleTime)
		first := c.read()
		time.Sleep(loadTime - settleTime)
		cost <- c.read().microsecondsPer("sent", first)
	}()
	_, err := transporttest.RunBareClients(ctx, netip.MustParseAddrPort(c.address), loadClients, bareTraffic(up))
	if measured := <-cost; err == nil {
		return measured
	}
	b.Fatal(err)
	return 0
}

func BenchmarkServe200ClientsBesideBareQUIC(b *testing.B) {
	for b.Loop() {
		c := startServe(b)
		idle := c.read()
		run, first, last := c.load(b, loadClients, 50)
		// What QUIC adds to a client's datagram, and its share of the packets that are only acks.
		const upOverhead = 25 + 37/2
		down, up := run.Metrics[measure.DownPayload]/run.Metrics[measure.UpdateRate], run.Metrics[measure.UpBytes]/world.TickRate-upOverhead
		ours, bare := last.microsecondsPer(datagramsSent, first), bareCost(b, int(down), max(1, int(up)))
		reportMetrics(b, run, measure.UpdateRate, measure.Desyncs, measure.GeneratorLag)
		b.ReportMetric(ours, "µs/client/tick")
		b.ReportMetric(bare, "bare-µs/client/tick")
		b.ReportMetric(ours/bare, "times-bare")
		b.ReportMetric((last[residentBytes]-idle[residentBytes])/loadClients/1000, "kB/client")
	}
}

func BenchmarkServeIdle(b *testing.B) {
	const length = 3 * time.Second
	for b.Loop() {
		c := startServe(b)
		first := c.read()
		time.Sleep(length)
		last := c.read()
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(100*(last[cpuSeconds]-first[cpuSeconds])/length.Seconds(), "%cpu")
		b.ReportMetric(last[residentBytes]/1e6, "MB")
	}
}

func BenchmarkServeCrowd(b *testing.B) {
	for _, entities := range []int{50, 5000} {
		b.Run(strconv.Itoa(entities), func(b *testing.B) {
			for b.Loop() {
				run, first, last := startServe(b).load(b, world.Seats, entities)
				reportMetrics(b, run, measure.UpdateRate, measure.StateAge, measure.DownBytes)
				perEntity := 1 / (last["ghostfire_entities"] * world.Seats)
				const ticks, work = "ghostfire_tick_seconds_count", "ghostfire_tick_seconds_sum"
				b.ReportMetric(1e3*last.microsecondsPer(ticks, first)*perEntity, "cpu-ns/entity/client")
				b.ReportMetric(1e9*(last[work]-first[work])/(last[ticks]-first[ticks])*perEntity, "tick-ns/entity/client")
			}
		})
	}
}

func BenchmarkPoorLink(b *testing.B) {
	for _, c := range []struct {
		linkText string
		entities int
	}{{"4g", 50}, {"bad", 500}, {"delay 50ms rate 256kbit", 500}} {
		b.Run(fmt.Sprint(c.entities, " on ", c.linkText), func(b *testing.B) {
			for b.Loop() {
				test := newTest("swarm")
				test.Request.Entities = c.entities
				emulate(test, c.linkText)
				reportMetrics(b, must(test.Run(b.Context())), measure.DownBytes, measure.UpdateRate, measure.StateAge, measure.EntityAge)
			}
		})
	}
}
