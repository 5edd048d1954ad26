package term

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestATerminalIsAwayWhileItOwesAReply(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var told []bool
		var frames pacer
		p := presence{tell: func(away bool) { told = append(told, away) }, timer: time.NewTimer(0)}
		answer := func() {
			p.heard = time.Now()
			frames.answered(p.heard, frames.last.tag)
			p.update(&frames, p.heard)
		}
		frames.stamp(time.Now(), nil)
		p.update(&frames, time.Now().Add(time.Hour)) // one that has never answered may be unable to
		answer()
		sent := time.Now()
		frames.stamp(sent, nil)
		p.update(&frames, sent)
		p.update(&frames, <-p.timer.C)
		waited := time.Since(sent).Round(time.Millisecond)
		answer()
		if waited != awayAfter || !slices.Equal(told, []bool{true, false}) {
			t.Errorf("told %v after %v", told, waited)
		}
	})
}
