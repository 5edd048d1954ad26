package term

import (
	"strings"
	"testing"
)

func TestShortenMoves(t *testing.T) {
	escape := strings.NewReplacer("^", "\x1b[")
	for frame, want := range map[string]string{
		"^5;10Hab^5;13Hc^5;20Hd": "^5;10Hab^Cc^6Cd",
		"^5;10H●^5;20Ha":         "^5;10H●^20Ga",
		"^5;10Ha^5;3Hb^6;3Hc":    "^5;10Ha^3Gb^6;3Hc",
		"^5;10Ha^H^2J^5;12Hb":    "^5;10Ha^H^2J^5;12Hb",
		"x^1;37m<H>^1;2HH":       "x^1;37m<H>^1;2HH",
	} {
		if got := string(shortenMoves([]byte(escape.Replace(frame)))); got != escape.Replace(want) {
			t.Errorf("%s became %q, want %s", frame, got, want)
		}
	}
}
