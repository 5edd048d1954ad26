package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/lab"
	"ghostfire/internal/record"
	"ghostfire/internal/server"
	"ghostfire/internal/shooter"
	"ghostfire/internal/trace"
	"ghostfire/render/term"
	"ghostfire/snapshot"
	"ghostfire/snapshot/model"
)

// openRecorder checks that the recording of --record can be made, and returns its recorder. Without that flag it returns nil.
func (a *app) openRecorder(ctx context.Context, setup model.Setup, settings protocol.Settings, link string) (_ lab.Recorder, err error) {
	if a.recordFile == "" {
		return nil, nil
	}
	header := record.Header{
		Command: a.Command, Program: a.Version, Host: a.HostName(),
		Scenario: setup.Scenario, Difficulty: setup.Difficulty, Seed: setup.Seed, Sync: settings.Profile, Link: link,
	}
	if a.Command != "join" { // a client learns the settings from its host
		header.Settings = settings.Values()
	}
	if a.traceID != nil {
		header.Scenario = "trace"
	}
	// A supervisor may restart serve with the same flags, so serve keeps earlier recordings under other names.
	options := record.Options{Overwrite: a.overwrite, Rotate: a.Command == "serve", Wait: a.Command == "sim", TraceID: a.traceID}
	if header.Host != "" {
		options.PlayOnly, options.Limit = true, int64(a.recordLimit)
	}
	options.Began = func(earlier string) {
		if earlier != "" {
			a.Log.Info().Str("file", earlier).Msg("set the earlier recording aside")
		}
		a.Log.WithLevel(a.Events.Routine).Str("file", a.recordFile).Msg("recording")
	}
	options.Failed = func(err error) {
		if errors.Is(err, record.ErrLimit) {
			err = fmt.Errorf("%w of %v: remove old recordings or raise --record-limit, and restart", err, &a.recordLimit)
		}
		a.Log.Error().Err(err).Msg("the recording has stopped, and the game goes on")
	}
	if a.recorder, err = record.Create(ctx, a.recordFile, header, options); err != nil {
		return nil, err
	}
	return a.recorder, nil
}

// recordingOutput describes the recording for a host's metrics, which stay at zero without --record.
func (a *app) recordingOutput() server.Output {
	if a.recorder == nil {
		zero := func() int64 { return 0 }
		return server.Output{Name: "recording", Failures: zero, Dropped: zero}
	}
	return server.Output{Name: "recording", Failures: a.recorder.Failures, Dropped: a.recorder.Dropped}
}

// runReplay implements the replay command. It shows a recording interactively, prints one tick with --at, or lists
// suspected sync errors with --check. Suspected errors fail the command through its exit code, with no error message.
func (a *app) runReplay(ctx context.Context) error {
	a.replay.Files = a.Args
	a.replay.JSON = a.JSON
	a.replay.FPS = a.fps
	if a.Given("at") {
		tick, err := a.ParseAt()
		if err != nil {
			return err
		}
		a.replay.At = &tick
	} else if !a.replay.Check {
		a.Log.KeepOffScreen()
	}
	switch err := record.Replay(ctx, a.replay, a.Stdout); {
	case errors.Is(err, record.ErrSuspects):
		a.Failed = true
		return nil
	case errors.Is(err, term.ErrNoTerminal):
		return errors.New("replay needs a terminal; without one, use --at TICK or --check")
	default:
		return err
	}
}

// useTrace makes the study replay the recorded motion in the --trace file instead of running the game. A single watcher
// receives the motion, until the trace ends or --duration is up. It also looks up --entity among the trace's ids.
// Without --trace it does nothing.
func (a *app) useTrace(study *lab.Study) (err error) {
	if a.traceFile == "" {
		return nil
	}
	if a.trace.Columns, err = trace.ParseColumns(a.traceColumns); err != nil {
		return lab.FlagError("trace-columns", err)
	}
	file, err := os.Open(a.traceFile)
	if err != nil {
		return lab.FlagError("trace", err)
	}
	defer file.Close()
	motion, err := trace.Read(file, a.trace)
	if err != nil {
		return fmt.Errorf("%s: %w", a.traceFile, err)
	}
	study.Game.Schema = shooter.SchemaWithWorld(func(snapshot.Room) shooter.World { return motion.Play() })
	study.TraceID, a.traceID = motion.Name, motion.Name
	study.Summary.Trace = motion.Summary()
	study.Watch = true
	study.Clients = 1
	study.Base.FromFirstClient = true
	if length := cmp.Or(motion.Duration(), time.Nanosecond); !a.Given("duration") || length < study.Base.Duration {
		study.Base.Duration = length
	}
	entity := a.Value("entity")
	if entity == "" {
		return nil
	}
	var found bool
	if study.Base.Entity, found = motion.EntityID(entity); !found {
		return fmt.Errorf("--entity is %q, and %s has no such id", entity, a.traceFile)
	}
	return nil
}
