package transport

import (
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"text/tabwriter"
	"time"
)

// greedy is the demand of a sender that uses its whole budget.
const greedy = math.MaxInt

// load is a 45 Hz sender that stays within its budget. It also sends a short message
// every half second, and the receiver sends 25-byte datagrams back.
type load struct {
	link     string
	want     int // bytes per tick
	duration time.Duration
	seed     uint64
}

// outcome holds the measurements of a load, without its first second.
type outcome struct {
	goodput        float64       // bytes per second
	ageP99         time.Duration // of the newest update delivered, sampled at 60 Hz
	messageP99     time.Duration
	heldBack       float64 // the share of ticks whose budget was less than wanted
	overheadPerSec float64 // UDP payload sent, less the sender's own bytes
}

func (l load) run(t *testing.T) (o outcome) {
	synctest.Test(t, func(t *testing.T) {
		host, client := newTestHost(t, ListenConfig{}).connect(bothWays(l.link, l.seed))
		o = l.measure(host, client)
	})
	return o
}

func (l load) measure(host, client *Conn) outcome {
	w := loadReceiver{start: time.Now()}
	go func() { _ = host.Serve(handlers{}) }()
	go func() { _ = client.Serve(&w) }()
	var others sync.WaitGroup
	others.Go(func() { l.every(time.Second/60, w.sample) })
	others.Go(func() {
		time.Sleep(tick / 3)
		l.every(tick, func() { client.SendDatagram(make([]byte, 25)) })
	})

	var ticks, counted, heldBack, payload int
	var before Stats
	stamp := make([]byte, MaxDatagram)
	l.every(tick, func() {
		binary.BigEndian.PutUint64(stamp, uint64(time.Since(w.start)))
		budget := host.Budget(tick)
		if ticks++; ticks == 45 {
			before, counted, heldBack, payload = host.Stats(), 0, 0, 0
		}
		if counted++; budget < l.want {
			heldBack++
		}
		if ticks%22 == 0 {
			host.Send(stamp[:20])
			payload += 20
		}
		for left := min(budget-host.Backlog(), l.want); left >= 8; left -= MaxDatagram {
			host.SendDatagram(stamp[:min(left, MaxDatagram)])
			payload += min(left, MaxDatagram)
		}
	})
	others.Wait()

	w.mu.Lock()
	defer w.mu.Unlock()
	seconds := (l.duration - time.Second).Seconds()
	return outcome{
		goodput: float64(w.bytes) / seconds, ageP99: p99(w.ages), messageP99: p99(w.messageDelays),
		heldBack:       float64(heldBack) / float64(counted),
		overheadPerSec: float64(int(host.Stats().BytesSent-before.BytesSent)-payload) / seconds,
	}
}

// every calls step once per period, for the duration of the load.
func (l load) every(period time.Duration, step func()) {
	for range l.duration / period {
		step()
		time.Sleep(period)
	}
}

// loadReceiver is the receiving end of a load. Each datagram and message starts with its send time.
type loadReceiver struct {
	start time.Time

	mu                  sync.Mutex
	newest              time.Duration
	bytes               int
	ages, messageDelays []time.Duration
}

func (w *loadReceiver) Datagram(b []byte) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.newest = max(w.newest, time.Duration(binary.BigEndian.Uint64(b)))
	if time.Since(w.start) > time.Second {
		w.bytes += len(b)
	}
}

func (w *loadReceiver) Message(b []byte) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.messageDelays = append(w.messageDelays, time.Since(w.start)-time.Duration(binary.BigEndian.Uint64(b)))
}

func (w *loadReceiver) sample() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if now := time.Since(w.start); now > time.Second {
		w.ages = append(w.ages, now-w.newest)
	}
}

// p99 returns the 99th percentile, or the largest duration if nothing arrived.
func p99(samples []time.Duration) time.Duration {
	if len(samples) == 0 {
		return math.MaxInt64
	}
	slices.Sort(samples)
	return samples[len(samples)*99/100].Round(ms)
}

