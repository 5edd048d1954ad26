package record

import (
	"cmp"
	"math"
	"slices"

	"ghostfire/internal/engine/check"
	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
	"ghostfire/world"
)

const (
	// roundingError is the most that the wire and the recording together round a position, in pixels.
	roundingError = 0.3
	// trajectoryTolerance is how far from the host's trajectory a position may be and still count as lag, in pixels.
	// Smoothing cuts corners, and a profile does not send moves below its threshold.
	trajectoryTolerance = 3.0
	// lagLimit is how much older than its newest update a client's value may be and still count as lag.
	// Retransmissions make the stream fall behind the datagrams.
	lagLimit = 2 * world.Second
	// streamLead is how far the stream may be ahead of the datagrams.
	streamLead = world.Second
	// maxPastSprites bounds the time and memory of looking back in a very large game.
	maxPastSprites = 300_000
	// noEntity is the entity id of a difference in the round or in a volley.
	noEntity = 0
)

// verdict says what explains a difference. Only the checker decides what is a suspect. The other verdicts label what the checker accepts.
type verdict string

const (
	verdictSuspect  verdict = "suspect"  // the checker found no cause
	verdictUnknown  verdict = "unknown"  // the recording lacks the frames that the checker needs
	verdictLink     verdict = "link"     // the link has lost or delayed the update
	verdictLag      verdict = "lag"      // the host recently had the client's value
	verdictForecast verdict = "forecast" // a position that is off by no more than extrapolation can be
)

// verdictRanks sorts the most alarming verdicts first.
var verdictRanks = map[verdict]int{verdictSuspect: 0, verdictUnknown: 1, verdictLink: 2, verdictLag: 3, verdictForecast: 3}

// comparison says how a client's frame differs from the host's frame of the same tick. Suspects come first.
type comparison struct {
	Differences []difference    `json:"differences"`
	Positions   []positionError `json:"positions"` // of the entities that are not where the host has them
	Compared    int             `json:"positions_compared"`
	MeanError   float64         `json:"error_px_mean"`
	MaxError    float64         `json:"error_px_max"`

	host, client *Frame
	past         []*Frame // the host's frames that the client's values could come from, newest first
	errorSum     float64  // over the compared positions, in pixels
	checked      bool     // the checker could check the client's frame
}

// difference is a value, other than a position, on which the two frames disagree.
type difference struct {
	protocol.Difference
	Volley      world.VolleyID `json:"volley,omitempty"` // set instead of Entity for a volley
	Kind        string         `json:"kind,omitempty"`   // the entity's kind, or the volley's pattern
	TraceID     string         `json:"trace_id,omitempty"`
	Verdict     verdict        `json:"verdict"`
	HostHadItAt world.Tick     `json:"host_had_it_at,omitempty"` // the last tick on which the host had the client's value
	Why         string         `json:"why,omitempty"`            // the checker's reason for a suspect
}

// positionError is an entity that the client shows away from the host's position.
type positionError struct {
	Entity      world.EntityID `json:"entity"`
	Kind        string         `json:"kind"`
	TraceID     string         `json:"trace_id,omitempty"`
	Host        [2]float64     `json:"host"`
	Client      [2]float64     `json:"client"`
	Error       float64        `json:"error_px"`
	SampleAge   world.Tick     `json:"sample_age"`
	Verdict     verdict        `json:"verdict"`
	TicksBehind float64        `json:"ticks_behind,omitempty"` // along the host's trajectory
}

// compare lists the differences between the host's and the client's frame of one tick, most alarming first.
// Each gets a verdict, which says whether lag or the network explains it, or whether the checker suspects a bug.
func (p *trackPair) compare(host, client *Frame) *comparison {
	findings, checked := p.findingsAt(client)
	c := &comparison{Differences: []difference{}, Positions: []positionError{}, host: host, client: client, past: pastFrames(p.room, client), checked: checked}
	// Compare the rounds, the entities and the volleys. Each difference is lag if a recent host frame had the client's value.
	for _, d := range protocol.Differences(noEntity, host.Round, client.Round) {
		c.add(difference{Difference: d}, func(f *Frame) bool { return sameField(f.Round, client.Round, d.Field) })
	}
	c.compareEntities()
	next, _ := p.room.At(host.Tick + 1) // nil if the frame is damaged
	c.compareVolleys(next)
	// The checker's findings override those verdicts.
	for _, f := range findings {
		c.markSuspect(f)
	}
	// If the game played a trace file, add each entity's name in that file.
	for i, d := range c.Differences {
		c.Differences[i].TraceID = cmp.Or(host.TraceID(d.Entity), client.TraceID(d.Entity))
	}

	// Within one verdict, the stalest values and the largest position errors come first.
	slices.SortStableFunc(c.Differences, func(a, b difference) int {
		return cmp.Or(verdictRanks[a.Verdict]-verdictRanks[b.Verdict], cmp.Compare(a.HostHadItAt, b.HostHadItAt))
	})
	slices.SortStableFunc(c.Positions, func(a, b positionError) int {
		return cmp.Or(verdictRanks[a.Verdict]-verdictRanks[b.Verdict], cmp.Compare(b.Error, a.Error))
	})
	c.MeanError = roundToTenths(c.errorSum / float64(max(1, c.Compared)))
	return c
}

