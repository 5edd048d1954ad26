package replay

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"ghostfire/internal/engine/check"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/logging"
	"ghostfire/internal/record"
	"ghostfire/internal/shooter"
	"ghostfire/internal/shooter/checks"
	"ghostfire/world"
)

// steadyGap is the longest between two updates for which they count as coming steadily.
const steadyGap = world.Second / 3

// takenBack is how many ticks before a step back of the clock have their inputs replaced too.
const takenBack = 2

// inquiry feeds the checker a room's frames and a client's, tick by tick.
type inquiry struct {
	room, client *record.Track
	settings     protocol.Settings
	// found hears of all that is wrong with each picture, and passed then that the picture has been judged.
	found  func(*check.Finding)
	passed func(tick world.Tick)

	history  *check.History
	rules    *checks.Room
	hostLast *record.Frame
	// reportFrom is the oldest update that a client must have for its findings to count. See feedHost.
	reportFrom world.Tick
	frame      world.Frame
	view       world.View
	synced     protocol.Frame

	checker     *check.Checker
	picture     check.RenderedFrame
	clientLast  *record.Frame
	steadySince world.Tick // of the updates, for a recording that does not say which arrived
}

var errNoSettings = errors.New("the recording does not say which sync settings the client had")

func newInquiry(room, client *record.Track) (*inquiry, error) {
	settings, err := client.Settings()
	if err != nil {
		return nil, errNoSettings
	}
	return &inquiry{room: room, client: client, settings: settings, passed: func(world.Tick) {}}, nil
}

// run judges the client's pictures from one tick to another.
func (q *inquiry) run(ctx context.Context, from, until world.Tick) error {
	for tick := from - 1; ctx.Err() == nil; {
		f, err := q.client.After(tick)
		if err != nil || f == nil || f.Tick > until {
			return err
		}
		tick = f.Tick
		if f.Viewer == nil {
			continue
		}
		// A picture's samples and its stream are older than it is, or newer if its clock is behind.
		v := f.Viewer
		if err := q.feedHost(min(tick, v.Newest)-lagLimit, max(tick, v.Newest+q.lookAhead(), v.Stream)+2); err != nil {
			return err
		}
		if q.history != nil {
			q.judge(f)
		}
	}
	return context.Cause(ctx)
}

// lookAhead returns how far beyond their updates the client's samples reach.
func (q *inquiry) lookAhead() world.Tick {
	if !q.settings.LookAhead {
		return 0
	}
	return shooter.Schema.LookAhead
}

// feedHost takes the host's frames up to a tick. It need not start before another.
func (q *inquiry) feedHost(from, until world.Tick) error {
	for q.hostLast == nil || q.hostLast.Tick < until {
		after := max(from, until-check.HistoryLength) - 1
		if q.hostLast != nil && q.hostLast.Tick > until-check.HistoryLength {
			after = q.hostLast.Tick
		}
		f, err := q.room.After(after)
		if err != nil || f == nil || f.Tick > until {
			return err
		}
		if q.hostLast == nil || f.Tick != q.hostLast.Tick+1 {
			q.history = check.NewHistory(shooter.Schema)
			q.history.FromRecording = true
			q.rules = checks.NewRoom(q.history)
			q.checker, q.hostLast = nil, f
			// After frames that the host left out, the client may still show values that the history lacks.
			clientFirst, _ := q.client.Span()
			if clientFirst < f.Tick && f.Tick > after+1 {
				q.reportFrom = f.Tick + lagLimit
			}
		}
		q.addHost(f)
	}
	return nil
}

func (q *inquiry) addHost(f *record.Frame) {
	var timely [world.Seats]bool
	for seat := range world.Seat(world.Seats) {
		q.frame.Ships[seat] = f.Ship(seat)
		timely[seat] = f.InputOnTime(seat) && sameCondition(q.hostLast, f, seat)
	}
	f.View(world.NoSeat, &q.view)
	q.frame.Tick, q.frame.Round = f.Tick, q.view.Round
	q.frame.Entities = q.frame.Entities[:0]
	for i := range q.view.Sprites {
		s := &q.view.Sprites[i]
		q.frame.Entities = append(q.frame.Entities, world.Entity{ID: s.ID, Pos: world.VecOf(s.Pos), Angle: s.Angle, Health: s.Health, Traits: s.Traits})
	}
	shooter.Convert(&q.frame, &q.synced)
	q.history.Add(&q.synced, timely[:])
	q.rules.StepDrawn(&q.view)
	q.hostLast = f
}

