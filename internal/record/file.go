package record

import (
	"bufio"
	"cmp"
	"compress/gzip"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"ghostfire/internal/logging"
)

const (
	// fileMode keeps recordings private, because they hold room names, and a room's name lets a guest into it.
	fileMode    = 0o600
	bufferBytes = 64 << 10
	// gzipLevel is low, because the default level takes three times the CPU to save a tenth of the size.
	gzipLevel = 4
	// gzipOverhead is more than gzip ever adds to text: its header, its trailer and the marker of a flush.
	gzipOverhead = 64
)

// destination is the path of a new recording, with the options that say what happens to a file that is already there.
type destination struct {
	path string
	Options
}

// check reports what would make open fail, without changing anything on disk. An existing file is refused unless
// Overwrite is set, or it is a regular file that Rotate will rename. No other process may be recording to it.
func (t destination) check() error {
	_, err := os.Stat(t.path)
	regular := isRegular(t.path)
	rotates := regular && t.Rotate
	switch {
	case err == nil && !t.Overwrite && !rotates:
		return fmt.Errorf("%s exists: choose another name, or give --overwrite to replace an earlier recording", t.path)
	case rotates:
		return cmp.Or(t.checkUnlocked(), logging.CheckCreatable(t.path))
	case regular:
		return t.checkUnlocked()
	}
	return logging.CheckWritable(t.path)
}

// checkUnlocked returns an error if the file cannot be written, or if another process is recording to it.
func (t destination) checkUnlocked() error {
	file, err := t.openLocked(0)
	if err != nil {
		return err
	}
	return file.Close()
}

// openLocked opens the file for writing with the given extra flags. It locks a regular file, which keeps
// other recorders out until the file is closed or the process ends, and fails if another recorder has the lock.
func (t destination) openLocked(flags int) (*os.File, error) {
	file, err := os.OpenFile(t.path, os.O_WRONLY|flags, fileMode)
	if err == nil && isRegular(t.path) && !tryLock(file) {
		_ = file.Close()
		return nil, fmt.Errorf("another process is recording to %s: choose another name", t.path)
	}
	return file, err
}

// isRegular reports whether a path names a regular file, and not a pipe or a device.
func isRegular(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// open creates or empties the file. With Options.Rotate it first renames an earlier recording, and counts all
// earlier recordings against Options.Limit; it returns ErrLimit if they leave no space.
func (t destination) open() (_ *output, err error) {
	space := cmp.Or(t.Limit, math.MaxInt64)
	flags, rotatedTo := os.O_CREATE, ""
	if t.Rotate {
		space -= t.earlierBytes()
		if space <= 0 {
			return nil, ErrLimit
		}
		if rotatedTo, err = t.rotate(); err != nil {
			return nil, err
		}
	} else if !t.Overwrite {
		flags |= os.O_EXCL
	}
	file, err := t.openLocked(flags)
	if err != nil {
		return nil, err
	}
	out := newOutput(file, space, strings.EqualFold(filepath.Ext(t.path), ".gz"))
	out.rotatedTo = rotatedTo
	// Empty the file only now that it is locked. A pipe or a device needs neither step.
	if isRegular(t.path) {
		_ = file.Chmod(fileMode) // some file systems have no modes
		out.err = file.Truncate(0)
	}
	return out, nil
}

// splitPath splits "logs/game.jsonl.gz" into "logs/", "game" and ".jsonl.gz".
func (t destination) splitPath() (folder, stem, extension string) {
	folder, name := filepath.Split(t.path)
	stem, _, _ = strings.Cut(name, ".")
	return folder, stem, name[len(stem):]
}

// earlierBytes returns the total size of the file at the path, such as game.jsonl, and of its rotated copies, such as game.1.jsonl.
func (t destination) earlierBytes() (total int64) {
	folder, stem, extension := t.splitPath()
	entries, _ := os.ReadDir(folder + ".") // check has reported a folder that is unusable
	for _, entry := range entries {
		number, hasStem := strings.CutPrefix(entry.Name(), stem)
		number, hasExtension := strings.CutSuffix(number, extension)
		if hasStem && hasExtension && rotationNumber.MatchString(number) {
			total += fileSize(folder + entry.Name())
		}
	}
	return total
}

// rotationNumber matches what rotate inserts into a name, or nothing.
var rotationNumber = regexp.MustCompile(`^(\.\d+)?$`)

// fileSize returns the size of a regular file, and 0 for anything else.
func fileSize(path string) int64 {
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		return info.Size()
	}
	return 0
}

