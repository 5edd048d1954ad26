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

// join is the join command.
func (a *app) join(ctx context.Context) error {
	folder, folderErr := statefile.DefaultFolder()
	if err := cmp.Or(a.planRealTime(), folderErr); err != nil {
		return err
	}
	invite, err := a.findInvite(func() (string, error) { return a.localInviteOrAsk(ctx, folder) })
	if err := cmp.Or(err, a.checkTerminal()); err != nil {
		return err
	}
	var p player
	p.Invite = *invite
	p.Emulation = a.emulation
	if p.Route, err = a.route(invite, 1); err != nil {
		return err
	}
	if err := a.openOutputs(ctx, record.Header{Link: a.link.Name()}, record.Options{}); err != nil {
		return err
	}
	defer a.closeRecording()
	a.log.Begin() // the log says why a client cannot join

	// The seat is identified without the host's address, so that the player can come back by another route.
	_, code, _ := strings.Cut(invite.Reveal(), "/")
	key, claim, err := folder.SeatKey(code, a.room, a.playerName(), strconv.FormatBool(a.watch))
	if err != nil {
		a.log.Debug().Err(err).Msg("cannot save the seat's token, so a restarted client will not get this seat back")
	}
	p.Client = a.clientConfig(key.Token)
	p.Client.Hello.Generation = key.Generation
	p.away = claim.Lend
	run, quit, err := a.play(ctx, p)
	// Delete a new token that never got a seat, or the next join would pick it instead of an older token that has one.
	unused := run == nil && claim != nil && !claim.Inherited
	if unused || quit && run != nil && err == nil {
		claim.Release()
	}
	if run != nil {
		a.addRun(run, err)
	}
	return err
}

// playerName returns --name, or else the user's login name if that is valid.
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

// clientConfig returns the part of a client's config that this process's player and its SSH guests have in common.
func (a *app) clientConfig(token string) client.Config {
	return client.Config{Schema: shooter.Schema, Hello: protocol.Hello{Room: a.room, Token: token}, ConnectTimeout: a.connectTimeout, PeerTimeout: a.peerTimeout}
}

// player says how this process's player reaches a game. The method play adds the rest from the flags.
type player struct {
	live.ClientConfig
	lobbyText []string
	away      func(bool)            // if set, is told whether the terminal has stopped answering
	tuner     *shooter.HostControls // if set, lets the network panel change the host
	keeper    *scores.Keeper        // the host's, if the host is in this process
}

// play joins a game and plays until the player quits, the time is up or the host is lost.
// It returns the measurements, or nil if the client never joined, and whether the player gave up the seat.
func (a *app) play(ctx context.Context, p player) (run *measure.Run, quit bool, err error) {
	name := a.playerName()
	var session *shooter.Session
	meter := measure.NewSharedMeter(measure.MeterConfig{Schema: shooter.Schema, Now: a.clock, Extension: labGame.NewExtension()})
	gauge := meter.AddClient(name, func() measure.WireStats { return session.Client().WireStats() }, a.clock)
	a.tracker = scores.NewTracker(p.keeper)
	p.Clock = a.clock
	p.Faults = a.faults
	p.Headless = a.headless
	p.Tap = a.tap.Tap
	p.OnPanic = a.beforeCrash
	p.Client.Hello.Name = name
	p.Client.Hello.Watch = a.watch
	p.Client.Hello.Bot = a.bot || a.headless
	p.Client.Bot = a.bot
	p.Client.Observe = func(event protocol.Event) {
		gauge(event)
		a.tracker.Observe(event)
		a.clientEvent(client.Source{Number: 1, Name: name}, event)
	}
	session = shooter.NewSession(p.ClientConfig, p.lobbyText)
	session.OnAway = p.away
	session.Controls = p.tuner
	if !a.headless {
		a.log.KeepOffScreen()
	}
	c := session.Client()
	c.Start()
	defer func() { c.Close(quit) }()

	// Leave the terminal alone until the client has joined, so that a refusal is printed as a plain line.
	if err := c.AwaitJoin(ctx); err != nil {
		if ctx.Err() != nil {
			return nil, true, context.Cause(ctx)
		}
		if client.SeatsTaken(err) {
			err = fmt.Errorf("%w, but you can join with --watch", err)
		}
		return nil, true, networkError{lab.WithAddressHint(err, p.Invite, p.Route)}
	}
	a.beginRecording()
	playing, cancel := a.forDuration(ctx)
	defer cancel()
	var terminalErr error
	if a.headless {
		a.printStatus(playing, c, meter)
	} else if terminal, err := term.OpenLocal(); err != nil {
		return nil, true, err
	} else {
		a.screen.Store(terminal)
		terminalErr = session.Show(playing, terminal, a.fps)
	}

	run, _ = meter.Finish()
	run.Carrier = string(c.Traffic.Carrier())
	c.With(func(now time.Duration, core *client.Client) {
		welcome := core.Replica().Welcome()
		run.Describe(model.Setup{Scenario: welcome.Scenario.Name, Difficulty: a.tracker.Difficulty()}, welcome.Settings, a.link.Name(), p.Invite.Address)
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

// printStatus prints a line each second, unless --json is set, until the context ends or the client stops.
func (a *app) printStatus(ctx context.Context, c *live.Client, meter *measure.SharedMeter) {
	var view world.View
	synced := protocol.View{Scene: &view}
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
			core.Replica().View(now, &synced)
			state = view.Round.State.String()
			if core.Silence(now) > 0 {
				state = "reconnecting"
			}
		})
		fmt.Fprintf(a.stdout.queue, "%s  tick %d  wave %d  score %d  entities %d  bullets %d  %s\n",
			state, int64(view.Time), view.Round.Wave, view.Round.TeamScore(), len(view.Sprites), len(view.Bullets), meter.Metrics().LinkSummary())
	}
}
