package record

import (
	"bufio"
	"cmp"
	"compress/gzip"
	"io"
)

const (
	// memberBytes of lines make one gzip member. A reader can start at any member, and
	// gunzip takes them for one stream.
	memberBytes = 1 << 20
	bufferBytes = 64 << 10
	// gzipLevel is low, since the default takes three times as long from the game's cores to save a tenth.
	gzipLevel = 4
)

// output buffers lines, and may compress them. After its first error it does nothing.
type output struct {
	buffer   *bufio.Writer
	gzip     *gzip.Writer // nil for a plain file
	inMember int
	waiting  bool // there are lines since the last flush
	err      error
}

func newOutput(file io.Writer, compress bool) *output {
	o := &output{buffer: bufio.NewWriterSize(file, bufferBytes)}
	if compress {
		o.gzip, o.err = gzip.NewWriterLevel(o.buffer, gzipLevel)
	}
	return o
}

func (o *output) writeLine(line []byte) {
	if o.err != nil {
		return
	}
	line, o.waiting = append(line, '\n'), true
	if o.gzip == nil {
		_, o.err = o.buffer.Write(line)
		return
	}
	if o.inMember >= memberBytes {
		o.err, o.inMember = o.gzip.Close(), 0
		o.gzip.Reset(o.buffer)
	}
	n, err := o.gzip.Write(line)
	o.inMember, o.err = o.inMember+n, cmp.Or(o.err, err)
}

// flush hands every line so far to the system, where it outlives the process.
func (o *output) flush() {
	if o.err != nil || !o.waiting {
		return
	}
	o.waiting = false
	if o.gzip != nil {
		o.err = o.gzip.Flush()
	}
	o.err = cmp.Or(o.err, o.buffer.Flush())
}

func (o *output) close() error {
	if o.err == nil && o.gzip != nil {
		o.err = o.gzip.Close()
	}
	return cmp.Or(o.err, o.buffer.Flush())
}
