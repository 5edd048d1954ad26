package live_test

import (
	"errors"
	"fmt"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/live"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/engine/testgame"
	"ghostfire/snapshot/model"
	"ghostfire/transport"
	"ghostfire/transport/link"
)

func wantError(t *testing.T, p *player, text string) {
	t.Helper()
	if err := p.Err(); err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got the error %v, want %q", err, text)
	}
}

func TestPlayResumesWithinTwoSecondsAfterAnOutage(t *testing.T) {
	for _, outage := range []time.Duration{2 * time.Second, 10 * time.Second, 25 * time.Second} {
		t.Run(fmt.Sprint(outage), func(t *testing.T) {
			withTestbed(t, func(t *testing.T, r *testbed) {
				partner, p := r.join(newHello("a", "")), r.join(newHello("b", ""), withBotOnLink("4g", uint64(outage)))
				time.Sleep(4 * time.Second)
				p.cut.Store(true)
				time.Sleep(1500 * time.Millisecond)
				away := r.frame()
				if p.silence() == 0 || away.board[1].Presence != model.Away || away.board[1].Score == 0 {
					t.Fatalf("the client reports %v of silence, and the host has %+v", p.silence(), away.board[1])
				}
				r.wantRate(outage-1500*time.Millisecond, 0.95, partner)
				held := r.frame()
				if held.board[1] != away.board[1] {
					t.Errorf("the held seat went from %+v to %+v", away.board[1], held.board[1])
				}

				p.cut.Store(false)
				for back := r.clock(); p.silence() > 0 || r.frame().board[1].Presence != model.Present; time.Sleep(10 * time.Millisecond) {
					if r.clock()-back > 2*time.Second {
						t.Fatalf("play has not resumed: %v", p.Err())
					}
				}
				if now := r.frame(); now.avatars[1].(testgame.Walker) < held.avatars[1].(testgame.Walker) || now.board[1].Score < held.board[1].Score {
					t.Errorf("came back as %v with %+v, from %v with %+v", now.avatars[1], now.board[1], held.avatars[1], held.board[1])
				}
				time.Sleep(500 * time.Millisecond)
				r.wantRate(3*time.Second, 0.85, p, partner)
				if seat, board := p.seatAndBoard(); seat != 1 || board[1].Score < held.board[1].Score || board[1].Score > r.frame().board[1].Score {
					t.Errorf("has the seat %d and %+v, and the host %+v", seat, board[1], r.frame().board[1])
				}
			})
		})
	}
}

func TestNewProcessResumesTheSeatBeforeTheOldConnectionTimesOut(t *testing.T) {
	from := func(r *testbed, address string) func(*player, *live.ClientConfig) {
		return func(p *player, c *live.ClientConfig) {
			c.Socket = func() net.PacketConn { return mutedSocket{r.network.Socket(address), &p.cut} }
		}
	}
	for name, address := range map[string]string{"the same port": "127.0.0.3:5000", "a new port": "127.0.0.3:5001", "a new address": "127.0.0.4:5000"} {
		t.Run(name, func(t *testing.T) {
			withTestbed(t, func(t *testing.T, r *testbed) {
				partner, old := r.join(newHello("a", "den")), r.join(newHello("b", "den"), from(r, "127.0.0.3:5000"))
				time.Sleep(time.Second)
				old.cut.Store(true)
				old.Close(false)
				if _, noticed := r.departure("b"); noticed {
					t.Fatal("the host noticed that the old process left")
				}
				wantError(t, r.join(newHello("newcomer", "den")), "its seats are taken")
				back := r.join(newHello("b", "den"), from(r, address))
				if seat, _ := back.seatAndBoard(); seat != 1 {
					t.Errorf("got the seat %d: %v", seat, back.Err())
				}
				r.wantRate(3*time.Second, 0.95, back, partner)
			})
		})
	}
}

func TestSecondClientWithTheSameTokenDisconnectsTheFirst(t *testing.T) {
	withTestbed(t, func(t *testing.T, r *testbed) {
		first, second := r.join(newHello("a", "")), r.join(newHello("a", ""))
		r.wantRate(2*time.Second, 0.95, second)
		wantError(t, first, "another connection has taken over")
	})
}

