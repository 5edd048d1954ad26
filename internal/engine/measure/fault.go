package measure

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"ghostfire/internal/engine/check"
	"ghostfire/internal/engine/client"
	"ghostfire/transport/link"
)

// FaultKind is a kind of fault. Its value is the name that users write.
type FaultKind string

// The kinds of fault. Only the simulator can inject the kinds after FaultCorrupt.
const (
	FaultOutage    FaultKind = "outage"     // the link drops every packet
	FaultStall     FaultKind = "stall"      // the client freezes
	FaultLoseSpawn FaultKind = "lose-spawn" // the client forgets one spawn
	FaultCorrupt   FaultKind = "corrupt"    // one field of the client's replica is changed

	FaultLink         FaultKind = "link" // both directions of the link are replaced, for good if the fault has no length
	FaultLinkUp       FaultKind = "link-up"
	FaultLinkDown     FaultKind = "link-down"
	FaultDrift        FaultKind = "drift"        // the client's clock runs fast or slow
	FaultLateJoin     FaultKind = "late-join"    // the client starts at the fault's time
	FaultReconnect    FaultKind = "reconnect"    // the client's connection breaks
	FaultRestart      FaultKind = "restart"      // the client is killed, and restarts with the same token
	FaultQuit         FaultKind = "quit"         // the client quits, and joins again as a new player
	FaultHostStall    FaultKind = "host-stall"   // the host freezes
	FaultHostRestart  FaultKind = "host-restart" // the host restarts, and then its clients restart
	FaultFreeze       FaultKind = "freeze"       // the world stands still, and the bots hold no keys
	FaultMash         FaultKind = "mash"         // the client presses random keys and sends random messages
	FaultWrap         FaultKind = "wrap"         // clocks and counters start so that they wrap at the fault's time
	FaultDebugCommand FaultKind = "twist"        // the game runs one of its debug commands
)

// faultTarget says what a fault affects if it names no client.
type faultTarget uint8

const (
	firstClient faultTarget = iota
	everyClient
	theHost
)

// faultSyntax describes how a kind of fault is written.
type faultSyntax struct {
	kind   FaultKind
	target faultTarget
	suffix string // what follows the time: "+LENGTH" if the fault lasts, and "=" with an example if it takes a value
}

var faultKinds = []faultSyntax{
	{FaultOutage, everyClient, "+LENGTH"},
	{FaultStall, firstClient, "+LENGTH"},
	{FaultLoseSpawn, firstClient, ""},
	{FaultCorrupt, firstClient, ""},
	{FaultLink, everyClient, "+LENGTH=bad"},
	{FaultLinkUp, everyClient, "+LENGTH=bad"},
	{FaultLinkDown, everyClient, "+LENGTH=bad"},
	{FaultDrift, firstClient, "+LENGTH=200ppm"},
	{FaultLateJoin, firstClient, ""},
	{FaultReconnect, firstClient, ""},
	{FaultRestart, firstClient, "+LENGTH"},
	{FaultQuit, firstClient, "+LENGTH"},
	{FaultHostStall, theHost, "+LENGTH"},
	{FaultHostRestart, theHost, ""},
	{FaultFreeze, theHost, "+LENGTH"},
	{FaultMash, firstClient, "+LENGTH"},
	{FaultWrap, theHost, ""},
	{FaultDebugCommand, theHost, "=defeat"},
}

// syntax returns how a kind of fault is written. It returns the zero value for an unknown kind.
func (k FaultKind) syntax() faultSyntax {
	for _, s := range faultKinds {
		if s.kind == k {
			return s
		}
	}
	return faultSyntax{}
}

// AffectsClients reports whether a fault of the kind can name a client.
func (k FaultKind) AffectsClients() bool { return k.syntax().target != theHost }

// MaxDrift is the largest clock drift in parts per million. It is twice the drift that NTP can correct.
const MaxDrift = 1000

// Fault is a failure to inject into a run. At counts from the start of the run.
type Fault struct {
	Kind       FaultKind
	Client     int // counted from 1; 0 means the default target of the kind
	At, Length time.Duration
	Value      string    // the text of a link, or the name of a debug command
	Spec       link.Spec // the parsed link
	PPM        int       // the drift in parts per million
}

