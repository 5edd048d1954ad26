package lab

import (
	"context"
	"fmt"
	"log"

	"github.com/rs/zerolog"

	"ghostfire/internal/engine/check"
	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/measure"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/logging"
	"ghostfire/snapshot/model"
)

// openLog sets up a.Log, and sends the standard logger's lines there too. The log's file is not touched until a.Log.Begin.
func (a *App) openLog(ctx context.Context) error {
	level, err := zerolog.ParseLevel(a.logLevel)
	if err != nil || level == zerolog.NoLevel {
		return fmt.Errorf("unknown log level %q: choose from %s", a.logLevel, a.choiceList("log-level"))
	}
	// Only sim runs in virtual time, and so can afford to wait for a slow reader.
	a.Log, err = logging.Open(ctx, logging.Config{Level: level, Path: a.logFile, Stderr: a.Stderr.queue, Terminal: a.Stderr.terminal, Wait: a.Command == "sim"})
	if err != nil {
		return FlagError("log-file", err)
	}
	log.SetFlags(0)
	log.SetOutput(a.Log.StandardLogWriter())
	return nil
}

// closeLog warns of any lines of stdout that were lost, and closes the log. It does nothing if the log was never
// opened.
func (a *App) closeLog(succeeded bool) error {
	if a.Log == nil {
		return nil
	}
	if succeeded {
		a.Log.Begin() // a command that logged nothing still creates its file
	}
	if lost := a.Stdout.queue.Flush() + a.Stdout.queue.Dropped(); lost > 0 {
		a.Log.Warn().Int64("lines", lost).Msg("lines of stdout were lost, since its reader had stalled")
	}
	return a.Log.Close()
}

// parseEntity parses --entity, the id of the only entity whose messages are logged. With --trace it does nothing,
// because a trace file has its own ids.
func (a *App) parseEntity() error {
	if a.entity == "" || a.Active("trace") {
		return nil
	}
	// The newline makes Sscanf refuse any text after the number.
	if _, err := fmt.Sscanf(a.entity+"\n", "%d\n", &a.Events.Entity); err != nil || a.Events.Entity == 0 {
		return fmt.Errorf("--entity is %q: an id is a whole number from 1", a.entity)
	}
	return nil
}

// Recorder writes a run's events to a file. It is safe for concurrent use.
type Recorder interface {
	// Begin lets the file be created. It is called at least once when the run has started.
	Begin()
	Host(*host.Source, protocol.Event)
	Client(client.Source, protocol.Event)
	// Found and Concluded record a problem when the sync checker finds it, and its final state.
	Found(*check.Finding)
	Concluded(*check.Finding)
	Close() error
	// Dropped counts the lines that were lost because the disk was too slow.
	Dropped() int64
}

// openOutputs sets up the logging of game events, the outputs of --qlog and --key-log, and the recorder if the game
// has one. The recording's file is not touched until beginRecording is called.
func (a *App) openOutputs(ctx context.Context, setup model.Setup, settings protocol.Settings, link string) (err error) {
	a.Events.Schema = a.Schema
	a.Events.Log = a.Log.Logger
	a.Events.Now = a.clock
	a.Events.Routine = zerolog.InfoLevel
	if hasWord("sim smoke", a.Command) {
		a.Events.Routine = zerolog.DebugLevel // nobody needs to hear of bots joining and leaving
	}
	if a.qlogDir != "" {
		err = FlagError("qlog", a.tap.OpenQlogs(a.qlogDir))
	}
	if err == nil && a.keyLog != "" { // second, since it may be in the qlogs' folder
		err = FlagError("key-log", a.tap.OpenKeyLog(a.keyLog))
	}
	if err == nil && a.OpenRecorder != nil {
		a.recorder, err = a.OpenRecorder(ctx, setup, settings, link)
	}
	return err
}

// beginRecording lets the recording's file be created, now that the run has started.
func (a *App) beginRecording() {
	if a.recorder != nil {
		a.recorder.Begin()
	}
}

// hostEvent logs and records one of the host's events.
func (a *App) hostEvent(source *host.Source, event protocol.Event) {
	a.Events.Host(source, event)
	if a.recorder != nil {
		a.recorder.Host(source, event)
	}
}

// clientEvent logs and records one of a client's events.
func (a *App) clientEvent(source client.Source, event protocol.Event) {
	a.Events.Client(source, event)
	if a.recorder != nil {
		a.recorder.Client(source, event)
	}
}

// recordFinding adds a problem that the sync checker has just found to the recording, if there is a recording.
func (a *App) recordFinding(finding *check.Finding) {
	if a.recorder != nil {
		a.recorder.Found(finding)
	}
}

// closeRecording writes the final state of each problem that the sync checker found, and closes the recording. It
// stores a failure in a.outputErr. It does nothing without a recorder.
func (a *App) closeRecording() {
	if a.recorder == nil {
		return
	}
	for _, run := range a.Runs {
		for i := range run.Findings {
			a.recorder.Concluded(&run.Findings[i])
		}
	}
	if err := a.recorder.Close(); err != nil {
		a.outputErr = fmt.Errorf("the recording is incomplete: %w", err)
	}
	if dropped := a.recorder.Dropped(); dropped > 0 {
		a.Log.Warn().Int64("lines", dropped).Msg("the recording has gaps, since the disk fell behind")
	}
}

// addRun checks a run against --require, and adds it to the report. It prints the verdict if --require was given,
// --json was not, and runErr, the error that ended the run, is nil.
func (a *App) addRun(run *measure.Run, runErr error) {
	run.Require(a.requirements...)
	a.Runs = append(a.Runs, run)
	if a.requirements != nil && !a.JSON && runErr == nil {
		writeVerdict(a.Stdout, run)
	}
}
