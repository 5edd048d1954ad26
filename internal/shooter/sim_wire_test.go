//go:build !race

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
		"naive":      "28338c1ecbacf026",
		"classic":    "4487e463490a5ef8",
		"buffered":   "be695c6d19305d59",
		"mobile":     "3d2eb1a7c207495e",
		"predictive": "f09adce861a6142d",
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