// pastFrames returns the host's frames that the values in a client's frame could come from, newest first: from lagLimit before
// the client's newest update until the frame's own tick. It stops early at a damaged line, or after maxPastSprites.
// If the period starts before the room opened, the last frame is an empty frame that stands for the time before.
func pastFrames(room *Track, client *Frame) (frames []*Frame) {
	newestUpdate := client.Tick
	if client.Viewer != nil {
		newestUpdate = client.Viewer.Newest
	}
	// The outer bounds keep the period short when the frame is far from its newest update, as in an outage.
	// streamLead is how far the reliable stream is taken to be ahead of the newest update, at most.
	to := min(max(newestUpdate, client.Tick), newestUpdate+streamLead)
	from := max(min(newestUpdate, client.Tick)-lagLimit, to-lagLimit-streamLead)
	opened, _ := room.Span()
	sprites := 0
	for tick := to; tick >= max(from, opened); tick-- {
		frame, err := room.At(tick)
		if err != nil || sprites > maxPastSprites {
			return frames
		}
		if frame.Tick == tick {
			frames = append(frames, frame)
			sprites += len(frame.Sprites) + len(frame.Volleys)
		}
	}
	if from < opened {
		frames = append(frames, &Frame{Tick: opened - 1})
	}
	return frames
}

// add lists a difference with its verdict. It is lag if hasClientValue is true for one of the host's recent frames.
// Otherwise the network is blamed if the checker could check the frame, and the verdict is unknown if not.
func (c *comparison) add(d difference, hasClientValue func(*Frame) bool) {
	switch i := slices.IndexFunc(c.past, hasClientValue); {
	case i >= 0:
		d.Verdict, d.HostHadItAt = verdictLag, c.past[i].Tick
	case c.checked:
		d.Verdict = verdictLink
	default:
		d.Verdict = verdictUnknown
	}
	c.Differences = append(c.Differences, d)
}

// sameField reports whether two structs have the same value in the named field.
func sameField(a, b any, field string) bool {
	return !slices.ContainsFunc(protocol.Differences(noEntity, a, b), func(d protocol.Difference) bool { return d.Field == field })
}

// compareEntities adds the entities that only one side has, and the differences of the entities that both sides have.
func (c *comparison) compareEntities() {
	for _, actual := range c.host.Sprites {
		if c.client.Sprite(actual.ID) == nil {
			missing := difference{Difference: protocol.ExistenceDifference(actual.ID, true), Kind: actual.Kind}
			c.add(missing, func(f *Frame) bool { return f.Sprite(actual.ID) == nil })
		}
	}
	for _, shown := range c.client.Sprites {
		actual := c.host.Sprite(shown.ID)
		if actual == nil {
			extra := difference{Difference: protocol.ExistenceDifference(shown.ID, false), Kind: shown.Kind}
			c.add(extra, func(f *Frame) bool { return f.Sprite(shown.ID) != nil })
			continue
		}
		for _, d := range protocol.Differences(shown.ID, *actual.Entity, *shown.Entity) {
			c.add(difference{Difference: d, Kind: actual.Kind}, func(f *Frame) bool {
				earlier := f.Sprite(shown.ID)
				return earlier != nil && sameField(*earlier.Entity, *shown.Entity, d.Field)
			})
		}
		c.comparePosition(actual, &shown)
	}
}

// compareVolleys adds a difference for each enemy volley that only one side has, unless the volley is missing from the host's next
// frame (which may be nil). It skips the ships' volleys, which always differ because a client predicts them.
func (c *comparison) compareVolleys(nextHostFrame *Frame) {
	for _, side := range []*Frame{c.host, c.client} {
		onHost := side == c.host
		for _, v := range side.Volleys {
			// A client's frame can be a nanosecond past its tick, which is enough to end a volley on the volley's last tick.
			lastTick := onHost && nextHostFrame != nil && !nextHostFrame.HasVolley(v.ID)
			if v.Seat == world.NoSeat && !lastTick && c.host.HasVolley(v.ID) != c.client.HasVolley(v.ID) {
				d := difference{Difference: protocol.ExistenceDifference(noEntity, onHost), Volley: v.ID, Kind: v.Pattern}
				c.add(d, func(f *Frame) bool { return f.HasVolley(v.ID) != onHost })
			}
		}
	}
}