// ParseFault parses a fault that is written as KIND[:CLIENT]@TIME[+LENGTH][=VALUE].
func ParseFault(text string) (Fault, error) {
	head, value, hasValue := strings.Cut(text, "=")
	subject, when, _ := strings.Cut(head, "@")
	kind, number, hasClient := strings.Cut(subject, ":")
	at, length, hasLength := strings.Cut(when, "+")

	// Parse every part first. The switch below reports the first problem.
	f := Fault{Kind: FaultKind(kind)}
	var atErr, clientErr error
	f.At, atErr = time.ParseDuration(at)
	f.Length, _ = time.ParseDuration(length) // 0 if it is invalid
	f.Client, clientErr = strconv.Atoi(number)
	// The kind's syntax, such as "+LENGTH=bad", says which parts it needs.
	syntax := f.Kind.syntax()
	lengthSyntax, example, needsValue := strings.Cut(syntax.suffix, "=")
	needsLength := lengthSyntax != ""

	var problem string
	switch {
	case syntax.kind == "":
		return f, fmt.Errorf("unknown fault %q: choose from %s", text, faultSynopsis())
	case strings.Count(text, "@") > 1:
		problem = "is more than one fault: give each its own flag"
	case atErr != nil || f.At < 0:
		problem = "needs a time with its unit, as in " + kind + "@5s"
	case hasClient && syntax.target == theHost:
		problem = "takes no client: it affects the host"
	case hasClient && (clientErr != nil || f.Client < 1):
		problem = "has an invalid client: a client is a number from 1"
	case hasLength && !needsLength:
		problem = "takes no length"
	case needsLength && f.Length <= 0 && (hasLength || !f.Kind.IsLink()):
		// Only a change of link may omit its length, and it then lasts for ever.
		problem = "needs a length, as in " + kind + "@" + at + "+3s"
	case hasValue && !needsValue:
		problem = "takes no value"
	case needsValue && value == "":
		problem = "needs a value, as in " + head + "=" + example
	default:
		if err := f.setValue(value); err != nil {
			return f, fmt.Errorf("the fault %q: %w", text, err)
		}
		return f, nil
	}
	return f, fmt.Errorf("the fault %q %s", text, problem)
}

// setValue parses the text after a fault's "=": a clock drift in parts per million, a link's description, or the name
// of a debug command.
func (f *Fault) setValue(value string) (err error) {
	switch f.Kind {
	case FaultDrift:
		f.PPM, err = strconv.Atoi(strings.TrimSuffix(value, "ppm"))
		if err != nil || f.PPM < -MaxDrift || f.PPM > MaxDrift {
			return fmt.Errorf("a drift must be from -%dppm to %[1]dppm", MaxDrift)
		}
		return nil
	case FaultLink, FaultLinkUp, FaultLinkDown:
		f.Spec, err = link.Parse(value)
	}
	f.Value = value
	return err
}

// faultSynopsis lists how each kind of fault is written, for an error message.
func faultSynopsis() string {
	var forms []string
	for _, s := range faultKinds {
		forms = append(forms, string(s.kind)+"@TIME"+s.suffix)
	}
	return strings.Join(forms, ", ")
}

// String returns the fault in the form that ParseFault accepts.
func (f Fault) String() string {
	text := string(f.Kind)
	if f.Client > 0 {
		text += fmt.Sprint(":", f.Client)
	}
	text += fmt.Sprint("@", f.At)
	if f.Length > 0 {
		text += fmt.Sprint("+", f.Length)
	}
	switch {
	case f.Kind == FaultDrift:
		text += fmt.Sprintf("=%dppm", f.PPM)
	case f.Value != "":
		text += "=" + f.Value
	}
	return text
}

// NeedsSim reports whether only the simulator can inject the fault. A run on real sockets supports four kinds of fault,
// and cannot aim them at a chosen client.
func (f Fault) NeedsSim() bool {
	return f.Client > 0 || !slices.Contains([]FaultKind{FaultOutage, FaultStall, FaultLoseSpawn, FaultCorrupt}, f.Kind)
}

