package text_test

import (
	"testing"

	"ghostfire/internal/text"
)

func TestPlainReplacesUnprintableCharacters(t *testing.T) {
	for given, want := range map[string]string{
		"Zoë Smith 玩家 👩\u200d🚀": "Zoë Smith 玩家 👩\u200d🚀",
		"a\x1b[2J\n\u009b":      "a\ufffd[2J\ufffd\ufffd",
		"\u202e\u2028\xff":      "\ufffd\ufffd\ufffd",
	} {
		if got := text.Plain(given); got != want {
			t.Errorf("Plain(%q) is %q, want %q", given, got, want)
		}
	}
}

func TestCutSplitsNoCharacter(t *testing.T) {
	for bytes, want := range []string{"", "a", "a", "aé", "aé"} {
		if got := text.Cut("aé", bytes); got != want {
			t.Errorf("%d bytes hold %q, want %q", bytes, got, want)
		}
	}
}

func TestListCountsOmittedItems(t *testing.T) {
	for limit, want := range map[int]string{1: "a and 2 more", 3: "a, b, c"} {
		if got := text.List([]string{"a", "b", "c"}, limit); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
