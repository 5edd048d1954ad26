package shooter

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/live"
	"ghostfire/internal/engine/protocol"
	"ghostfire/render"
	"ghostfire/render/term"
	"ghostfire/transport"
	"ghostfire/transport/link"
	"ghostfire/world"
)

// Session plays a live client on a terminal. Its exported fields are optional, and must be set before Show is called.
// The client's lock guards the fields that change during play.
type Session struct {
	// WaitToDraw is called before each frame is drawn, and blocks until the session may draw.
	WaitToDraw term.Turn
	// OnAway is called with true when the terminal stops responding, and with false when it responds again.
	OnAway func(away bool)
	// ResumeHelp is the text that tells an SSH guest how to return to their seat.
	ResumeHelp []string
	// Controls lets the network panel control a host that runs in this process.
	Controls *HostControls
	// Device is the player's device, if it is not a terminal.
	Device render.Device
	// OnTyping is called with true when the player starts typing a chat line, and with false when the player stops.
	OnTyping func(typing bool)

	client     *live.Client
	invite     []string
	bot        bool
	autoAim    world.AutoAim
	view       protocol.View // reused for each frame
	lastScored world.Round   // the last rendered round that had a score
	chat       chatLog
	nextChatAt time.Duration

	corrections, resyncs int
	bits                 [protocol.KindCount]int // traffic by message kind since countedAt
	countedAt            time.Duration
	rates                []render.Rate
}

// NewSession returns a session whose client has not started yet. The session counts the client's events for the network
// panel. A client without a screen gets an autopilot that only answers menus. The invite is the text that a hosting
// player sees for inviting a partner, or nil.
func NewSession(config live.ClientConfig, invite []string) *Session {
	s := &Session{invite: invite, bot: config.Client.Bot}
	observe := config.Client.Observe
	config.Client.Observe = func(event protocol.Event) {
		s.countEvent(event)
		observe(event)
	}
	if config.Headless {
		config.Client.Autopilot = NewIdlePlayer()
	}
	s.client = live.NewClient(config)
	return s
}

// Client returns the session's client.
func (s *Session) Client() *live.Client { return s.client }

// Show runs the game on a terminal until the player quits, ctx is done or the client stops. It closes the terminal,
// and returns an error only if the terminal was lost.
func (s *Session) Show(ctx context.Context, terminal *term.Terminal, fps int) error {
	defer terminal.Close()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		select {
		case <-s.client.Done():
			cancel()
		case <-ctx.Done():
		}
	}()
	return render.Play(ctx, terminal, s, render.Options{FPS: fps, Turn: s.WaitToDraw, Away: s.setAway, Typing: s.OnTyping})
}

// LastScoredRound returns the last rendered round that had a score, or the zero Round.
func (s *Session) LastScoredRound() (round world.Round) {
	s.client.With(func(time.Duration, *client.Client) { round = s.lastScored })
	return round
}

// setAway tells the host whether the player is away, so that the ship is parked while the player cannot see it.
func (s *Session) setAway(away bool) {
	s.client.SetAway(away)
	if s.OnAway != nil {
		s.OnAway(away)
	}
}

// Steer applies a key press to the player's input.
func (s *Session) Steer(intent world.Intent) {
	s.client.With(func(_ time.Duration, core *client.Client) { ApplyIntent(core, intent) })
}

// Scene fills in everything that the renderer needs for the current frame, and updates the auto-aim. Until the host has
// sent its state, the scene is empty and says that the client is connecting.
func (s *Session) Scene(scene *render.Scene) {
	traffic := s.client.Traffic.Stats()
	scene.ResumeHelp, scene.Bot = s.ResumeHelp, s.bot
	scene.Device = s.Device
	if s.Controls != nil {
		s.Controls.fillScene(scene)
	}
	s.client.With(func(now time.Duration, core *client.Client) {
		s.view.Scene = &scene.View // so that Render fills the scene's view
		core.Render(now, &s.view)
		scene.Invite, scene.Notice = s.invite, ""
		replica := core.Replica()
		if replica == nil {
			scene.Reset()
			scene.Notice = "Connecting"
			return
		}
		if silence := core.Silence(now); silence > 0 {
			scene.Notice = fmt.Sprintf("No response from the host for %d s: reconnecting", int(silence.Seconds()))
		}
		// Remember the last round with a score, because a new round resets the scores.
		if scene.Round.TeamScore() > 0 {
			s.lastScored = scene.Round
		}
		s.aim(core, scene)
		s.chat.update(now, &s.view, &scene.Round)
		// The rest fills the network panel. Losses are in percent.
		s.updateRates(now)
		network := replica.Network()
		scene.Network = render.Network{
			Profile: replica.Welcome().Settings.Profile, Ping: network.RoundTrip, Jitter: network.Jitter, ClockOffset: network.ClockOffset, Lead: network.Lead,
			TickTime: network.TickTime, PacketsSent: traffic.PacketsSent, PacketsReceived: traffic.PacketsReceived, PacketsLost: traffic.PacketsLost,
			LossDown: 100 * network.LossDown.Fraction(), LossUp: 100 * network.LossUp.Fraction(), Rates: s.rates, Corrections: s.corrections, Resyncs: s.resyncs,
			Carrier: string(s.client.Traffic.Carrier()),
		}
	})
}

