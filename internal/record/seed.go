package record

import (
	"cmp"
	"encoding/json"
	"math"
	"strconv"
)

// maxExactNumber is the last whole number that survives a tool which keeps JSON's numbers as floats, as jq 1.6 does.
const maxExactNumber = 1 << 53

// seedFields is a header's seed. A large one is written as text too.
type seedFields struct {
	SeedNumber json.Number `json:"seed"`
	SeedText   string      `json:"seed_text,omitempty"`
}

func seedFieldsOf(seed uint64) seedFields {
	digits := strconv.FormatUint(seed, 10)
	if seed <= maxExactNumber {
		return seedFields{SeedNumber: json.Number(digits)}
	}
	return seedFields{json.Number(digits), digits}
}

// seed returns the nearest that the fields still tell. It is only shown, so a rounded one must not keep a file shut.
func (f seedFields) seed() uint64 {
	if exact, err := strconv.ParseUint(cmp.Or(f.SeedText, f.SeedNumber.String()), 10, 64); err == nil {
		return exact
	}
	rounded, _ := f.SeedNumber.Float64() // 0 if there is none
	if rounded >= math.MaxUint64 {
		return math.MaxUint64
	}
	return uint64(max(rounded, 0))
}
