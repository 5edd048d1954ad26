package cli

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"os"
	"strings"
	"sync"

	"github.com/rs/zerolog"
	"github.com/spf13/pflag"
)

// maxHeldBytes bounds the errors that wait for the game to leave the screen.
const maxHeldBytes = 16 << 10

// logging sends zerolog's lines where they belong, which is never the game's screen.
type logging struct {
	zerolog.Logger
	path, level string

	mu       sync.Mutex
	out      io.Writer
	file     *os.File
	terminal bool // out is the terminal that a game would draw on
	holding  bool
	held     []byte
}

var logLevels = []string{"trace", "debug", "info", "warn", "error", "disabled"}

// Ticks are 22 ms apart, so whole seconds would not order the lines of two logs.
func init() { zerolog.TimeFieldFormat = "2006-01-02T15:04:05.000Z07:00" }

func (l *logging) register(flags *pflag.FlagSet) {
	flags.StringVar(&l.path, "log-file", "", "append logs to this `FILE`, as JSON, and not to stderr")
	flags.StringVar(&l.level, "log-level", "info", "`LEVEL` of logs: "+strings.Join(logLevels, ", "))
}

func (l *logging) open(stderr io.Writer) error {
	level, err := zerolog.ParseLevel(l.level)
	if err != nil || level == zerolog.NoLevel {
		return fmt.Errorf("unknown log level %q: choose from %s", l.level, strings.Join(logLevels, ", "))
	}
	l.out = stderr
	switch {
	case l.path != "":
		if l.file, err = os.OpenFile(l.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600); err != nil {
			return fmt.Errorf("--log-file: %w", err)
		}
		l.out = l.file
	case isTerminal(stderr):
		l.out, l.terminal = zerolog.ConsoleWriter{Out: stderr, TimeFormat: "15:04:05.000", NoColor: os.Getenv("NO_COLOR") != ""}, true
	}
	l.Logger = zerolog.New(l).Level(level).With().Timestamp().Logger()
	log.SetFlags(0)
	log.SetOutput(libraryLog{l})
	return nil
}

func (l *logging) Write(line []byte) (int, error) { return l.WriteLevel(zerolog.NoLevel, line) }

// WriteLevel never fails, because zerolog would report that on stderr.
func (l *logging) WriteLevel(level zerolog.Level, line []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.holding {
		_, _ = l.out.Write(line)
	} else if level >= zerolog.ErrorLevel && len(l.held) < maxHeldBytes {
		l.held = append(l.held, line...)
	}
	return len(line), nil
}

// keepOffScreen drops what would be logged to the terminal from now on, but for errors, which close prints.
func (l *logging) keepOffScreen() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.holding = l.terminal
}

func (l *logging) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for line := range bytes.Lines(l.held) {
		_, _ = l.out.Write(line)
	}
	l.held = nil
	if l.file != nil {
		_ = l.file.Close() // each line went out as it was written
	}
}

// libraryLog takes what libraries, such as quic-go, write through the standard log package.
type libraryLog struct{ to *logging }

func (w libraryLog) Write(line []byte) (int, error) {
	w.to.Warn().Str("text", string(bytes.TrimSpace(line))).Msg("a library warns")
	return len(line), nil
}