// Affects reports whether the fault applies to a client, counted from 1. A fault that names no client applies to the
// default target of its kind: every client, the first client, or only the host.
func (f Fault) Affects(client int) bool {
	if f.Client > 0 {
		return f.Client == client
	}
	target := f.Kind.syntax().target
	return target == everyClient || target == firstClient && client == 1
}

// End returns when the fault is over.
func (f Fault) End() time.Duration { return f.At + f.Length }

// Active reports whether the fault is in progress at the given time. A change of link that has no length lasts for
// ever.
func (f Fault) Active(now time.Duration) bool {
	permanent := f.Length == 0 && f.Kind.IsLink()
	return now >= f.At && (permanent || now-f.At < f.Length)
}

// Inject damages a client's copy of the world, to test that the damage is detected: it makes the client forget a spawn,
// or corrupts one field. It ignores the other kinds of fault.
func (f Fault) Inject(replica *client.Replica) {
	switch f.Kind {
	case FaultLoseSpawn:
		replica.ForgetSpawn()
	case FaultCorrupt:
		replica.CorruptField()
	default:
	}
}

// FaultPlan lists the faults of a run.
type FaultPlan []Fault

// Active reports whether any fault of the kind is in progress at the given time.
func (p FaultPlan) Active(kind FaultKind, now time.Duration) bool {
	return slices.ContainsFunc(p, func(f Fault) bool { return f.Kind == kind && f.Active(now) })
}

// Count returns how many faults of the kind there are.
func (p FaultPlan) Count(kind FaultKind) (n int) {
	for _, f := range p {
		if f.Kind == kind {
			n++
		}
	}
	return n
}

// End returns when the last fault that clients must recover from is over.
func (p FaultPlan) End() (end time.Duration) {
	for _, f := range p {
		if f.Kind.disrupts() {
			end = max(end, f.End())
		}
	}
	return end
}

// IsLink reports whether a fault of this kind gives a client's simulated network new conditions (delay, loss and rate):
// in both directions, upstream only (FaultLinkUp), or downstream only (FaultLinkDown).
func (k FaultKind) IsLink() bool { return k == FaultLink || k == FaultLinkUp || k == FaultLinkDown }

// disrupts reports whether a fault of this kind may interrupt play. A frozen world, random key presses and wrapping
// counters are normal conditions, which the netcode must handle without any interruption.
func (k FaultKind) disrupts() bool { return k != FaultFreeze && k != FaultMash && k != FaultWrap }

// Network describes the true links of a run's clients.
type Network struct {
	Down, Up link.Spec
	Faults   FaultPlan
	// Slack is the delay that a real machine's scheduler may add.
	Slack time.Duration
}

// LinkAt returns the true state of a client's link at a time from the start of the run. Clients are counted from 1. The
// result includes any injected change of link, of which the last in the plan wins, and how long ago an injected fault
// last disturbed the client.
func (n *Network) LinkAt(client int, now time.Duration) check.Link {
	state := check.Link{Down: n.Down, Up: n.Up, SteadyFor: now, Slack: n.Slack}
	for i := range n.Faults {
		fault := &n.Faults[i]
		// Skip faults that have not begun, that are harmless, or that are aimed at another client.
		if now < fault.At || !fault.Kind.disrupts() || fault.Kind.AffectsClients() && !fault.Affects(client) {
			continue
		}
		changedAt := min(now, fault.End()) // a fault disturbs the client until it ends
		if fault.Kind.IsLink() && fault.Active(now) {
			changedAt = fault.At // a changed link is steady from the moment of the change
			// FaultLinkUp changes only the upstream direction, FaultLinkDown only the downstream, and FaultLink both.
			if fault.Kind != FaultLinkUp {
				state.Down = fault.Spec
			}
			if fault.Kind != FaultLinkDown {
				state.Up = fault.Spec
			}
		}
		state.SteadyFor, state.Disturbed = min(state.SteadyFor, now-changedAt), true
	}
	return state
}
