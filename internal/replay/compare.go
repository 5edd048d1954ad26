package replay

import (
	"cmp"
	"math"
	"slices"

	"ghostfire/internal/engine/check"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/record"
	"ghostfire/snapshot/model"
	"ghostfire/world"
)

const (
	// samePlace is the rounding of the wire and of the recording together, in pixels.
	samePlace = 0.3
	// onPath allows for the corners that smoothing cuts, and the steps below a profile's threshold.
	onPath = 3.0
)

// verdict says whether time alone explains a difference.
type verdict string

const (
	suspect  verdict = "suspect"  // the checker has found no cause for it
	unknown  verdict = "unknown"  // the checker lacks the frames that would tell
	withheld verdict = "link"     // the link has lost or held up what would change it
	lag      verdict = "lag"      // the host had it a moment ago
	forecast verdict = "forecast" // a position that is no further off than a guess can be
)

func (v verdict) rank() int {
	return slices.Index([]verdict{suspect, unknown, withheld, lag, forecast}, v)
}

// comparison is how a client's frame differs from the host's. Suspects come first.
type comparison struct {
	Differences []difference `json:"differences"`
	Positions   []position   `json:"positions"` // of the entities that are not where the host has them
	Compared    int          `json:"positions_compared"`
	MeanError   float64      `json:"error_px_mean"`
	MaxError    float64      `json:"error_px_max"`
}

type difference struct {
	protocol.Difference
	Volley  world.VolleyID `json:"volley,omitempty"` // in place of the entity
	Kind    string         `json:"kind,omitempty"`   // of the entity, or the volley's pattern
	TraceID string         `json:"trace_id,omitempty"`
	Verdict verdict        `json:"verdict"`
	HeldAt  world.Tick     `json:"host_had_it_at,omitempty"`
	Why     string         `json:"why,omitempty"` // of a suspect
}

type position struct {
	Entity    world.EntityID `json:"entity"`
	Kind      string         `json:"kind"`
	TraceID   string         `json:"trace_id,omitempty"`
	Host      [2]float64     `json:"host"`
	Client    [2]float64     `json:"client"`
	Error     float64        `json:"error_px"`
	SampleAge world.Tick     `json:"sample_age"`
	Verdict   verdict        `json:"verdict"`
	Behind    float64        `json:"ticks_behind,omitempty"` // along the host's path
}

// compare lists the differences, and takes the checker's findings for the suspects. Judged says that it could tell.
func compare(host, client *record.Frame, past past, findings []*check.Finding, judged bool) *comparison {
	c := &comparison{Differences: []difference{}, Positions: []position{}}
	add := func(d difference, had func(*record.Frame) bool) {
		var lately bool
		d.HeldAt, lately = past.lastHad(had)
		switch {
		case lately:
			d.Verdict = lag
		case judged:
			d.Verdict = withheld
		default:
			d.Verdict = unknown
		}
		c.Differences = append(c.Differences, d)
	}
	for _, d := range protocol.Differences(0, host.Round, client.Round) {
		add(difference{Difference: d}, func(f *record.Frame) bool { return agree(f.Round, client.Round, d.Field) })
	}
	for _, truth := range host.Sprites {
		if client.Sprite(truth.ID) == nil {
			add(difference{Difference: protocol.ExistenceDifference(truth.ID, true), Kind: truth.Kind},
				func(f *record.Frame) bool { return f.Sprite(truth.ID) == nil })
		}
	}
	for _, shown := range client.Sprites {
		truth := host.Sprite(shown.ID)
		if truth == nil {
			add(difference{Difference: protocol.ExistenceDifference(shown.ID, false), Kind: shown.Kind},
				func(f *record.Frame) bool { return f.Sprite(shown.ID) != nil })
			continue
		}
		for _, d := range protocol.Differences(shown.ID, *truth.Entity, *shown.Entity) {
			add(difference{Difference: d, Kind: truth.Kind}, func(f *record.Frame) bool {
				then := f.Sprite(shown.ID)
				return then != nil && agree(*then.Entity, *shown.Entity, d.Field)
			})
		}
		c.addPosition(truth, &shown, client.Tick, past)
	}
	// The ships' own volleys always differ, since a client fires and ends them by itself. The checker names those that are wrong.
	for _, side := range []*record.Frame{host, client} {
		onHost := side == host
		for _, v := range side.Volleys {
			// A picture stands a nanosecond off its tick, which is enough to end a volley on its last.
			ending := onHost && past.next != nil && !past.next.HasVolley(v.ID)
			if v.Seat == world.NoSeat && !ending && host.HasVolley(v.ID) != client.HasVolley(v.ID) {
				add(difference{Difference: protocol.ExistenceDifference(0, onHost), Volley: v.ID, Kind: v.Pattern},
					func(f *record.Frame) bool { return f.HasVolley(v.ID) != onHost })
			}
		}
	}
	for _, f := range findings {
		c.accuse(f)
	}
	for i := range c.Differences {
		d := &c.Differences[i]
		d.TraceID = cmp.Or(host.TraceID(d.Entity), client.TraceID(d.Entity))
	}

	slices.SortStableFunc(c.Differences, func(a, b difference) int {
		return cmp.Or(cmp.Compare(a.Verdict.rank(), b.Verdict.rank()), cmp.Compare(a.HeldAt, b.HeldAt))
	})
	slices.SortStableFunc(c.Positions, func(a, b position) int {
		return cmp.Or(cmp.Compare(min(a.Verdict.rank(), lag.rank()), min(b.Verdict.rank(), lag.rank())), cmp.Compare(b.Error, a.Error))
	})
	c.MeanError = tenths(c.MeanError / float64(max(1, c.Compared)))
	return c
}

