package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/pflag"

	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/live"
	"ghostfire/internal/engine/measure"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/scores"
	"ghostfire/internal/shooter"
	"ghostfire/internal/shooter/checks"
	"ghostfire/render/term"
	"ghostfire/snapshot/model"
	"ghostfire/world"
)

const maxFPS = 240

// seatFlags describe this process's own player.
type seatFlags struct {
	name                 string
	bot, watch, headless bool
	fps                  int
}

func (s *seatFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&s.name, "name", "", "your `NAME` in the game (default: your user name)")
	flags.BoolVar(&s.bot, "bot", false, "let a bot fly your ship")
	flags.IntVar(&s.fps, "fps", 30, "draw at most `N` frames a second")
}

func checkFPS(fps int) error {
	if fps < 1 || fps > maxFPS {
		return fmt.Errorf("--fps is %d: it must be from 1 to %d", fps, maxFPS)
	}
	return nil
}

func (a *app) checkSeat(s *seatFlags) error {
	if s.name == "" {
		s.name = cmp.Or(os.Getenv("USER"), os.Getenv("USERNAME"))
		if s.name == "" || protocol.CheckName("name", s.name) != nil {
			s.name = "player"
		}
	}
	err := cmp.Or(checkFPS(s.fps), protocol.CheckName("name", s.name))
	switch {
	case err != nil:
		return err
	case s.bot && s.watch:
		return errors.New("--bot has no effect with --watch: a watcher has no ship")
	case !s.headless && (!isTerminal(a.stdin) || !a.stdout.terminal):
		return errors.New("the game needs a terminal; without one, use smoke, sim, serve or join --headless")
	}
	return nil
}

// seat is all that it takes to put this process's player in a game.
type seat struct {
	*seatFlags
	config      live.ClientConfig // sit adds what the flags say of the player
	link        string            // its name
	inviteLines []string
	away        func(bool)     // if set, hears whether the terminal has stopped answering
	tuner       *shooter.Tuner // nil unless the network panel may change the host
	duration    time.Duration
	observers   *observers
	keeper      *scores.Keeper  // the host's, if that is in this process
	tracker     *scores.Tracker // sit sets it
}

// client starts the config of a player's client.
func (t timeoutFlags) client(room, token string) client.Config {
	return client.Config{Schema: shooter.Schema, Hello: protocol.Hello{Room: room, Token: token}, ConnectTimeout: t.connect, PeerTimeout: t.peer}
}

// sit plays until the player quits, the time is up or the host is lost. It returns
// the measurements, if the client got in, and whether the seat was given up.
func (a *app) sit(ctx context.Context, s *seat) (run *measure.Run, quit bool, err error) {
	meter := measure.NewSharedMeter(measure.MeterConfig{Schema: shooter.Schema, Now: s.config.Clock, Extension: checks.NewExtension()})
	var session *shooter.Game
	gauge := meter.Client(s.name, func() measure.WireStats { return session.Client().Wire() }, s.config.Clock)
	s.config.Headless = s.headless
	s.config.Tap = a.tap.Tap
	s.config.Crashing = a.beforeCrash
	s.config.Client.Hello.Name = s.name
	s.config.Client.Hello.Watch = s.watch
	s.config.Client.Hello.Bot = s.bot || s.headless
	s.config.Client.Bot = s.bot
	s.tracker = scores.NewTracker(s.keeper)
	a.seat = s
	s.config.Client.Observe = func(event protocol.Event) {
		gauge(event)
		s.tracker.Observe(event)
		s.observers.client(client.Source{Number: 1, Name: s.name}, event)
	}
	session = shooter.New(s.config, s.inviteLines)
	session.Away = s.away
	session.Tuner = s.tuner
	if !s.headless {
		a.log.KeepOffScreen()
	}
	c := session.Client()
	c.Start()
	defer func() { c.Close(quit) }()

	// The terminal is left alone until the client is in, so that a refusal is a plain line.
	select {
	case <-c.Joined():
	case <-c.Done():
		return nil, true, networkError{live.WithAddressHint(c.Err(), s.config.Invite, s.config.Route)}
	case <-ctx.Done():
		return nil, true, context.Cause(ctx)
	}
	s.observers.begin()
	playing, cancel := within(ctx, s.duration)
	defer cancel()
	var gone error
	if s.headless {
		a.printStatus(playing, c, meter)
	} else if terminal, err := term.OpenLocal(); err != nil {
		return nil, true, err
	} else {
		a.screen.Store(terminal)
		gone = session.Show(playing, terminal, s.fps)
	}

	run, _ = meter.Finish()
	run.Carrier = string(c.Traffic.Carrier())
	c.With(func(now time.Duration, core *client.Client) {
		welcome := core.Replica().Welcome()
		run.Describe(model.Setup{Scenario: welcome.Scenario.Name, Difficulty: s.tracker.Difficulty()}, welcome.Settings, s.link, s.config.Invite.Address)
		if core.Err() != nil {
			err = networkError{core.Err()}
		} else if silence := core.Silence(now); silence > 0 && s.headless {
			// A player sees that the host is silent. A script has only the exit code.
			err = networkError{fmt.Errorf("lost the host: it had been silent for %v when the run ended", silence.Round(time.Second))}
		}
	})
	// A player whose SSH connection has dropped will want the seat back.
	return run, gone == nil && !errors.Is(context.Cause(ctx), errHungUp), err
}

// printStatus prints a line a second, until the context ends or the client stops.
func (a *app) printStatus(ctx context.Context, c *live.Client, meter *measure.SharedMeter) {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	var view world.View
	synced := protocol.View{Scene: &view}
	for {
		select {
		case <-ctx.Done():
			return
		case <-c.Done():
			return
		case <-ticker.C:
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
			state, int64(view.Time), view.Round.Wave, view.Round.TeamScore(), len(view.Sprites), len(view.Bullets), meter.Metrics().Brief())
	}
}

// conclude judges a run that has no checks but the user's, and prints those.
func (a *app) conclude(run *measure.Run, requirements []measure.Requirement, err error) {
	run.Require(requirements...)
	a.runs = append(a.runs, run)
	if len(requirements) > 0 && !a.json && err == nil {
		a.printVerdict(run)
	}
}
