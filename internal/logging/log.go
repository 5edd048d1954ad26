// Package logging writes the program's logs without ever blocking a game.
//
//   - [Log] sends zerolog's lines to a file or to stderr.
//   - [EventLogger] turns the events of hosts and clients into log lines. Recordings use the same descriptions of events.
//   - [TapFiles] writes qlogs and the TLS key log.
//   - [AsyncWriter] is the queue behind all of them, and behind stdout and stderr.
package logging

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"

	"github.com/rs/zerolog"
)

// maxHeldBytes bounds the lines that are held back during start-up, or while the game is on the screen.
const maxHeldBytes = 16 << 10

// Ticks are 22 ms apart, so timestamps need milliseconds to order the lines of two logs.
func init() { zerolog.TimeFieldFormat = "2006-01-02T15:04:05.000Z07:00" }

// Config says where a log goes.
type Config struct {
	Level    zerolog.Level
	Path     string // the log file, or "" to log to Stderr
	Stderr   *AsyncWriter
	Terminal bool // Stderr is a terminal
	// Wait blocks the caller when the reader is slow, instead of dropping lines. It is for runs in virtual time.
	Wait bool
}

// Log is a zerolog.Logger that writes to a file or to stderr. It is safe for concurrent use.
type Log struct {
	zerolog.Logger
	config Config
	async  *AsyncWriter // config.Stderr, or the file's own writer
	file   *os.File     // nil until opened; only async's goroutine uses it
	// out receives the JSON lines, and stderr receives any that are still held back at Close.
	out, stderr  io.Writer
	reportedLost atomic.Int64 // lost lines that the log has already reported

	mu        sync.Mutex // guards the fields below, and is never held during a write
	holding   bool
	holdLevel zerolog.Level // while holding, lines below this level are discarded
	held      []byte
}

// Open returns a log that writes JSON lines to a file or to stderr, or readable lines if stderr is a terminal. It checks that
// the file can be written, but keeps the lines in memory and creates no file until Begin. Config.Wait stops applying when ctx ends.
func Open(ctx context.Context, config Config) (*Log, error) {
	l := &Log{config: config, async: config.Stderr, stderr: config.Stderr}
	if l.toFile() {
		if err := CheckWritable(config.Path); err != nil {
			return nil, err
		}
		l.async = NewAsyncWriter(writerFunc(l.appendToFile))
		l.hold(zerolog.TraceLevel)
	}
	l.out = l.async
	if config.Wait {
		l.out = l.async.Blocking(ctx)
	}
	if config.Terminal {
		l.stderr = consoleWriter(l.stderr)
	}
	if config.Terminal && !l.toFile() {
		l.out = consoleWriter(l.out)
	}
	l.Logger = zerolog.New(levelWriter{l}).Level(config.Level).With().Timestamp().Logger()
	return l, nil
}

// toFile reports whether the log goes to a file instead of to stderr.
func (l *Log) toFile() bool { return l.config.Path != "" }

// consoleWriter formats JSON log lines for people to read.
func consoleWriter(out io.Writer) io.Writer {
	return zerolog.ConsoleWriter{Out: out, TimeFormat: "15:04:05.000", NoColor: os.Getenv("NO_COLOR") != ""}
}

// appendToFile writes a line to the log file, which it opens if necessary. Only the async writer's goroutine calls it.
func (l *Log) appendToFile(line []byte) error {
	if err := l.openFile(); err != nil {
		return err
	}
	_, err := l.file.Write(line)
	return err
}

