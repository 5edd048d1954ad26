package lab

import (
	"errors"
	"fmt"

	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/live"
	"ghostfire/transport"
)

// Failure is a test that could not be carried out.
type Failure struct {
	Stage  string
	Err    error
	Advice string
}

func (f *Failure) Error() string {
	if f.Advice == "" {
		return fmt.Sprintf("failed at the stage %q: %v", f.Stage, f.Err)
	}
	return fmt.Sprintf("failed at the stage %q: %v; %s", f.Stage, f.Err, f.Advice)
}

func (f *Failure) Unwrap() error { return f.Err }

// diagnose names the stage at which a client failed to get in. The transport's errors bring their own advice.
func (t *Smoke) diagnose(err error) *Failure {
	switch {
	case draining(err):
		return &Failure{"admission", err, "test the host that replaces it, or this one after its restart"}
	case refused(err):
		return &Failure{"admission", err, "check --clients, --entities and --duration against the host's limits"}
	case errors.Is(err, transport.ErrWrongSecret), errors.Is(err, transport.ErrVersion), errors.Is(err, transport.ErrBusy):
		return &Failure{"admission", err, ""}
	case errors.Is(err, client.ErrNoSnapshot):
		return &Failure{"snapshot", err, "check that the host is ticking, and that the path carries 1,200-byte packets"}
	case t.Invite != nil:
		return &Failure{"handshake", live.WithAddressHint(err, *t.Invite, t.Route), ""}
	default:
		return &Failure{"handshake", err, ""}
	}
}

// refused reports whether the host has hung up, with a reason of its own.
func refused(err error) bool {
	_, ok := errors.AsType[*client.ClosedError](err)
	return ok
}

func draining(err error) bool {
	hangup, ok := errors.AsType[*client.ClosedError](err)
	return ok && hangup.Reason == host.DrainingReason
}
