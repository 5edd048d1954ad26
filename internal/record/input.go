package record

import (
	"bufio"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

var errLongLine = fmt.Errorf("it is longer than %d MiB", maxLineBytes>>20)

// place is where a line starts: so many bytes of text into the gzip member at
// an offset. A plain file is one member.
type place struct {
	member, skip int64
	line         int // from 1
}

// input reads the lines of a file, from any place. It mirrors output.
type input struct {
	file       *io.SectionReader
	compressed *bufio.Reader // nil for a plain file
	gzip       gzip.Reader
	text       *bufio.Reader
	at         place // of the next line; its line is 0 until a seek succeeds
	long       []byte
}

func newInput(file io.ReaderAt, size int64) *input {
	in := &input{file: io.NewSectionReader(file, 0, size), text: bufio.NewReaderSize(nil, bufferBytes)}
	var magic [2]byte
	if _, err := in.file.ReadAt(magic[:], 0); err == nil && magic == [2]byte{0x1f, 0x8b} {
		in.compressed = bufio.NewReaderSize(nil, bufferBytes)
	}
	return in
}

func (in *input) seek(to place) error {
	from := in.at
	in.at = place{}
	switch {
	case in.compressed == nil:
		if _, err := in.file.Seek(to.skip, io.SeekStart); err != nil {
			return err
		}
		in.text.Reset(in.file)
		from = to
	case from.line == 0 || from.member != to.member || from.skip > to.skip:
		if _, err := in.file.Seek(to.member, io.SeekStart); err != nil {
			return err
		}
		in.compressed.Reset(in.file)
		if err := in.openMember(); err != nil {
			return err
		}
		from.skip = 0
	}
	if _, err := io.CopyN(io.Discard, in.text, to.skip-from.skip); err != nil {
		return err
	}
	in.at = to
	return nil
}

// offset returns how much of a gzipped file has been inflated.
func (in *input) offset() int64 {
	read, _ := in.file.Seek(0, io.SeekCurrent) // it cannot fail to stay where it is
	return read - int64(in.compressed.Buffered())
}

// openMember returns io.EOF after the last one.
func (in *input) openMember() error {
	offset := in.offset()
	if err := in.gzip.Reset(in.compressed); err != nil {
		return err
	}
	in.gzip.Multistream(false)
	in.text.Reset(&in.gzip)
	in.at.member, in.at.skip = offset, 0
	return nil
}

// next returns a line, which the call after it overwrites. It returns io.EOF at
// the end, or io.ErrUnexpectedEOF if that comes within a line or a gzip member.
func (in *input) next() (line []byte, at place, err error) {
	at, in.long = in.at, in.long[:0]
	for {
		line, err = in.text.ReadSlice('\n')
		in.at.skip += int64(len(line))
		if len(in.long)+len(line) > maxLineBytes {
			err = errLongLine
			break
		}
		if err != nil || len(in.long) > 0 {
			in.long = append(in.long, line...)
			line = in.long
		}
		if errors.Is(err, io.EOF) && in.compressed != nil {
			if err = in.openMember(); err == nil {
				if len(line) == 0 {
					at = in.at
				}
				continue
			}
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			break
		}
	}
	if errors.Is(err, io.EOF) && len(line) > 0 {
		if err = io.ErrUnexpectedEOF; json.Valid(line) {
			err = nil // it lacks only its line end
		}
	}
	if err != nil {
		in.at = place{}
		return nil, at, err
	}
	in.at.line++
	return line, at, nil
}
