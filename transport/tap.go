package transport

import (
	"context"
	"io"

	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/qlogwriter"
)

// Tap opens connections to outside tools, on any carrier. Its zero value shows nothing.
// Its parts are called from connections' own goroutines, and must not block.
type Tap struct {
	// KeyLog is given TLS secrets, in the format of SSLKEYLOGFILE. They reveal the traffic, and so the invite.
	KeyLog io.Writer
	// Qlog returns the log of a new connection's events, or nil. Package qlogfile makes one.
	Qlog Qlog
}

// Qlog starts a connection's log of events.
type Qlog func(isClient bool, id quic.ConnectionID) qlogwriter.Trace

// trace gives a connection's events to its meter, and to a qlog if there is one.
func (t Tap) trace(ctx context.Context, isClient bool, id quic.ConnectionID) qlogwriter.Trace {
	m := meterOf(ctx)
	if t.Qlog == nil {
		return m
	}
	if log := t.Qlog(isClient, id); log != nil {
		return tappedTrace{m, log}
	}
	return m
}

type tappedTrace struct {
	meter *meter
	log   qlogwriter.Trace
}

// AddProducer implements qlogwriter.Trace.
func (t tappedTrace) AddProducer() qlogwriter.Recorder {
	return tappedRecorder{t.meter, t.log.AddProducer()}
}

type tappedRecorder struct {
	meter *meter
	qlogwriter.Recorder
}

// RecordEvent implements qlogwriter.Recorder.
func (r tappedRecorder) RecordEvent(event qlogwriter.Event) {
	r.meter.RecordEvent(event)
	r.Recorder.RecordEvent(event)
}
