package cli

import (
	"context"
	"fmt"

	"ghostfire/internal/engine/live"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/lab"
	"ghostfire/internal/scores"
	"ghostfire/internal/server"
	"ghostfire/internal/shooter"
	"ghostfire/render/term"
	"ghostfire/world"
)

// startServer starts the host of play, host or serve. The play command starts without waiting for a partner, and lets
// the player change the sync profile and the emulated link from the game's network panel.
func (a *app) startServer(config server.Config) (*server.Server, error) {
	a.host.startMode = world.StartInLobby
	if a.Command == "play" {
		a.host.startMode = world.StartAfterCountdown
		observe := config.Host.Observe
		a.controls = shooter.NewHostControls(&config.HostConfig, a.Link.Name()) // replaces the observer with its own
		config.Host.Observe = observeBoth(observe, config.Host.Observe)
	}
	a.host.sshConfig.Client = a.ClientConfig("")
	a.host.sshConfig.FPS = a.fps
	a.host.sshConfig.Observe = a.Events.Client
	config.Outputs = append(config.Outputs, a.recordingOutput())
	return a.host.start(config)
}

// newClient returns the client of this process's player. It attaches the session that shows the game, and a tracker of the score.
func (a *app) newClient(config live.ClientConfig, onAway func(bool)) *live.Client {
	a.tracker = scores.NewTracker(a.host.Scores)
	observe := config.Client.Observe
	config.Client.Observe = func(event protocol.Event) {
		a.tracker.Observe(event)
		observe(event)
	}
	var lobbyText []string
	if a.host.Server != nil {
		lobbyText = a.host.lobbyText(a.Command)
	}
	// A recording is judged by the profile in its header, so the profile cannot change while recording.
	if a.controls != nil && a.recorder == nil {
		a.controls.SetProfile = a.host.SetProfile
	}
	a.session = shooter.NewSession(config, lobbyText)
	a.session.OnAway, a.session.Controls = onAway, a.controls
	return a.session.Client()
}

// show shows the game on this process's terminal.
func (a *app) show(ctx context.Context, _ *live.Client) error {
	terminal, err := term.OpenLocal()
	if err != nil {
		return err
	}
	a.RestoreTerminal.Store(new(terminal.Close))
	if a.session.Show(ctx, terminal, a.fps) != nil {
		return lab.ErrHungUp
	}
	return nil
}

// status describes the game for the status line of join --headless.
func status(engineView *protocol.View) (state, figures string) {
	view := shooter.WorldView(engineView)
	return view.Round.State.String(),
		fmt.Sprintf("wave %d  score %d  entities %d  bullets %d", view.Round.Wave, view.Round.TeamScore(), len(view.Sprites), len(view.Bullets))
}

// finishPlay tells this process's player how the run went. It runs after the host has stopped and saved the run.
// It avoids stdout, which scripts read. A headless client logs the line, since its stderr is its log.
func (a *app) finishPlay() {
	if a.tracker == nil {
		return
	}
	if a.Command == "join" && a.Runs != nil {
		a.Runs[0].Difficulty = a.tracker.Difficulty() // the host's welcome message does not have it
	}
	switch summary := a.tracker.Summary(); {
	case summary == "":
	case a.Headless:
		a.Log.Info().Msg(summary)
	default:
		fmt.Fprintln(a.Stderr, summary)
	}
}
