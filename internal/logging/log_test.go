package logging_test

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"ghostfire/internal/logging"
)

// manyLines is more than a queue holds.
const manyLines = 20_000

// reader is a stderr whose writes block until resumed is closed, and fail while broken is set.
type reader struct {
	text    bytes.Buffer
	resumed chan struct{}
	broken  bool
}

func (r *reader) Write(line []byte) (int, error) {
	<-r.resumed
	if r.broken {
		return 0, io.ErrClosedPipe
	}
	return r.text.Write(line)
}

// openLog opens a log whose stderr is r.
func openLog(t *testing.T, r *reader, config logging.Config) *logging.Log {
	config.Stderr = logging.NewAsyncWriter(r)
	t.Cleanup(config.Stderr.Close)
	log, err := logging.Open(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	return log
}

func TestLostLinesAreCountedAtOnceAndReportedLater(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := &reader{resumed: make(chan struct{}), broken: true}
		log := openLog(t, r, logging.Config{})
		for range manyLines {
			log.Info().Msg("line")
		}
		if log.Dropped() == 0 {
			t.Error("nothing is counted while the reader stalls")
		}
		close(r.resumed)
		log.Flush()
		if log.Dropped()+log.Failed() != manyLines {
			t.Errorf("%d were dropped, and %d failed", log.Dropped(), log.Failed())
		}
		r.broken = false
		log.Info().Msg("back")
		log.Flush()
		if err := log.Close(); err != nil || !strings.Contains(r.text.String(), fmt.Sprintf(`"lines":%d`, manyLines)) {
			t.Errorf("got %v and %s", err, &r.text)
		}
	})
}

func TestABlockingLogLosesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := &reader{resumed: make(chan struct{})}
		time.AfterFunc(time.Hour, func() { close(r.resumed) })
		log := openLog(t, r, logging.Config{Wait: true})
		for range manyLines {
			log.Info().Msg("line")
		}
		if err := log.Close(); err != nil || strings.Count(r.text.String(), "\n") != manyLines {
			t.Errorf("got %v and %d bytes", err, r.text.Len())
		}
	})
}

func TestALogThatNeverBeginsGoesToStderr(t *testing.T) {
	r := &reader{resumed: make(chan struct{})}
	close(r.resumed)
	path := filepath.Join(t.TempDir(), "log")
	synctest.Test(t, func(t *testing.T) {
		log := openLog(t, r, logging.Config{Path: path})
		log.Warn().Msg("early")
		_ = log.Close()
	})
	if _, err := os.Stat(path); err == nil || !strings.Contains(r.text.String(), "early") {
		t.Errorf("the file was made, or stderr got only %q", &r.text)
	}
}
