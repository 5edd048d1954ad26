package live_test

import (
	"errors"
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/live"
	"ghostfire/internal/engine/testgame"
	"ghostfire/snapshot/model"
	"ghostfire/transport"
)

func wantError(t *testing.T, p *player, text string) {
	t.Helper()
	if err := p.Err(); err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got the error %v, want %q", err, text)
	}
}

func TestPlayResumesWithinTwoSecondsOfAnOutage(t *testing.T) {
	for _, outage := range []time.Duration{2 * time.Second, 10 * time.Second, 25 * time.Second} {
		t.Run(fmt.Sprint(outage), func(t *testing.T) {
			inRig(t, func(t *testing.T, r *rig) {
				partner, p := r.join(helloOf("a", "")), r.join(helloOf("b", ""), botOn("4g", uint64(outage)))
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
				if seat, board := p.place(); seat != 1 || board[1].Score < held.board[1].Score || board[1].Score > r.frame().board[1].Score {
					t.Errorf("has the seat %d and %+v, and the host %+v", seat, board[1], r.frame().board[1])
				}
			})
		})
	}
}

func TestANewProcessHasTheSeatBeforeTheHostMissesTheOld(t *testing.T) {
	from := func(r *rig, address string) func(*player, *live.ClientConfig) {
		return func(p *player, c *live.ClientConfig) {
			c.Socket = func() net.PacketConn { return mutedSocket{r.network.Socket(address), &p.cut} }
		}
	}
	for name, address := range map[string]string{"the same port": "127.0.0.3:5000", "a new port": "127.0.0.3:5001", "a new address": "127.0.0.4:5000"} {
		t.Run(name, func(t *testing.T) {
			inRig(t, func(t *testing.T, r *rig) {
				partner, old := r.join(helloOf("a", "den")), r.join(helloOf("b", "den"), from(r, "127.0.0.3:5000"))
				time.Sleep(time.Second)
				old.cut.Store(true)
				old.Close(false)
				if _, noticed := r.departure("b"); noticed {
					t.Fatal("the host has heard the old process leave")
				}
				wantError(t, r.join(helloOf("stranger", "den")), "its seats are taken")
				back := r.join(helloOf("b", "den"), from(r, address))
				if seat, _ := back.place(); seat != 1 {
					t.Errorf("got the seat %d: %v", seat, back.Err())
				}
				r.wantRate(3*time.Second, 0.95, back, partner)
			})
		})
	}
}

func TestASecondProcessWithTheTokenEndsTheFirst(t *testing.T) {
	inRig(t, func(t *testing.T, r *rig) {
		first, second := r.join(helloOf("a", "")), r.join(helloOf("a", ""))
		r.wantRate(2*time.Second, 0.95, second)
		wantError(t, first, "another connection has taken over")
	})
}

func TestARestartedHostIsNamed(t *testing.T) {
	for want, rotate := range map[string]bool{"the host has restarted, and the game that you were in is gone": false, "the host has restarted, and the host's key": true} {
		inRig(t, func(t *testing.T, r *rig) {
			p := r.join(helloOf("a", ""), botOn("4g", 1))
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

func TestAHostThatStaysAwayIsGivenUp(t *testing.T) {
	inRig(t, func(t *testing.T, r *rig) {
		p := r.join(helloOf("a", ""))
		r.killHost()
		start := r.clock()
		<-p.Done()
		if waited := r.clock() - start; !errors.Is(p.Err(), client.ErrHostLost) || waited.Round(time.Second) != seatHold {
			t.Errorf("gave up after %v: %v", waited, p.Err())
		}
	})
}

func TestAClientOfAnotherVersionOfTheGameIsRefused(t *testing.T) {
	inRig(t, func(t *testing.T, r *rig) {
		game := testgame.Game(tickRate, 2)
		game.Version++
		newer := testgame.MustDefine(game)
		p := r.join(helloOf("a", ""), func(_ *player, c *live.ClientConfig) { c.Client.Schema = newer })
		wantError(t, p, fmt.Sprintf("the host speaks version %d and the client version %d", schema.WireVersion(), newer.WireVersion()))
		if !errors.Is(p.Err(), transport.ErrVersion) || r.Stats().Rooms > 0 {
			t.Errorf("got %v, and the host holds %+v", p.Err(), r.Stats().Counts)
		}
	})
}
