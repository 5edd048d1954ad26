package render

import (
	"context"
	"fmt"
	"os"
	"time"
)

// page is something that a terminal shows and its keys operate.
type page interface {
	// draw paints an empty canvas that is at least minColumns by minRows.
	draw(c *canvas, now time.Time, figures terminalFigures)
	// handle takes a key or another event, and never blocks.
	handle(e event, now time.Time) reaction
}

// reaction is what a page wants after an event.
type reaction uint8

const (
	carryOn reaction = iota
	redraw
	quit
)

const (
	defaultFPS = 30
	// A picture that has stood still for idleAfter is checked only every idleInterval.
	idleAfter    = time.Second
	idleInterval = 200 * time.Millisecond
	// keyInterval keeps a flood of keys or resizes from becoming a flood of frames.
	keyInterval = 10 * time.Millisecond
)

// loop shows a page on a terminal, as often as the frame rate and the pacer allow.
type loop struct {
	terminal *Terminal
	page     page
	interval time.Duration
	canvas   canvas
	pacer    pacer
	meter    meter

	due     time.Time // of the next frame
	drawn   time.Time
	active  time.Time // when a key came or the picture changed
	repaint bool
}

// runPage returns nil when the page quits, the context ends or the terminal is
// closed. After an error or a panic, it has closed the terminal.
func runPage(ctx context.Context, t *Terminal, p page, fps int) error {
	if fps <= 0 {
		fps = defaultFPS
	}
	l := &loop{terminal: t, page: p, interval: time.Second / time.Duration(fps)}
	l.canvas.unicode = t.capabilities.unicode
	failed := true
	defer func() {
		if failed {
			t.Close()
		}
	}()
	if err := l.run(ctx); err != nil {
		return fmt.Errorf("lost the terminal: %w", err)
	}
	failed = false
	return nil
}

func (l *loop) run(ctx context.Context) error {
	t := l.terminal
	var stops, continues <-chan os.Signal
	if t.jobs != nil {
		var cancel func()
		stops, continues, cancel = t.jobs.watch()
		defer cancel()
	}
	timer := time.NewTimer(0)
	defer timer.Stop()

	var err error
	for line := t.currentLine(); line != nil && err == nil; line = t.currentLine() {
		timer.Stop()
		if !line.busy() {
			timer.Reset(max(time.Until(l.due), time.Until(l.pacer.readyAt())))
		}
		select {
		case <-timer.C:
			l.frame(time.Now())
		case e := <-line.events:
			if e.kind == keyPress && e.key == keyCtrlZ && t.jobs != nil {
				err = l.suspend(ctx, true)
			} else if l.handle(e, time.Now()) == quit {
				return nil
			}
		case <-line.written:
		case <-t.resized:
			l.repaint = true
			l.hurry(time.Now())
		case <-stops:
			err = l.suspend(ctx, false)
		case <-continues:
			// SIGSTOP gave no warning, and a shell may have used the terminal since.
			t.leave(false)
			err = l.reenter()
		case err = <-line.failed:
		case <-t.closed:
			return nil
		case <-ctx.Done():
			return nil
		}
	}
	if ctx.Err() != nil || isClosed(t.closed) {
		return nil
	}
	return err
}

func (l *loop) handle(e event, now time.Time) reaction {
	switch {
	case e.kind == positionReply:
		l.pacer.answered(now, e.value)
		return carryOn
	case e.kind == keyPress && e.key == keyCtrlC:
		return quit
	case e.kind == keyPress && e.key == keyCtrlL:
		l.repaint = true
		l.hurry(now)
		return carryOn
	}
	reaction := l.page.handle(e, now)
	if reaction == redraw {
		l.hurry(now)
	}
	return reaction
}

// hurry brings the next frame forward.
func (l *loop) hurry(now time.Time) {
	l.due, l.active = l.drawn.Add(min(l.interval, keyInterval)), now
}

func (l *loop) frame(now time.Time) {
	l.canvas.reset(l.terminal.size())
	stamp := func(frame []byte) []byte { return l.pacer.stamp(now, frame) }
	if l.canvas.size.playable() {
		l.page.draw(&l.canvas, now, l.meter.figures(now, l.pacer.roundTrip))
	} else {
		drawTooSmall(&l.canvas)
		stamp = func(frame []byte) []byte { return frame } // no query: this picture stands still, and has no room for a tag
	}
	if bytes := l.terminal.show(&l.canvas, l.repaint, stamp); bytes > 0 {
		l.meter.count(bytes)
		l.active = now
	}
	l.drawn, l.repaint = now, false

	// A timer's lateness must not lower the rate, but a frame that was held back is not made up for.
	if now.Sub(l.due) > l.interval/4 {
		l.due = now
	}
	l.due = l.due.Add(l.interval)
	if now.Sub(l.active) > idleAfter {
		l.due = now.Add(max(l.interval, idleInterval))
	}
}

func (l *loop) suspend(ctx context.Context, wholeJob bool) error {
	l.page.handle(event{kind: focusLost}, time.Now())
	l.terminal.leave(true)
	l.terminal.jobs.stop(ctx, wholeJob)
	if isClosed(ctx.Done()) {
		return nil
	}
	return l.reenter()
}

func (l *loop) reenter() error {
	l.pacer = pacer{}
	l.hurry(time.Now())
	return l.terminal.enter()
}
