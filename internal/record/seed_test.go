package record

import (
	"encoding/json"
	"math"
	"testing"
)

func TestASeedSurvivesAToolThatRoundsNumbers(t *testing.T) {
	for _, seed := range []uint64{0, 7, maxExactNumber + 1, math.MaxUint64} {
		var floats map[string]any
		var filtered headerLine
		written, _ := json.Marshal(headerLine{seedFields: seedFieldsOf(seed)})
		_ = json.Unmarshal(written, &floats)
		rounded, _ := json.Marshal(floats)
		if err := json.Unmarshal(rounded, &filtered); err != nil || filtered.seed() != seed {
			t.Errorf("%s gives %d, %v; want %d", rounded, filtered.seed(), err, seed)
		}
	}
}

func TestARoundedSeedWithoutItsTextIsRead(t *testing.T) {
	for number, want := range map[string]uint64{"1e+17": 1e17, "18446744073709552000": math.MaxUint64, "null": 0} {
		var header headerLine
		if err := json.Unmarshal([]byte(`{"seed":`+number+`}`), &header); err != nil || header.seed() != want {
			t.Errorf("%s gives %d, %v", number, header.seed(), err)
		}
	}
}
