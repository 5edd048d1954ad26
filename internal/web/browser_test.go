package web

import (
	"fmt"
	"strings"
	"testing"

	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/protocol"
	"ghostfire/transport"
	"ghostfire/world"
)

func TestTheClientConnectsToThePagesOwnHost(t *testing.T) {
	const url = "https://example.org/game/"
	_, code, _ := strings.Cut(transport.NewIdentity().Invite("127.0.0.1:1").Reveal(), "/")
	config, err := ClientConfig(url, code, protocol.Hello{})
	if err != nil || config.Invite.URL != url || config.Invite.Reveal() != "example.org:443/"+code {
		t.Errorf("got %v at %s, and %v", config.Invite, config.Invite.URL, err)
	}
	_, err = ClientConfig(url, code, protocol.Hello{Name: strings.Repeat("é", 30)})
	if text, offer := Explain(err); !strings.HasPrefix(text, "The name is 60 bytes long") || offer != offerJoin {
		t.Errorf("a long name got %q and %s", text, offer)
	}
}

func TestDescribeScore(t *testing.T) {
	scores := [world.Seats]int32{30, 40}
	for run, want := range map[world.Round]string{
		{Sector: 2}:      "",
		{Scores: scores}: " Team score 70.",
		{Scores: scores, Sector: 2, Difficulty: world.Hard}: " Team score 70 in sector 2 on hard.",
	} {
		if got := DescribeScore(run); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestEachFailureHasAMessageAndAnAction(t *testing.T) {
	for _, c := range []struct {
		err   error
		words string
		offer string
	}{
		{nil, "You have left", offerJoin},
		{fmt.Errorf("the host has restarted, and %w", transport.ErrWrongKey), "key does not match", offerNothing},
		{transport.ErrWrongSecret, "secret is wrong", offerNothing},
		{transport.ErrVersion, "another version", offerReload},
		{&client.ClosedError{Code: protocol.CloseIncompatible}, "another version", offerReload},
		{transport.ErrUnreachable, "does not answer", offerJoin},
		{client.ErrHostLost, "Lost the host.", offerJoin},
		{&client.ClosedError{Code: protocol.CloseRefused, Reason: "the room is full: it has its limit of 8 watchers"}, "8 watchers", offerJoin},
		{&client.ClosedError{Code: protocol.CloseRefused, Reason: protocol.SeatsTakenReason}, "You can watch", offerWatch},
		{&client.ClosedError{Reason: "\x1b"}, ".", offerJoin},
	} {
		if text, offer := Explain(c.err); !strings.Contains(text, c.words) || offer != c.offer {
			t.Errorf("%v got %q and %s", c.err, text, offer)
		}
	}
}