func TestClientReportsThatTheHostRestarted(t *testing.T) {
	for want, rotate := range map[string]bool{"the host has restarted, and the game that you were in is gone": false, "the host has restarted, and the host's key": true} {
		withTestbed(t, func(t *testing.T, r *testbed) {
			p := r.join(newHello("a", ""), withBotOnLink("4g", 1))
			time.Sleep(time.Second)
			if r.killHost(); rotate {
				r.identity = transport.NewIdentity()
			}
			r.startHost()
			time.Sleep(3 * time.Second)
			wantError(t, p, want)
		})
	}
}

func TestClientGivesUpAfterPeerTimeout(t *testing.T) {
	withTestbed(t, func(t *testing.T, r *testbed) {
		p := r.join(newHello("a", ""))
		r.killHost()
		start := r.clock()
		<-p.Done()
		if waited := r.clock() - start; !errors.Is(p.Err(), client.ErrHostLost) || waited.Round(time.Second) != seatHold {
			t.Errorf("gave up after %v: %v", waited, p.Err())
		}
	})
}

func TestClientWithAnotherGameVersionIsRefused(t *testing.T) {
	withTestbed(t, func(t *testing.T, r *testbed) {
		game := testgame.Game(tickRate, 2)
		game.Version++
		newer := testgame.MustDefine(game)
		p := r.join(newHello("a", ""), func(_ *player, c *live.ClientConfig) { c.Client.Schema = newer })
		wantError(t, p, "schema differs in Game.Version")
		if !client.Incompatible(p.Err()) || r.Stats().Rooms > 0 {
			t.Errorf("got %v, and the host holds %+v", p.Err(), r.Stats().Counts)
		}
	})
}

func (p *player) network() (profile string, roundTrip time.Duration) {
	p.With(func(_ time.Duration, core *client.Client) {
		profile = core.Replica().Welcome().Settings.Profile
		roundTrip = core.Replica().Network().RoundTrip
	})
	return profile, roundTrip
}

func TestProfileChangesInMidGame(t *testing.T) {
	withTestbed(t, func(t *testing.T, r *testbed) {
		ada, bob := r.join(newHello("ada", ""), withBotOnLink("lan", 1)), r.join(newHello("bob", ""), withBotOnLink("bad", 2))
		for _, profile := range protocol.Profiles() {
			// Switch faster than a snapshot can arrive, as a held key does.
			for _, passing := range append(protocol.Profiles(), profile) {
				if err := r.SetProfile(passing); err != nil {
					t.Fatal(err)
				}
				time.Sleep(30 * time.Millisecond)
			}
			time.Sleep(4 * time.Second)
			for _, p := range []*player{ada, bob} {
				if got, _ := p.network(); got != profile {
					t.Errorf("a client has %s, want %s", got, profile)
				}
			}
		}
		r.wantRate(3*time.Second, 0.7, ada, bob)
		for _, name := range []string{"ada", "bob"} {
			if left, ok := r.departure(name); ok {
				t.Errorf("%s left: %s", name, left.Reason)
			}
		}
		if r.SetProfile("no such profile") == nil {
			t.Error("an unknown profile was accepted")
		}
	})
}

func TestEmulatedLinkChangesInMidGame(t *testing.T) {
	withTestbed(t, func(t *testing.T, r *testbed) {
		var instead atomic.Pointer[link.Spec]
		ada := r.join(newHello("ada", ""), withBotOnLink("delay 10ms", 1), func(_ *player, c *live.ClientConfig) { c.Emulation.Override = instead.Load })
		for want, spec := range map[time.Duration]*link.Spec{200 * time.Millisecond: {Delay: 100 * time.Millisecond}, 20 * time.Millisecond: nil} {
			instead.Store(spec)
			time.Sleep(15 * time.Second)
			if _, got := ada.network(); (got - want).Abs() > want/4 {
				t.Errorf("the round trip is %v, want %v", got, want)
			}
		}
	})
}
