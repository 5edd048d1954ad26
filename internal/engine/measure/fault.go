package measure

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"ghostfire/internal/engine/client"
	"ghostfire/transport/link"
)

// FaultKind says what goes wrong.
type FaultKind string

// The kinds. Only the simulator can plant those after Corrupt.
const (
	FaultOutage    FaultKind = "outage"     // nothing passes
	FaultStall     FaultKind = "stall"      // the client freezes
	FaultLoseSpawn FaultKind = "lose-spawn" // the client forgets one spawn
	FaultCorrupt   FaultKind = "corrupt"    // one field of the client's replica is changed

	FaultLink         FaultKind = "link" // the link is another for a while
	FaultLinkUp       FaultKind = "link-up"
	FaultLinkDown     FaultKind = "link-down"
	FaultDrift        FaultKind = "drift"        // the client's clock runs fast or slow
	FaultLateJoin     FaultKind = "late-join"    // the client starts only then
	FaultReconnect    FaultKind = "reconnect"    // its connection breaks
	FaultRestart      FaultKind = "restart"      // its process is killed, and started again with the same token
	FaultQuit         FaultKind = "quit"         // it quits, and comes back as a newcomer
	FaultHostStall    FaultKind = "host-stall"   // the host freezes
	FaultHostRestart  FaultKind = "host-restart" // the host is replaced, and its clients start afresh
	FaultDebugCommand FaultKind = "twist"        // the game takes one of its turns at once, such as its end
)

// faultTarget is whom a kind strikes unless a client is named.
type faultTarget uint8

const (
	firstClient faultTarget = iota
	everyClient
	theHost
)

type faultSyntax struct {
	kind   FaultKind
	target faultTarget
	lasts  bool
	value  string // an example, if it takes one
	live   bool   // real sockets can plant it
}

var faultKinds = [...]faultSyntax{
	{kind: FaultOutage, target: everyClient, lasts: true, live: true},
	{kind: FaultStall, lasts: true, live: true},
	{kind: FaultLoseSpawn, live: true},
	{kind: FaultCorrupt, live: true},
	{kind: FaultLink, target: everyClient, lasts: true, value: "bad"},
	{kind: FaultLinkUp, target: everyClient, lasts: true, value: "bad"},
	{kind: FaultLinkDown, target: everyClient, lasts: true, value: "bad"},
	{kind: FaultDrift, lasts: true, value: "200ppm"},
	{kind: FaultLateJoin},
	{kind: FaultReconnect},
	{kind: FaultRestart, lasts: true},
	{kind: FaultQuit, lasts: true},
	{kind: FaultHostStall, target: theHost, lasts: true},
	{kind: FaultHostRestart, target: theHost},
	{kind: FaultDebugCommand, target: theHost, value: "defeat"},
}

func (k FaultKind) rule() *faultSyntax {
	for i := range faultKinds {
		if faultKinds[i].kind == k {
			return &faultKinds[i]
		}
	}
	return nil
}

// AffectsClients reports whether a fault of the kind can name a client.
func (k FaultKind) AffectsClients() bool { return k.rule().target != theHost }

// MaxDrift is in parts per million. NTP gives up on a clock that is off by half as much.
const MaxDrift = 1000

// Fault is one thing going wrong, at a time from the start of the run.
type Fault struct {
	Kind       FaultKind
	Client     int // from 1, or 0 for whom the kind strikes by itself
	At, Length time.Duration
	Value      string    // of a link, or the name of a twist
	Spec       link.Spec // what they say
	PPM        int       // of a drift
}

