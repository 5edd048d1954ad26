package live_test

import (
	"errors"
	"fmt"
	"net"
	"regexp"
	"runtime"
	"testing"
	"time"

	"ghostfire/internal/engine/live"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/engine/testgame"
	"ghostfire/snapshot/model"
)

func smokeTestHello(name string) protocol.Hello {
	hello := newHello(name, name)
	hello.SmokeTest = &protocol.SmokeTest{Setup: model.Setup{Entities: 10}}
	return hello
}

func TestSlowRoomDoesNotDelayOtherRooms(t *testing.T) {
	for name, hello := range map[string]protocol.Hello{"players": newHello("heavy", "cellar"), "a smoke test": smokeTestHello("heavy")} {
		t.Run(name, func(t *testing.T) {
			withTestbed(t, func(t *testing.T, r *testbed) {
				r.slowRoom(1, 500*time.Millisecond)
				r.join(hello)
				began := r.clock()
				neighbour := r.join(newHello("a", "den"))
				if took := r.clock() - began; took > tickRate.Time(2) {
					t.Errorf("joining took %v", took)
				}
				r.wantRate(5*time.Second, 0.99, neighbour)
			})
		})
	}
}

func TestLowPriorityWorkLeavesOneCoreForPlayers(t *testing.T) {
	withTestbed(t, func(t *testing.T, r *testbed) {
		const workers = 100
		mostAtOnce := func() int {
			turns := make(chan func(), workers)
			for range workers {
				go func() {
					done, _ := r.AcquireSpareCore(t.Context())
					turns <- done
				}()
			}
			time.Sleep(time.Second)
			given := len(turns)
			for range workers {
				(<-turns)()
			}
			return given
		}
		if got := mostAtOnce(); got != workers {
			t.Errorf("%d of %d ran with no player to wait for", got, workers)
		}
		r.join(newHello("a", ""))
		if got, want := mostAtOnce(), min(workers, max(1, runtime.GOMAXPROCS(0)-1)); got != want {
			t.Errorf("%d ran beside a player, want %d", got, want)
		}
	})
}

func TestOnlySmokeTestsWaitForASpareCore(t *testing.T) {
	withTestbed(t, func(t *testing.T, r *testbed) {
		player, bot := r.join(newHello("a", "")), r.join(smokeTestHello("bot"))
		for range max(1, runtime.GOMAXPROCS(0)-1) {
			done, _ := r.AcquireSpareCore(t.Context())
			defer done()
		}
		time.Sleep(100 * time.Millisecond)
		bot.updates.Store(0)
		r.wantRate(2*time.Second, 0.99, player)
		if got := bot.updates.Load(); got > 0 || r.Stats().Overdue > 0 {
			t.Errorf("the smoke test had %d updates, and the host is %v overdue", got, r.Stats().Overdue)
		}
	})
}

func TestDrainWaitsForTheLastRoomToClose(t *testing.T) {
	withTestbed(t, func(t *testing.T, r *testbed) {
		first, second := r.join(newHello("a", "den")), r.join(newHello("b", "attic"))
		drained := r.Drain()
		wantError(t, r.join(newHello("c", "den")), "shutting down")
		wantError(t, r.join(smokeTestHello("d")), "shutting down")
		r.wantRate(time.Minute, 0.99, first, second)

		first.Close(true)
		second.Close(false)
		time.Sleep(seatHold / 2)
		second = r.join(newHello("b", "attic"))
		r.wantRate(time.Second, 0.95, second)
		select {
		case <-drained:
			t.Fatal("drained with a game running")
		default:
		}
		left := r.clock()
		go second.Close(true)
		<-drained
		if took := r.clock() - left; took > tickRate.Time(2) {
			t.Errorf("drained %v after the last player left", took)
		}
	})
}

func TestEmptyHostDrainsAtOnce(t *testing.T) {
	withTestbed(t, func(t *testing.T, r *testbed) {
		select {
		case <-r.Drain():
		default:
			t.Error("not drained")
		}
	})
}

func TestSocketFailureIsReported(t *testing.T) {
	withTestbed(t, func(t *testing.T, r *testbed) {
		if err := r.socket.Close(); err != nil {
			t.Fatal(err)
		}
		if err := <-r.Failed(); !errors.Is(err, net.ErrClosed) {
			t.Errorf("the cause is %v", err)
		}
	})
}

func TestJoinsAndRefusalsHaveTheirAddressAndCause(t *testing.T) {
	withTestbed(t, func(t *testing.T, r *testbed) {
		for _, name := range []string{"a", "b", "one too many"} {
			r.join(newHello(name, "den"))
		}
		r.join(newHello("newcomer", ""), func(_ *player, c *live.ClientConfig) {
			game := testgame.Game(tickRate, 2)
			game.Version++
			c.Client.Schema = testgame.MustDefine(game)
		})
		r.mu.Lock()
		defer r.mu.Unlock()
		got := regexp.MustCompile(`:\d+`).ReplaceAllString(fmt.Sprint(r.admissions), "")
		if want := "[127.0.0.2 joined 127.0.0.2 joined 127.0.0.2 room_full 127.0.0.2 version]"; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	})
}
