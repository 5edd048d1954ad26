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
	// gzipOverhead is more than gzip adds to text: a member's header and trailer, and the marker of a flush.
	gzipOverhead = 64
)

// output buffers lines, and may compress them. After its first error it does nothing.
type output struct {
	buffer   *bufio.Writer
	gzip     *gzip.Writer // nil for a plain file
	inMember int
	file     countingWriter
	space    int64 // the most that the file may hold
	pending  int64 // bytes of lines since the last flush
	err      error
}

// countingWriter counts the bytes that are written through it.
type countingWriter struct {
	io.Writer
	count int64
}

func (w *countingWriter) Write(p []byte) (int, error) {
	w.count += int64(len(p))
	return w.Writer.Write(p)
}

func newOutput(file io.Writer, space int64, compress bool) *output {
	o := &output{file: countingWriter{Writer: file}, space: space}
	o.buffer = bufio.NewWriterSize(&o.file, bufferBytes)
	if compress {
		o.gzip, o.err = gzip.NewWriterLevel(o.buffer, gzipLevel)
	}
	return o
}

func (o *output) writeLine(line []byte) {
	line = append(line, '\n')
	if !o.fits(line) {
		o.flush() // to learn what the pending lines really take
		if !o.fits(line) {
			o.err = cmp.Or(o.err, ErrLimit)
		}
	}
	if o.err != nil {
		return
	}
	o.pending += int64(len(line))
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

// fits reports whether a line is sure to fit in the file, even if nothing that is pending compresses.
func (o *output) fits(line []byte) bool {
	return o.file.count+o.pending+int64(len(line))+gzipOverhead <= o.space
}

// flush hands every line so far to the system, where it outlives the process.
func (o *output) flush() {
	if o.err != nil || o.pending == 0 {
		return
	}
	o.pending = 0
	if o.gzip != nil {
		o.err = o.gzip.Flush()
	}
	o.err = cmp.Or(o.err, o.buffer.Flush())
}

func (o *output) close() error {
	var err error
	if o.gzip != nil && o.file.count > 0 {
		err = o.gzip.Close()
	}
	return cmp.Or(err, o.buffer.Flush(), o.err)
}
