package audit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"ghostfire/snapshot"
	"ghostfire/world"
)

// Class says which of a run's checks a finding fails.
type Class string

// The classes.
const (
	Suspect               Class = "suspect"
	UnexplainedCorrection Class = "unexplained correction"
	UnexplainedHit        Class = "unexplained hit"
	UnexplainedSnapshot   Class = "unexplained snapshot"
	Misfire               Class = "misfire"
	// PlantedLoss is a spawn that the user told the client to forget. It fails no check.
	PlantedLoss Class = "planted loss"
)

// Thing is what a finding is about.
type Thing struct {
	Entity world.EntityID `json:"entity"`
	Volley world.VolleyID `json:"volley,omitempty"`
	// Kind is the entity's kind or the volley's pattern. With neither id it names the thing, such as the clock.
	Kind string `json:"kind,omitempty"`
}

// The things that there is one of.
var (
	theRound    = Thing{Kind: "round"}
	theClock    = Thing{Kind: "clock"}
	theInput    = Thing{Kind: "input"}
	theUpdate   = Thing{Kind: "update"}
	theWelcome  = Thing{Kind: "welcome"}
	theSnapshot = Thing{Kind: "snapshot"}
)

func (t Thing) String() string {
	var name string
	switch {
	case t.Entity != 0:
		name = fmt.Sprint("entity ", t.Entity)
	case t.Volley != 0:
		name = fmt.Sprint("volley ", t.Volley)
	default:
		return t.Kind
	}
	if t.Kind == "" {
		return name
	}
	return name + " (" + t.Kind + ")"
}

// Finding is one thing that was wrong for one client, for as long as it stayed so.
type Finding struct {
	Class   Class      `json:"class"`
	Tick    world.Tick `json:"tick"`              // the host's, when it was first there
	Picture world.Tick `json:"picture,omitempty"` // of the first picture that had it; a player's run ahead
	Seconds float64    `json:"seconds"`           // into the run, as faults count; ticks leave out the host's stalls
	Client  string     `json:"client"`
	Thing
	// TraceID is what a trace calls the entity. Whoever has the trace sets it.
	TraceID string `json:"trace_id,omitempty"`
	Field   string `json:"field"`
	Host    string `json:"host"`
	Shown   string `json:"shown"`
	Why     string `json:"why"` // neither time nor the link explains it
	// Desync says that the stream or a datagram left the client with a wrong value, and Lost that it lacks a spawned entity.
	Desync   bool       `json:"desync"`
	Lost     bool       `json:"lost_spawn"`
	Before   []Note     `json:"messages_before"`
	HealedAt world.Tick `json:"healed_at"` // 0 if it never was
	Healing  string     `json:"healed_by"`

	seenAt world.Tick
	own    bool // it is about the prediction of the player's ship
}

// EndUnknown is the Healing of a finding that was recorded as it began.
const EndUnknown = "not recorded"

// Note is a message about the thing, and what became of it.
type Note struct {
	Tick    world.Tick   `json:"tick"`
	Carrier string       `json:"carrier"`
	Seq     snapshot.Seq `json:"seq"`
	Kinds   string       `json:"kinds"`
	Fate    string       `json:"fate"`
	// Acks is given where decoding went wrong: what the datagram was coded against, and when the host had its ack.
	Acks string `json:"acks,omitempty"`

	digest uint32
}

// Clone returns a copy that the audit will not go on changing.
func (f *Finding) Clone() Finding {
	clone := *f
	clone.Before = slices.Clone(f.Before)
	return clone
}

func (f *Finding) String() string {
	return fmt.Sprintf("%v, field %s: host %s, client %s", f.Thing, f.Field, f.Host, f.Shown)
}

// Explain tells the whole story, in lines.
func (f *Finding) Explain() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s at tick %d (%.2f s), client %s, %v\n", f.title(), f.Tick, cmp.Or(f.Seconds, world.Clock.Time(f.Tick).Seconds()), f.Client, f)
	fmt.Fprintf(&b, "  %s\n", f.Why)
	if f.Picture != 0 && f.Picture != f.Tick {
		fmt.Fprintf(&b, "  it shows in the picture of tick %d\n", f.Picture)
	}
	if f.TraceID != "" {
		fmt.Fprintf(&b, "  in the trace, its id is %q\n", f.TraceID)
	}
	if len(f.Before) > 0 {
		b.WriteString("  the last messages about it:\n")
	}
	for _, n := range f.Before {
		line := fmt.Sprintf("    tick %-6d %-8s #%-5d %-16s %-9s %s", n.Tick, n.Carrier, n.Seq, n.Kinds, n.Fate, n.Acks)
		b.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	switch {
	case f.Class != Suspect && f.Class != PlantedLoss, f.Healing == EndUnknown:
	case f.HealedAt == 0:
		b.WriteString("  not healed when the run ended\n")
	case f.Healing == "":
		fmt.Fprintf(&b, "  last seen %d ms later; no snapshot healed it\n", world.Clock.Time(f.seenAt-f.Tick).Milliseconds())
	default:
		fmt.Fprintf(&b, "  healed at tick %d, %d ms later, by %s\n", f.HealedAt, world.Clock.Time(f.HealedAt-f.Tick).Milliseconds(), f.Healing)
	}
	return b.String()
}

func (f *Finding) title() string {
	switch {
	case f.Lost:
		return "lost spawn"
	case f.Desync:
		return "desync"
	default:
		return string(f.Class)
	}
}

// differs starts a suspect. The values may be anything that prints.
func differs(thing Thing, field string, host, shown any, why string, args ...any) *Finding {
	return &Finding{Class: Suspect, Thing: thing, Field: field, Host: show(host), Shown: show(shown), Why: fmt.Sprintf(why, args...)}
}

func (f *Finding) as(class Class) *Finding {
	f.Class = class
	return f
}

func show(value any) string {
	switch v := value.(type) {
	case world.Point:
		return fmt.Sprintf("(%.1f, %.1f)", v.X, v.Y)
	case []world.Point:
		var points []string
		for _, p := range v {
			points = append(points, show(p))
		}
		return strings.Join(points, " ")
	case world.Angle:
		return fmt.Sprintf("%.0f degrees", float64(v)*180/float64(world.HalfTurn))
	default:
		return fmt.Sprintf("%+v", v)
	}
}
