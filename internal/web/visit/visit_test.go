package visit

import (
	"fmt"
	"strings"
	"testing"

	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/protocol"
	"ghostfire/transport"
)

func TestARequestLeadsToThePagesOwnHost(t *testing.T) {
	_, code, _ := strings.Cut(transport.NewIdentity().Invite("127.0.0.1:1").Reveal(), "/")
	request := Request{URL: "https://example.org/game/", Code: code}
	config, err := request.Config()
	if err != nil || config.Invite.URL != request.URL || config.Invite.Reveal() != "example.org:443/"+code {
		t.Errorf("got %v at %s, and %v", config.Invite, config.Invite.URL, err)
	}
	request.Hello.Name = strings.Repeat("é", 30)
	_, err = request.Config()
	if text, offer := Explain(err); !strings.HasPrefix(text, "The name has 60 bytes") || offer != OfferJoin {
		t.Errorf("a long name got %q and %s", text, offer)
	}
}

func TestEachFailureHasItsWordsAndOffer(t *testing.T) {
	for _, c := range []struct {
		err   error
		words string
		offer Offer
	}{
		{nil, "You have left", OfferJoin},
		{fmt.Errorf("the host has restarted, and %w", transport.ErrWrongKey), "key does not match", OfferNothing},
		{transport.ErrWrongSecret, "secret is wrong", OfferNothing},
		{transport.ErrVersion, "another version", OfferReload},
		{transport.ErrUnreachable, "does not answer", OfferJoin},
		{client.ErrHostLost, "Lost the host.", OfferJoin},
		{&client.ClosedError{Code: protocol.CloseRefused, Reason: "the room is full: it has its limit of 8 watchers"}, "8 watchers", OfferJoin},
		{&client.ClosedError{Reason: "\x1b"}, ".", OfferJoin},
	} {
		if text, offer := Explain(c.err); !strings.Contains(text, c.words) || offer != c.offer {
			t.Errorf("%v got %q and %s", c.err, text, offer)
		}
	}
}
