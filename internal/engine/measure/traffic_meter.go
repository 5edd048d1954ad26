package measure

import "ghostfire/internal/engine/protocol"

// flow is the bits of one direction, by kind of message.
type flow [protocol.KindCount]int64

func (f *flow) add(message *protocol.Envelope) {
	for kind, bits := range message.Bits {
		f[kind] += int64(bits)
	}
}

// traffic divides the run's bytes a second, which are means over the clients, by kind. It returns nil if none were measured.
func (m *Meter) traffic(metrics Metrics) *Traffic {
	if _, measured := metrics[DownBytes]; !measured {
		return nil
	}
	return &Traffic{
		Down: m.divide(metrics[DownBytes], func(g *ClientMeter) *flow { return &g.down }),
		Up:   m.divide(metrics[UpBytes], func(g *ClientMeter) *flow { return &g.up }),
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
		rates[Overhead] = tidy(total)
	}
	return rates
}
