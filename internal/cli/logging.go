package cli

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/rs/zerolog"
	"github.com/spf13/pflag"

	"ghostfire/internal/logging"
)

// logFlags say what to log, and where.
type logFlags struct{ path, level string }

var logLevels = []string{"trace", "debug", "info", "warn", "error", "disabled"}

func (l *logFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&l.path, "log-file", "", "append logs to this `FILE`, as JSON, and not to stderr")
	flags.StringVar(&l.level, "log-level", "info", "`LEVEL` of logs: "+strings.Join(logLevels, ", "))
}

func (l *logFlags) open(ctx context.Context, stderr stream, wait bool) (*logging.Log, error) {
	level, err := zerolog.ParseLevel(l.level)
	if err != nil || level == zerolog.NoLevel {
		return nil, fmt.Errorf("unknown log level %q: choose from %s", l.level, strings.Join(logLevels, ", "))
	}
	opened, err := logging.Open(ctx, logging.Config{Level: level, Path: l.path, Stderr: stderr.queue, Terminal: stderr.terminal, Wait: wait})
	if err != nil {
		return nil, fmt.Errorf("--log-file: %w", err)
	}
	log.SetFlags(0)
	log.SetOutput(opened.StandardLogWriter())
	return opened, nil
}
