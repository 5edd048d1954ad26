package term

import (
	"cmp"
	"context"
	"fmt"
	"time"
)

// Page is something that a terminal shows and that its keys operate.
type Page interface {
	// Draw paints an empty grid of at least MinColumns by MinRows.
	Draw(grid *Grid, now time.Time, stats Stats)
	// Handle processes a key or another event. It must not block.
	Handle(e Event, now time.Time) Reaction
	// WakeAt returns when the page wants a Wakeup event, or zero for never. The event
	// is on time however low the frame rate is.
	WakeAt() time.Time
}

// Reaction is what a page asks for after an event.
type Reaction uint8

// The reactions.
const (
	Continue Reaction = iota
	Redraw            // draw the next frame early
	Quit
)

// Config says how a page is shown.
type Config struct {
	FPS          int // the maximum frame rate, or 0 for DefaultFPS
	Palette      []Style
	DrawTooSmall func(grid *Grid, window Size) // replaces Page.Draw while the window is too small
	Turn         Turn                          // if nil, each frame is drawn as soon as it is due
	Away         func(away bool)               // if set, called when the terminal stops replying and when it replies again
}

// Turn lets a host share its CPU among many terminals. It blocks until a frame may be drawn, and
// returns false only if the context ends first. The loop then draws and encodes one frame, without
// waiting for the terminal, and calls done. Keys are still handled while Turn blocks.
type Turn func(ctx context.Context) (done func(), ok bool)

// Stats describes the link from this process to the terminal over the last second.
type Stats struct {
	RoundTrip       time.Duration // 0 if the terminal has never replied
	FramesPerSecond float64
	BytesPerSecond  float64
}

const (
	// DefaultFPS looks smooth in character cells, and suits a slow link.
	DefaultFPS = 30
	// A page that has not changed for idleAfter is drawn only once every idleInterval.
	idleAfter    = time.Second
	idleInterval = 200 * time.Millisecond
	// minFrameInterval keeps a flood of keys or resizes from causing a flood of frames.
	minFrameInterval = 10 * time.Millisecond
)

// loop shows a page on a terminal, as often as the frame rate and the pacer allow.
type loop struct {
	Config
	*Terminal
	page     Page
	interval time.Duration // between frames at the full rate
	grid     Grid
	screen   *Screen
	pacer    pacer

	nextFrameAt       time.Time
	lastFrameAt       time.Time
	lastChangeAt      time.Time // when the page last changed or asked for a redraw
	lastEventAt       time.Time // when the last key or reply arrived
	repaint           bool      // the next frame must send every cell
	pendingModeChange string    // a sequence to send with the next frame
	away              bool      // the value last passed to Config.Away

	turnRequests chan struct{}
	turns        chan func() // receives each turn's done function; unbuffered, so that no turn is left unfinished
	awaitingTurn bool

	stats         Stats
	statsSince    time.Time
	frames, bytes float64 // sent since statsSince
}

// Run shows a page on a terminal: it draws the page's frames and passes the terminal's events to the page. It returns
// nil when the page quits, the context ends or the terminal is closed. If Run returns an error or panics, it closes the
// terminal first.
func Run(ctx context.Context, t *Terminal, page Page, config Config) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	l := &loop{
		Config: config, Terminal: t, page: page,
		interval: time.Second / time.Duration(cmp.Or(max(0, config.FPS), DefaultFPS)),
		grid:     Grid{Unicode: t.capabilities.unicode}, screen: NewScreen(t.capabilities, config.Palette),
		turnRequests: make(chan struct{}, 1), turns: make(chan func()),
	}
	go l.forwardTurns(ctx)
	defer close(l.turnRequests)
	failed := true // stays true after an error or a panic
	defer func() {
		if failed {
			t.Close()
		}
	}()
	if err := l.run(ctx); err != nil && ctx.Err() == nil && !isClosed(t.closed) { // errors during shutdown are expected
		return fmt.Errorf("lost the terminal: %w", err)
	}
	failed = false
	return nil
}

