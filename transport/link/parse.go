package link

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// These bounds are wide enough for any real link. They catch a wrong unit,
// and they keep the model's arithmetic and memory small.
const (
	maxDelay = time.Minute
	minRate  = 1e3
	maxRate  = 1e12
	maxLimit = 100_000
)

var presets = map[string]string{
	"lan":   "delay 500us",
	"4g":    "delay 50ms 20ms loss 2%",
	"bad":   "delay 100ms 40ms loss 10%",
	"awful": "delay 250ms 100ms loss 25% duplicate 25%",
}

// Presets returns the names of the presets, from the best link to the worst.
func Presets() []string { return []string{"lan", "4g", "bad", "awful"} }

// tcPrefix matches the text before netem's options in a tc command, or in a line of "tc qdisc show".
var tcPrefix = regexp.MustCompile(`^((sudo )?([\w/]*/)?(tc|qdisc)( [\w.:@-]+)*? )?netem( [0-9a-f]+:( dev [\w.@-]+)? (root|parent [\w:]+)( refcnt \d+)?)?( |$)`)

// valuePattern matches a field that is the value of an option, not the name of the next option.
var valuePattern = regexp.MustCompile(`^[\d.+-]|^(random|gemodel|state|uniform|normal|pareto|paretonormal)$`)

// synonyms has tc's other names for options.
var synonyms = map[string]string{"latency": "delay", "drop": "loss"}

// unsupported has the netem options that are not modelled, and advice for each.
var unsupported = map[string]string{
	"corrupt":      "QUIC drops a damaged packet, so add its share to loss",
	"ecn":          "leave it out",
	"gap":          "leave it out, and reorder picks packets at random",
	"pareto":       "use uniform or normal",
	"paretonormal": "use uniform or normal",
	"seed":         "leave it out; the run's own seed is used",
	"slot":         "leave it out",
	"state":        "for bursts, use loss gemodel",
}

// Parse parses a preset (lan, 4g, bad or awful), a list of netem options, or a preset followed by options
// that override it. Empty text is a perfect link. A whole tc command is accepted too. The options are:
//
//	delay TIME [JITTER [CORRELATION%]]
//	distribution uniform|normal
//	loss [random] PERCENT% [CORRELATION%]
//	loss gemodel ENTER% [LEAVE% [LOSS_INSIDE% [LOSS_OUTSIDE%]]]
//	duplicate PERCENT% [CORRELATION%]
//	reorder PERCENT% [CORRELATION%]
//	rate RATE
//	limit PACKETS
func Parse(text string) (Spec, error) {
	var spec Spec
	fields := optionFields(text)
	if len(fields) > 0 && presets[fields[0]] != "" {
		spec, _ = Parse(presets[fields[0]]) // a test parses every preset
		fields = fields[1:]
	}
	var seen []string
	for len(fields) > 0 {
		// Take the option's name, and all the following fields that look like values.
		option := cmp.Or(synonyms[fields[0]], fields[0])
		end := 1
		for end < len(fields) && valuePattern.MatchString(fields[end]) {
			end++
		}
		if slices.Contains(seen, option) {
			return Spec{}, fmt.Errorf("link option %q: given twice", option)
		}
		if err := spec.set(option, fields[1:end]); err != nil {
			return Spec{}, fmt.Errorf("link option %q: %w", option, err)
		}
		seen = append(seen, option)
		fields = fields[end:]
	}
	// Reject options that would have no effect.
	if spec.reorder.probability > 0 && spec.Delay == 0 {
		return Spec{}, errors.New(`link option "reorder": needs a delay, as in "delay 10ms reorder 5%"`)
	}
	if spec.normalJitter && spec.Jitter == 0 {
		return Spec{}, errors.New(`link option "distribution": needs jitter, as in "delay 100ms 20ms distribution normal"`)
	}
	return spec, nil
}

// optionFields splits text into lower-case fields, without line continuations or the start of a tc command.
func optionFields(text string) []string {
	unwrapped := strings.ReplaceAll(text, "\\\n", " ")
	line := strings.Join(strings.Fields(strings.ToLower(unwrapped)), " ")
	return strings.Fields(tcPrefix.ReplaceAllString(line, ""))
}

// set applies one option with its values. It resets any optional value that is left out.
func (s *Spec) set(option string, values []string) error {
	for _, field := range append([]string{option}, values...) {
		if advice, ok := unsupported[field]; ok {
			return fmt.Errorf("netem's %q is not modelled; %s", field, advice)
		}
	}
	switch option {
	case "delay":
		s.Jitter, s.jitterCorrelation = 0, 0
		return parseValues(values, "100ms 20ms 25%", duration(&s.Delay), duration(&s.Jitter), percent(&s.jitterCorrelation))
	case "distribution":
		return parseValues(values, "normal", s.parseDistribution)
	case "loss":
		return s.setLoss(values)
	case "duplicate":
		return s.duplicate.set(values)
	case "reorder":
		return s.reorder.set(values)
	case "rate":
		if len(values) > 1 {
			return fmt.Errorf("netem's overheads and cells are not modelled; each packet counts %d bytes for IP and UDP", headerBytes)
		}
		return parseValues(values, "256kbit", s.parseRate)
	case "limit":
		return parseValues(values, "1000", s.parseLimit)
	case "tc", "sudo": // the start of a second shell command
		return errors.New("only a single tc command with netem is supported")
	}
	return errors.New("unknown; use a preset (lan, 4g, bad, awful) or the options delay, distribution, loss, duplicate, reorder, rate, limit")
}

