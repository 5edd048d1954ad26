// Package web lets a browser play. The host serves the page with a Page (page.go). The client that
// runs in the page is command wasm; its parts that need no JavaScript are in browser.go.
//
// The page's source files are in the folder page. Command pack adds two generated files, which are
// not committed: the WebAssembly module and Go's loader for it. The module does not include page.go.
package web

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

// connectTimeout is short, because the host has just served the page.
const connectTimeout = 10 * time.Second

var errBadCode = errors.New("the URL's code is not valid")

// ClientConfig configures a client for the host that served the page. PageURL
// has no query or fragment, and code is the invite's code from the fragment.
func ClientConfig(pageURL, code string, hello protocol.Hello) (live.ClientConfig, error) {
	invite, err := transport.ParseInvite("page:1/" + code) // pageURL replaces this placeholder address
	if err != nil {
		return live.ClientConfig{}, errBadCode
	}
	invite, err = invite.WithAddress(pageURL)
	err = cmp.Or(err, protocol.CheckName("name", hello.Name), protocol.CheckName("room", hello.Room))
	config := client.Config{Schema: shooter.Schema, Hello: hello, ConnectTimeout: connectTimeout, Observe: func(protocol.Event) {}}
	return live.ClientConfig{Client: config, Invite: invite}, err
}

// The actions that the page can offer after a game has ended.
const (
	offerNothing = "nothing" // only a new URL from the host can help
	offerJoin    = "join"
	offerWatch   = "watch"
	offerReload  = "reload"
)

// Explain returns a message that says why the game has ended, and
// the action that the page should offer. Err is nil if the player left.
func Explain(err error) (message, offer string) {
	switch {
	case err == nil:
		return "You have left the game.", offerJoin
	case errors.Is(err, errBadCode):
		return "The link's code is cut short or mistyped. Copy the whole link again.", offerNothing
	case errors.Is(err, transport.ErrWrongKey):
		return "The host's key does not match the link, which may be for an earlier game. Ask for a new link.", offerNothing
	case errors.Is(err, transport.ErrWrongSecret):
		return "The link's secret is wrong. Ask for a new link.", offerNothing
	case errors.Is(err, transport.ErrVersion), client.Incompatible(err):
		return "The host runs another version than this page. Reload the page; if that does not help, the host needs `make build`.", offerReload
	case errors.Is(err, transport.ErrUnreachable):
		return "The host does not answer. It has stopped, or a proxy is blocking WebSockets.", offerJoin
	case client.SeatsTaken(err):
		return "The room is full: both seats are taken. You can watch.", offerWatch
	}
	// Make a sentence of any other error.
	letters := []rune(err.Error() + ".")
	return strings.ToUpper(string(letters[0])) + string(letters[1:]), offerJoin
}

// DescribeScore returns a sentence about a run's score, with a
// leading space so that it can follow a message. It is empty without a score.
func DescribeScore(run world.Round) string {
	switch {
	case run.TeamScore() == 0:
		return ""
	case run.Sector == 0:
		return fmt.Sprintf(" Team score %d.", run.TeamScore())
	}
	return fmt.Sprintf(" Team score %d in sector %d on %s.", run.TeamScore(), run.Sector, run.Difficulty)
}