// rotate renames game.jsonl.gz to game.1.jsonl.gz, or to the first such name that is free, and returns that name.
// It returns "" if there is no recording to keep.
func (t destination) rotate() (string, error) {
	if fileSize(t.path) == 0 {
		return "", nil
	}
	if err := t.checkUnlocked(); err != nil {
		return "", err
	}
	_ = os.Chmod(t.path, fileMode) // earlier versions made recordings readable by everyone
	folder, stem, extension := t.splitPath()
	for n := 1; ; n++ {
		name := fmt.Sprintf("%s%s.%d%s", folder, stem, n, extension)
		if _, err := os.Lstat(name); err != nil {
			return name, os.Rename(t.path, name)
		}
	}
}

// output buffers lines, compresses them if necessary, and enforces the size limit. After its first error it writes no more lines.
type output struct {
	file      io.WriteCloser
	rotatedTo string // the new name of the earlier recording, or ""
	space     int64  // how many more bytes the file may take
	unflushed int64  // bytes of lines since the last flush, before compression
	hasLines  bool   // without lines, not even a gzip header may be written
	buffer    *bufio.Writer
	gzip      *gzip.Writer // nil for a plain file
	err       error
}

// newOutput returns an output that writes at most maxBytes to the file, and gzips the lines if compress is set.
func newOutput(file io.WriteCloser, maxBytes int64, compress bool) *output {
	o := &output{file: file, space: maxBytes}
	o.buffer = bufio.NewWriterSize(o, bufferBytes)
	if compress {
		o.gzip, o.err = gzip.NewWriterLevel(o.buffer, gzipLevel)
	}
	return o
}

// Write is called by the buffer. It passes data to the file, and subtracts its size from the space that is left.
func (o *output) Write(data []byte) (int, error) {
	o.space -= int64(len(data))
	return o.file.Write(data)
}

// writeLine buffers a line and its line end. If the line might not fit in the space that is left, even
// uncompressed, it sets o.err to ErrLimit instead. It does nothing once o.err is set.
func (o *output) writeLine(line []byte) {
	line = append(line, '\n')
	// o.space is the number of bytes left under the size limit, and does not yet count the unflushed lines.
	needed := int64(len(line)) + gzipOverhead
	if o.unflushed+needed > o.space {
		o.flush() // to learn how much the unflushed lines take after compression
	}
	if needed > o.space {
		o.err = cmp.Or(o.err, ErrLimit)
	}
	if o.err != nil {
		return
	}
	o.hasLines = true
	o.unflushed += int64(len(line))
	if o.gzip != nil {
		_, o.err = o.gzip.Write(line)
	} else {
		_, o.err = o.buffer.Write(line)
	}
}

// flush passes all lines to the operating system, where they survive a crash of the process.
func (o *output) flush() {
	if o.err != nil || o.unflushed == 0 {
		return
	}
	o.unflushed = 0
	if o.gzip != nil {
		o.err = o.gzip.Flush()
	}
	o.err = cmp.Or(o.err, o.buffer.Flush())
}

// close finishes and closes the file, and returns the error that stopped the output, if any.
func (o *output) close() error {
	var err error
	if o.gzip != nil && o.hasLines {
		err = o.gzip.Close()
	}
	return cmp.Or(err, o.buffer.Flush(), o.file.Close(), o.err)
}
