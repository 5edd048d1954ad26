package render

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"ghostfire/render/term"
)

const (
	// sampleInterval keeps the panel readable, and its own bytes few.
	sampleInterval = 500 * time.Millisecond
	graphSamples   = 20
)

// panelSize says how much of the network panel shows.
type panelSize uint8

const (
	noPanel     panelSize = iota
	foldedPanel           // one row, which hides nothing, and so comes first
	wholePanel
	panelSizes
)

func (p panelSize) next() panelSize { return (p + 1) % panelSizes }

// history holds what the network panel shows. It fills while the panel is closed too.
type history struct {
	sampled  time.Time
	network  Network
	terminal term.Stats

	ping, traffic, terminalTrip series

	laidOut [][]span // empty until the panel shows this sample
}

// series is the last samples of a figure, oldest first.
type series []float64

func (s *series) add(value float64) {
	*s = slices.Delete(*s, 0, max(0, len(*s)+1-graphSamples))
	*s = append(*s, value)
}

// graph scales the samples to the highest of them.
func (s series) graph() string {
	levels := []rune("▁▂▃▅▆▇")
	glyphs := slices.Repeat([]rune{' '}, graphSamples-len(s))
	for _, value := range s {
		level := 0
		if share := value / slices.Max(s); share > 0 {
			level = int(share*float64(len(levels)-1) + 0.5)
		}
		glyphs = append(glyphs, levels[level])
	}
	return string(glyphs)
}

func (h *history) sample(network *Network, terminal term.Stats, now time.Time) {
	if now.Sub(h.sampled) < sampleInterval {
		return
	}
	h.sampled = now
	h.laidOut = nil
	rates := h.network.Rates[:0]
	rates = append(rates, network.Rates...)
	h.network, h.terminal = *network, terminal
	h.network.Rates = rates
	h.ping.add(network.Ping.Seconds())
	h.traffic.add(totalRate(network.Rates))
	h.terminalTrip.add(terminal.RoundTrip.Seconds())
}

func (h *history) rows() [][]span {
	if h.laidOut == nil {
		h.laidOut = networkRows(h)
	}
	return h.laidOut
}

func totalRate(rates []Rate) (total float64) {
	for _, rate := range rates {
		total += rate.BytesPerSecond
	}
	return total
}

// drawNetwork keeps to the right, so that a large window has room to play beside it.
func drawNetwork(c *canvas, area rect, rows [][]span) {
	const width = 46
	frame := rect{max(area.x, area.right()-width), area.y + 1, min(width, area.width), min(len(rows)+2, area.height-1)}
	c.box(frame, inkFaint)
	inside := rect{frame.x + 2, frame.y + 1, frame.width - 3, frame.height - 2}
	for i, row := range rows {
		c.write(inside, inside.y+i, row...)
	}
}

func networkRows(h *history) [][]span {
	n := &h.network
	figure := func(name, value string) []span {
		return []span{{fmt.Sprintf("%-11s", shorten(name, 11)), inkText}, {fmt.Sprintf("%9s  ", value), inkBright}}
	}
	graphed := func(name, value string, s series) []span {
		return append(figure(name, value), span{s.graph(), inkFirstSeat})
	}
	terminalTrip := "no reply"
	if h.terminal.RoundTrip > 0 {
		terminalTrip = milliseconds(h.terminal.RoundTrip)
	}
	rows := [][]span{
		{{"TERMINAL", inkWarning}},
		graphed("round trip", terminalTrip, h.terminalTrip),
		append(figure("frames/s", fmt.Sprintf("%.0f", h.terminal.FramesPerSecond)), figure("output", byteRate(h.terminal.BytesPerSecond))...),
		{{"NETWORK", inkWarning}, {"  QUIC" + over(n.Carrier) + ", sync " + n.Profile, inkText}},
		graphed("ping", milliseconds(n.Ping), h.ping),
		append(figure("jitter", milliseconds(n.Jitter)), figure("input lead", milliseconds(n.Lead))...),
		append(figure("clock off", milliseconds(n.ClockOffset)), figure("tick time", milliseconds(n.TickTime))...),
		append(figure("loss down", fmt.Sprintf("%.1f%%", n.LossDown)), figure("loss up", fmt.Sprintf("%.1f%%", n.LossUp))...),
		append(figure("corrections", fmt.Sprint(n.Corrections)), figure("resyncs", fmt.Sprint(n.Resyncs))...),
		{{"packets ", inkText}, {fmt.Sprintf("%d sent, %d in, %d lost", n.PacketsSent, n.PacketsReceived, n.PacketsLost), inkBright}},
		graphed("messages", byteRate(totalRate(n.Rates)), h.traffic),
	}
	for pair := range slices.Chunk(n.Rates, 2) {
		var row []span
		for _, rate := range pair {
			row = append(row, figure(rate.Kind, byteRate(rate.BytesPerSecond))...)
		}
		rows = append(rows, row)
	}
	return rows
}

func over(carrier string) string {
	if carrier == "" {
		return ""
	}
	return " over " + strings.ToUpper(carrier)
}

func milliseconds(d time.Duration) string {
	switch {
	case d.Abs() >= 10*time.Second:
		return fmt.Sprintf("%.0f s", d.Seconds())
	case d.Abs() >= 10*time.Millisecond:
		return fmt.Sprintf("%.0f ms", d.Seconds()*1000)
	default:
		return fmt.Sprintf("%.2f ms", d.Seconds()*1000)
	}
}

func byteRate(rate float64) string {
	if rate < 1000 {
		return fmt.Sprintf("%.0f B/s", rate)
	}
	return fmt.Sprintf("%.1f kB/s", rate/1000)
}
