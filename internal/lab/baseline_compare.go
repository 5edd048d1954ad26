package lab

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"ghostfire/internal/engine/measure"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/text"
)

// aspect is one way in which two runs can have been set up differently. It is "-" where a run does not say.
type aspect struct {
	name string
	of   func(*measure.Run) string
}

func aspects() []aspect {
	all := []aspect{
		{"scenario", func(r *measure.Run) string { return r.Scenario }},
		{"difficulty", func(r *measure.Run) string { return cmp.Or(r.Difficulty, "-") }},
		{"link", func(r *measure.Run) string { return r.Link }},
		{"sync", func(r *measure.Run) string { return r.Sync }},
	}
	for _, setting := range protocol.SettingTable() {
		all = append(all, aspect{setting.Name, func(r *measure.Run) string { return r.Setting(setting.Name) }})
	}
	return all
}

// Compare holds each combination of the runs against its counterpart.
func (b *Baseline) Compare(runs []*measure.Run) (all []measure.Comparison) {
	for _, now := range measure.Combine(runs) {
		before := b.counterpart(now[0])
		c := measure.Comparison{Name: now[0].Name(), RunsBefore: len(before), RunsNow: len(now)}
		if before != nil {
			c.Differences = differences(before[0], now[0])
			c.Changes = changes(before, now)
		}
		all = append(all, c)
	}
	return all
}

func differences(before, now *measure.Run) (words []string) {
	target := aspect{"target", func(r *measure.Run) string { return r.Target }}
	carrier := aspect{"carrier", func(r *measure.Run) string { return cmp.Or(r.Carrier, "-") }}
	for _, a := range append(aspects(), target, carrier) {
		if was, is := a.of(before), a.of(now); was != is && was != "-" && is != "-" {
			words = append(words, text.Plain(fmt.Sprintf("%s was %s, is %s", a.name, was, is)))
		}
	}
	if before.Seconds > 0 && now.Seconds > 0 && before.Seconds != now.Seconds {
		words = append(words, fmt.Sprintf("duration was %v s, is %v s, so counts are not comparable", before.Seconds, now.Seconds))
	}
	return words
}

func changes(before, now measure.Combination) (all []measure.Change) {
	for _, metric := range now[0].MetricNames() {
		c := measure.Change{Metric: metric, Before: mean(before, metric), Now: mean(now, metric)}
		if metric == measure.Speedup || c.Before == nil && c.Now == nil { // speedup tells of the machine
			continue
		}
		c.Spread = spread(before.Values(metric), now.Values(metric))
		c.Moved = c.Before != nil && c.Now != nil && c.Spread != nil && math.Abs(tidy(*c.Now-*c.Before)) > *c.Spread
		all = append(all, c)
	}
	return all
}

func mean(c measure.Combination, metric measure.Metric) *float64 {
	if value, measured := c.Mean(metric); measured {
		return new(tidy(value))
	}
	return nil
}

// spread returns the wider of the sides' ranges, or nil if neither has two values.
func spread(sides ...[]float64) (widest *float64) {
	for _, values := range sides {
		if len(values) < 2 {
			continue
		}
		if width := tidy(slices.Max(values) - slices.Min(values)); widest == nil || width > *widest {
			widest = &width
		}
	}
	return widest
}

// tidy drops what summing adds beyond the digits that metrics have, so that equal figures stay equal.
func tidy(v float64) float64 { return math.Round(v*1e6) / 1e6 }
