package render

import (
	"fmt"
	"slices"
	"time"

	"ghostfire/world"
)

const (
	bannerLife = 2500 * time.Millisecond
	maxBanners = 3 // the oldest gives way
)

// banners announces what changed between one view and the next. Its zero value is ready.
type banners struct {
	showing   []banner
	round     world.Round
	bossPhase int32 // 0 without a boss
	downed    [world.Seats]bool
}

type banner struct {
	span
	until time.Time
}

func (b *banners) add(text string, ink ink, now time.Time) {
	b.showing = append(b.showing, banner{span{" " + text + " ", ink}, now.Add(bannerLife)})
	b.showing = b.showing[max(0, len(b.showing)-maxBanners):]
}

func (b *banners) observe(view *world.View, now time.Time) {
	b.showing = slices.DeleteFunc(b.showing, func(old banner) bool { return !now.Before(old.until) })
	if view.Round.Number == 0 {
		return
	}
	b.observeFight(view, now)
	for seat := range world.Seat(world.Seats) {
		if b.round.Number != 0 && seat != view.Seat {
			b.observePilot(b.round.Pilots[seat], view.Round.Pilots[seat], seat, now)
		}
		b.observeShip(view, seat, now)
	}
	b.round = view.Round
}

func (b *banners) observeFight(view *world.View, now time.Time) {
	round, phase := view.Round, int32(0)
	if boss := findBoss(view); boss != nil {
		phase = boss.Phase
	}
	switch {
	case phase > 0 && b.bossPhase == 0:
		b.add("BOSS: break its shield", inkAlarm, now)
	case phase > b.bossPhase:
		b.add(fmt.Sprintf("BOSS PHASE %d", phase), inkAlarm, now)
	case phase == 0 && b.bossPhase > 0 && round.Number == b.round.Number:
		b.add("BOSS DESTROYED", inkPickup, now)
	case round.Wave > 0 && (round.Wave != b.round.Wave || round.Number != b.round.Number):
		b.add(fmt.Sprintf("WAVE %d", round.Wave), inkBanner, now)
	}
	b.bossPhase = phase
}

func (b *banners) observePilot(before, after world.Pilot, seat world.Seat, now time.Time) {
	name := func(pilot world.Pilot) string { return shorten(pilotName(pilot, seat), maxNameCells) }
	switch {
	case before == after:
	case after.Presence == world.Away:
		b.add(name(after)+" lost the connection", inkBanner, now)
	case after.Presence == world.Present && before.Presence == world.Away:
		b.add(name(after)+" is back", inkPickup, now)
	case after.Presence == world.Present:
		b.add(name(after)+" joined", inkPickup, now)
	case before.Presence != world.Vacant:
		b.add(name(before)+" left: the bot takes over", inkBanner, now)
	}
}

func (b *banners) observeShip(view *world.View, seat world.Seat, now time.Time) {
	ship := view.ShipSprite(seat)
	downed := ship != nil && ship.Status == world.Downed
	switch {
	case !downed || b.downed[seat] || view.Seat == world.NoSeat || view.Round.State != world.Playing:
	case seat == view.Seat:
		b.add("You are down: your partner can revive you", inkAlarm, now)
	default:
		b.add("Your partner is down: fly close to revive", inkAlarm, now)
	}
	b.downed[seat] = downed
}

func (b *banners) appendSpans(spans []span) []span {
	for _, banner := range b.showing {
		spans = append(spans, banner.span)
	}
	return spans
}