// sameCondition reports whether the host has neither stopped nor started a ship, which a recording shows only by its status.
func sameCondition(before, now *record.Frame, seat world.Seat) bool {
	status := func(f *record.Frame) string {
		for i := range f.Sprites {
			if f.Sprites[i].Seat == seat {
				return f.Sprites[i].Status
			}
		}
		return ""
	}
	return before.Round.Number == now.Round.Number && before.Round.State == now.Round.State && status(before) == status(now)
}

func (q *inquiry) judge(f *record.Frame) {
	v, last := f.Viewer, q.clientLast
	// What the checker remembers of one picture holds only for the next of the same connection.
	if q.checker == nil || f.Tick != last.Tick+1 || q.client.RestartsAt(f.Tick) {
		q.checker = check.NewChecker(q.history, q.rules, q.settings, f.Seat(), q.report)
		q.steadySince = v.Newest
	} else if v.Newest > last.Viewer.Newest+steadyGap {
		q.steadySince = v.Newest
	}
	q.clientLast = f

	p := &q.picture
	f.FillRendered(p)
	// The frames just before a step back were predicted from inputs that it takes back.
	if next, err := q.client.At(f.Tick + takenBack); err == nil && next.Viewer != nil {
		p.Reissued = max(p.Reissued, next.Viewer.Reissued)
	}
	if v.FrameMS == 0 && v.Newest-lagLimit > q.steadySince {
		p.Arrived.Presumed = v.Newest - lagLimit
	}
	q.checker.Check(p)
	q.passed(f.Tick)
}

func (q *inquiry) report(f *check.Finding) {
	if q.clientLast.Viewer.Newest < q.reportFrom {
		return
	}
	f.Tick, f.ViewTick = q.clientLast.Tick, q.clientLast.Tick
	f.InViewTicks = true
	f.Client = q.client.Client
	f.TraceID = cmp.Or(q.clientLast.TraceID(f.Entity), q.hostLast.TraceID(f.Entity))
	q.found(f)
}

// suspects passes each of a pair's suspects to found, as it begins.
func (p *pair) suspects(ctx context.Context, found func(*check.Finding)) error {
	q, err := newInquiry(p.room, p.client)
	if err != nil {
		return err
	}
	var docket check.OpenFindings
	q.found = func(f *check.Finding) {
		if docket.Add(f) {
			found(f)
		}
	}
	judged := false
	resyncs := resyncPictures(p.client)
	q.passed = func(tick world.Tick) {
		judged = true
		healing := ""
		shown, _ := slices.BinarySearch(resyncs, tick+1)
		resyncs = resyncs[shown:]
		if shown > 0 || len(q.picture.Arrived.Snapshots) > 0 {
			healing = "a snapshot"
		}
		docket.Advance(tick, healing)
	}
	first, last := p.client.Span()
	if err := q.run(ctx, first, last); err != nil || judged {
		return err
	}
	return errors.New("the host's recording has no frame of the time of its pictures")
}

// resyncPictures returns the rising ticks of the first pictures after a snapshot. The first release's frames do not tell.
func resyncPictures(client *record.Track) (ticks []world.Tick) {
	for i := range client.Events {
		if e := &client.Events[i]; e.Type == logging.TypeResynced {
			ticks = append(ticks, e.ViewTick)
		}
	}
	slices.Sort(ticks)
	return ticks
}

// suspectsAt returns all that is wrong with one picture, and whether it could be judged.
func (p *pair) suspectsAt(picture *record.Frame) (findings []*check.Finding, judged bool) {
	q, err := newInquiry(p.room, p.client)
	if err != nil {
		return nil, false
	}
	q.found = func(f *check.Finding) {
		if f.Tick == picture.Tick {
			findings = append(findings, f)
		}
	}
	// The checker needs a run-up to learn what has arrived.
	runUp := min(lagLimit, world.Tick(pastSprites/(1+len(picture.Sprites))))
	err = q.run(context.Background(), picture.Tick-runUp, picture.Tick)
	return findings, err == nil && q.history != nil && picture.Viewer != nil && q.history.Has(picture.Viewer.Stream)
}
