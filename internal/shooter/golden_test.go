//go:build !race

package shooter

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
	"testing"

	"ghostfire/world"
)

var update = flag.Bool("update", false, "rewrite the golden bytes in the protocol page")

func goldenBytes(t *testing.T) string {
	var out strings.Builder
	show := func(title string, messages [][]byte) {
		fmt.Fprintf(&out, "# %s\n", title)
		for rest := messages[0]; len(rest) > 0; rest = rest[min(24, len(rest)):] {
			fmt.Fprintf(&out, "% x\n", rest[:min(24, len(rest))])
		}
	}
	fmt.Fprintf(&out, "# protocol version %d\n", Schema.WireVersion())
	p := newPair(t, "predictive")
	p.spawn(world.KindChaser)
	p.step()
	show("the snapshot", p.down.messages)
	p.deliverMessages(take(&p.down.messages))
	p.step()
	show("the first update: the ship, and an absolute sample", p.down.datagrams)
	p.run(30)

	p.frame.Entities[1].Shield, p.frame.Entities[1].MaxShield, p.frame.Round.Scores[0] = 5, 10, 100
	p.frame.Volleys = []world.Volley{{ID: 1, Pattern: world.Aimed, Seat: world.NoSeat, Owner: 2, Fired: p.frame.Tick + 21, Origin: world.Vec{X: 20000, Y: 20000}}}
	p.step()
	show("a delta: a shield and a score", p.down.messages)
	show("a later update: the ship, a volley, and a relative sample", p.down.datagrams)
	p.deliverMessages(take(&p.down.messages))
	p.deliverDatagrams(take(&p.down.datagrams))

	p.steer(world.Intent{Move: world.Left, Laser: true})
	p.replica.ForceResync()
	p.advance(world.Clock.Time(1))
	show("inputs and an ack", p.up.datagrams)
	show("a request", p.up.messages)
	return out.String()
}

func TestTheProtocolPageHasTheBytesThatAreSent(t *testing.T) {
	const path = "../../docs/protocol.md"
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	block := regexp.MustCompile("(?s)```golden\n.*?```")
	got := "```golden\n" + goldenBytes(t) + "```"
	switch {
	case *update:
		if err := os.WriteFile(path, block.ReplaceAllLiteral(page, []byte(got)), 0o644); err != nil {
			t.Fatal(err)
		}
	case string(block.Find(page)) != got:
		t.Errorf("the wire has changed: raise the engine's or the game's Version, and run make docs. It is now\n%s", got)
	}
}

func TestTheClientSendsTheSavedBytesInASeededSession(t *testing.T) {
	const want = "178247ebb2b9a300"
	digest := sha256.New()
	for _, profile := range []string{"naive", "classic", "buffered", "mobile", "predictive"} {
		random := rand.New(rand.NewPCG(1, 1))
		p := newPair(t, profile)
		p.spawn(world.KindChaser)
		p.run(5)
		for range 300 {
			p.step()
			p.deliverMessages(take(&p.down.messages))
			if datagrams := take(&p.down.datagrams); random.IntN(5) > 0 { // the acks must report some loss
				p.deliverDatagrams(datagrams)
			}
			if random.IntN(4) == 0 {
				p.steer(world.Intent{Move: world.Direction(random.IntN(9)), Burst: random.IntN(5) == 0, Laser: random.IntN(5) == 0})
			}
			p.advance(world.Clock.Time(1) / 2)
			fmt.Fprintln(digest, p.up.datagrams, p.up.messages)
			p.each(take(&p.up.messages), p.sender.ReceiveMessage)
			p.each(take(&p.up.datagrams), func(b []byte) error { return p.sender.ReceiveDatagram(p.now()+world.Clock.Time(1)/2, b) })
		}
	}
	if got := fmt.Sprintf("%.8x", digest.Sum(nil)); got != want {
		t.Errorf("the digest of the client's messages is %s, want %s", got, want)
	}
}
