package record

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"ghostfire/internal/engine/check"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/logging"
	"ghostfire/internal/shooter"
	"ghostfire/internal/shooter/checks"
	"ghostfire/world"
)

const (
	// steadyGap is the longest gap between two updates that still counts as a steady flow.
	steadyGap = world.Second / 3
	// reissueWindow is how many ticks before a step back of the clock have their inputs replaced too.
	reissueWindow = 2
	// sameFindingWindow is how far apart a recorded finding and the replay's may begin and still be the same finding.
	sameFindingWindow = world.Second
	// maxSuspects bounds the memory for a recording that is wrong on every tick. Later suspects are only counted.
	maxSuspects = 100_000
)

// ErrSuspects is returned by a check that has listed one or more suspects.
var ErrSuspects = errors.New("the recording has suspects")

// frameChecker runs the engine's checker on the recorded frames of a pair.
type frameChecker struct {
	*trackPair
	settings protocol.Settings
	findings []*check.Finding // of the client's frame that was checked last

	// The host's side.
	history     *check.History
	rules       *checks.Room
	lastHost    *Frame
	reportFrom  world.Tick // findings are ignored until the client has an update of this tick
	hostView    world.View
	gameFrame   world.Frame
	engineFrame protocol.Frame

	// The client's side.
	checker     *check.Checker
	rendered    check.RenderedFrame
	lastClient  *Frame
	steadySince world.Tick // the first update of the current steady flow
}

// checkFrames runs the checker on each of the client's frames from the first tick to the last, and calls afterFrame with the
// checker's state. It loads the host's frames as they are needed, and skips the client's frames from before the host's recording.
func (p *trackPair) checkFrames(ctx context.Context, first, last world.Tick, afterFrame func(*frameChecker)) error {
	settings, err := p.client.Settings()
	if err != nil {
		return errors.New("the recording does not say which sync settings the client had")
	}
	var lookAhead world.Tick // how far beyond its update a sample reaches
	if settings.LookAhead {
		lookAhead = shooter.Schema.LookAhead
	}
	checker := &frameChecker{trackPair: p, settings: settings}
	for tick := first - 1; ctx.Err() == nil; {
		frame, err := p.client.After(tick)
		if err != nil || frame == nil || frame.Tick > last {
			return err
		}
		tick = frame.Tick
		// The viewer holds the ticks of the newest update and stream message that the client had. Without it, nothing can be checked.
		viewer := frame.Viewer
		if viewer == nil {
			continue
		}
		// Load every host frame that the client's frame could reflect: from the longest lag to the newest data.
		// The frame's updates are usually older than its tick, but are newer if the client's clock is behind.
		const margin = 2
		if err := checker.loadHostFrames(min(tick, viewer.Newest)-lagLimit, max(tick, viewer.Newest+lookAhead, viewer.Stream)+margin); err != nil {
			return err
		}
		if checker.history != nil {
			checker.checkClientFrame(frame)
			afterFrame(checker)
		}
	}
	return context.Cause(ctx)
}

// loadHostFrames adds the host's frames to the checker's history, up to the tick last. It continues after the newest frame in
// the history, or starts at about the tick first if the history is empty or too old. A gap in the ticks starts a new history.
func (c *frameChecker) loadHostFrames(first, last world.Tick) error {
	for c.lastHost == nil || c.lastHost.Tick < last {
		previousTick := max(first, last-check.HistoryLength) - 1
		if c.lastHost != nil && c.lastHost.Tick > last-check.HistoryLength {
			previousTick = c.lastHost.Tick
		}
		frame, err := c.room.After(previousTick)
		if err != nil || frame == nil || frame.Tick > last {
			return err
		}
		// This is the first frame, or follows a gap: start the history and the game's checks afresh.
		if c.lastHost == nil || frame.Tick != c.lastHost.Tick+1 {
			c.history = check.NewHistory(shooter.Schema)
			c.history.FromRecording = true
			c.rules = checks.NewRoom(c.history)
			c.checker, c.lastHost = nil, frame
			// After frames that the host left out, the client may still show values that the history lacks.
			// If the client was already playing, report nothing until those values must have been replaced.
			if clientFirst, _ := c.client.Span(); clientFirst < frame.Tick && frame.Tick > previousTick+1 {
				c.reportFrom = frame.Tick + lagLimit
			}
		}
		c.addHostFrame(frame)
	}
	return nil
}

