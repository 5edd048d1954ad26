package term

import (
	"context"
	"fmt"
	"os"
	"time"
)

// Page is something that a terminal shows and its keys operate.
type Page interface {
	// Draw paints an empty grid that is at least MinColumns by MinRows.
	Draw(grid *Grid, now time.Time, stats Stats)
	// Handle takes a key or another event, and never blocks.
	Handle(e Event, now time.Time) Reaction
}

// Sleeper is a page that acts at a time of its own, however slow its frames are.
type Sleeper interface {
	// WakeAt is asked after each event. It returns when the page wants a Woken, or zero.
	WakeAt() time.Time
}

// Config says how a page is shown.
type Config struct {
	FPS          int // the most frames a second, or 0 for DefaultFPS. A key brings the next frame forward.
	Palette      []Style
	DrawTooSmall func(grid *Grid, window Size) // stands in for the page on a terminal that it does not fit
	Turn         Turn                          // nil draws each frame when it is due
	Away         func(away bool)               // if set, hears when the terminal stops answering, and when it is back
}

// Reaction is what a page wants after an event.
type Reaction uint8

// The reactions.
const (
	CarryOn Reaction = iota
	Redraw
	Quit
)

const (
	// DefaultFPS looks smooth in cells, and suits a slow link.
	DefaultFPS = 30
	// A picture that has stood still for idleAfter is checked only every idleInterval.
	idleAfter    = time.Second
	idleInterval = 200 * time.Millisecond
	// keyInterval keeps a flood of keys or resizes from becoming a flood of frames.
	keyInterval = 10 * time.Millisecond
)

// loop shows a page on a terminal, as often as the frame rate and the pacer allow.
type loop struct {
	terminal     *Terminal
	page         Page
	drawTooSmall func(*Grid, Size)
	interval     time.Duration
	grid         Grid
	pacer        pacer
	presence     presence
	counter      counter
	turns        turnWaiter  // zero without a Turn
	alarm        *time.Timer // for a Sleeper

	due     time.Time // of the next frame
	drawn   time.Time
	active  time.Time // when a key came or the picture changed
	repaint bool
	waiting bool // for a turn
}

// Run shows a page. It returns nil when the page quits, the context ends or the
// terminal is closed. After an error or a panic, it has closed the terminal.
func Run(ctx context.Context, t *Terminal, page Page, config Config) error {
	if config.FPS <= 0 {
		config.FPS = DefaultFPS
	}
	l := &loop{terminal: t, page: page, drawTooSmall: config.DrawTooSmall, interval: time.Second / time.Duration(config.FPS)}
	l.presence.tell = config.Away
	l.grid = Grid{Palette: config.Palette, Unicode: t.capabilities.unicode}
	if config.Turn != nil {
		showing, cancel := context.WithCancel(ctx)
		defer cancel()
		l.turns = waitForTurns(showing, config.Turn)
	}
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
	l.alarm = time.NewTimer(0)
	l.alarm.Stop()
	defer l.alarm.Stop()
	l.presence.timer = time.NewTimer(0)
	defer l.presence.timer.Stop()

	var err error
	for pump := t.currentPump(); pump != nil && err == nil; pump = t.currentPump() {
		timer.Stop()
		if !pump.busy() && !l.waiting {
			timer.Reset(max(time.Until(l.due), time.Until(l.pacer.readyAt())))
		}
		l.presence.update(&l.pacer, time.Now())
		select {
		case <-l.presence.timer.C:
		case <-timer.C:
			l.requestFrame()
		case turn := <-l.turns.grants:
			l.takeTurn(turn)
		case e := <-pump.events:
			l.presence.heard = time.Now()
			if e.Kind == KeyPress && e.Key == KeyCtrlZ && t.jobs != nil {
				err = l.suspend(ctx, true)
			} else if l.handle(e, time.Now()) == Quit {
				return nil
			}
		case <-l.alarm.C:
			if l.handle(Event{Kind: Woken}, time.Now()) == Quit {
				return nil
			}
		case <-pump.written:
		case <-t.resized:
			l.repaint = true
			l.hurry(time.Now())
		case <-stops:
			err = l.suspend(ctx, false)
		case <-continues:
			// SIGSTOP gave no warning, and a shell may have used the terminal since.
			t.leave(false)
			err = l.reenter()
		case err = <-pump.failed:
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

func (l *loop) handle(e Event, now time.Time) Reaction {
	switch {
	case e.Kind == positionReply:
		l.pacer.answered(now, e.value)
		return CarryOn
	case e.Kind == KeyPress && e.Key == KeyCtrlC:
		return Quit
	case e.Kind == KeyPress && e.Key == KeyCtrlL:
		l.repaint = true
		l.hurry(now)
		return CarryOn
	case e.Kind == KeyPress && e.Key == KeyCtrlK:
		l.terminal.switchKeyReports()
		l.repaint = true
		l.hurry(now)
		e = Event{Kind: ReleasesStopped} // until the terminal says otherwise
	}
	wish := l.page.Handle(e, now)
	if wish == Redraw {
		l.hurry(now)
	}
	l.setAlarm(now)
	return wish
}

func (l *loop) setAlarm(now time.Time) {
	sleeper, sleeps := l.page.(Sleeper)
	if sleeps && !sleeper.WakeAt().IsZero() {
		l.alarm.Reset(sleeper.WakeAt().Sub(now))
	} else {
		l.alarm.Stop()
	}
}

// hurry brings the next frame forward.
func (l *loop) hurry(now time.Time) {
	l.due, l.active = l.drawn.Add(min(l.interval, keyInterval)), now
}

func (l *loop) requestFrame() {
	if l.turns.requests == nil {
		l.frame(time.Now())
		return
	}
	l.waiting = true
	notify(l.turns.requests)
}

func (l *loop) takeTurn(turn grant) {
	l.waiting = false
	now := time.Now()
	if !turn.ok {
		l.due = now.Add(l.interval)
		return
	}
	defer turn.done()
	l.frame(now)
}

func (l *loop) frame(now time.Time) {
	window := l.terminal.size()
	l.grid.Reset(l.terminal.pictureSize(window))
	stamp := func(frame []byte) []byte { return l.pacer.stamp(now, frame) }
	if l.grid.Size.FitsPage() {
		l.page.Draw(&l.grid, now, l.counter.stats(now, l.pacer.roundTrip))
	} else {
		l.drawTooSmall(&l.grid, window)
		stamp = func(frame []byte) []byte { return frame } // no query: this picture stands still, and has no room for a tag
	}
	if bytes := l.terminal.show(&l.grid, window, l.repaint, stamp); bytes > 0 {
		l.counter.count(bytes)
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
	l.page.Handle(Event{Kind: FocusLost}, time.Now())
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
