package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/live"
	"ghostfire/internal/engine/measure"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/statefile"
	"ghostfire/snapshot/model"
)

// join implements the join command. It finds an invite, and plays on that host. It saves the token that identifies the
// player's seat in the state folder, so that a restarted client gets the same seat back.
func (a *App) join(ctx context.Context) error {
	folder, folderErr := statefile.DefaultFolder(a.Schema.Name)
	if err := cmp.Or(a.planRealTime(), folderErr); err != nil {
		return err
	}
	invite, err := a.findInvite(func() (string, error) { return a.localInviteOrAsk(ctx, folder) })
	if err := cmp.Or(err, a.checkTerminal()); err != nil {
		return err
	}
	config := live.ClientConfig{Invite: *invite, Emulation: a.emulation}
	if config.Route, err = a.route(invite, 1); err != nil {
		return err
	}
	if err := a.openOutputs(ctx, model.Setup{}, protocol.Settings{}, a.Link.Name()); err != nil {
		return err
	}
	defer a.closeRecording()
	a.Log.Begin() // the log says why a client cannot join

	// The seat is identified without the host's address, so that the player can come back by another route.
	_, code, _ := strings.Cut(invite.Reveal(), "/")
	key, savedToken, err := folder.SeatKey(code, a.room, a.playerName(), strconv.FormatBool(a.watch))
	if err != nil {
		a.Log.Debug().Err(err).Msg("cannot save the seat's token, so a restarted client will not get this seat back")
	}
	config.Client = a.ClientConfig(key.Token)
	config.Client.Hello.Generation = key.Generation
	run, quit, err := a.play(ctx, config, savedToken.Lend)
	// Delete a new token that never got a seat, or the next join would prefer it to an older token that holds a seat.
	// Also delete the token of a player who has quit.
	neverSeated := run == nil && savedToken != nil && !savedToken.Inherited
	if neverSeated || quit && run != nil && err == nil {
		savedToken.Release()
	}
	if run != nil {
		a.addRun(run, err)
	}
	return err
}

// playerName returns --name, or else the user's login name. It returns "player" if that name is empty or invalid.
func (a *App) playerName() string {
	name := cmp.Or(a.name, os.Getenv("USER"), os.Getenv("USERNAME"))
	if name == "" || protocol.CheckName("name", name) != nil {
		return "player"
	}
	return name
}

// checkTerminal returns an error if the game is to be shown on a terminal and there is none.
func (a *App) checkTerminal() error {
	if a.NeedsTerminal && !a.Headless && (!isTerminal(a.stdin) || !a.Stdout.terminal) {
		return errors.New("the game needs a terminal; without one, use smoke, sim, serve or join --headless")
	}
	return nil
}

// ClientConfig returns the client settings that all players in this process share. The token identifies the
// client's seat when it reconnects.
func (a *App) ClientConfig(token string) client.Config {
	return client.Config{Schema: a.Schema, Hello: protocol.Hello{Room: a.room, Token: token}, ConnectTimeout: a.connectTimeout, PeerTimeout: a.peerTimeout}
}

// play joins a game, and plays until the player quits, the time is up or the host is lost. It shows the game with
// Hooks.Play, or prints status lines with --headless. The run holds the measurements, and is nil if the game never
// started. The result quit is false if the host should hold the seat for the player to return. onAway is for Hooks.NewClient.
func (a *App) play(ctx context.Context, config live.ClientConfig, onAway func(bool)) (run *measure.Run, quit bool, err error) {
	name := a.playerName()
	var liveClient *live.Client
	meter := a.newMeter(measure.MeterConfig{Now: a.clock})
	measureEvent := meter.AddClient(name, func() measure.WireStats { return liveClient.WireStats() }, a.clock)
	config.Clock = a.clock
	config.Faults = a.faults
	config.Headless = a.Headless
	config.Tap = a.tap.Tap
	config.OnPanic = a.beforeCrash
	config.Client.Hello.Name = name
	config.Client.Hello.Watch = a.watch
	config.Client.Hello.Bot = a.bot || a.Headless
	config.Client.Bot = a.bot
	config.Client.Observe = func(event protocol.Event) {
		measureEvent(event)
		a.clientEvent(client.Source{Number: 1, Name: name}, event)
	}
	if a.NewClient != nil {
		liveClient = a.NewClient(config, onAway)
	} else {
		liveClient = live.NewClient(config)
	}
	if !a.Headless {
		a.Log.KeepOffScreen()
	}
	liveClient.Start()
	defer func() { liveClient.Close(quit) }()

	// Leave the terminal alone until the client has joined, so that a refusal is printed as a plain line.
	if err := liveClient.AwaitJoin(ctx); err != nil {
		if ctx.Err() != nil {
			return nil, true, context.Cause(ctx)
		}
		if client.SeatsTaken(err) {
			err = fmt.Errorf("%w, but you can join with --watch", err)
		}
		return nil, true, networkError{withAddressHint(err, config.Invite, config.Route)}
	}
	a.beginRecording()
	playing, cancel := a.forDuration(ctx)
	defer cancel()
	if a.Headless {
		a.printStatus(playing, liveClient, meter)
	} else {
		err = a.Play(playing, liveClient)
	}
	// A player who has lost the terminal, as when an SSH connection drops, will want the seat back.
	quit = !errors.Is(cmp.Or(err, context.Cause(ctx)), ErrHungUp)
	if !quit {
		err = nil
	}

	run, _ = meter.Finish()
	run.Carrier = string(liveClient.Traffic.Carrier())
	liveClient.With(func(now time.Duration, core *client.Client) {
		welcome := core.Replica().Welcome()
		run.Describe(model.Setup{Scenario: welcome.Scenario.Name}, welcome.Settings, a.Link.Name(), config.Invite.Address)
		if core.Err() != nil {
			err = networkError{core.Err()}
		} else if silence := core.Silence(now); silence > 0 && a.Headless {
			// A player sees that the host is silent. A script has only the exit code.
			err = networkError{fmt.Errorf("lost the host: it had been silent for %v when the run ended", silence.Round(time.Second))}
		}
	})
	return run, quit, err
}

// printStatus prints the state of the game and of the network once a second, until ctx ends or the client stops. With
// --json it only waits.
func (a *App) printStatus(ctx context.Context, c *live.Client, meter *measure.SharedMeter) {
	var view protocol.View
	for seconds := time.Tick(time.Second); ; {
		select {
		case <-ctx.Done():
			return
		case <-c.Done():
			return
		case <-seconds:
		}
		if a.JSON {
			continue
		}
		var state, figures string
		c.With(func(now time.Duration, core *client.Client) {
			core.Replica().View(now, &view)
			state, figures = "playing", fmt.Sprint("entities ", len(view.Sprites))
			if a.Status != nil {
				state, figures = a.Status(&view)
			}
			if core.Silence(now) > 0 {
				state = "reconnecting"
			}
		})
		fmt.Fprintf(a.Stdout.queue, "%s  tick %d  %s  %s\n", state, int64(view.Time), figures, meter.Metrics().LinkSummary())
	}
}