// addHostFrame converts a recorded frame of the host back to the engine's form, and adds it to the checker's history.
// It also says whether each client could have predicted its ship exactly: only with its input on time and no interruption.
func (c *frameChecker) addHostFrame(recorded *Frame) {
	recorded.View(world.NoSeat, &c.hostView)
	frame := &c.gameFrame
	frame.Tick, frame.Round = recorded.Tick, c.hostView.Round
	frame.Entities = frame.Entities[:0]
	for _, sprite := range c.hostView.Sprites {
		frame.Entities = append(frame.Entities, world.Entity{ID: sprite.ID, Pos: world.VecOf(sprite.Pos), Angle: sprite.Angle, Health: sprite.Health, Traits: sprite.Traits})
	}
	var predictable [world.Seats]bool
	for seat := range world.Seat(world.Seats) {
		frame.Ships[seat] = recorded.Ship(seat)
		predictable[seat] = slices.Contains(recorded.onTime, seat) && !shipInterrupted(c.lastHost, recorded, seat)
	}
	shooter.ToEngineFrame(frame, &c.engineFrame)
	c.history.Add(&c.engineFrame, predictable[:])
	c.rules.StepRecorded(&c.hostView)
	c.lastHost = recorded
}

// shipInterrupted reports whether the host stopped, started or reset a seat's ship between two frames, which a client cannot predict.
// A recording shows this only as a change of the round or of the ship's status.
func shipInterrupted(before, after *Frame, seat world.Seat) bool {
	status := func(f *Frame) string {
		for _, s := range f.Sprites {
			if s.Seat == seat {
				return s.Status
			}
		}
		return ""
	}
	return before.Round.Number != after.Round.Number || before.Round.State != after.Round.State || status(before) != status(after)
}

// checkClientFrame checks one frame of the client against the history, and leaves the result in c.findings.
func (c *frameChecker) checkClientFrame(frame *Frame) {
	viewer, previous := frame.Viewer, c.lastClient
	// The checker's state is valid only for consecutive frames of one connection.
	// steadySince is the tick since which updates have arrived without a long gap.
	if c.checker == nil || frame.Tick != previous.Tick+1 || c.client.RestartsAt(frame.Tick) {
		c.checker = check.NewChecker(c.history, c.rules, c.settings, frame.Seat(), c.addFinding)
		c.steadySince = viewer.Newest
	} else if viewer.Newest > previous.Viewer.Newest+steadyGap {
		c.steadySince = viewer.Newest
	}
	c.lastClient, c.findings = frame, nil

	frame.FillRendered(&c.rendered)
	// The frames just before the clock steps back were predicted from inputs that are then replaced.
	// Reissued tells the checker so, and is copied from a slightly later frame.
	if next, err := c.client.At(frame.Tick + reissueWindow); err == nil && next.Viewer != nil {
		c.rendered.Reissued = max(c.rendered.Reissued, next.Viewer.Reissued)
	}
	// The first release recorded neither FrameMS nor what had arrived.
	// While updates flow steadily, assume that everything older than lagLimit has.
	if viewer.FrameMS == 0 && viewer.Newest-lagLimit > c.steadySince {
		c.rendered.Arrived.EstimatedTick = viewer.Newest - lagLimit
	}
	c.checker.Check(&c.rendered)
}

// addFinding receives a finding from the checker, and adds it to the current frame's findings. It dates the finding by the client's
// frame, because the host's tick at that time is not recorded. Findings just after a gap in the host's frames are ignored.
func (c *frameChecker) addFinding(finding *check.Finding) {
	frame := c.lastClient
	if frame.Viewer.Newest < c.reportFrom {
		return
	}
	finding.Tick, finding.ViewTick = frame.Tick, frame.Tick
	finding.InViewTicks = true
	finding.Client = c.client.Client
	finding.TraceID = cmp.Or(frame.TraceID(finding.Entity), c.lastHost.TraceID(finding.Entity))
	c.findings = append(c.findings, finding)
}

// findingsAt returns the findings of one frame of the client, and whether the recording has the frames to check it.
func (p *trackPair) findingsAt(frame *Frame) (findings []*check.Finding, checked bool) {
	// The checker learns from the preceding frames what has arrived. Use fewer of them if they have many sprites, to bound the work.
	warmUp := min(lagLimit, world.Tick(maxPastSprites/(1+len(frame.Sprites))))
	// An error leaves checked false, which makes the verdicts unknown.
	_ = p.checkFrames(context.Background(), frame.Tick-warmUp, frame.Tick, func(c *frameChecker) {
		if c.lastClient.Tick == frame.Tick {
			// The frame counts as checked only if the host's frames reach the tick of the client's reliable stream.
			findings, checked = c.findings, c.history.Has(c.lastClient.Viewer.Stream)
		}
	})
	return findings, checked
}

