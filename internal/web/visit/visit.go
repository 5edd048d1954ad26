// Package visit turns what a browser's page asks for into a client, and a failure into words for that page.
package visit

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/live"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/shooter"
	"ghostfire/transport"
	"ghostfire/world"
)

// connectTimeout is short, since the host has just served the page.
const connectTimeout = 10 * time.Second

// Request is what the page knows.
type Request struct {
	URL   string // of the page, without query or fragment
	Code  string // from the link's fragment
	Hello protocol.Hello
}

// Config returns the client that the request asks for.
func (r Request) Config() (live.ClientConfig, error) {
	invite, err := transport.ParseInvite("page:1/" + r.Code) // the URL replaces the address
	if err != nil {
		return live.ClientConfig{}, codeError{err}
	}
	invite, err = invite.WithAddress(r.URL)
	err = cmp.Or(err, protocol.CheckName("name", r.Hello.Name), protocol.CheckName("room", r.Hello.Room))
	config := client.Config{Schema: shooter.Schema, Hello: r.Hello, ConnectTimeout: connectTimeout, Observe: func(protocol.Event) {}}
	return live.ClientConfig{Client: config, Invite: invite}, err
}

type codeError struct{ error }

// Offer is what the page lets the visitor do next.
type Offer string

// The offers.
const (
	OfferNothing Offer = "nothing" // only another link can help
	OfferJoin    Offer = "join"
	OfferWatch   Offer = "watch"
	OfferReload  Offer = "reload"
)

// seatsTaken starts the host's refusal of a third player. Its end names flags, which a page does not have.
const seatsTaken = "the room is full: its seats are taken"

// Explain says why a visit has ended. The error is nil if the player left.
func Explain(err error) (string, Offer) {
	hangup, hungUp := errors.AsType[*client.ClosedError](err)
	switch {
	case err == nil:
		return "You have left the game.", OfferJoin
	case errors.As(err, &codeError{}):
		return "The link's code is cut short or mistyped. Copy the whole link again.", OfferNothing
	case errors.Is(err, transport.ErrWrongKey):
		return "The host's key does not match the link, which may be for an earlier game. Ask for a new link.", OfferNothing
	case errors.Is(err, transport.ErrWrongSecret):
		return "The link's secret is wrong. Ask for a new link.", OfferNothing
	case errors.Is(err, transport.ErrVersion):
		return "This page is of another version than the host. Reload it; if that does not help, the host needs `make build`.", OfferReload
	case errors.Is(err, transport.ErrUnreachable):
		return "The host does not answer. It has stopped, or a proxy on the way lets no WebSocket through.", OfferJoin
	case hungUp && strings.HasPrefix(hangup.Reason, seatsTaken):
		return "The room is full: both seats are taken. You can watch.", OfferWatch
	}
	return sentence(err.Error()), OfferJoin
}

// Score sums up a visit's last run, in a sentence to follow Explain's. It is empty without a score.
func Score(run *world.Round) string {
	switch {
	case run.TeamScore() == 0:
		return ""
	case run.Sector == 0:
		return fmt.Sprintf(" Team score %d.", run.TeamScore())
	default:
		return fmt.Sprintf(" Team score %d in sector %d on %s.", run.TeamScore(), run.Sector, run.Difficulty)
	}
}

func sentence(text string) string {
	letters := []rune(text + ".")
	return strings.ToUpper(string(letters[0])) + string(letters[1:])
}