// openFile opens the log file unless it is open. It runs on the async writer's
// goroutine, because opening a named pipe blocks until the pipe has a reader.
func (l *Log) openFile() (err error) {
	if l.file == nil {
		l.file, err = os.OpenFile(l.config.Path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	}
	return err
}

// closeFile closes the log file if it is open. The next line opens it again.
func (l *Log) closeFile() error {
	_ = l.file.Close() // nothing is buffered, and a nil file only returns an error
	l.file = nil
	return nil
}

// levelWriter is the writer that zerolog calls with each line.
type levelWriter struct{ log *Log }

// Write handles a line that has no level.
func (w levelWriter) Write(line []byte) (int, error) { return w.WriteLevel(zerolog.NoLevel, line) }

// WriteLevel passes a line to the log's output, unless lines are being held back. It never returns
// an error, because zerolog would print that straight to stderr. The async writer counts failures instead.
func (w levelWriter) WriteLevel(level zerolog.Level, line []byte) (int, error) {
	if !w.log.holdLine(level, line) {
		w.log.reportLostLines()
		_, _ = w.log.out.Write(line)
	}
	return len(line), nil
}

// reportLostLines logs how many lines were dropped or failed since the last such report. It does nothing while
// writes are failing or the queue is more than half full, because the report would probably be lost too.
func (l *Log) reportLostLines() {
	if l.async.failing.Load() || len(l.async.queue) > queueLength/2 {
		return
	}
	reported, lost := l.reportedLost.Load(), l.Dropped()+l.Failed()
	if lost > reported && l.reportedLost.CompareAndSwap(reported, lost) {
		l.Warn().Int64("lines", lost-reported).Msg("log lines were lost")
	}
}

// hold keeps lines of the given level and above in memory until release, and discards the rest.
func (l *Log) hold(level zerolog.Level) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.holding = true
	l.holdLevel = level
}

// holdLine reports whether lines are being held back. If so, it has kept or discarded the line.
func (l *Log) holdLine(level zerolog.Level, line []byte) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.holding && level >= l.holdLevel && len(l.held) < maxHeldBytes {
		l.held = append(l.held, line...)
	}
	return l.holding
}

// release stops holding lines back, and writes the held lines to out.
func (l *Log) release(out io.Writer) {
	l.mu.Lock()
	held := l.held
	l.held = nil
	l.holding = false
	l.mu.Unlock()
	for line := range bytes.Lines(held) {
		_, _ = out.Write(line) // the async writer counts failures
	}
}

// Begin creates the log file once the command has started successfully, and writes the lines logged so far.
// If Begin is never called, Close writes those lines to stderr.
func (l *Log) Begin() {
	if l.toFile() {
		l.async.submit(l.openFile)
		l.release(l.out)
	}
}

// Reopen switches to the file that has the log's path now, as log rotation needs.
// If that path cannot be written, the old file stays in use.
func (l *Log) Reopen() {
	if !l.toFile() {
		return
	}
	if err := CheckWritable(l.config.Path); err != nil {
		l.Error().Err(err).Msg("cannot reopen the log")
		return
	}
	l.async.submit(l.closeFile)
	l.async.submit(l.openFile)
	l.Info().Msg("reopened the log")
}

// KeepOffScreen stops logging to the terminal, which the game is about to draw on. Errors are kept for Close to print.
func (l *Log) KeepOffScreen() {
	if l.config.Terminal && !l.toFile() {
		l.hold(zerolog.ErrorLevel)
		l.Flush()
	}
}

// StandardLogWriter returns an output for the standard log package, which libraries such as quic-go use.
// Each line becomes a warning.
func (l *Log) StandardLogWriter() io.Writer {
	return writerFunc(func(line []byte) error {
		l.Warn().Bytes("text", bytes.TrimSpace(line)).Msg("warning from a library")
		return nil
	})
}

// Dropped returns how many lines were dropped because the reader was too slow.
func (l *Log) Dropped() int64 { return l.async.Dropped() }

// Failed returns how many lines could not be written.
func (l *Log) Failed() int64 { return l.async.failed.Load() }

// Flush waits briefly for the queued lines to be written.
func (l *Log) Flush() { l.async.Flush() }

// Close writes what is left, and warns on stderr if the log file has lost lines.
// With Config.Wait, a failed write is returned as an error instead.
func (l *Log) Close() error {
	l.release(l.stderr)
	l.reportLostLines()
	lost := l.async.Flush() + l.Dropped() + l.Failed()
	err := l.async.Err()
	if l.toFile() {
		l.async.submit(l.closeFile)
		l.async.Close()
	}
	if l.config.Wait && err != nil {
		return fmt.Errorf("cannot write the log: %w", err)
	}
	if l.toFile() && lost > 0 {
		stderr := l.Output(l.stderr).Level(zerolog.WarnLevel)
		stderr.Warn().Err(err).Str("file", l.config.Path).Int64("lines", lost).Msg("log lines were lost")
	}
	return nil
}