// run draws frames and handles events until the page quits or something fails.
func (l *loop) run(ctx context.Context) (err error) {
	frameTimer, wakeTimer, awayTimer := time.NewTimer(0), time.NewTimer(0), time.NewTimer(0)
	for reaction := Continue; reaction != Quit && err == nil; {
		// Schedule a frame only once the last frame has been written, and no turn to draw is already requested.
		frameTimer.Stop()
		if !l.conn.busy() && !l.awaitingTurn {
			frameTimer.Reset(max(time.Until(l.nextFrameAt), time.Until(l.pacer.readyAt())))
		}
		resetTimer(wakeTimer, l.page.WakeAt())
		resetTimer(awayTimer, l.updateAway())
		select {
		case <-frameTimer.C:
			l.requestFrame()
		case endTurn := <-l.turns: // the host has granted a turn to draw
			l.awaitingTurn = false
			l.drawFrame(endTurn)
		case e := <-l.conn.events:
			l.lastEventAt = time.Now()
			if e.isPress(keyCtrlZ) && l.job.suspend != nil {
				err = l.suspend(ctx, true /* wholeJob */)
			} else {
				reaction = l.handle(e)
			}
		case <-wakeTimer.C: // the time that the page asked for has come
			reaction = l.handle(Event{Kind: Wakeup})
		case <-awayTimer.C: // the next pass checks whether the terminal has stopped replying
		case <-l.conn.written: // the next pass schedules a frame
		case <-l.resized:
			l.repaintSoon()
		case size, ok := <-l.remoteResizes:
			if ok {
				l.remoteSize = size
				l.repaintSoon()
			} else {
				l.remoteResizes = nil // the channel is closed, so stop selecting on it
			}
		case <-l.job.stops: // SIGTSTP
			err = l.suspend(ctx, false /* wholeJob */)
		case <-l.job.continues: // SIGCONT
			// The process was stopped by SIGSTOP without warning, and a shell may have used the terminal since.
			l.release(false /* awaitReplies */)
			err = l.resume()
		case err = <-l.conn.failed:
		case <-l.closed:
			return nil
		case <-ctx.Done():
			return nil
		}
	}
	return err
}

// resetTimer makes a timer fire at the deadline, or never if the deadline is zero.
func resetTimer(timer *time.Timer, deadline time.Time) {
	timer.Stop()
	if !deadline.IsZero() {
		timer.Reset(time.Until(deadline))
	}
}

// handle processes the terminal's replies and the control keys that work on every page, and passes other events to the
// page. Ctrl-C quits, Ctrl-L repaints, and Ctrl-K toggles kitty's keyboard protocol, which reports key releases.
func (l *loop) handle(e Event) Reaction {
	switch {
	case e.Kind == positionReply: // acknowledges a frame, which the column identifies
		l.pacer.onReply(time.Now(), e.column)
		return Continue
	case e.isPress(keyCtrlC):
		return Quit
	case e.isPress(keyCtrlL):
		l.repaintSoon()
		return Continue
	case e.isPress(keyCtrlK):
		l.kittyKeys = !l.kittyKeys
		l.pendingModeChange = l.capabilities.ifSafeToSend(stopKeys + startKeys(l.kittyKeys))
		l.repaintSoon()
		e = Event{Kind: ReleasesDisabled} // until the terminal reports otherwise
	}
	reaction := l.page.Handle(e, time.Now())
	if reaction == Redraw {
		l.drawSoon()
	}
	return reaction
}

// updateAway calls Config.Away if the terminal has stopped replying to queries (it is away), or has started replying
// again. It returns when to check again, or zero if only an event can change the answer.
func (l *loop) updateAway() time.Time {
	deadline := l.pacer.awayDeadline(l.lastEventAt)
	away := !deadline.IsZero() && time.Until(deadline) <= 0
	if away != l.away && l.Away != nil {
		l.Away(away)
	}
	l.away = away
	if away {
		return time.Time{}
	}
	return deadline
}

// drawSoon schedules the next frame as early as minFrameInterval allows.
func (l *loop) drawSoon() {
	l.nextFrameAt = l.lastFrameAt.Add(min(l.interval, minFrameInterval))
	l.lastChangeAt = time.Now()
}

// repaintSoon schedules an early frame that sends every cell, and not only the cells that have changed.
func (l *loop) repaintSoon() {
	l.repaint = true
	l.drawSoon()
}

