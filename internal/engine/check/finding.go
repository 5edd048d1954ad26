package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

// Class says which of a run's checks a finding fails.
type Class string

// The classes.
const (
	Suspect               Class = "suspect"
	UnexplainedCorrection Class = "unexplained correction"
	UnexplainedSnapshot   Class = "unexplained snapshot"
	// InjectedLoss is a spawn that the user told the client to forget. It fails no check.
	InjectedLoss Class = "planted loss"
)

// Subject is what a finding is about.
type Subject struct {
	Entity     model.EntityID     `json:"entity"`
	Projectile model.ProjectileID `json:"subject,omitempty"`
	// MessageKind is the name of the kind of message that tells of it, unless it is an entity.
	MessageKind string `json:"carrier,omitempty"`
	// Kind is the entity's kind or the subject's. With neither id it names the thing, such as the clock.
	Kind string `json:"kind,omitempty"`
}

// The things that there is one of.
var (
	clockSubject    = Subject{Kind: "clock", MessageKind: "clock"}
	inputSubject    = Subject{Kind: "input"}
	updateSubject   = Subject{Kind: "update"}
	welcomeSubject  = Subject{Kind: "welcome", MessageKind: "snapshot"}
	snapshotSubject = Subject{Kind: "snapshot", MessageKind: "snapshot"}
)

func (t Subject) String() string {
	var name string
	switch {
	case t.Entity != 0:
		name = fmt.Sprint("entity ", t.Entity)
	case t.Projectile != 0:
		name = fmt.Sprint(t.MessageKind, " ", t.Projectile)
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
	Class    Class      `json:"class"`
	Tick     model.Tick `json:"tick"`              // the host's, when it was first there
	ViewTick model.Tick `json:"picture,omitempty"` // of the first picture that had it; a player's run ahead
	Seconds  float64    `json:"seconds"`           // into the run, as faults count; ticks leave out the host's stalls
	Client   string     `json:"client"`
	// Frame is the first of a recording's frames that has it, if that is not the Picture. Whoever has the recording sets it.
	Frame model.Tick `json:"frame,omitempty"`
	// InViewTicks says that Tick, LastSeen and HealedAt are the picture's, for want of the host's.
	InViewTicks bool `json:"picture_ticks,omitempty"`
	Subject
	// TraceID is what a trace calls the entity. Whoever has the trace sets it.
	TraceID string `json:"trace_id,omitempty"`
	Field   string `json:"field"`
	Host    string `json:"host"`
	Shown   string `json:"shown"`
	Why     string `json:"why"` // neither time nor the link explains it
	// Desync says that the stream or a datagram left the client with a wrong value, and Lost that it lacks a spawned entity.
	Desync    bool       `json:"desync"`
	LostSpawn bool       `json:"lost_spawn"`
	Messages  []Note     `json:"messages_before"`
	LastSeen  model.Tick `json:"last_seen"`
	HealedAt  model.Tick `json:"healed_at"` // 0 if it never was
	HealedBy  string     `json:"healed_by"`

	snapshot string        // that has come since
	kind     protocol.Kind // of the messages that tell of an entity's field
	// Absent says that it is about an entity that is no longer drawn, so a planted loss explains it.
	Absent bool `json:"-"`
}

// EndUnknown is the Healing of a finding that was recorded as it began.
const EndUnknown = "not recorded"

// Note is a message about the thing, and what became of it.
type Note struct {
	Tick    model.Tick   `json:"tick"`
	Channel string       `json:"carrier"`
	Seq     protocol.Seq `json:"seq"`
	Kinds   string       `json:"kinds"`
	Result  string       `json:"fate"`
	// Acks is given where decoding went wrong: what the datagram was coded against, and when the host had its ack.
	Acks string `json:"acks,omitempty"`

	digest uint32
}

// Clone returns a copy that the audit will not go on changing.
func (f *Finding) Clone() Finding {
	clone := *f
	clone.Messages = slices.Clone(f.Messages)
	return clone
}

func (f *Finding) String() string {
	return fmt.Sprintf("%v, field %s: host %s, client %s", f.Subject, f.Field, f.Host, f.Shown)
}

// Explain tells the whole story, in lines.
func (f *Finding) Explain(rate model.Rate) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s at tick %d (%.2f s), client %s, %v\n", f.title(), f.Tick, cmp.Or(f.Seconds, rate.Time(f.Tick).Seconds()), f.Client, f)
	fmt.Fprintf(&b, "  %s\n", f.Why)
	if f.InViewTicks {
		b.WriteString("  its start and end are in the picture's ticks: the recording does not have the host's\n")
	} else if f.ViewTick != 0 {
		fmt.Fprintf(&b, "  its start and end are in the host's ticks; it shows in the picture of tick %d\n", f.ViewTick)
	}
	if f.Frame != 0 {
		fmt.Fprintf(&b, "  the first recorded frame that has it is that of tick %d\n", f.Frame)
	}
	if f.TraceID != "" {
		fmt.Fprintf(&b, "  in the trace, its id is %q\n", f.TraceID)
	}
	if len(f.Messages) > 0 {
		b.WriteString("  the last messages about it:\n")
	}
	for _, n := range f.Messages {
		line := fmt.Sprintf("    tick %-6d %-8s #%-5d %-16s %-9s %s", n.Tick, n.Channel, n.Seq, n.Kinds, n.Result, n.Acks)
		b.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	switch {
	case f.Class != Suspect && f.Class != InjectedLoss, f.HealedBy == EndUnknown:
	case f.HealedAt == 0:
		b.WriteString("  not healed when the run ended\n")
	case f.HealedBy == "":
		fmt.Fprintf(&b, "  last seen %d ms later; no snapshot healed it\n", rate.Time(f.LastSeen-f.Tick).Milliseconds())
	default:
		fmt.Fprintf(&b, "  healed at tick %d, %d ms later, by %s\n", f.HealedAt, rate.Time(f.HealedAt-f.Tick).Milliseconds(), f.HealedBy)
	}
	return b.String()
}

func (f *Finding) title() string {
	switch {
	case f.LostSpawn:
		return "lost spawn"
	case f.Desync:
		return "desync"
	default:
		return string(f.Class)
	}
}

// NewFinding starts a suspect. The values may be anything that prints.
func NewFinding(thing Subject, field string, host, shown any, why string, args ...any) *Finding {
	return &Finding{Class: Suspect, Subject: thing, Field: field, Host: Format(host), Shown: Format(shown), Why: fmt.Sprintf(why, args...)}
}

// CarriedBy says which kind of message carries the field of an entity, if not motion.
func (f *Finding) CarriedBy(kind protocol.Kind) *Finding {
	f.kind = kind
	return f
}

// WithClass gives a finding another class.
func (f *Finding) WithClass(class Class) *Finding {
	f.Class = class
	return f
}

// Format puts a value in words.
func Format(value any) string {
	switch v := value.(type) {
	case model.Point:
		return fmt.Sprintf("(%.1f, %.1f)", v.X, v.Y)
	case []model.Point:
		var points []string
		for _, p := range v {
			points = append(points, Format(p))
		}
		return strings.Join(points, " ")
	case model.Angle:
		return fmt.Sprintf("%.0f degrees", float64(v)*180/float64(model.HalfTurn))
	default:
		return fmt.Sprintf("%+v", v)
	}
}
