package live_test

import (
	"sync/atomic"
	"testing"
	"time"

	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/live"
	"ghostfire/internal/engine/protocol"
	"ghostfire/transport/link"
)

func (p *player) network() (profile string, roundTrip time.Duration) {
	p.With(func(_ time.Duration, core *client.Client) {
		profile = core.Replica().Welcome().Settings.Profile
		roundTrip = core.Replica().Network().RoundTrip
	})
	return profile, roundTrip
}

func TestARoomChangesItsProfileInMidGame(t *testing.T) {
	inRig(t, func(t *testing.T, r *rig) {
		ada, bob := r.join(helloOf("ada", ""), botOn("lan", 1)), r.join(helloOf("bob", ""), botOn("bad", 2))
		for _, profile := range protocol.Profiles() {
			// As a held key does, faster than a snapshot arrives.
			for _, passing := range append(protocol.Profiles(), profile) {
				if err := r.SetProfile(passing); err != nil {
					t.Fatal(err)
				}
				time.Sleep(30 * time.Millisecond)
			}
			time.Sleep(4 * time.Second)
			for _, p := range []*player{ada, bob} {
				if got, _ := p.network(); got != profile {
					t.Errorf("a client has %s, want %s", got, profile)
				}
			}
		}
		r.wantRate(3*time.Second, 0.7, ada, bob)
		for _, name := range []string{"ada", "bob"} {
			if left, ok := r.departure(name); ok {
				t.Errorf("%s left: %s", name, left.Reason)
			}
		}
		if r.SetProfile("no such profile") == nil {
			t.Error("an unknown profile was taken")
		}
	})
}

func TestAnEmulatedLinkChangesInMidGame(t *testing.T) {
	inRig(t, func(t *testing.T, r *rig) {
		var instead atomic.Pointer[link.Spec]
		ada := r.join(helloOf("ada", ""), botOn("delay 10ms", 1), func(_ *player, c *live.ClientConfig) { c.Emulation.Override = instead.Load })
		for want, spec := range map[time.Duration]*link.Spec{200 * time.Millisecond: {Delay: 100 * time.Millisecond}, 20 * time.Millisecond: nil} {
			instead.Store(spec)
			time.Sleep(15 * time.Second)
			if _, got := ada.network(); (got - want).Abs() > want/4 {
				t.Errorf("the round trip is %v, want %v", got, want)
			}
		}
	})
}
