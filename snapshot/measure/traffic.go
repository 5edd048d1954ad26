package measure

import (
	"ghostfire/snapshot"
	"ghostfire/snapshot/report"
)

// flow is the bits of one direction, by kind of message.
type flow [snapshot.KindCount]int64

func (f *flow) add(message *snapshot.Envelope) {
	for kind, bits := range message.Bits {
		f[kind] += int64(bits)
	}
}

// traffic divides the run's bytes a second, which are means over the clients, by kind. It returns nil if none were measured.
func (m *Meter) traffic(metrics report.Metrics) *report.Traffic {
	if _, measured := metrics[report.DownBytes]; !measured {
		return nil
	}
	return &report.Traffic{
		Down: m.divide(metrics[report.DownBytes], func(g *ClientMeter) *flow { return &g.down }),
		Up:   m.divide(metrics[report.UpBytes], func(g *ClientMeter) *flow { return &g.up }),
	}
}

func (m *Meter) divide(total float64, flowOf func(*ClientMeter) *flow) map[string]float64 {
	rates := map[string]float64{}
	for _, kind := range m.schema.Kinds() {
		var rate Mean
		for _, g := range m.gauges {
			if seconds := g.measuredSeconds(); seconds > 0 {
				rate.Add(float64(flowOf(g)[kind]) / 8 / seconds)
			}
		}
		if rate.sum > 0 {
			rates[m.schema.KindName(kind)] = tidy(rate.sum / rate.count)
			total -= rate.sum / rate.count
		}
	}
	if total > 0 { // messages that still wait to be sent can make it less
		rates[report.Overhead] = tidy(total)
	}
	return rates
}
