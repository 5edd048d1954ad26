package cli

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/rs/zerolog"

	"ghostfire/internal/engine/check"
	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/measure"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/lab"
	"ghostfire/internal/logging"
	"ghostfire/internal/record"
	"ghostfire/internal/server"
	"ghostfire/snapshot/model"
)

// openLog sets up a.log, and sends the standard logger's lines there too. The log's file is not touched until a.log.Begin.
func (a *app) openLog(ctx context.Context) error {
	level, err := zerolog.ParseLevel(a.logLevel)
	if err != nil || level == zerolog.NoLevel {
		return fmt.Errorf("unknown log level %q: choose from %s", a.logLevel, choiceList("log-level"))
	}
	// Only sim runs in virtual time, and so can afford to wait for a slow reader.
	a.log, err = logging.Open(ctx, logging.Config{Level: level, Path: a.logFile, Stderr: a.stderr.queue, Terminal: a.stderr.terminal, Wait: a.command == "sim"})
	if err != nil {
		return lab.FlagError("log-file", err)
	}
	log.SetFlags(0)
	log.SetOutput(a.log.StandardLogWriter())
	return nil
}

// closeLog warns of any lines of stdout that were lost, and closes the log. It does nothing if the log was never
// opened.
func (a *app) closeLog(succeeded bool) error {
	if a.log == nil {
		return nil
	}
	if succeeded {
		a.log.Begin() // a command that logged nothing still creates its file
	}
	if lost := a.stdout.queue.Flush() + a.stdout.queue.Dropped(); lost > 0 {
		a.log.Warn().Int64("lines", lost).Msg("lines of stdout were lost, since its reader had stalled")
	}
	return a.log.Close()
}

// parseEntity parses --entity, the id of the only entity whose messages are logged. With --trace it does nothing,
// because a trace file has its own ids.
func (a *app) parseEntity() error {
	if a.entity == "" || a.traceFile != "" {
		return nil
	}
	// The newline makes Sscanf refuse any text after the number.
	if _, err := fmt.Sscanf(a.entity+"\n", "%d\n", &a.events.Entity); err != nil || a.events.Entity == 0 {
		return fmt.Errorf("--entity is %q: an id is a whole number from 1", a.entity)
	}
	return nil
}

// newHeader returns the header of a recording.
func newHeader(setup model.Setup, settings protocol.Settings, link string) record.Header {
	return record.Header{
		Scenario: setup.Scenario, Difficulty: setup.Difficulty, Seed: setup.Seed,
		Sync: settings.Profile, Settings: settings.Values(), Link: link,
	}
}

// openOutputs sets up the logging of game events, and the outputs of --qlog, --key-log and --record. It checks that the
// recording can be made, but does not touch its file until beginRecording is called.
func (a *app) openOutputs(ctx context.Context, header record.Header, options record.Options) (err error) {
	a.events.Log = a.log.Logger
	a.events.Now = a.clock
	a.events.Routine = zerolog.InfoLevel
	if hasWord("sim smoke", a.command) {
		a.events.Routine = zerolog.DebugLevel // nobody needs to hear of bots joining and leaving
	}
	if a.qlogDir != "" {
		err = lab.FlagError("qlog", a.tap.OpenQlogs(a.qlogDir))
	}
	if err == nil && a.keyLog != "" { // second, since it may be in the qlogs' folder
		err = lab.FlagError("key-log", a.tap.OpenKeyLog(a.keyLog))
	}
	if err != nil || a.recordFile == "" {
		return err
	}
	header.Command = a.command
	header.Program = programVersion()
	options.Overwrite = a.overwrite
	options.Began = func(earlier string) {
		if earlier != "" {
			a.log.Info().Str("file", earlier).Msg("set the earlier recording aside")
		}
		a.log.WithLevel(a.events.Routine).Str("file", a.recordFile).Msg("recording")
	}
	options.Failed = func(err error) {
		if errors.Is(err, record.ErrLimit) {
			err = fmt.Errorf("%w of %v: remove old recordings or raise --record-limit, and restart", err, &a.recordLimit)
		}
		a.log.Error().Err(err).Msg("the recording has stopped, and the game goes on")
	}
	a.recorder, err = record.Create(ctx, a.recordFile, header, options)
	return err
}

// beginRecording lets the recording's file be created, now that the run has started.
func (a *app) beginRecording() {
	if a.recorder != nil {
		a.recorder.Begin()
	}
}

// hostEvent logs and records one of the host's events.
func (a *app) hostEvent(source *host.Source, event protocol.Event) {
	a.events.Host(source, event)
	if a.recorder != nil {
		a.recorder.Host(source, event)
	}
}

// clientEvent logs and records one of a client's events.
func (a *app) clientEvent(source client.Source, event protocol.Event) {
	a.events.Client(source, event)
	if a.recorder != nil {
		a.recorder.Client(source, event)
	}
}

// recordFinding adds a problem that the sync checker has just found to the recording, if there is a recording.
func (a *app) recordFinding(finding *check.Finding) {
	if a.recorder != nil {
		a.recorder.Found(finding)
	}
}

// closeRecording writes the final state of each problem that the sync checker found, and closes the recording. It
// stores a failure in a.outputErr. It does nothing without --record.
func (a *app) closeRecording() {
	if a.recorder == nil {
		return
	}
	for _, run := range a.runs {
		for i := range run.Findings {
			a.recorder.Concluded(&run.Findings[i])
		}
	}
	if err := a.recorder.Close(); err != nil {
		a.outputErr = fmt.Errorf("the recording is incomplete: %w", err)
	}
	if dropped := a.recorder.Dropped(); dropped > 0 {
		a.log.Warn().Int64("lines", dropped).Msg("the recording has gaps, since the disk fell behind")
	}
}

// outputLosses counts what the log and the recording have lost, for a host's metrics.
func (a *app) outputLosses() server.Losses {
	losses := server.Losses{DroppedLogLines: a.log.Dropped(), FailedLogWrites: a.log.Failed()}
	if a.recorder != nil {
		losses.DroppedRecordingLines = a.recorder.Dropped()
		losses.RecordingFailed = a.recorder.Failed()
	}
	return losses
}

// addRun checks a run against --require, and adds it to the report. It prints the verdict if --require was given,
// --json was not, and runErr, the error that ended the run, is nil.
func (a *app) addRun(run *measure.Run, runErr error) {
	run.Require(a.requirements...)
	a.runs = append(a.runs, run)
	if a.requirements != nil && !a.json && runErr == nil {
		lab.WriteVerdict(a.stdout, run)
	}
}
