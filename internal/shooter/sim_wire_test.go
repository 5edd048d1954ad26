package shooter_test

import (
	"crypto/sha256"
	"fmt"
	"runtime"
	"testing"
	"time"

	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/protocol"
	"ghostfire/world"
)

// The tour sends every kind of message, and the bad link makes the host repeat some.
func TestTheHostSendsTheSavedBytesInASeededSession(t *testing.T) {
	if runtime.GOARCH != "amd64" {
		t.Skip("the digests were saved on amd64, and other CPUs round floating point differently")
	}
	for profile, want := range map[string]string{
		"naive":      "6b2cf87865a37bbe",
		"classic":    "7329b0b0181f9b23",
		"buffered":   "563570fa0952cd17",
		"mobile":     "f62df435377e556b",
		"predictive": "2bd1f244082da148",
	} {
		digest := sha256.New()
		x := experiment(profile, "bad", world.Tour)
		x.Watchers, x.Duration = 1, 10*time.Second
		x.Host = func(_ *host.Source, event protocol.Event) {
			if sent, ok := event.(*host.Sent); ok {
				fmt.Fprintln(digest, sent.Bytes, sent.Digest) // the message's length and CRC
			}
		}
		simulate(t, x)
		if got := fmt.Sprintf("%.8x", digest.Sum(nil)); got != want {
			t.Errorf("%s: the digest of the host's messages is %s, want %s", profile, got, want)
		}
	}
}