// comparePosition adds the distance between an entity's position on the host and on the client to the totals, and lists it if
// it is more than rounding. The verdict is lag if the client shows a point that the entity has passed, and otherwise forecast.
func (c *comparison) comparePosition(actual, shown *Sprite) {
	position := positionError{
		Entity: actual.ID, Kind: actual.Kind, TraceID: actual.TraceID, Host: [2]float64{actual.X, actual.Y}, Client: [2]float64{shown.X, shown.Y},
		Error: roundToTenths(shown.Pos().Sub(actual.Pos()).Len()), SampleAge: shown.SampleAge, Verdict: verdictForecast,
	}
	c.Compared++
	c.errorSum += position.Error
	c.MaxError = max(c.MaxError, position.Error)
	if position.Error <= roundingError {
		return
	}
	distance, passedAt := c.nearestOnTrajectory(shown)
	ticksBehind := float64(c.client.Tick) - passedAt
	// A position that is on the trajectory, but newer than the client's newest sample, came from extrapolation.
	// So lag needs a position that is at least as old as that sample, give or take a tick.
	const minTicksBehind = 0.1
	if distance <= trajectoryTolerance && ticksBehind >= max(minTicksBehind, float64(shown.SampleAge)-1) {
		position.Verdict, position.TicksBehind = verdictLag, roundToTenths(ticksBehind)
	}
	c.Positions = append(c.Positions, position)
}

// nearestOnTrajectory returns a shown sprite's distance from the trajectory that its entity recently took on the host,
// and the fractional tick on which the entity passed the nearest point. The distance is infinite if there is no trajectory.
func (c *comparison) nearestOnTrajectory(shown *Sprite) (nearest, tick float64) {
	// An older point must be nearer by more than the recording's precision to replace a newer point.
	const precision = 0.1
	nearest = math.Inf(1)
	var later *Sprite
	var laterTick world.Tick
	// Walk the host's recent frames from newest to oldest. The newest frame has no later frame, so its segment is a point.
	for _, frame := range c.past {
		earlier := frame.Sprite(shown.ID)
		if earlier == nil {
			continue
		}
		// Project the shown position onto the segment from this frame's position to the later frame's.
		segment := cmp.Or(later, earlier).Pos().Sub(earlier.Pos())
		offset := shown.Pos().Sub(earlier.Pos())
		fraction := 0.0
		if squaredLength := segment.Dot(segment); squaredLength > 0 {
			fraction = max(0, min(1, offset.Dot(segment)/squaredLength))
		}
		if distance := offset.Sub(segment.Scale(fraction)).Len(); distance < nearest-precision {
			nearest = distance
			tick = float64(frame.Tick) + fraction*float64(laterTick-frame.Tick)
		}
		later, laterTick = earlier, frame.Tick
	}
	return nearest, tick
}

// markSuspect gives the verdict "suspect" to the position or the difference that a finding of the checker is about.
// A difference is replaced by the checker's version, which has the reason, or is added if it was not listed.
func (c *comparison) markSuspect(finding *check.Finding) {
	if i := slices.IndexFunc(c.Positions, func(p positionError) bool { return p.Entity == finding.Entity }); i >= 0 && finding.Field == "position" {
		c.Positions[i].Verdict, c.Positions[i].TicksBehind = verdictSuspect, 0
		return
	}
	suspect := difference{
		Difference: protocol.Difference{Entity: finding.Entity, Field: finding.Field, Host: finding.Host, Client: finding.Shown},
		Volley:     world.VolleyID(finding.Projectile), Kind: finding.Kind, Verdict: verdictSuspect, Why: finding.Why,
	}
	c.Differences = slices.DeleteFunc(c.Differences, func(d difference) bool { return d.subject() == suspect.subject() && d.Field == finding.Field })
	c.Differences = append(c.Differences, suspect)
}

// subject names what the difference is about, as in "entity 3 (boss)".
func (d *difference) subject() string {
	if d.Entity == noEntity && d.Kind == "" {
		return "round"
	}
	return check.Subject{Entity: d.Entity, Projectile: model.ProjectileID(d.Volley), MessageKind: "volley", Kind: d.Kind}.String()
}
