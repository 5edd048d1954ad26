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

// HostControls is the network panel's hold on a host in the same process. It is safe for concurrent use.
type HostControls struct {
	// SetProfile, if set before the game shows, gives the running host another profile.
	SetProfile func(profile string) error

	link atomic.Pointer[link.Spec] // nil while the host has the one that it began with

	mu           sync.Mutex
	links        []string // the first is the one that the host began with
	linkIndex    int
	profile      string
	showHostView bool
	hostView     world.View
}

// NewHostControls gives the config of a host that has yet to start an emulated link, if it has none, and its observer.
// LinkName is that of the link in the config.
func NewHostControls(config *live.HostConfig, linkName string) *HostControls {
	others := slices.DeleteFunc(link.Presets(), func(name string) bool { return name == linkName })
	t := &HostControls{links: append([]string{linkName}, others...), profile: config.Host.Settings.Profile}
	config.Listen.Emulation = cmp.Or(config.Listen.Emulation, &transport.Emulation{Seed: config.Host.Setup.Seed})
	config.Listen.Emulation.Override = t.link.Load
	config.Host.Observe = t.observeHost
	return t
}

// NextLink goes through the presets, and then back to the link that the host began with.
func (t *HostControls) NextLink() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.linkIndex = (t.linkIndex + 1) % len(t.links)
	if t.linkIndex == 0 {
		t.link.Store(nil)
		return
	}
	spec, _ := link.Parse(t.links[t.linkIndex]) // it is a preset
	t.link.Store(&spec)
}

// NextProfile goes round the sync profiles.
func (t *HostControls) NextProfile() {
	t.mu.Lock()
	defer t.mu.Unlock()
	profiles := protocol.Profiles()
	next := profiles[(slices.Index(profiles, t.profile)+1)%len(profiles)]
	if t.SetProfile != nil && t.SetProfile(next) == nil {
		t.profile = next
	}
}

// ToggleTruth starts or stops copying the host's frames for the scene.
func (t *HostControls) ToggleTruth() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.showHostView = !t.showHostView
	t.hostView.Reset()
}

func (t *HostControls) observeHost(who *host.Source, event protocol.Event) {
	stepped, ok := event.(*host.Stepped)
	if !ok || who.SmokeTest {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.showHostView {
		WorldFrame(stepped.Frame).View(world.NoSeat, &t.hostView)
	}
}

func (t *HostControls) fillScene(scene *render.Scene) {
	t.mu.Lock()
	defer t.mu.Unlock()
	scene.Tuner = t
	tuning := &scene.Tuning
	tuning.Link, tuning.ShowsTruth = t.links[t.linkIndex], t.showHostView
	if t.SetProfile != nil {
		tuning.Profile = t.profile
	}
	t.hostView.CopyTo(&tuning.Truth)
}
