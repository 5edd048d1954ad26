package render

import (
	"fmt"
	"slices"
	"strings"
	"time"

	safetext "ghostfire/internal/text"
	"ghostfire/render/term"
)

const (
	// sampleInterval is slow enough to keep the panel readable and its own traffic low.
	sampleInterval = 500 * time.Millisecond
	graphSamples   = 20
)

// panelMode says how much of the network panel is shown. Tab cycles through the modes.
type panelMode uint8

const (
	panelClosed  panelMode = iota
	panelSummary           // one row, which hides nothing
	panelFull
	panelModeCount
)

// networkPanel shows the statistics of the terminal's link and of the connection to the host. It takes samples even while closed.
type networkPanel struct {
	mode      panelMode
	sampledAt time.Time
	network   Network
	terminal  term.Stats
	totalRate float64 // of all kinds of message, in bytes a second

	pings, totalRates, terminalRTTs series

	rows []line // the full panel for the current sample; nil until it is drawn
}

// series holds the most recent samples of a statistic, oldest first.
type series []float64

// add appends a sample, and drops the oldest sample if the series is full.
func (s *series) add(value float64) {
	if len(*s) == graphSamples {
		*s = slices.Delete(*s, 0, 1)
	}
	*s = append(*s, value)
}

// graph returns a bar chart of the samples, scaled to the largest sample. The chart is one row high, and is padded on
// the left until the series is full.
func (s series) graph() line {
	levels := []rune("▁▂▃▅▆▇")
	chart := text().padTo(graphSamples-len(s), styleFirstSeat)
	for _, value := range s {
		level := 0
		if share := value / slices.Max(s); share > 0 { // false for NaN, when every sample is 0
			level = int(share*float64(len(levels)-1) + 0.5)
		}
		chart = chart.addRepeated(levels[level], 1, styleFirstSeat)
	}
	return chart
}

// sample copies the current statistics, unless it last did so less than sampleInterval ago. It adds a point to each
// graph, and discards the cached rows of the panel.
func (p *networkPanel) sample(network Network, terminal term.Stats, now time.Time) {
	if now.Sub(p.sampledAt) < sampleInterval {
		return
	}
	network.Rates = append(p.network.Rates[:0], network.Rates...) // the game reuses its slice
	p.sampledAt, p.network, p.terminal = now, network, terminal
	p.rows = nil
	p.totalRate = 0
	for _, rate := range network.Rates {
		p.totalRate += rate.BytesPerSecond
	}
	p.pings.add(network.Ping.Seconds())
	p.totalRates.add(p.totalRate)
	p.terminalRTTs.add(terminal.RoundTrip.Seconds())
}

// draw draws the full panel at the right edge, so that a large window has room to play beside it.
func (p *networkPanel) draw(c canvas) {
	if p.rows == nil {
		p.rows = p.layOut()
	}
	const panelWidth = 46
	width := min(panelWidth, c.width)
	// Start below the HUD's top row. The text is inside the border, with one blank column on its left.
	box := c.sub(c.width-width, 1, width, min(len(p.rows)+borderRows, c.height-1))
	box.box(styleFaint)
	inside := box.sub(2, 1, width-3, box.height-borderRows)
	for y, row := range p.rows {
		inside.write(0, y, row)
	}
}

// layOut returns the rows of the full panel: the statistics of the link to the terminal, then those of the connection
// to the host, and then the traffic of each kind of message, two kinds to a row.
func (p *networkPanel) layOut() []line {
	network := &p.network
	terminalRTT := "no reply"
	if p.terminal.RoundTrip > 0 {
		terminalRTT = formatDuration(p.terminal.RoundTrip)
	}
	protocol := "QUIC"
	if network.Carrier != "" {
		protocol += " over " + strings.ToUpper(network.Carrier)
	}
	rows := []line{
		text(styleWarning, "TERMINAL"),
		statistic("round trip", terminalRTT).add(p.terminalRTTs.graph()),
		statistic("frames/s", fmt.Sprintf("%.0f", p.terminal.FramesPerSecond)).add(statistic("output", formatRate(p.terminal.BytesPerSecond))),
		text(styleWarning, "NETWORK", styleText, "  ", protocol, ", sync ", network.Profile),
		statistic("ping", formatDuration(network.Ping)).add(p.pings.graph()),
		statistic("jitter", formatDuration(network.Jitter)).add(statistic("input lead", formatDuration(network.Lead))),
		statistic("clock diff", formatDuration(network.ClockOffset)).add(statistic("tick time", formatDuration(network.TickTime))),
		statistic("loss down", fmt.Sprintf("%.1f%%", network.LossDown)).add(statistic("loss up", fmt.Sprintf("%.1f%%", network.LossUp))),
		statistic("corrections", int32(network.Corrections)).add(statistic("resyncs", int32(network.Resyncs))),
		text("packets ", styleBright, fmt.Sprintf("%d out, %d in, %d lost", network.PacketsSent, network.PacketsReceived, network.PacketsLost)),
		statistic("messages", formatRate(p.totalRate)).add(p.totalRates.graph()),
	}
	for pair := range slices.Chunk(network.Rates, 2) {
		var row line
		for _, rate := range pair {
			row = row.add(statistic(rate.Kind, formatRate(rate.BytesPerSecond)))
		}
		rows = append(rows, row)
	}
	return rows
}

// statistic returns half a row of the panel: a name, and a right-aligned string or number.
func statistic(name string, value any) line {
	const nameWidth, valueWidth = 11, 9
	l := line{}.addShortened(name, nameWidth, styleText).padTo(nameWidth, styleText)
	return l.addRight(value, valueWidth, styleBright).add(styleBright, "  ")
}

// hints returns the items of the bottom row while the network panel is open: the traffic and the ping in summary mode,
// and then the keys that change the host's settings, if the host runs in this process. In an item, the text before the
// bar is the key.
func (p *networkPanel) hints(scene *Scene) []hint {
	const maxLinkWidth = 12 // a custom link may be a long list of netem options
	hints := []hint{"Tab| close"}
	if p.mode == panelSummary {
		hints = []hint{"|" + formatRate(p.totalRate), "|ping " + formatDuration(p.network.Ping), "Tab| more"}
	}
	if scene.Tuner == nil {
		return hints
	}
	marks, link := "M| marks: off", scene.Tuning.Link
	if scene.Tuning.ShowsHostView {
		marks = "M| marks: on"
	}
	if len(link) > maxLinkWidth {
		link = safetext.Cut(link, maxLinkWidth-1) + "…"
	}
	hints = append(hints, marks, "G| link: "+link)
	if profile := scene.Tuning.Profile; profile != "" {
		hints = append(hints, "O| sync: "+profile)
	}
	return hints
}

// formatDuration writes a duration in milliseconds, or in seconds from 10 s up.
func formatDuration(d time.Duration) string {
	switch {
	case d.Abs() >= 10*time.Second:
		return fmt.Sprintf("%.0f s", d.Seconds())
	case d.Abs() >= 10*time.Millisecond:
		return fmt.Sprintf("%.0f ms", d.Seconds()*1000)
	}
	return fmt.Sprintf("%.2f ms", d.Seconds()*1000)
}

// formatRate writes a data rate in B/s, or in kB/s from 1000 B/s up.
func formatRate(bytesPerSecond float64) string {
	if bytesPerSecond < 1000 {
		return fmt.Sprintf("%.0f B/s", bytesPerSecond)
	}
	return fmt.Sprintf("%.1f kB/s", bytesPerSecond/1000)
}