// setLoss applies the values of netem's loss option. They describe independent loss or, after the word "gemodel",
// bursts of loss (the Gilbert-Elliott model). By default a burst loses every packet.
func (s *Spec) setLoss(values []string) error {
	s.loss, s.bursts = odds{}, bursts{}
	model := "random"
	if len(values) > 0 && (values[0] == "random" || values[0] == "gemodel") {
		model, values = values[0], values[1:]
	}
	if model == "random" {
		return s.loss.set(values)
	}
	// The values are the chances of entering and leaving a burst, and of loss inside and outside a burst.
	b := &s.bursts
	b.lossInside = 1
	err := parseValues(values, "gemodel 1% 25% 100% 0%",
		percent(&b.enter), percent(&b.leave), percent(&b.lossInside), percent(&b.lossOutside))
	if len(values) == 1 {
		b.leave = 1 - b.enter // netem's default
	}
	return err
}

// set parses a probability and an optional correlation.
func (o *odds) set(values []string) error {
	*o = odds{}
	return parseValues(values, "2% 25%", percent(&o.probability), percent(&o.correlation))
}

// A valueParser parses one value of an option and stores it in a Spec.
type valueParser func(value string) error

// parseValues passes each value to the parser in the same position. Only the first value is required.
func parseValues(values []string, example string, parsers ...valueParser) error {
	if len(values) == 0 {
		return fmt.Errorf("needs a value, such as %s", example)
	}
	if len(values) > len(parsers) {
		return fmt.Errorf("%q is one value too many", values[len(parsers)])
	}
	for i, value := range values {
		if err := parsers[i](value); err != nil {
			return err
		}
	}
	return nil
}

// duration returns a parser for a time such as 100ms. It also accepts netem's units sec, msec and usec.
func duration(into *time.Duration) valueParser {
	return func(value string) error {
		d, err := time.ParseDuration(strings.TrimSuffix(value, "ec"))
		if err != nil || d < 0 || d > maxDelay {
			return fmt.Errorf("%q is not a time from 0ms to 60s, such as 100ms", value)
		}
		*into = d
		return nil
	}
}

// percent returns a parser that stores a percentage as a fraction from 0 to 1.
func percent(into *float64) valueParser {
	return func(value string) error {
		n, err := strconv.ParseFloat(strings.TrimSuffix(value, "%"), 64)
		if inRange := n >= 0 && n <= 100; err != nil || !inRange {
			return fmt.Errorf("%q is not a percentage from 0%% to 100%%", value)
		}
		*into = n / 100
		return nil
	}
}

// parseDistribution sets the distribution of the jitter, which is "uniform" or "normal".
func (s *Spec) parseDistribution(value string) error {
	if value != "normal" && value != "uniform" {
		return fmt.Errorf("%q is neither uniform nor normal", value)
	}
	s.normalJitter = value == "normal"
	return nil
}

// parseLimit sets how many packets may be in transit.
func (s *Spec) parseLimit(value string) error {
	n, err := strconv.Atoi(value)
	if err != nil || n < 1 || n > maxLimit {
		return fmt.Errorf("%q is not a number of packets from 1 to %d", value, maxLimit)
	}
	s.limit = n
	return nil
}

// parseRate parses a number followed by one of tc's units, such as 256kbit.
func (s *Spec) parseRate(value string) error {
	number := strings.TrimRight(value, "abcdefghijklmnopqrstuvwxyz")
	n, err := strconv.ParseFloat(number, 64)
	bits := n * bitsPerSecond(value[len(number):])
	if inRange := bits >= minRate && bits <= maxRate; err != nil || !inRange {
		return fmt.Errorf("%q is not a rate from 1kbit to 1000gbit, such as 256kbit", value)
	}
	s.Rate = int64(bits)
	return nil
}

var ratePrefixes = map[string]float64{
	"": 1, "k": 1e3, "m": 1e6, "g": 1e9, "t": 1e12,
	"ki": 1 << 10, "mi": 1 << 20, "gi": 1 << 30, "ti": 1 << 40,
}

// bitsPerSecond returns the size of one of tc's rate units, or 0 for an unknown unit.
func bitsPerSecond(unit string) float64 {
	if prefix, found := strings.CutSuffix(unit, "bit"); found {
		return ratePrefixes[prefix]
	}
	if prefix, found := strings.CutSuffix(unit, "bps"); found {
		return bitsPerByte * ratePrefixes[prefix] // in tc, bps means bytes per second
	}
	return 0
}
