package link

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Bounds wide enough for any real path, and narrow enough to catch a wrong
// unit and to keep the model's arithmetic and memory small.
const (
	maxDelay = time.Minute
	minRate  = 1e3
	maxRate  = 1e12
	maxLimit = 100_000
)

const wordHelp = "want a preset (lan, 4g, bad, awful) or the words delay, distribution, loss, duplicate, reorder, rate, limit"

// presets runs from the best link to the worst.
var presets = [...]struct{ name, words string }{
	{"lan", "delay 500us"},
	{"4g", "delay 50ms 20ms loss 2%"},
	{"bad", "delay 100ms 40ms loss 10%"},
	{"awful", "delay 250ms 100ms loss 25% duplicate 25%"},
}

// Presets lists the presets' names, from the best link to the worst.
func Presets() (names []string) {
	for _, p := range presets {
		names = append(names, p.name)
	}
	return names
}

// preset returns the words that a preset's name stands for.
func preset(name string) (words string, ok bool) {
	for _, p := range presets {
		if p.name == name {
			return p.words, true
		}
	}
	return "", false
}

// Parse reads a preset (lan, 4g, bad or awful), netem's words, or a preset
// followed by words that amend it. No words at all are a perfect link.
// The words may come with the rest of a tc command.
//
//	delay TIME [JITTER [CORRELATION%]]
//	distribution uniform|normal
//	loss [random] PERCENT% [CORRELATION%]
//	loss gemodel ENTER% [LEAVE% [LOSS_INSIDE% [LOSS_OUTSIDE%]]]
//	duplicate PERCENT% [CORRELATION%]
//	reorder PERCENT% [CORRELATION%]
//	rate RATE
//	limit PACKETS
func Parse(words string) (Spec, error) {
	var spec Spec
	fields := netemWords(words)
	if len(fields) > 0 {
		if base, ok := preset(fields[0]); ok {
			spec, _ = Parse(base) // a test reads every preset
			fields = fields[1:]
		}
	}
	var seen []string
	for len(fields) > 0 {
		word := cmp.Or(synonyms[fields[0]], fields[0])
		end := 1
		for end < len(fields) && isValue(fields[end]) {
			end++
		}
		if slices.Contains(seen, word) {
			return Spec{}, fmt.Errorf("link word %q: given twice", word)
		}
		if err := spec.set(word, fields[1:end]); err != nil {
			return Spec{}, fmt.Errorf("link word %q: %w", word, err)
		}
		seen, fields = append(seen, word), fields[end:]
	}
	if spec.Reorder.Probability > 0 && spec.Delay == 0 {
		return Spec{}, errors.New(`link word "reorder": needs a delay to skip, as in "delay 10ms reorder 5%"`)
	}
	if spec.NormalJitter && spec.Jitter == 0 {
		return Spec{}, errors.New(`link word "distribution": needs jitter to shape, as in "delay 100ms 20ms distribution normal"`)
	}
	return spec, nil
}

// isValue tells a word's values from the next word.
func isValue(field string) bool {
	return strings.ContainsAny(field[:1], "0123456789.+-") || slices.Contains(namedValues, field)
}

func (s *Spec) set(word string, values []string) error {
	for _, field := range append([]string{word}, values...) {
		if instead, known := notModelled[field]; known {
			return fmt.Errorf("netem's %q is not modelled; %s", field, instead)
		}
	}
	switch word {
	case "delay":
		s.Jitter, s.JitterCorrelation = 0, 0
		return read(values, "100ms 20ms 25%", duration(&s.Delay), duration(&s.Jitter), percent(&s.JitterCorrelation))
	case "distribution":
		return read(values, "normal", distribution(&s.NormalJitter))
	case "loss":
		return s.setLoss(values)
	case "duplicate":
		return s.Duplicate.set(values)
	case "reorder":
		return s.Reorder.set(values)
	case "rate":
		if len(values) > 1 {
			return fmt.Errorf("netem's overheads and cells are not modelled; each packet counts %d bytes for IP and UDP", headerBytes)
		}
		return read(values, "256kbit", rate(&s.Rate))
	case "limit":
		return read(values, "1000", packets(&s.Limit))
	}
	if word == "tc" || word == "sudo" {
		return errors.New("of tc's commands, only a single one with netem can be read")
	}
	return errors.New("unknown; " + wordHelp)
}

func (s *Spec) setLoss(values []string) error {
	s.Loss, s.Bursts = Odds{}, Bursts{}
	model := "random"
	if len(values) > 0 && (values[0] == "random" || values[0] == "gemodel") {
		model, values = values[0], values[1:]
	}
	if model == "random" {
		return s.Loss.set(values)
	}
	b := &s.Bursts
	b.LossInside = 1
	err := read(values, "gemodel 1% 25% 100% 0%",
		percent(&b.Enter), percent(&b.Leave), percent(&b.LossInside), percent(&b.LossOutside))
	if len(values) == 1 {
		b.Leave = 1 - b.Enter // netem's default
	}
	return err
}

func (o *Odds) set(values []string) error {
	*o = Odds{}
	return read(values, "2% 25%", percent(&o.Probability), percent(&o.Correlation))
}

// A reader parses one value into its place in a Spec.
type reader func(value string) error

// read gives each value to its reader. Only the first value is required.
func read(values []string, example string, readers ...reader) error {
	if len(values) == 0 {
		return fmt.Errorf("needs a value, such as %s", example)
	}
	if len(values) > len(readers) {
		return fmt.Errorf("%q is one value too many", values[len(readers)])
	}
	for i, value := range values {
		if err := readers[i](value); err != nil {
			return err
		}
	}
	return nil
}

func duration(into *time.Duration) reader {
	return func(value string) error {
		// netem also spells the units sec, msec and usec.
		d, err := time.ParseDuration(strings.TrimSuffix(value, "ec"))
		if err != nil || d < 0 || d > maxDelay {
			return fmt.Errorf("%q is not a time from 0ms to 60s, such as 100ms", value)
		}
		*into = d
		return nil
	}
}

func distribution(normal *bool) reader {
	return func(value string) error {
		if value != "normal" && value != "uniform" {
			return fmt.Errorf("%q is neither uniform nor normal", value)
		}
		*normal = value == "normal"
		return nil
	}
}

func percent(into *float64) reader {
	return func(value string) error {
		n, err := strconv.ParseFloat(strings.TrimSuffix(value, "%"), 64)
		if inRange := n >= 0 && n <= 100; err != nil || !inRange {
			return fmt.Errorf("%q is not a percentage from 0%% to 100%%", value)
		}
		*into = n / 100
		return nil
	}
}

func rate(into *int64) reader {
	return func(value string) error {
		number := strings.TrimRight(value, "abcdefghijklmnopqrstuvwxyz")
		bits := bitsPerSecond(value[len(number):])
		n, err := strconv.ParseFloat(number, 64)
		bits *= n
		if inRange := bits >= minRate && bits <= maxRate; err != nil || !inRange {
			return fmt.Errorf("%q is not a rate from 1kbit to 1000gbit, such as 256kbit", value)
		}
		*into = int64(bits)
		return nil
	}
}

func packets(into *int) reader {
	return func(value string) error {
		n, err := strconv.Atoi(value)
		if err != nil || n < 1 || n > maxLimit {
			return fmt.Errorf("%q is not a number of packets from 1 to %d", value, maxLimit)
		}
		*into = n
		return nil
	}
}