// The bounds leave a margin, because QUIC does not run the same way twice.
func TestBudgetKeepsUpdatesFreshOnPoorLinks(t *testing.T) {
	for _, c := range []struct {
		link         string
		goodput      float64
		age, message time.Duration
	}{
		{"bad", 15_000, 250 * ms, 2 * time.Second},
		{"delay 50ms rate 256kbit", 26_000, 250 * ms, 350 * ms},
		{"delay 20ms rate 1mbit", 100_000, 150 * ms, 200 * ms},
	} {
		o := load{link: c.link, want: greedy, duration: 20 * time.Second, seed: 1}.run(t)
		if o.goodput < c.goodput || o.ageP99 > c.age || o.messageP99 > c.message {
			t.Errorf("%s: got %+v, want %+v", c.link, o, c)
		}
	}
}

// On such a link even two packets in flight are a queue, which must not be mistaken for a higher base RTT.
func TestDelayDoesNotCreepUpOnAVerySlowLink(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := load{link: "delay 20ms rate 64kbit", want: greedy, duration: time.Minute}
		host, client := newTestHost(t, ListenConfig{}).connect(bothWays(l.link, 1))
		o := l.measure(host, client)
		if rtt := host.Stats().RTT; rtt > 400*ms || o.goodput < 4000 {
			t.Errorf("the RTT has grown to %v, with %+v", rtt, o)
		}
	})
}

func TestBudgetAllowsWhatTheLinkCanCarry(t *testing.T) {
	for _, c := range []struct {
		load
		heldBack float64
	}{
		{load{link: "lan", want: 10_000, duration: 4 * time.Second}, 0},
		{load{link: "4g", want: 150, duration: 20 * time.Second}, 0},
		{load{link: "4g", want: 1200, duration: 20 * time.Second}, 0.2},
		{load{link: "bad", want: 180, duration: 20 * time.Second}, 0.01},
	} {
		if o := c.run(t); o.heldBack > c.heldBack {
			t.Errorf("%s held back %d bytes on %.1f%% of ticks", c.link, c.want, 100*o.heldBack)
		}
	}
}

func TestQUICAddsLittleToASmallUpdate(t *testing.T) {
	if o := (load{link: "4g", want: 110, duration: 10 * time.Second}).run(t); o.overheadPerSec > 1900 {
		t.Errorf("QUIC added %.0f bytes per second", o.overheadPerSec)
	}
}

// TestBudgetFigures prints the table in docs/transport.md.
func TestBudgetFigures(t *testing.T) {
	if os.Getenv("FIGURES") == "" {
		t.Skip("set FIGURES=1 to measure")
	}
	const seeds = 60
	table := tabwriter.NewWriter(t.Output(), 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "link\twants\tgoodput\tage p99\tmessage p99\theld back\toverhead")
	for _, l := range []load{
		{link: "bad", want: greedy}, {link: "bad", want: 180},
		{link: "delay 50ms rate 256kbit", want: greedy}, {link: "4g rate 256kbit", want: greedy},
		{link: "delay 50ms rate 64kbit", want: greedy}, {link: "delay 20ms rate 2mbit", want: greedy},
		{link: "4g", want: greedy}, {link: "4g", want: 1200}, {link: "4g", want: 110},
		{link: "awful", want: greedy}, {link: "lan", want: 10_000},
	} {
		var all outcome
		for l.seed = range seeds {
			l.duration = 30 * time.Second
			o := l.run(t)
			all = outcome{
				goodput: all.goodput + o.goodput/seeds, ageP99: all.ageP99 + o.ageP99/seeds, messageP99: all.messageP99 + o.messageP99/seeds,
				heldBack: all.heldBack + o.heldBack/seeds, overheadPerSec: all.overheadPerSec + o.overheadPerSec/seeds,
			}
		}
		wants, heldBack := "all", "-"
		if l.want != greedy {
			wants, heldBack = fmt.Sprint(l.want), fmt.Sprintf("%.2f%%", 100*all.heldBack)
		}
		_, _ = fmt.Fprintf(table, "%s\t%s\t%.0f B/s\t%v\t%v\t%s\t%.0f B/s\n",
			l.link, wants, all.goodput, all.ageP99.Round(ms), all.messageP99.Round(ms), heldBack, all.overheadPerSec)
	}
	if err := table.Flush(); err != nil {
		t.Fatal(err)
	}
}
