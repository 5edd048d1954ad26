package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/text"
	"ghostfire/snapshot/model"
)

// Class says which of a run's checks a finding fails.
type Class string

// The engine's classes of finding. Suspect is the general class, for any difference that nothing explains.
const (
	Suspect               Class = "suspect"
	UnexplainedCorrection Class = "unexplained correction"
	UnexplainedSnapshot   Class = "unexplained snapshot"
	// InjectedLoss is an entity that an injected fault made the client forget. It fails no check.
	InjectedLoss Class = "planted loss"
)

// Subject is what a finding is about.
type Subject struct {
	Entity     model.EntityID     `json:"entity"`
	Projectile model.ProjectileID `json:"subject,omitempty"`
	// MessageKind names the kind of message that carries the subject. It is empty for an entity.
	MessageKind string `json:"carrier,omitempty"`
	// Kind is the kind of the entity or projectile. If both IDs are 0, it names the subject, such as "clock".
	Kind string `json:"kind,omitempty"`
}

// The subjects that have no ID.
var (
	clockSubject    = Subject{Kind: "clock", MessageKind: "clock"}
	inputSubject    = Subject{Kind: "input"}
	updateSubject   = Subject{Kind: "update"}
	welcomeSubject  = Subject{Kind: "welcome", MessageKind: "snapshot"}
	snapshotSubject = Subject{Kind: "snapshot", MessageKind: "snapshot"}
)

func (s Subject) String() string {
	var name string
	switch {
	case s.Entity != 0:
		name = fmt.Sprint("entity ", s.Entity)
	case s.Projectile != 0:
		name = fmt.Sprint(s.MessageKind, " ", s.Projectile)
	default:
		return s.Kind
	}
	if s.Kind == "" {
		return name
	}
	return name + " (" + s.Kind + ")"
}

// Finding is one problem that one client had, from when it first appeared until it healed.
type Finding struct {
	Class    Class      `json:"class"`
	Tick     model.Tick `json:"tick"`              // the host's tick when the problem first appeared
	ViewTick model.Tick `json:"picture,omitempty"` // the first affected frame's tick; a player renders ahead of the host
	Seconds  float64    `json:"seconds"`           // since the start of the run; unlike Tick, it includes the host's stalls
	Client   string     `json:"client"`
	// Frame is the tick of the first affected frame in a recording, if that differs from ViewTick. The code that reads
	// the recording sets it.
	Frame model.Tick `json:"frame,omitempty"`
	// InViewTicks reports that Tick, LastSeen and HealedAt are the client's view ticks, because the host's ticks are
	// unknown.
	InViewTicks bool `json:"picture_ticks,omitempty"`
	Subject
	// TraceID is the entity's ID in a trace file. The code that reads the trace sets it.
	TraceID string `json:"trace_id,omitempty"`
	Field   string `json:"field"`
	Host    string `json:"host"`
	Shown   string `json:"shown"`
	Why     string `json:"why"` // the rule that was broken
	// Desync reports that a message left the client with a wrong value. LostSpawn reports that the client lacks a
	// spawned entity.
	Desync    bool       `json:"desync"`
	LostSpawn bool       `json:"lost_spawn"`
	Messages  []Note     `json:"messages_before"`
	LastSeen  model.Tick `json:"last_seen"`
	HealedAt  model.Tick `json:"healed_at"` // 0 if the problem never healed
	HealedBy  string     `json:"healed_by"`

	snapshot string        // describes a snapshot applied since the problem was last seen
	kind     protocol.Kind // the kind of message that carries the entity's field
	log      *sentLog      // the log that Messages comes from
	// Absent reports that the entity is no longer drawn, so an injected loss of the entity explains the finding.
	Absent bool `json:"-"`
}

// EndUnknown is the HealedBy of a finding that was saved when it began, so that its end is not known.
const EndUnknown = "not recorded"