// requestFrame draws a frame at once. If the host makes its terminals take turns at drawing (Config.Turn), it asks for
// a turn instead, and the frame is drawn when the turn is granted.
func (l *loop) requestFrame() {
	if l.Turn == nil {
		l.drawFrame(func() {})
		return
	}
	l.awaitingTurn = true
	notify(l.turnRequests)
}

// forwardTurns waits for permission to draw each requested frame, by calling Config.Turn, and passes the function that
// ends the turn to the main loop. It runs on its own goroutine until Run returns, so that the main loop can handle keys
// and replies while Config.Turn blocks.
func (l *loop) forwardTurns(ctx context.Context) {
	for range l.turnRequests {
		endTurn, ok := l.Turn(ctx)
		if !ok {
			return
		}
		select {
		case l.turns <- endTurn:
		case <-ctx.Done():
			endTurn()
		}
	}
}

// drawFrame draws the page, sends what has changed, and schedules the next frame, which comes later if the page has
// been idle. It calls endTurn at the end, even after a panic, to let the host's other terminals draw.
func (l *loop) drawFrame(endTurn func()) {
	defer endTurn()
	now, window := time.Now(), l.windowSize().Clamped()
	l.grid.Reset(window.within(l.maxFrame))
	if window.FitsPage() {
		l.updateStats(now)
		l.page.Draw(&l.grid, now, l.stats)
	} else {
		l.DrawTooSmall(&l.grid, window)
	}
	if bytes := l.show(now, window); bytes > 0 {
		l.frames++
		l.bytes += float64(bytes)
		l.lastChangeAt = now
	}
	l.lastFrameAt = now
	l.repaint = false

	// Count the interval from when this frame was due, so that a slightly late timer does not lower the frame rate.
	// After a longer delay, count from now instead of catching up.
	if now.Sub(l.nextFrameAt) > l.interval/4 {
		l.nextFrameAt = now
	}
	l.nextFrameAt = l.nextFrameAt.Add(l.interval)
	if now.Sub(l.lastChangeAt) > idleAfter {
		l.nextFrameAt = now.Add(max(l.interval, idleInterval))
	}
}

// show sends the grid's changed cells to the web page or the terminal, and returns the number of bytes sent. For a
// terminal it appends any pending change of keyboard mode, and a query whose reply shows that the frame has been
// displayed.
func (l *loop) show(now time.Time, window Size) int {
	if l.surface != nil {
		return l.screen.paint(l.surface, &l.grid, l.repaint)
	}
	frame := l.screen.Encode(&l.grid, window, l.repaint)
	if len(frame) == 0 {
		return 0
	}
	frame = append(frame, l.pendingModeChange...)
	l.pendingModeChange = ""
	if window.FitsPage() { // a smaller window may have too few columns: the query identifies the frame by a cursor column
		frame = l.pacer.addQueries(now, frame)
	}
	l.send(frame)
	return len(frame)
}

// updateStats turns the frame and byte counts into rates once a second.
func (l *loop) updateStats(now time.Time) {
	if seconds := now.Sub(l.statsSince).Seconds(); seconds >= 1 {
		l.stats = Stats{l.pacer.rtt, l.frames / seconds, l.bytes / seconds}
		l.statsSince = now
		l.frames, l.bytes = 0, 0
	}
}

// suspend hands the terminal back to the shell and stops the process until the user types fg. With wholeJob it stops
// the whole process group, as Ctrl-Z would. The page is told that it has lost the focus, because it will miss key
// releases.
func (l *loop) suspend(ctx context.Context, wholeJob bool) error {
	l.page.Handle(Event{Kind: FocusLost}, time.Now())
	l.release(true /* awaitReplies */)
	l.job.suspend(ctx, wholeJob)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return l.resume()
}

// resume takes the terminal over again after a shell has used it. It forgets what was displayed and what was in flight,
// so the next frame is sent in full.
func (l *loop) resume() error {
	l.pacer = pacer{}
	l.screen = NewScreen(l.capabilities, l.Palette)
	l.drawSoon()
	return l.acquire()
}
