package cli

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/rs/zerolog"
	"github.com/spf13/pflag"

	"ghostfire/internal/engine/check"
	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/measure"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/logging"
	"ghostfire/internal/record"
	"ghostfire/internal/server"
	"ghostfire/snapshot/model"
	"ghostfire/world"
)

// observeFlags say what to keep of a run's events.
type observeFlags struct {
	record      string
	overwrite   bool
	recordLimit byteSize // 0 for no limit; only the commands that host register it
	entity      string
	tap         tapFlags // only the commands that speak QUIC register these
}

func (o *observeFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&o.record, "record", "", "record the run to this `FILE`, for replay; gzipped if it ends in .gz")
	flags.BoolVar(&o.overwrite, "overwrite", false, "let --record replace an earlier recording, or write to a pipe")
	flags.StringVar(&o.entity, "entity", "", "trace only the messages about the entity with this `ID`")
}

func (o *observeFlags) entityID() (id world.EntityID, err error) {
	if o.entity == "" {
		return 0, nil
	}
	if _, err := fmt.Sscanf(o.entity+"\n", "%d\n", &id); err != nil || id == 0 {
		return 0, fmt.Errorf("--entity is %q: an id is a whole number from 1", o.entity)
	}
	return id, nil
}

// defaultRecordLimit leaves room on the smallest server disks that are commonly rented.
const defaultRecordLimit = 2 * humanize.GByte

// byteSize is a flag's value such as 2GB or 500MiB.
type byteSize int64

func (s *byteSize) String() string { return humanize.Bytes(uint64(*s)) }
func (s *byteSize) Type() string   { return "size" }

func (s *byteSize) Set(text string) error {
	size, err := humanize.ParseBytes(text)
	if err != nil || size == 0 || size > math.MaxInt64 {
		return errors.New("give a size above 0, such as 500MB or 2GB")
	}
	*s = byteSize(size)
	return nil
}

// observers passes events to the log, and to a recording if there is one.
type observers struct {
	app      *app
	logs     *logging.EventLogger
	recorder *record.Recorder
	found    func(*check.Finding) // nil without a recording
}

// observation says how to observe a run.
type observation struct {
	header   record.Header
	now      func() time.Duration
	entity   world.EntityID
	traceID  func(world.EntityID) string // nil without a trace
	routine  zerolog.Level               // of joins and leaves
	virtual  bool                        // the run can wait for the disk
	hosting  bool                        // the run hosts for people, so only their play is recorded
	restarts bool                        // a supervisor may start the same command again
}

// observe checks that the recording can be made, and leaves the disk alone until begin.
func (a *app) observe(ctx context.Context, flags *observeFlags, how observation) (o *observers, err error) {
	if how.entity == 0 {
		if how.entity, err = flags.entityID(); err != nil {
			return nil, err
		}
	}
	if err := a.openTap(flags.tap); err != nil {
		return nil, err
	}
	o = &observers{app: a, logs: &logging.EventLogger{Log: a.log.Logger, Now: how.now, Entity: how.entity, Routine: how.routine}}
	if flags.record == "" {
		return o, nil
	}
	how.header.Program = programVersion()
	o.recorder, err = record.Create(ctx, flags.record, how.header, record.Options{
		Overwrite: flags.overwrite, Rotate: how.restarts, Limit: int64(flags.recordLimit), PlayOnly: how.hosting,
		Wait: how.virtual, TraceID: how.traceID,
		Began: func(earlier string) {
			if earlier != "" {
				a.log.Info().Str("file", earlier).Msg("set the earlier recording aside")
			}
			a.log.WithLevel(how.routine).Str("file", flags.record).Msg("recording")
		},
		Failed: func(err error) {
			if errors.Is(err, record.ErrLimit) {
				err = fmt.Errorf("%w of %v: remove old recordings or raise --record-limit, and restart", err, &flags.recordLimit)
			}
			a.log.Error().Err(err).Msg("the recording has stopped, and the game goes on")
		},
	})
	o.found = o.recorder.Found
	return o, err
}

// begin says that the run has started, so the recording's file may be made.
func (o *observers) begin() {
	if o.recorder != nil {
		o.recorder.Begin()
	}
}

func header(command string, setup model.Setup, settings protocol.Settings, link string) record.Header {
	return record.Header{
		Command: command, Scenario: setup.Scenario, Difficulty: setup.Difficulty, Seed: setup.Seed,
		Sync: settings.Profile, Settings: settings.Values(), Link: link,
	}
}

func (o *observers) host(who *host.Source, event protocol.Event) {
	o.logs.Host(who, event)
	if o.recorder != nil {
		o.recorder.Host(who, event)
	}
}

func (o *observers) client(who client.Source, event protocol.Event) {
	o.logs.Client(who, event)
	if o.recorder != nil {
		o.recorder.Client(who, event)
	}
}

// clientThatBegins is client, for a run that has started once any of its clients is in the game.
func (o *observers) clientThatBegins(who client.Source, event protocol.Event) {
	if _, playing := event.(*client.Ticked); playing {
		o.begin()
	}
	o.client(who, event)
}

// concluded has the recording say how a run's findings have ended.
func (o *observers) concluded(run *measure.Run) {
	if o.recorder == nil {
		return
	}
	for i := range run.Findings {
		o.recorder.Concluded(&run.Findings[i])
	}
}

func (o *observers) losses() server.Losses {
	losses := server.Losses{DroppedLogLines: o.app.log.Dropped(), FailedLogWrites: o.app.log.Failed()}
	if o.recorder != nil {
		losses.DroppedRecordingLines = o.recorder.Dropped()
		losses.RecordingFailed = o.recorder.Failed()
	}
	return losses
}

func (o *observers) close() {
	if o.recorder == nil {
		return
	}
	if err := o.recorder.Close(); err != nil {
		o.app.unwritten = fmt.Errorf("the recording is incomplete: %w", err)
	}
	if dropped := o.recorder.Dropped(); dropped > 0 {
		o.app.log.Warn().Int64("lines", dropped).Msg("the recording has gaps, since the disk fell behind")
	}
}