// Note describes a message about a finding's subject, and what happened to that message.
type Note struct {
	Tick    model.Tick   `json:"tick"`
	Channel string       `json:"carrier"`
	Seq     protocol.Seq `json:"seq"`
	Kinds   string       `json:"kinds"`
	Result  string       `json:"fate"`
	// Acks is set for decoding errors. It says which baseline the datagram was encoded against, and when the host
	// received its ack.
	Acks string `json:"acks,omitempty"`
	// Values lists what the host put in the message about the subject.
	Values []string `json:"values,omitempty"`

	envelope protocol.Envelope // finds the message in the sent log
}

// String returns the note as an indented row, followed by a row of its first values.
func (n Note) String() string {
	const maxValues = 8 // an update can carry hundreds
	row := strings.TrimRight(fmt.Sprintf("    tick %-6d %-8s #%-5d %-16s %-9s %s", n.Tick, n.Channel, n.Seq, n.Kinds, n.Result, n.Acks), " ")
	if n.Values == nil {
		return row
	}
	return row + "\n      " + text.List(n.Values, maxValues)
}

// Clone returns a copy that later checks will not modify.
func (f *Finding) Clone() Finding {
	clone := *f
	clone.Messages = slices.Clone(f.Messages)
	clone.log = nil // so that the copy does not keep the connection in memory
	return clone
}

func (f *Finding) String() string {
	return fmt.Sprintf("%v, field %s: host %s, client %s", f.Subject, f.Field, f.Host, f.Shown)
}

// Explain returns a multi-line description: the difference, the broken rule, the recent messages about the subject,
// and how the problem ended.
func (f *Finding) Explain(rate model.Rate) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s at tick %d (%.2f s), client %s, %v\n", f.title(), f.Tick, cmp.Or(f.Seconds, rate.Time(f.Tick).Seconds()), f.Client, f)
	fmt.Fprintf(&b, "  %s\n", f.Why)
	if f.InViewTicks {
		b.WriteString("  these are the client's view ticks, because the recording lacks the host's ticks\n")
	} else if f.ViewTick != 0 {
		fmt.Fprintf(&b, "  the tick is the host's; the client first shows it in its view of tick %d\n", f.ViewTick)
	}
	if f.Frame != 0 {
		fmt.Fprintf(&b, "  the first recorded frame that shows it is at tick %d\n", f.Frame)
	}
	if f.TraceID != "" {
		fmt.Fprintf(&b, "  the entity's id in the trace is %q\n", f.TraceID)
	}
	if len(f.Messages) > 0 {
		b.WriteString("  the last messages about it:\n")
	}
	for _, n := range f.Messages {
		fmt.Fprintln(&b, n)
	}
	switch {
	case !f.isRootCause(), f.HealedBy == EndUnknown: // there is no end to describe
	case f.HealedAt == 0:
		b.WriteString("  not healed when the run ended\n")
	case f.HealedBy == "":
		fmt.Fprintf(&b, "  last seen %d ms later; it ended without a snapshot\n", rate.Time(f.LastSeen-f.Tick).Milliseconds())
	default:
		fmt.Fprintf(&b, "  healed at tick %d, %d ms later, by %s\n", f.HealedAt, rate.Time(f.HealedAt-f.Tick).Milliseconds(), f.HealedBy)
	}
	return b.String()
}

// title returns the words that start the finding's explanation.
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

// isRootCause reports whether the finding names a wrong value. An unexplained correction, snapshot or hit is only the
// consequence of some wrong value, even if it was noticed first.
func (f *Finding) isRootCause() bool { return f.Class == Suspect || f.Class == InjectedLoss }

// NewFinding returns a finding of class Suspect. It formats the host's value and the value that the client shows with
// enough decimals to tell them apart; a []any is a phrase made of several values. The reason is formatted as by
// fmt.Sprintf.
func NewFinding(subject Subject, field string, host, shown any, why string, args ...any) *Finding {
	const maxDecimals = 17 // tells apart any two float64 values from 1 up
	f := &Finding{Class: Suspect, Subject: subject, Field: field, Host: Format(host), Shown: Format(shown), Why: fmt.Sprintf(why, args...)}
	// Add decimals until the two values read differently.
	for decimals := 2; f.Host == f.Shown && decimals <= maxDecimals; decimals++ {
		if a, b := format(host, decimals), format(shown, decimals); a != b {
			f.Host, f.Shown = a, b
		}
	}
	return f
}

