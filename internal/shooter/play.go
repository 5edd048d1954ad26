// Package play shows a live client on a terminal.
package shooter

import (
	"context"
	"fmt"
	"time"

	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/live"
	"ghostfire/internal/engine/protocol"
	"ghostfire/render"
	"ghostfire/render/term"
	"ghostfire/world"
)

// Session is a client as a terminal sees it. The client's lock guards it.
type Session struct {
	// WaitToDraw, if set before Show, is waited for before each frame is drawn.
	WaitToDraw term.Turn
	// OnAway, if set before Show, hears when the terminal stops answering, and when it is back.
	OnAway func(away bool)
	// ResumeHelp, if set before Show, tells a guest how to get the seat back.
	ResumeHelp []string
	// Controls, if set before Show, lets the network panel change the player's own host.
	Controls *HostControls
	// Device, if set before Show, is what the player has in place of a terminal.
	Device render.Device
	// OnTyping, if set before Show, hears when the player begins a line, and when that is over.
	OnTyping func(typing bool)

	client     *live.Client
	invite     []string
	bot        bool
	autoAim    world.AutoAim
	view       protocol.View // of which the scene has the shooter's part
	lastScored world.Round   // the last that was drawn with a score

	corrections, resyncs int
	bits                 [protocol.KindCount]int // since countedAt
	countedAt            time.Duration
	rates                []render.Rate
}

// NewSession returns a game whose client has yet to start. Invite is the lines that a host shows.
func NewSession(config live.ClientConfig, invite []string) *Session {
	g := &Session{invite: invite, bot: config.Client.Bot}
	observe := config.Client.Observe
	config.Client.Observe = func(event protocol.Event) {
		g.countEvent(event)
		observe(event)
	}
	if config.Headless {
		config.Client.Autopilot = NewIdlePlayer()
	}
	g.client = live.NewClient(config)
	return g
}

// Client returns the game's client.
func (g *Session) Client() *live.Client { return g.client }

// Show plays on a terminal until the player quits, the context ends or the client fails.
// It closes the terminal, and returns an error only if that went away.
func (g *Session) Show(ctx context.Context, terminal *term.Terminal, fps int) error {
	defer terminal.Close()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		select {
		case <-g.client.Done():
			cancel()
		case <-ctx.Done():
		}
	}()
	return render.Play(ctx, terminal, g, render.Options{FPS: fps, Turn: g.WaitToDraw, Away: g.setAway, Typing: g.OnTyping})
}

// LastScoredRound returns the last round that showed a score, or a zero round.
func (g *Session) LastScoredRound() (round world.Round) {
	g.client.With(func(time.Duration, *client.Client) { round = g.lastScored })
	return round
}

// setAway has the ship parked while nobody can see it.
func (g *Session) setAway(away bool) {
	g.client.SetAway(away)
	if g.OnAway != nil {
		g.OnAway(away)
	}
}

// Steer passes a key's intent on.
func (g *Session) Steer(intent world.Intent) {
	g.client.With(func(_ time.Duration, core *client.Client) { ApplyIntent(core, intent) })
}

// Scene draws a frame.
func (g *Session) Scene(scene *render.Scene) {
	traffic := g.client.Traffic.Stats()
	scene.WayBack, scene.Bot = g.ResumeHelp, g.bot
	scene.Device = g.Device
	if g.Controls != nil {
		g.Controls.fillScene(scene)
	}
	g.client.With(func(now time.Duration, core *client.Client) {
		g.view.Scene = &scene.View
		core.Render(now, &g.view)
		scene.Invite, scene.Notice = g.invite, ""
		replica := core.Replica()
		if replica == nil {
			scene.View.Reset()
			scene.Notice = "Connecting"
			return
		}
		if silence := core.Silence(now); silence > 0 {
			scene.Notice = fmt.Sprintf("No word from the host for %d s: trying to get back in", int(silence.Seconds()))
		}
		if scene.View.Round.TeamScore() > 0 {
			g.lastScored = scene.View.Round
		}
		g.aim(core, scene)
		g.updateRates(now)
		n := replica.Network()
		scene.Network = render.Network{
			Profile: replica.Welcome().Settings.Profile, Ping: n.RoundTrip, Jitter: n.Jitter, ClockOffset: n.ClockOffset, Lead: n.Lead,
			TickTime: n.TickTime, PacketsSent: traffic.PacketsSent, PacketsReceived: traffic.PacketsReceived, PacketsLost: traffic.PacketsLost,
			LossDown: 100 * n.LossDown.Fraction(), LossUp: 100 * n.LossUp.Fraction(), Rates: g.rates, Corrections: g.corrections, Resyncs: g.resyncs,
			Carrier: string(g.client.Traffic.Carrier()),
		}
	})
}

// aim turns the gun for a person. A bot turns its own.
func (g *Session) aim(core *client.Client, scene *render.Scene) {
	held, _ := core.Input().(world.Input)
	if aimed := g.autoAim.Aim(&scene.View, held); aimed != held && !g.bot {
		core.SetInput(aimed)
	}
	scene.View.Target = g.autoAim.Target
}

// Say passes a typed line on.
func (g *Session) Say(line string) (sent bool) {
	g.client.With(func(now time.Duration, core *client.Client) {
		sent = core.Replica() != nil && core.Replica().Say(now, line)
	})
	return sent
}

func (g *Session) countEvent(event protocol.Event) {
	switch e := event.(type) {
	case *client.Received:
		for kind, bits := range e.Bits {
			g.bits[kind] += int(bits)
		}
	case *client.SentToHost:
		g.bits[e.Kind] += 8 * e.Bytes
	case *client.Corrected:
		g.corrections++
	case *client.Resynced:
		g.resyncs++
	}
}

func (g *Session) updateRates(now time.Duration) {
	elapsed := now - g.countedAt
	if elapsed < time.Second && g.rates != nil {
		return
	}
	g.rates = g.rates[:0]
	for _, kind := range Schema.Kinds() {
		// The panel counts requests as resyncs.
		if kind != protocol.KindRequest {
			bytes := float64(g.bits[kind]) / 8
			g.rates = append(g.rates, render.Rate{Kind: Schema.KindName(kind), BytesPerSecond: bytes / max(1, elapsed.Seconds())})
		}
	}
	g.bits, g.countedAt = [protocol.KindCount]int{}, now
}
