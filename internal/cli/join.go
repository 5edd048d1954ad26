package cli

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
	"ghostfire/internal/lab"
	"ghostfire/internal/record"
	"ghostfire/internal/scores"
	"ghostfire/internal/shooter"
	"ghostfire/internal/statefile"
	"ghostfire/render/term"
	"ghostfire/snapshot/model"
	"ghostfire/world"
)

// join implements the join command. It finds an invite, and plays on that host. It saves the token that identifies the
// player's seat in the state folder, so that a restarted client gets the same seat back.
func (a *app) join(ctx context.Context) error {
	folder, folderErr := statefile.DefaultFolder()
	if err := cmp.Or(a.planRealTime(), folderErr); err != nil {
		return err
	}
	invite, err := a.findInvite(func() (string, error) { return a.localInviteOrAsk(ctx, folder) })
	if err := cmp.Or(err, a.checkTerminal()); err != nil {
		return err
	}
	var config playerConfig
	config.Invite = *invite
	config.Emulation = a.emulation
	if config.Route, err = a.route(invite, 1); err != nil {
		return err
	}
	if err := a.openOutputs(ctx, record.Header{Link: a.link.Name()}, record.Options{}); err != nil {
		return err
	}
	defer a.closeRecording()
	a.log.Begin() // the log says why a client cannot join

	// The seat is identified without the host's address, so that the player can come back by another route.
	_, code, _ := strings.Cut(invite.Reveal(), "/")
	key, savedToken, err := folder.SeatKey(code, a.room, a.playerName(), strconv.FormatBool(a.watch))
	if err != nil {
		a.log.Debug().Err(err).Msg("cannot save the seat's token, so a restarted client will not get this seat back")
	}
	config.Client = a.clientConfig(key.Token)
	config.Client.Hello.Generation = key.Generation
	config.away = savedToken.Lend
	run, quit, err := a.play(ctx, config)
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
func (a *app) playerName() string {
	name := cmp.Or(a.name, os.Getenv("USER"), os.Getenv("USERNAME"))
	if name == "" || protocol.CheckName("name", name) != nil {
		return "player"
	}
	return name
}

// checkTerminal returns an error if the game is to be shown and there is no terminal.
func (a *app) checkTerminal() error {
	if !a.headless && (!isTerminal(a.stdin) || !a.stdout.terminal) {
		return errors.New("the game needs a terminal; without one, use smoke, sim, serve or join --headless")
	}
	return nil
}

// clientConfig returns the client settings that the local player and the SSH guests share. The token identifies the
// client's seat when it reconnects.
func (a *app) clientConfig(token string) client.Config {
	return client.Config{Schema: shooter.Schema, Hello: protocol.Hello{Room: a.room, Token: token}, ConnectTimeout: a.connectTimeout, PeerTimeout: a.peerTimeout}
}

// playerConfig holds what the caller of [app.play] supplies: how to reach the host, and what to show of it.
type playerConfig struct {
	live.ClientConfig
	lobbyText    []string
	away         func(bool)            // if set, is told whether the terminal has stopped answering
	hostControls *shooter.HostControls // if set, lets the network panel change the host
	keeper       *scores.Keeper        // the host's, if the host is in this process
}

// play joins a game, and plays until the player quits, the time is up or the host is lost. It shows the game on the
// terminal, or prints status lines with --headless. The run holds the measurements, and is nil if the game never
// started. The result quit is false if the host should hold the seat for the player to return.
func (a *app) play(ctx context.Context, config playerConfig) (run *measure.Run, quit bool, err error) {
	name := a.playerName()
	var session *shooter.Session
	meter := measure.NewSharedMeter(measure.MeterConfig{Schema: shooter.Schema, Now: a.clock, Extension: labGame.NewExtension()})
	measureEvent := meter.AddClient(name, func() measure.WireStats { return session.Client().WireStats() }, a.clock)
	a.tracker = scores.NewTracker(config.keeper)
	config.Clock = a.clock
	config.Faults = a.faults
	config.Headless = a.headless
	config.Tap = a.tap.Tap
	config.OnPanic = a.beforeCrash
	config.Client.Hello.Name = name
	config.Client.Hello.Watch = a.watch
	config.Client.Hello.Bot = a.bot || a.headless
	config.Client.Bot = a.bot
	config.Client.Observe = func(event protocol.Event) {
		measureEvent(event)
		a.tracker.Observe(event)
		a.clientEvent(client.Source{Number: 1, Name: name}, event)
	}
	session = shooter.NewSession(config.ClientConfig, config.lobbyText)
	session.OnAway = config.away
	session.Controls = config.hostControls
	if !a.headless {
		a.log.KeepOffScreen()
	}
	liveClient := session.Client()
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
		return nil, true, networkError{lab.WithAddressHint(err, config.Invite, config.Route)}
	}
	a.beginRecording()
	playing, cancel := a.forDuration(ctx)
	defer cancel()
	var terminalErr error
	if a.headless {
		a.printStatus(playing, liveClient, meter)
	} else if terminal, err := term.OpenLocal(); err != nil {
		return nil, true, err
	} else {
		a.screen.Store(terminal)
		terminalErr = session.Show(playing, terminal, a.fps)
	}

	run, _ = meter.Finish()
	run.Carrier = string(liveClient.Traffic.Carrier())
	liveClient.With(func(now time.Duration, core *client.Client) {
		welcome := core.Replica().Welcome()
		run.Describe(model.Setup{Scenario: welcome.Scenario.Name, Difficulty: a.tracker.Difficulty()}, welcome.Settings, a.link.Name(), config.Invite.Address)
		if core.Err() != nil {
			err = networkError{core.Err()}
		} else if silence := core.Silence(now); silence > 0 && a.headless {
			// A player sees that the host is silent. A script has only the exit code.
			err = networkError{fmt.Errorf("lost the host: it had been silent for %v when the run ended", silence.Round(time.Second))}
		}
	})
	// A player who has lost the terminal, as when an SSH connection drops, will want the seat back.
	return run, terminalErr == nil && !errors.Is(context.Cause(ctx), errHungUp), err
}

// printStatus prints the state of the game and of the network once a second, until ctx ends or the client stops. With
// --json it only waits.
func (a *app) printStatus(ctx context.Context, c *live.Client, meter *measure.SharedMeter) {
	var view world.View
	engineView := protocol.View{Scene: &view}
	for seconds := time.Tick(time.Second); ; {
		select {
		case <-ctx.Done():
			return
		case <-c.Done():
			return
		case <-seconds:
		}
		if a.json {
			continue
		}
		var state string
		c.With(func(now time.Duration, core *client.Client) {
			core.Replica().View(now, &engineView)
			state = view.Round.State.String()
			if core.Silence(now) > 0 {
				state = "reconnecting"
			}
		})
		fmt.Fprintf(a.stdout.queue, "%s  tick %d  wave %d  score %d  entities %d  bullets %d  %s\n",
			state, int64(view.Time), view.Round.Wave, view.Round.TeamScore(), len(view.Sprites), len(view.Bullets), meter.Metrics().LinkSummary())
	}
}