// findSuspects runs the checker on all of the client's frames. It calls found once for each suspect (a difference from the host that
// nothing explains), on the frame where the suspect begins. A suspect that lasts for many frames is reported once.
func (p *trackPair) findSuspects(ctx context.Context, found func(*check.Finding)) error {
	// The frames of the first release do not say that a snapshot has arrived, but its events do.
	var resyncs []world.Tick
	for _, e := range p.client.Events {
		if e.Type == logging.TypeResynced {
			resyncs = append(resyncs, e.ViewTick)
		}
	}
	slices.Sort(resyncs)

	// open holds the findings that are still going on. Its Add method reports whether a finding is new.
	var open check.OpenFindings
	checkedAny := false
	first, last := p.client.Span()
	err := p.checkFrames(ctx, first, last, func(c *frameChecker) {
		checkedAny = true
		for _, f := range c.findings {
			if open.Add(f) {
				found(f)
			}
		}
		// Close the findings that have ended. If a snapshot arrived since the previous frame, it is named as the repair.
		resyncsSoFar, _ := slices.BinarySearch(resyncs, c.lastClient.Tick+1)
		resyncs = resyncs[resyncsSoFar:]
		healedBy := ""
		if resyncsSoFar > 0 || len(c.rendered.Arrived.Snapshots) > 0 {
			healedBy = "a snapshot"
		}
		open.Advance(c.lastClient.Tick, healedBy)
	})
	if err == nil && !checkedAny {
		return errors.New("the host's recording has no frames from the time when the client played")
	}
	return err
}

// checkResult is what --check prints.
type checkResult struct {
	OK       bool             `json:"ok"`
	Error    *string          `json:"error"` // always null, as in the JSON of any command that ran to its end
	Clients  []string         `json:"clients"`
	Count    int              `json:"count"`
	Suspects []*check.Finding `json:"suspects"`
}

// printSuspects checks the pairs and prints the result. It returns ErrSuspects if there are any.
// A suspect is a difference between a client and the host that neither lag nor loss explains. A pair is a client and its room.
func printSuspects(ctx context.Context, out io.Writer, pairs []*trackPair, asJSON bool) error {
	result := &checkResult{Suspects: []*check.Finding{}}
	seen := map[*Track]bool{} // a client has a pair for each room that it was in
	for _, p := range pairs {
		if err := p.checkComplete(); err != nil {
			return err
		}
		// Collect the findings that the run itself wrote to the file, once for each client.
		var recorded []*check.Finding
		if !seen[p.client] {
			seen[p.client] = true
			result.Clients = append(result.Clients, p.client.Client)
			for _, e := range p.client.Events {
				if e.Finding != nil {
					recorded = append(recorded, e.Finding)
				}
			}
		}
		if err := result.addPair(ctx, p, recorded); err != nil {
			return fmt.Errorf("cannot check %q: %w", p.client.Client, err)
		}
	}
	slices.SortStableFunc(result.Suspects, func(a, b *check.Finding) int { return cmp.Compare(a.Tick, b.Tick) })
	result.OK = result.Count == 0
	err := printResult(out, result, asJSON)
	if err == nil && !result.OK {
		return ErrSuspects
	}
	return err
}

// addPair checks the frames of one client and its room, and adds what it finds to the result. It also adds the findings that the
// run recorded itself. A finding that is in both sets, for the same subject and field at about the same time, is added once.
func (r *checkResult) addPair(ctx context.Context, p *trackPair, recorded []*check.Finding) error {
	err := p.findSuspects(ctx, func(f *check.Finding) {
		i := slices.IndexFunc(recorded, func(other *check.Finding) bool {
			apart := max(other.ViewTick-f.ViewTick, f.ViewTick-other.ViewTick)
			return other.Subject == f.Subject && other.Field == f.Field && apart <= sameFindingWindow
		})
		if i >= 0 {
			f = mergeFindings(f, recorded[i])
			recorded = slices.Delete(recorded, i, i+1)
		}
		r.add(f)
	})
	for _, f := range recorded {
		r.add(f)
	}
	return err
}

// add counts a finding as a failure, and lists it unless the list is full. A packet loss that --fault injected is only listed.
func (r *checkResult) add(f *check.Finding) {
	if f.Class != check.InjectedLoss {
		r.Count++
	}
	if len(r.Suspects) < maxSuspects {
		r.Suspects = append(r.Suspects, f)
	}
}

// mergeFindings combines the replay's and the recorded run's report of the same finding. It prefers the recorded report, which has
// the host's ticks, and notes in it the frame where the replay saw the finding, if that differs. But if the run was killed before
// it recorded how the finding ended, it returns the replay's report with the recorded class and messages.
func mergeFindings(replayed, recorded *check.Finding) *check.Finding {
	if recorded.HealedBy == check.EndUnknown {
		replayed.Class = recorded.Class
		replayed.Messages = recorded.Messages
		return replayed
	}
	if replayed.ViewTick != recorded.ViewTick {
		recorded.Frame = replayed.ViewTick
	}
	return recorded
}

// lines returns the result as text.
func (r *checkResult) lines() (lines []string) {
	for _, f := range r.Suspects {
		lines = append(lines, strings.Split(f.Explain(world.Clock), "\n")...)
	}
	clients := strings.Join(r.Clients, ", ")
	if r.OK {
		return append(lines, "PASS: no suspects in the frames of "+clients)
	}
	return append(lines, fmt.Sprintf("FAIL: suspects in the frames of %s: %d", clients, r.Count))
}