func agree[T comparable](a, b T, field string) bool {
	return !slices.ContainsFunc(protocol.Differences(0, a, b), func(d protocol.Difference) bool { return d.Field == field })
}

func (c *comparison) addPosition(truth, shown *record.Sprite, tick world.Tick, past past) {
	p := position{
		Entity: truth.ID, Kind: truth.Kind, TraceID: truth.TraceID, Host: [2]float64{truth.X, truth.Y}, Client: [2]float64{shown.X, shown.Y},
		Error: tenths(shown.Pos().Sub(truth.Pos()).Len()), SampleAge: shown.SampleAge,
	}
	c.Compared++
	c.MeanError += p.Error
	c.MaxError = max(c.MaxError, p.Error)
	if p.Error <= samePlace {
		return
	}
	way, found := past.path(truth.ID, shown.Pos())
	behind := float64(world.FracTick(tick) - way.at)
	p.Verdict = forecast
	// A picture can trail no less than its newest sample does. Nearer than that, it was put there by a forecast.
	if found && way.distance <= onPath && behind >= max(0.1, float64(shown.SampleAge)-1) {
		p.Verdict, p.Behind = lag, tenths(behind)
	}
	c.Positions = append(c.Positions, p)
}

// accuse puts a finding in the place of the difference that it is about.
func (c *comparison) accuse(f *check.Finding) {
	if i := slices.IndexFunc(c.Positions, func(p position) bool { return p.Entity == f.Entity }); i >= 0 && f.Field == "position" {
		c.Positions[i].Verdict, c.Positions[i].Behind = suspect, 0
		return
	}
	accused := difference{
		Difference: protocol.Difference{Entity: f.Entity, Field: f.Field, Host: f.Host, Client: f.Shown},
		Volley:     world.VolleyID(f.Projectile), Kind: f.Kind, Verdict: suspect, Why: f.Why,
	}
	c.Differences = slices.DeleteFunc(c.Differences, func(d difference) bool { return d.subject() == accused.subject() && d.Field == f.Field })
	c.Differences = append(c.Differences, accused)
}

func (d *difference) subject() string {
	if d.Entity == 0 && d.Kind == "" {
		return "round"
	}
	return check.Subject{Entity: d.Entity, Projectile: model.ProjectileID(d.Volley), MessageKind: "volley", Kind: d.Kind}.String()
}

func tenths(value float64) float64 { return math.Round(value*10) / 10 }

func (c *comparison) suspects() int {
	differences := slices.DeleteFunc(slices.Clone(c.Differences), func(d difference) bool { return d.Verdict != suspect })
	positions := slices.DeleteFunc(slices.Clone(c.Positions), func(p position) bool { return p.Verdict != suspect })
	return len(differences) + len(positions)
}