// aim applies auto-aim to a human player's input, and marks the target in the scene. A bot aims by itself.
func (s *Session) aim(core *client.Client, scene *render.Scene) {
	input, _ := core.Input().(world.Input)
	if aimed := s.autoAim.Aim(&scene.View, input); aimed != input && !s.bot {
		core.SetInput(aimed)
	}
	scene.Target = s.autoAim.Target
}

const bitsPerByte = 8

// countEvent adds a client event to the counters that the network panel shows. Traffic in both directions is counted in
// bits, by kind of message.
func (s *Session) countEvent(event protocol.Event) {
	switch e := event.(type) {
	case *client.Received:
		for kind, bits := range e.Bits {
			s.bits[kind] += int(bits)
		}
	case *client.SentToHost:
		s.bits[e.Kind] += bitsPerByte * e.Bytes
	case *client.Corrected:
		s.corrections++
	case *client.Resynced:
		s.resyncs++
	}
}

// updateRates recomputes the bytes per second of each message kind, at most once a second.
func (s *Session) updateRates(now time.Duration) {
	elapsed := now - s.countedAt
	if elapsed < time.Second && s.rates != nil {
		return
	}
	s.rates = s.rates[:0]
	for _, kind := range Schema.Kinds() {
		// Skip chat, and the requests for a resync, of which the panel shows a count instead.
		if kind != protocol.KindMessage && kind != protocol.KindRequest {
			bytes := float64(s.bits[kind]) / bitsPerByte
			s.rates = append(s.rates, render.Rate{Kind: Schema.KindName(kind), BytesPerSecond: bytes / max(1, elapsed.Seconds())})
		}
	}
	s.bits, s.countedAt = [protocol.KindCount]int{}, now
}

// HostControls lets the network panel change the emulated link and the sync profile of a host in this process, and
// overlay the host's own state. It is safe for concurrent use.
type HostControls struct {
	// SetProfile switches the running host to another sync profile. It is optional, and must be set before
	// Session.Show is called.
	SetProfile func(profile string) error

	link atomic.Pointer[link.Spec] // nil while the host uses its original link

	mu           sync.Mutex
	links        []string // the names to cycle through; the first is the host's original link
	linkIndex    int
	profile      string
	showHostView bool
	hostView     world.View
}

// NewHostControls returns the controls for a host that has not started yet. It modifies config: it enables link
// emulation, so that the controls can override the emulated link, and it replaces the host's observer. The controls
// cycle through the configured link, whose name is given, and then the other presets.
func NewHostControls(config *live.HostConfig, linkName string) *HostControls {
	others := slices.DeleteFunc(link.Presets(), func(name string) bool { return name == linkName })
	c := &HostControls{links: append([]string{linkName}, others...), profile: config.Host.Settings.Profile}
	config.Listen.Emulation = cmp.Or(config.Listen.Emulation, &transport.Emulation{Seed: config.Host.Setup.Seed})
	config.Listen.Emulation.Override = c.link.Load
	config.Host.Observe = c.observeHost
	return c
}

// NextLink switches to the next link preset. After the last preset it returns to the original link.
func (c *HostControls) NextLink() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.linkIndex = (c.linkIndex + 1) % len(c.links)
	if c.linkIndex == 0 {
		c.link.Store(nil)
		return
	}
	spec, _ := link.Parse(c.links[c.linkIndex]) // a preset always parses
	c.link.Store(&spec)
}

// NextProfile switches to the next sync profile, wrapping around after the last.
func (c *HostControls) NextProfile() {
	c.mu.Lock()
	defer c.mu.Unlock()
	profiles := protocol.Profiles()
	next := profiles[(slices.Index(profiles, c.profile)+1)%len(profiles)]
	if c.SetProfile != nil && c.SetProfile(next) == nil {
		c.profile = next
	}
}

// ToggleHostView turns the overlay of the host's own state on or off.
func (c *HostControls) ToggleHostView() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.showHostView = !c.showHostView
	c.hostView.Reset()
}

// observeHost keeps a view of the host's latest frame while the overlay of the host's own state is on. It ignores the
// rooms of smoke tests, in which nobody plays.
func (c *HostControls) observeHost(source *host.Source, event protocol.Event) {
	stepped, ok := event.(*host.Stepped)
	if !ok || source.SmokeTest {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.showHostView {
		WorldFrame(stepped.Frame).View(world.NoSeat, &c.hostView)
	}
}

// fillScene adds the controls, their current values and the host's own view to the renderer's scene.
func (c *HostControls) fillScene(scene *render.Scene) {
	c.mu.Lock()
	defer c.mu.Unlock()
	scene.Tuner = c
	tuning := &scene.Tuning
	tuning.Link, tuning.ShowsHostView = c.links[c.linkIndex], c.showHostView
	if c.SetProfile != nil {
		tuning.Profile = c.profile
	}
	c.hostView.CopyTo(&tuning.HostView)
}
