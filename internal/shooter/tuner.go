package shooter

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"

	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/live"
	"ghostfire/internal/engine/protocol"
	"ghostfire/render"
	"ghostfire/transport"
	"ghostfire/transport/link"
	"ghostfire/world"
)

// Tuner is the network panel's hold on a host in the same process. It is safe for concurrent use.
type Tuner struct {
	// Retune, if set before the game shows, gives the running host another profile.
	Retune func(profile string) error

	link atomic.Pointer[link.Spec] // nil while the host has the one that it began with

	mu         sync.Mutex
	links      []string // the first is the one that the host began with
	linkAt     int
	profile    string
	showsTruth bool
	truth      world.View
}

// NewTuner gives the config of a host that has yet to start an emulated link, if it has none, and its observer.
// LinkName is that of the link in the config.
func NewTuner(config *live.HostConfig, linkName string) *Tuner {
	others := slices.DeleteFunc(link.Presets(), func(name string) bool { return name == linkName })
	t := &Tuner{links: append([]string{linkName}, others...), profile: config.Host.Settings.Profile}
	config.Listen.Emulation = cmp.Or(config.Listen.Emulation, &transport.Emulation{Seed: config.Host.Setup.Seed})
	config.Listen.Emulation.Override = t.link.Load
	config.Host.Observe = t.observe
	return t
}

// NextLink goes through the presets, and then back to the link that the host began with.
func (t *Tuner) NextLink() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.linkAt = (t.linkAt + 1) % len(t.links)
	if t.linkAt == 0 {
		t.link.Store(nil)
		return
	}
	spec, _ := link.Parse(t.links[t.linkAt]) // it is a preset
	t.link.Store(&spec)
}

// NextProfile goes round the sync profiles.
func (t *Tuner) NextProfile() {
	t.mu.Lock()
	defer t.mu.Unlock()
	profiles := protocol.Profiles()
	next := profiles[(slices.Index(profiles, t.profile)+1)%len(profiles)]
	if t.Retune != nil && t.Retune(next) == nil {
		t.profile = next
	}
}

// ToggleTruth starts or stops copying the host's frames for the scene.
func (t *Tuner) ToggleTruth() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.showsTruth = !t.showsTruth
	t.truth.Reset()
}

func (t *Tuner) observe(who *host.Source, event protocol.Event) {
	stepped, ok := event.(*host.Stepped)
	if !ok || who.SmokeTest {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.showsTruth {
		Truth(stepped.Frame).View(world.NoSeat, &t.truth)
	}
}

func (t *Tuner) describe(scene *render.Scene) {
	t.mu.Lock()
	defer t.mu.Unlock()
	scene.Tuner = t
	tuning := &scene.Tuning
	tuning.Link, tuning.ShowsTruth = t.links[t.linkAt], t.showsTruth
	if t.Retune != nil {
		tuning.Profile = t.profile
	}
	t.truth.CopyTo(&tuning.Truth)
}
