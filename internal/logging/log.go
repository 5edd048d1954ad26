package logging

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/rs/zerolog"
)

// maxHeldBytes bounds the lines that wait for a start to succeed, or for the game to leave the screen.
const maxHeldBytes = 16 << 10

// Ticks are 22 ms apart, so whole seconds would not order the lines of two logs.
func init() { zerolog.TimeFieldFormat = "2006-01-02T15:04:05.000Z07:00" }

// Config says where a log goes.
type Config struct {
	Level    zerolog.Level
	Path     string // of a file, in place of Stderr
	Stderr   *AsyncWriter
	Terminal bool // Stderr is one
	// Wait makes the caller wait for a slow reader, where otherwise lines are dropped. It is for virtual time.
	Wait bool
}

// Log sends zerolog's lines where they belong, which is never the game's screen. It is safe for concurrent use.
type Log struct {
	zerolog.Logger
	config Config
	file   *file // nil for stderr
	queue  *AsyncWriter
	out    io.Writer
	stderr io.Writer // takes JSON, as out does

	mu      sync.Mutex // never held across a write
	holding bool
	keep    zerolog.Level // the least that is held, and not dropped
	held    []byte
}

// Open checks that the log's file can be written, and leaves it alone until Begin. The end of ctx ends Config.Wait.
func Open(ctx context.Context, config Config) (*Log, error) {
	l := &Log{config: config, queue: config.Stderr, stderr: config.Stderr}
	if config.Path != "" {
		if err := CheckWritable(config.Path); err != nil {
			return nil, err
		}
		l.file = &file{path: config.Path}
		l.queue = NewAsyncWriter(l.file)
		l.hold(zerolog.TraceLevel)
	}
	l.out = l.queue
	if config.Wait {
		l.out = l.queue.Blocking(ctx)
	}
	if config.Terminal {
		l.stderr = forPeople(l.stderr)
	}
	if config.Terminal && l.file == nil {
		l.out = forPeople(l.out)
	}
	l.Logger = zerolog.New(router{l}).Level(config.Level).With().Timestamp().Logger()
	return l, nil
}

func forPeople(out io.Writer) io.Writer {
	return zerolog.ConsoleWriter{Out: out, TimeFormat: "15:04:05.000", NoColor: os.Getenv("NO_COLOR") != ""}
}

// router is a log as zerolog's writer.
type router struct{ log *Log }

func (r router) Write(line []byte) (int, error) { return r.WriteLevel(zerolog.NoLevel, line) }

// WriteLevel never fails, because zerolog would report that straight to stderr. The queue counts failures.
func (r router) WriteLevel(level zerolog.Level, line []byte) (int, error) {
	if !r.log.takeHeld(level, line) {
		r.log.noteLoss()
		_, _ = r.log.out.Write(line)
	}
	return len(line), nil
}

// noteLoss marks a hole in the log, once lines get through again.
func (l *Log) noteLoss() {
	if lost := l.queue.takeLosses(); lost > 0 {
		l.Warn().Int64("lines", lost).Msg("log lines were lost")
	}
}

func (l *Log) hold(keep zerolog.Level) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.holding = true
	l.keep = keep
}

// takeHeld reports whether lines are being held, and then keeps this one if it is wanted.
func (l *Log) takeHeld(level zerolog.Level, line []byte) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.holding && level >= l.keep && len(l.held) < maxHeldBytes {
		l.held = append(l.held, line...)
	}
	return l.holding
}

func (l *Log) release(to io.Writer) {
	l.mu.Lock()
	held := l.held
	l.held = nil
	l.holding = false
	l.mu.Unlock()
	for line := range bytes.Lines(held) {
		_, _ = to.Write(line) // the queue counts failures
	}
}

// Begin makes the log's file, now that the command has started, and writes what was logged so far.
// If it is never called, Close gives those lines to stderr.
func (l *Log) Begin() {
	if l.file != nil {
		l.touch()
		l.release(l.out)
	}
}

// touch has the file opened, though there may be nothing to log.
func (l *Log) touch() { _, _ = l.queue.Write([]byte{}) }

// Reopen goes on in whatever file has the log's path now. If that cannot be written, the old one stays in use.
func (l *Log) Reopen() {
	if l.file == nil {
		return
	}
	if err := CheckWritable(l.file.path); err != nil {
		l.Error().Err(err).Msg("cannot reopen the log")
		return
	}
	l.file.stale.Store(true)
	l.touch()
	l.Info().Msg("reopened the log")
}

// KeepOffScreen drops what would be logged to the terminal from now on, but for errors, which Close prints.
func (l *Log) KeepOffScreen() {
	if l.config.Terminal && l.file == nil {
		l.hold(zerolog.ErrorLevel)
		l.queue.Flush()
	}
}

// StandardLogWriter returns a writer for what libraries, such as quic-go, write through the standard log package.
func (l *Log) StandardLogWriter() io.Writer { return library{l} }

type library struct{ log *Log }

func (w library) Write(line []byte) (int, error) {
	w.log.Warn().Str("text", string(bytes.TrimSpace(line))).Msg("a library warns")
	return len(line), nil
}

// Dropped returns how many lines were dropped because the reader was too slow.
func (l *Log) Dropped() int64 { return l.queue.Dropped() }

// Failed returns how many lines could not be written.
func (l *Log) Failed() int64 { return l.queue.Failed() }

// Flush waits briefly for the lines that are queued.
func (l *Log) Flush() { l.queue.Flush() }

// Close tells stderr of lines that the file has lost. With Config.Wait any loss is an error instead.
func (l *Log) Close() error {
	l.release(l.stderr)
	l.noteLoss()
	lost := l.queue.Flush() + l.Dropped() + l.Failed()
	if l.file != nil {
		l.queue.Close()
		l.file.close()
	}
	err := l.queue.Err()
	if l.config.Wait && err != nil {
		return fmt.Errorf("cannot write the log: %w", err)
	}
	if l.file != nil && lost > 0 {
		note := zerolog.New(l.stderr).With().Timestamp().Logger()
		note.Warn().Err(err).Str("file", l.file.path).Int64("lines", lost).Msg("log lines were lost")
	}
	return nil
}
