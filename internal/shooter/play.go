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

// Game is a client as a terminal sees it. The client's lock guards it.
type Game struct {
	// Turn, if set before Show, is waited for before each frame is drawn.
	Turn term.Turn
	// Away, if set before Show, hears when the terminal stops answering, and when it is back.
	Away func(away bool)
	// WayBack, if set before Show, tells a guest how to get the seat back.
	WayBack []string
	// Tuner, if set before Show, lets the network panel change the player's own host.
	Tuner *Tuner
	// Device, if set before Show, is what the player has in place of a terminal.
	Device render.Device
	// Typing, if set before Show, hears when the player begins a line, and when that is over.
	Typing func(typing bool)

	client *live.Client
	invite []string
	bot    bool
	gunner world.AutoAim
	view   protocol.View // of which the scene has the shooter's part
	scored world.Round   // the last that was drawn with a score

	corrections, resyncs int
	bits                 [protocol.KindCount]int // since countedAt
	countedAt            time.Duration
	rates                []render.Rate
}

// New returns a game whose client has yet to start. Invite is the lines that a host shows.
func New(config live.ClientConfig, invite []string) *Game {
	g := &Game{invite: invite, bot: config.Client.Bot}
	observe := config.Client.Observe
	config.Client.Observe = func(event protocol.Event) {
		g.count(event)
		observe(event)
	}
	if config.Headless {
		config.Client.Autopilot = NewBystander()
	}
	g.client = live.NewClient(config)
	return g
}

// Client returns the game's client.
func (g *Game) Client() *live.Client { return g.client }

// Show plays on a terminal until the player quits, the context ends or the client fails.
// It closes the terminal, and returns an error only if that went away.
func (g *Game) Show(ctx context.Context, terminal *term.Terminal, fps int) error {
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
	return render.Play(ctx, terminal, g, render.Options{FPS: fps, Turn: g.Turn, Away: g.setAway, Typing: g.Typing})
}

// LastRun returns the last round that showed a score, or a zero round.
func (g *Game) LastRun() (round world.Round) {
	g.client.With(func(time.Duration, *client.Client) { round = g.scored })
	return round
}

// setAway has the ship parked while nobody can see it.
func (g *Game) setAway(away bool) {
	g.client.SetAway(away)
	if g.Away != nil {
		g.Away(away)
	}
}

// Steer passes a key's intent on.
func (g *Game) Steer(intent world.Intent) {
	g.client.With(func(_ time.Duration, core *client.Client) { Steer(core, intent) })
}

// Scene draws a frame.
func (g *Game) Scene(scene *render.Scene) {
	traffic := g.client.Traffic.Stats()
	scene.WayBack, scene.Bot = g.WayBack, g.bot
	scene.Device = g.Device
	if g.Tuner != nil {
		g.Tuner.describe(scene)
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
			g.scored = scene.View.Round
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
func (g *Game) aim(core *client.Client, scene *render.Scene) {
	held, _ := core.Input().(world.Input)
	if aimed := g.gunner.Aim(&scene.View, held); aimed != held && !g.bot {
		core.SetInput(aimed)
	}
	scene.View.Target = g.gunner.Target
}

// Say passes a typed line on.
func (g *Game) Say(line string) (sent bool) {
	g.client.With(func(now time.Duration, core *client.Client) {
		sent = core.Replica() != nil && core.Replica().Say(now, line)
	})
	return sent
}

func (g *Game) count(event protocol.Event) {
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

func (g *Game) updateRates(now time.Duration) {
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
