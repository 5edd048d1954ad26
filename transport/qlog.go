//go:build !js

package transport

import (
	"bytes"
	"context"
	"fmt"

	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/qlogwriter"
)

// qlogChunk holds about a tenth of a second of a game's events.
const qlogChunk = 4 << 10

// trace is the quic.Config.Tracer. It sends a connection's events to its meter, and to a qlog file if the tap wants one.
func (t Tap) trace(ctx context.Context, isClient bool, id quic.ConnectionID) qlogwriter.Trace {
	m := meterOf(ctx)
	if t.Qlog == nil {
		return m
	}
	side := "server"
	if isClient {
		side = "client"
	}
	appendRecords := t.Qlog(fmt.Sprintf("%s_%s.sqlog", id, side))
	if appendRecords == nil {
		return m
	}
	file := qlogwriter.NewConnectionFileSeq(&qlogBuffer{appendRecords: appendRecords}, isClient, id)
	go file.Run() // until the connection closes the file
	return teeTrace{meter: m, file: file}
}

// teeTrace passes each event to both a meter and a qlog file. Like meter, it is also its own qlogwriter.Recorder.
type teeTrace struct {
	meter               *meter
	file                qlogwriter.Trace
	qlogwriter.Recorder // the file's; AddProducer sets it
}

// AddProducer implements qlogwriter.Trace.
func (t teeTrace) AddProducer() qlogwriter.Recorder {
	t.Recorder = t.file.AddProducer()
	return t
}

// RecordEvent implements qlogwriter.Recorder.
func (t teeTrace) RecordEvent(event qlogwriter.Event) {
	t.meter.RecordEvent(event)
	t.Recorder.RecordEvent(event)
}

// qlogBuffer collects the JSON tokens that quic-go writes one by one, and passes them on as whole records.
type qlogBuffer struct {
	appendRecords func([]byte)
	pending       []byte
}

// Write buffers a piece of JSON. Once the buffer is full, it passes the buffer on at the
// next end of a record, which is the only place where a line feed occurs.
func (b *qlogBuffer) Write(token []byte) (int, error) {
	b.pending = append(b.pending, token...)
	if len(b.pending) >= qlogChunk && bytes.HasSuffix(token, []byte("\n")) {
		b.appendRecords(b.pending)
		b.pending = b.pending[:0]
	}
	return len(token), nil
}

// Close passes on the records that are still buffered.
func (b *qlogBuffer) Close() error {
	b.appendRecords(b.pending)
	return nil
}