// CarriedBy sets the kind of message that carries the entity's field, and returns f. The default is motion. The kind
// selects the messages that Explain lists.
func (f *Finding) CarriedBy(kind protocol.Kind) *Finding {
	f.kind = kind
	return f
}

// WithClass sets the finding's class, and returns f.
func (f *Finding) WithClass(class Class) *Finding {
	f.Class = class
	return f
}

// Format returns a value as text for a finding. Points and angles get one decimal.
func Format(value any) string { return format(value, 1) }

// format rounds points and angles to the given number of decimals. Any other value keeps all of its digits.
func format(value any, decimals int) string {
	switch v := value.(type) {
	case model.Point:
		return fmt.Sprintf("(%.*f, %.*f)", decimals, v.X, decimals, v.Y)
	case []model.Point:
		return formatList(v, decimals)
	case []any:
		return formatList(v, decimals)
	case model.Angle:
		return fmt.Sprintf("%.*f degrees", decimals, float64(v)*180/float64(model.HalfTurn))
	default:
		return text.Plain(fmt.Sprintf("%+v", v)) // the value may hold a player's name
	}
}

// formatList formats each value as format does, and joins them with spaces.
func formatList[T any](values []T, decimals int) string {
	var words []string
	for _, value := range values {
		words = append(words, format(value, decimals))
	}
	return strings.Join(words, " ")
}

// recurrenceTicks is how long a finding must stay absent before it is closed. A problem that a snapshot did not cure
// shows again within a second, and this is at least a second at any tick rate.
const recurrenceTicks = protocol.MaxTickRate

// OpenFindings merges repeated reports of the same problem into one finding with a start and an end. The zero value is
// ready to use.
type OpenFindings struct {
	open map[findingKey]*Finding
}

type findingKey struct {
	class      Class
	entity     model.EntityID
	projectile model.ProjectileID
	name       string // for a subject that has no ID
	field      string
}

// Add records that something is wrong on f.Tick. It reports whether f is a new finding rather than a repeat of an open
// finding.
func (o *OpenFindings) Add(f *Finding) (isNew bool) {
	key := findingKey{class: f.Class, entity: f.Entity, projectile: f.Projectile, field: f.Field}
	// A subject with no ID is identified by its name.
	if f.Entity == 0 && f.Projectile == 0 {
		key.name = f.Kind
	}
	known := o.open[key]
	if known == nil {
		if o.open == nil {
			o.open = map[findingKey]*Finding{}
		}
		o.open[key] = f
		known = f
	}
	// The problem is present now, so undo any earlier note that it had healed.
	known.LastSeen = max(known.LastSeen, f.Tick)
	known.HealedAt, known.HealedBy = 0, ""
	known.snapshot = ""
	return known == f
}

// Advance marks each open finding that was not reported on the given tick as healed, meaning that the problem is gone,
// and closes the findings that have stayed healed. Call it after all of the tick's findings have been added. The string
// describes a snapshot that has just been applied, which is credited with the cure, or is "".
func (o *OpenFindings) Advance(tick model.Tick, snapshot string) {
	maps.DeleteFunc(o.open, func(_ findingKey, f *Finding) bool {
		// Several frames can share a tick, so the cure may show only in a later frame than the snapshot.
		f.snapshot = cmp.Or(snapshot, f.snapshot)
		if f.LastSeen >= tick {
			return false
		}
		// A decoding error shows only intermittently, but it lasts until a snapshot resets the baselines.
		if f.HealedAt == 0 && (f.snapshot != "" || !f.isDecoding()) {
			f.HealedAt, f.HealedBy = tick, f.snapshot
		}
		return f.HealedAt != 0 && tick > f.HealedAt+recurrenceTicks
	})
}

// AllHealed reports whether every open finding has healed.
func (o *OpenFindings) AllHealed() bool {
	for _, f := range o.open {
		if f.HealedAt == 0 {
			return false
		}
	}
	return true
}
