package cli

import (
	"fmt"
	"time"

	"github.com/rs/zerolog"
	"github.com/spf13/pflag"

	"ghostfire/internal/lab/logs"
	"ghostfire/internal/lab/record"
	"ghostfire/snapshot"
	"ghostfire/snapshot/audit"
	"ghostfire/snapshot/client"
	"ghostfire/snapshot/host"
	"ghostfire/world"
)

// observeFlags say what to keep of a run's events.
type observeFlags struct {
	record    string
	overwrite bool
	entity    string
}

func (o *observeFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&o.record, "record", "", "record the run to this `FILE`, for replay; gzipped if it ends in .gz")
	flags.BoolVar(&o.overwrite, "overwrite", false, "let --record replace a file")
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

// observers passes events to the log, and to a recording if there is one.
type observers struct {
	logs     *logs.Events
	recorder *record.Recorder
	found    func(*audit.Finding) // nil without a recording
}

// observation says how to observe a run.
type observation struct {
	header  record.Header
	now     func() time.Duration
	entity  world.EntityID
	routine zerolog.Level // of joins and leaves
	virtual bool          // the run can wait for the disk
}

func (a *app) observe(flags *observeFlags, how observation) (o *observers, err error) {
	if how.entity == 0 {
		if how.entity, err = flags.entityID(); err != nil {
			return nil, err
		}
	}
	o = &observers{logs: &logs.Events{Log: a.logging.Logger, Now: how.now, Entity: how.entity, Routine: how.routine}}
	if flags.record != "" {
		how.header.Program = programVersion()
		o.recorder, err = record.Create(flags.record, how.header, record.Options{
			Overwrite: flags.overwrite, Wait: how.virtual,
			Failed: func(err error) { a.logging.Error().Err(err).Msg("the recording has stopped, and the game goes on") },
		})
		o.found = o.recorder.Found
	}
	return o, err
}

func header(command string, setup snapshot.Setup, settings snapshot.Settings, link string) record.Header {
	return record.Header{Command: command, Scenario: setup.Scenario, Seed: setup.Seed, Sync: settings.Profile, Settings: settings.Values(), Link: link}
}

func (o *observers) host(who *host.Who, event snapshot.Event) {
	o.logs.Host(who, event)
	if o.recorder != nil {
		o.recorder.Host(who, event)
	}
}

func (o *observers) client(who client.Who, event snapshot.Event) {
	o.logs.Client(who, event)
	if o.recorder != nil {
		o.recorder.Client(who, event)
	}
}

func (o *observers) close() {
	if o.recorder == nil {
		return
	}
	if err := o.recorder.Close(); err != nil {
		o.logs.Log.Error().Err(err).Msg("the recording is incomplete")
	}
}