// ParseFault reads KIND[:CLIENT]@TIME[+LENGTH][=VALUE].
func ParseFault(text string) (Fault, error) {
	head, value, hasValue := strings.Cut(text, "=")
	who, when, _ := strings.Cut(head, "@")
	kind, client, hasClient := strings.Cut(who, ":")
	at, length, hasLength := strings.Cut(when, "+")
	f := Fault{Kind: FaultKind(kind)}
	r := f.Kind.rule()
	if r == nil {
		return f, fmt.Errorf("unknown fault %q: choose from %s", text, faultSynopsis())
	}
	if strings.Count(text, "@") > 1 {
		return f, fmt.Errorf("%q is more than one fault: give each its own flag", text)
	}
	var err error
	if f.At, err = time.ParseDuration(at); err != nil || f.At < 0 {
		return f, fmt.Errorf("the fault %q needs a time with its unit, as in %s@5s", text, kind)
	}
	if hasClient && !f.Kind.AffectsClients() {
		return f, fmt.Errorf("the fault %q cannot strike %q: it strikes the host", text, client)
	}
	if hasClient {
		if f.Client, err = strconv.Atoi(client); err != nil || f.Client < 1 {
			return f, fmt.Errorf("the fault %q cannot strike %q: a client is a number from 1", text, client)
		}
	}
	if hasLength && !r.lasts {
		return f, fmt.Errorf("the fault %q takes no length", text)
	}
	if f.Length, err = time.ParseDuration(length); r.lasts && (err != nil || f.Length <= 0) {
		return f, fmt.Errorf("the fault %q needs a length, as in %s@%s+3s", text, kind, at)
	}
	switch {
	case hasValue && r.value == "":
		return f, fmt.Errorf("the fault %q takes no value", text)
	case value == "" && r.value != "":
		return f, fmt.Errorf("the fault %q needs a value, as in %s=%s", text, head, r.value)
	case hasValue:
		if err := f.setValue(value); err != nil {
			return f, fmt.Errorf("the fault %q: %w", text, err)
		}
	}
	return f, nil
}

func (f *Fault) setValue(value string) (err error) {
	if f.Kind != FaultDrift {
		f.Value = value
		if f.Kind != FaultDebugCommand {
			f.Spec, err = link.Parse(value)
		}
		return err
	}
	f.PPM, err = strconv.Atoi(strings.TrimSuffix(value, "ppm"))
	if err != nil || f.PPM < -MaxDrift || f.PPM > MaxDrift {
		return fmt.Errorf("a drift is from -%dppm to %[1]dppm", MaxDrift)
	}
	return nil
}

func faultSynopsis() string {
	var forms []string
	for _, r := range faultKinds {
		form := string(r.kind) + "@TIME"
		if r.lasts {
			form += "+LENGTH"
		}
		if r.value != "" {
			form += "=" + r.value
		}
		forms = append(forms, form)
	}
	return strings.Join(forms, ", ")
}

// String gives the text that Parse reads.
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
	case f.Kind.rule().value != "":
		text += "=" + f.Value
	}
	return text
}

// NeedsSim reports whether only the simulator can plant the fault.
func (f Fault) NeedsSim() bool { return !f.Kind.rule().live || f.Client > 0 }

// Affects reports whether the fault strikes a client, counted from 1.
func (f Fault) Affects(client int) bool {
	if f.Client > 0 {
		return f.Client == client
	}
	target := f.Kind.rule().target
	return target == everyClient || target == firstClient && client == 1
}

// End returns when the fault is over.
func (f Fault) End() time.Duration { return f.At + f.Length }

// Active reports whether the fault is going on at a time.
func (f Fault) Active(now time.Duration) bool { return now >= f.At && now-f.At < f.Length }

// Inject strikes a replica with a fault that takes no time.
func (f Fault) Inject(replica *client.Replica) {
	switch f.Kind {
	case FaultLoseSpawn:
		replica.ForgetSpawn()
	case FaultCorrupt:
		replica.CorruptField()
	default:
	}
}

// FaultPlan is the faults of a run.
type FaultPlan []Fault

// Active reports whether a fault of the kind is going on at a time.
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

// End returns when the last fault is over.
func (p FaultPlan) End() (end time.Duration) {
	for _, f := range p {
		end = max(end, f.End())
	}
	return end
}
