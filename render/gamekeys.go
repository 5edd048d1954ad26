package render

import (
	"time"

	"ghostfire/render/term"
	"ghostfire/world"
)

const (
	// The answer is another key than Q, which lies beside WASD and repeats when it is held.
	quitQuestion = "Quit? Press Y"
	// questionLife is time enough to read the question and find the key.
	questionLife = 4 * time.Second
)

// Handle offers an event to the text field, then to the question whether to quit, and then to the game.
func (g *gamePage) Handle(e term.Event, now time.Time) term.Reaction {
	if g.field.take(e, now, g.game.Say) {
		return term.Redraw
	}
	if e.Kind != term.KeyPress || !now.Before(g.askingUntil) {
		return g.handle(e, now)
	}
	if e.Key == 'y' || e.Physical == 'y' {
		return term.Quit
	}
	g.askingUntil = time.Time{}
	if g.scene.View.Round.State == world.Playing || commands[e.Physical] == commandQuit {
		g.handle(e, now) // a slip must not cost the next key too
	}
	return term.Redraw
}

func (g *gamePage) WakeAt() time.Time { return g.stick.turnAt }

func (g *gamePage) handle(e term.Event, now time.Time) term.Reaction {
	before := g.held()
	g.stick.take(e, now)
	intent := g.held()
	if e.Kind == term.KeyPress {
		intent = g.press(placeOf(e), now)
	}
	if intent != before {
		g.game.Steer(intent)
	}
	if intent != before || e.Kind == term.KeyPress && commands[placeOf(e)] != noCommand {
		return term.Redraw
	}
	return term.Continue
}

// held returns the part of an intent that lasts.
func (g *gamePage) held() world.Intent {
	return world.Intent{Move: g.stick.direction(), Lock: g.lock}
}

// press does what a key does to the page, and returns what the player then wants of the game.
func (g *gamePage) press(k term.Key, now time.Time) world.Intent {
	scene, intent := &g.scene, g.held()
	state := scene.View.Round.State
	switch command := commands[k]; command {
	case noCommand:
		intent.Number = numberOf(k)
	case commandLock:
		g.lock = !g.lock
		intent.Lock = g.lock
	case commandBurst:
		intent.Burst = true
	case commandLaser:
		intent.Laser = true
	case commandStart:
		intent.Start = state.AwaitsReady() || state == world.Paused
	case commandPause:
		intent.Pause = scene.pausable()
		intent.Start = state == world.Paused
	case commandTalk:
		g.openField(now)
	case commandHelp, commandInvite, commandClose:
		intent.Pause, intent.Start = g.turnSheet(command)
	case commandNetwork:
		g.panel = g.panel.next()
	case commandLink, commandProfile, commandTruth:
		g.tune(command)
	case commandQuit:
		g.askingUntil = now.Add(questionLife)
	}
	if intent.Start {
		g.sheet = sheet{} // or it would pause again
	}
	return intent
}

func (g *gamePage) openField(now time.Time) {
	switch {
	case g.scene.canTalk():
		g.field = field{open: true, typedAt: now}
		g.sheet = sheet{}
	case g.scene.canPause():
		g.banners.addFirst("To talk, pause first: P, then T", inkBanner)
	case g.scene.seated():
		g.banners.addFirst("You can talk between fights", inkBanner)
	}
}

// turnSheet opens, turns or closes help or the invite. The game is paused for them, and goes on after them.
func (g *gamePage) turnSheet(key command) (pause, goOn bool) {
	scene, before := &g.scene, g.sheet
	if key == commandClose && !before.isOpen() {
		g.panel = noPanel
	}
	if lines, _ := scene.access(); key == commandInvite && len(lines) == 0 {
		return false, false
	}
	g.sheet.turn(key)
	if !g.sheet.isOpen() {
		round := &scene.View.Round
		return false, before.paused && round.State == world.Paused && round.PausedBy == scene.View.Seat
	}
	g.panel = noPanel
	pause = scene.pausable()
	g.sheet.paused = before.paused || pause
	return pause, false
}

func (g *gamePage) tune(key command) {
	switch tuner := g.scene.Tuner; {
	case !g.tuning():
	case key == commandLink:
		tuner.NextLink()
	case key == commandProfile:
		tuner.NextProfile()
	default:
		tuner.ToggleTruth()
	}
}
