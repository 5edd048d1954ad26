package record

import (
	"compress/gzip"
	"context"
	"errors"
	"io"
	"os"
)

// maxInflation keeps a small hostile file from filling the disk. A recording shrinks about fourfold.
const maxInflation = 30

// scratchFile is a temporary file that goes away when it is closed.
type scratchFile struct{ *os.File }

func (f scratchFile) Close() error {
	err := f.File.Close()
	_ = os.Remove(f.Name()) // only Windows has kept it until now
	return err
}

// unpack swaps a file that another tool has gzipped in one piece for a plain
// copy, since each seek would inflate it from its start. If it cannot, the
// file stays, and is only slower.
func (r *Recording) unpack(ctx context.Context) {
	in := newInput(r.file, r.size)
	if in.compressed == nil || r.readHeader(in) != nil || in.seek(place{skip: memberBytes + maxLineBytes, line: 1}) != nil {
		return
	}
	text, err := gzip.NewReader(io.NewSectionReader(r.file, 0, r.size))
	if err != nil {
		return
	}
	file, err := os.CreateTemp("", "ghostfire-replay-")
	if err != nil {
		return
	}
	_ = os.Remove(file.Name()) // so that not even a killed process leaves it behind
	scratch, size := scratchFile{file}, int64(0)
	for err == nil && ctx.Err() == nil && size <= maxInflation*r.size {
		var n int64
		n, err = io.CopyN(file, text, memberBytes)
		size += n
	}
	if !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
		_ = scratch.Close()
		return
	}
	r.Close()
	r.file, r.size = scratch, size
}
