package host_test

import (
	"strings"
	"testing"
	"time"

	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

type hello = protocol.Hello

func smokeTest(entities int) *protocol.SmokeTest {
	return &protocol.SmokeTest{Setup: model.Setup{Scenario: "swarm", Entities: entities}}
}

func TestPlayersArePairedOnlyInUnnamedRooms(t *testing.T) {
	r := newFixture(t, nil)
	r.join(hello{Name: "a", Room: "den"}).wantSeat(1, 0)
	r.join(hello{Name: "b"}).wantSeat(2, 0)
	c := r.join(hello{Name: "c"})
	c.wantSeat(2, 1)
	r.join(hello{Name: "d"}).wantSeat(3, 0)
	r.join(hello{Name: "e", Room: "den"}).wantSeat(1, 1)
	r.join(hello{Name: "f", Watch: true}).wantSeat(2, model.NoSeat)
	c.peer.Closed(true, "")
	r.join(hello{Name: "g"}).wantSeat(2, 1)
	r.wantCounts(host.Counts{Rooms: 3, Players: 5, Watchers: 1})
}

func TestOneRoomIgnoresRoomNames(t *testing.T) {
	r := newFixture(t, func(c *host.Config) { c.OneRoom = true })
	r.join(hello{Name: "a", Room: "den"}).wantSeat(1, 0)
	r.join(hello{Name: "b"}).wantSeat(1, 1)
	r.join(hello{Name: "c", Room: "attic"}).wantClosed(protocol.CloseRefused, "its seats are taken")
}

func TestARoomWhosePlayersAreAllAwayIsKeptForFifteenMinutes(t *testing.T) {
	r := newFixture(t, nil)
	quitter, dropped, silent := r.join(hello{Name: "a", Room: "1"}), r.join(hello{Name: "b", Room: "2"}), r.join(hello{Name: "c", Room: "3"})
	bot := r.join(hello{Name: "d", Room: "4", Bot: true})
	r.run(3 * time.Second)
	quitter.peer.Closed(true, "")
	dropped.peer.Closed(false, "")
	silent.silent, bot.silent = true, true
	r.run(seatHold + time.Second)
	silent.wantClosed(protocol.CloseSilent, "nothing was heard for 3s")
	r.wantCounts(host.Counts{Rooms: 2, HeldSeats: 2})
	r.run(15*time.Minute - seatHold - 2*time.Second)
	r.wantCounts(host.Counts{Rooms: 2, HeldSeats: 2})
	r.run(2 * time.Second)
	r.wantCounts(host.Counts{})
}

func TestPeerTimeoutDoesNotRunWhilePaused(t *testing.T) {
	r := newFixture(t, nil)
	r.join(hello{Name: "a"})
	r.join(hello{Name: "b"}).silent = true
	r.run(time.Second)
	r.frames[1].Paused = true
	r.run(3 * seatHold)
	r.wantCounts(host.Counts{Rooms: 1, Players: 1, HeldSeats: 1})
	r.frames[1].Paused = false
	r.run(seatHold)
	r.wantCounts(host.Counts{Rooms: 1, Players: 1})
}

func TestANewcomerIsNotPairedWithAnAbsentPlayer(t *testing.T) {
	r := newFixture(t, nil)
	r.join(hello{Name: "a"}).silent = true
	r.run(2 * seatHold)
	r.join(hello{Name: "b"}).wantSeat(2, 0)
	r.join(hello{Name: "a"}).wantSeat(1, 0)
}

func TestAReconnectingClientGetsItsOwnSeatOrNone(t *testing.T) {
	r := newFixture(t, nil)
	r.join(hello{Name: "a"})
	r.join(hello{Name: "b"}).silent = true
	r.run(2 * seatHold)
	resume := hello{Name: "b", Resume: &protocol.Resume{Room: 1, Seat: 1}}
	back := r.join(resume)
	back.wantSeat(1, 1)

	back.silent = true
	r.run(2 * seatHold)
	r.join(hello{Name: "c"}).wantSeat(1, 1)
	r.join(hello{Name: "d"}).wantSeat(2, 0)
	r.join(resume).wantClosed(protocol.CloseSeatGone, "have lost your seat")
	r.join(hello{Name: "b", Resume: &protocol.Resume{Room: 2, Seat: seats}}).wantClosed(protocol.CloseSeatGone, "have lost your seat")

	r.join(hello{Name: "w", Watch: true, Resume: &protocol.Resume{Room: 2}}).wantSeat(2, model.NoSeat)
	r.join(hello{Name: "x", Watch: true, Resume: &protocol.Resume{Room: 9}}).wantClosed(protocol.CloseSeatGone, "watching has ended")
}

func TestAHeldSeatNeedsItsToken(t *testing.T) {
	r := newFixture(t, nil)
	r.join(hello{Name: "a", Room: "den"})
	r.join(hello{Name: "b", Room: "den"}).peer.Closed(false, "")
	r.run(time.Second)
	r.join(hello{Name: "b", Room: "den", Token: tokenOf("x")}).wantClosed(protocol.CloseRefused, "its seats are taken")
	r.join(hello{Name: "b", Room: "den", Token: tokenOf("x"), Resume: &protocol.Resume{Host: "this host"}}).wantClosed(protocol.CloseSeatGone, "have lost your seat")
	back := r.join(hello{Name: "b"})
	back.wantSeat(1, 1)
	r.join(hello{Name: "b"}).wantSeat(1, 1)
	back.wantClosed(protocol.CloseSuperseded, "taken over")
	r.wantCounts(host.Counts{Rooms: 1, Players: 2})
}

func TestADelayedHelloCannotTakeTheSeat(t *testing.T) {
	r := newFixture(t, nil)
	live := r.join(hello{Name: "a", Generation: 7, Dial: 3})
	r.join(hello{Name: "a", Generation: 7, Dial: 2}).wantClosed(protocol.CloseSuperseded, "a later connection")
	live.wantSeat(1, 0)
	successor := r.join(hello{Name: "a", Generation: 8, Dial: 1})
	live.wantClosed(protocol.CloseSuperseded, "taken over")
	r.join(hello{Name: "a", Generation: 7, Dial: 4, Resume: &protocol.Resume{Host: "this host"}}).wantClosed(protocol.CloseSeatGone, "taken over")
	successor.wantSeat(1, 0)
}

func TestAReconnectingWatcherReusesItsSlot(t *testing.T) {
	r := newFixture(t, func(c *host.Config) { c.Limits.Watchers = 1 })
	watcher := hello{Name: "w", Watch: true}
	old := r.join(watcher)
	r.join(watcher).wantSeat(1, model.NoSeat)
	old.wantClosed(protocol.CloseSuperseded, "")
	r.wantCounts(host.Counts{Rooms: 1, Watchers: 1})
}

func TestARefusalNamesTheLimit(t *testing.T) {
	for want, c := range map[string]struct {
		quota host.Quota
		last  hello
	}{
		"limit of 1 room for players":           {host.Quota{Rooms: 1, Clients: 9, Load: 999}, hello{}},
		"limit of 3 clients for players":        {host.Quota{Rooms: 9, Clients: 3, Load: 999}, hello{}},
		"entities times clients would pass its": {host.Quota{Rooms: 9, Clients: 9, Load: 3 * (seats + 5)}, hello{}},
		"limit of 1 watcher":                    {host.DefaultLimits().Players, hello{Room: "den", Watch: true}},
		"its seats are taken":                   {host.DefaultLimits().Players, hello{Room: "den"}},
		`unknown scenario "maze"`:               {host.DefaultLimits().Players, hello{SmokeTest: &protocol.SmokeTest{Setup: model.Setup{Scenario: "maze"}}}},
		"entities":                              {host.DefaultLimits().Players, hello{SmokeTest: smokeTest(protocol.MaxEntities + 1)}},
		"turbo":                                 {host.DefaultLimits().Players, hello{SmokeTest: &protocol.SmokeTest{Profile: "turbo"}}},
		"update_rate":                           {host.DefaultLimits().Players, hello{SmokeTest: &protocol.SmokeTest{Settings: map[string]string{"update_rate": "0"}}}},
	} {
		t.Run(want, func(t *testing.T) {
			r := newFixture(t, func(config *host.Config) { config.Limits.Players, config.Limits.Watchers = c.quota, 1 })
			r.join(hello{Name: "a", Room: "den"})
			r.join(hello{Name: "b", Room: "den"})
			r.join(hello{Name: "w", Room: "den", Watch: true})
			r.join(c.last).wantClosed(protocol.CloseRefused, want)
			r.wantCounts(host.Counts{Rooms: 1, Players: 2, Watchers: 1})
		})
	}
}

func TestSmokeTestsHaveTheirOwnRoomsQuotaAndLifetime(t *testing.T) {
	r := newFixture(t, func(c *host.Config) {
		c.Limits.Players.Rooms, c.Limits.SmokeTests.Rooms, c.Limits.MaxSmokeTest = 1, 1, 2*time.Second
	})
	bot := r.join(hello{Name: "bot", Room: "den", SmokeTest: smokeTest(5)})
	player := r.join(hello{Name: "a", Room: "den"})
	r.join(hello{Name: "another bot", Room: "attic", SmokeTest: smokeTest(5)}).wantClosed(protocol.CloseRefused, "limit of 1 room for smoke tests")
	r.run(time.Second)
	bot.wantSeat(1, 0)
	r.run(30 * time.Second) // the extra time for the bots to join
	bot.wantSeat(1, 0)
	r.run(2 * time.Second)
	bot.wantClosed(protocol.CloseRoomEnded, "a smoke test may last 2s")
	player.wantSeat(2, 0)
	r.wantCounts(host.Counts{Rooms: 1, Players: 1})
}

func TestAnOverlongSmokeTestIsRefused(t *testing.T) {
	r := newFixture(t, nil)
	longest := smokeTest(5)
	longest.Duration = host.DefaultLimits().MaxSmokeTest
	r.join(hello{Name: "a", SmokeTest: longest}).wantSeat(1, 0)
	longest.Duration += time.Second
	r.join(hello{Name: "b", SmokeTest: longest}).wantClosed(protocol.CloseRefused, "may last 10m0s on this host, but the test asks for 10m1s")
}

func TestOnlyASmokeTestIsToldThatAPlayerWouldBeRefused(t *testing.T) {
	r := newFixture(t, func(c *host.Config) { c.Limits.Players.Rooms = 1 })
	welcome := func(h hello) protocol.Welcome {
		g := r.join(h)
		r.run(100 * time.Millisecond)
		return *g.replica.Welcome()
	}
	for _, h := range []hello{{Name: "first bot", SmokeTest: smokeTest(5)}, {Name: "a"}, {Name: "second bot", SmokeTest: smokeTest(5)}, {Name: "b"}, {Name: "w", Watch: true}} {
		if refusal := welcome(h).Refusal; refusal != "" {
			t.Errorf("%s was told %q", h.Name, refusal)
		}
	}
	told := welcome(hello{Name: "third bot", SmokeTest: smokeTest(5)}).Refusal
	if !strings.Contains(told, "limit of 1 room for players") {
		t.Errorf("with no seat left, a test was told %q", told)
	}
	r.join(hello{Name: "c"}).wantClosed(protocol.CloseRefused, told)
	r.wantCounts(host.Counts{Rooms: 1, SmokeTestRooms: 2, Players: 5, Watchers: 1})
}

func TestALongProgramVersionIsTruncated(t *testing.T) {
	r := newFixture(t, func(c *host.Config) { c.Program = "v" + strings.Repeat("é", protocol.MaxWelcomeText) })
	g := r.join(hello{Name: "a"})
	r.run(100 * time.Millisecond)
	if got := g.replica.Welcome().Program; got != "v"+strings.Repeat("é", protocol.MaxWelcomeText/2-1) {
		t.Errorf("got %q", got)
	}
}

func FuzzJoin(f *testing.F) {
	f.Add([]byte(`{}`))
	f.Add((&hello{Name: "a", Room: "den", Token: tokenOf("a"), Watch: true}).Encode())
	f.Add((&hello{Token: tokenOf("a"), Resume: &protocol.Resume{Host: "an earlier host"}}).Encode())
	f.Add((&hello{Token: tokenOf("a"), SmokeTest: &protocol.SmokeTest{
		Setup: model.Setup{Scenario: "swarm", Entities: 9, Seed: 3}, Profile: "mobile", Settings: map[string]string{"update_rate": "20", "threshold": "1.5", "snapshot_size": "99"},
	}}).Encode())
	f.Fuzz(func(t *testing.T, message []byte) {
		r := newFixture(t, func(c *host.Config) { c.Limits.SmokeTests.Load = 500 })
		g := r.joinRaw(message)
		r.run(100 * time.Millisecond)
		if refused := g.closed && g.reason != "" && r.Idle(); len(r.failed) > 0 || refused == g.replica.Ready() {
			t.Errorf("neither refused nor welcomed: %q, %v", g.reason, r.failed)
		}
	})
}

// A client keeps its token when it joins a restarted host, and a delayed hello from its old game may still arrive.
func TestAHelloForThePreviousHostCannotTakeTheSeat(t *testing.T) {
	r := newFixture(t, nil)
	current := r.join(hello{Name: "a"})
	r.join(hello{Name: "a", Resume: &protocol.Resume{Host: "an earlier host"}}).wantClosed(protocol.CloseSeatGone, "restarted")
	current.wantSeat(1, 0)
}

func TestAHelloFromAKilledProcessCannotTakeTheSeat(t *testing.T) {
	r := newFixture(t, nil)
	successor := r.join(hello{Name: "a", Generation: 8, Dial: 1})
	r.join(hello{Name: "a", Generation: 7, Dial: 1}).wantClosed(protocol.CloseSeatGone, "taken over")
	successor.wantSeat(1, 0)
}
