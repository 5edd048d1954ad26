// Package qlogfile encodes connections' events as qlog. It is apart from package transport so that the browser's client is built without it.
package qlogfile

import (
	"bytes"
	"fmt"
	"sync/atomic"

	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/qlogwriter"

	"ghostfire/transport"
)

// chunkSize is about a tenth of a second of a game's events.
const chunkSize = 4 << 10

// New returns a qlog that gives each of the first so many connections a file, named as quic-go's tools expect.
// AppendTo is given whole records, so it may drop some. It must not block, nor keep them.
func New(most int64, appendTo func(name string, records []byte)) transport.Qlog {
	var opened atomic.Int64
	return func(isClient bool, id quic.ConnectionID) qlogwriter.Trace {
		if opened.Add(1) > most {
			return nil
		}
		side := "server"
		if isClient {
			side = "client"
		}
		trace := qlogwriter.NewConnectionFileSeq(&file{name: fmt.Sprintf("%s_%s.sqlog", id, side), appendTo: appendTo}, isClient, id)
		go trace.Run() // until the connection closes it
		return trace
	}
}

// file gathers what the encoder writes token by token. A line feed ends a record, and is nowhere else.
type file struct {
	name     string
	appendTo func(name string, records []byte)
	pending  bytes.Buffer
}

func (f *file) Write(token []byte) (int, error) {
	f.pending.Write(token)
	if f.pending.Len() >= chunkSize && bytes.HasSuffix(token, []byte{'\n'}) {
		f.flush()
	}
	return len(token), nil
}

func (f *file) Close() error {
	f.flush()
	return nil
}

func (f *file) flush() {
	f.appendTo(f.name, f.pending.Bytes())
	f.pending.Reset()
}
