package link

import (
	"regexp"
	"strings"
)

// tcPreamble is what stands before netem's words in a tc command, or in a line of "tc qdisc show".
var tcPreamble = regexp.MustCompile(`^((sudo )?([\w/]*/)?(tc|qdisc)( [\w.:@-]+)*? )?netem( [0-9a-f]+:( dev [\w.@-]+)? (root|parent [\w:]+)( refcnt \d+)?)?( |$)`)

// netemWords returns the words that describe the link, in lower case.
func netemWords(text string) []string {
	unwrapped := strings.ReplaceAll(text, "\\\n", " ")
	line := strings.Join(strings.Fields(strings.ToLower(unwrapped)), " ")
	return strings.Fields(tcPreamble.ReplaceAllString(line, ""))
}

// synonyms are tc's other names for words.
var synonyms = map[string]string{"latency": "delay", "drop": "loss"}

// namedValues are the values that are not numbers.
var namedValues = []string{"random", "gemodel", "state", "uniform", "normal", "pareto", "paretonormal"}

// notModelled says what to do in place of each of netem's other words.
var notModelled = map[string]string{
	"corrupt":      "QUIC drops a damaged packet, so add its share to loss",
	"ecn":          "leave it out",
	"gap":          "leave it out, and reorder picks packets at random",
	"pareto":       "use uniform or normal",
	"paretonormal": "use uniform or normal",
	"seed":         "leave it out, and give --seed",
	"slot":         "leave it out",
	"state":        "for bursts, use loss gemodel",
}

var ratePrefixes = map[string]float64{
	"": 1, "k": 1e3, "m": 1e6, "g": 1e9, "t": 1e12,
	"ki": 1 << 10, "mi": 1 << 20, "gi": 1 << 30, "ti": 1 << 40,
}

// bitsPerSecond returns the worth of one of tc's units of rate, or 0.
func bitsPerSecond(unit string) float64 {
	if prefix, found := strings.CutSuffix(unit, "bit"); found {
		return ratePrefixes[prefix]
	}
	if prefix, found := strings.CutSuffix(unit, "bps"); found {
		return 8 * ratePrefixes[prefix] // bytes a second, as in tc
	}
	return 0
}
