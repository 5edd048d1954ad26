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
	showing []banner
	round   world.Round
	told    told
	downed  [world.Seats]bool
}

// told is what the banners have said of this round's fight.
type told struct {
	sector, wave int32
	boss         world.Traits // zero without one
	met          [world.KindCount]bool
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

// observeFight waits while the fight is stopped, as a page then has the player's eye.
func (b *banners) observeFight(view *world.View, now time.Time) {
	round := &view.Round
	if round.Number != b.round.Number {
		b.told = told{}
	}
	if round.State != world.Playing {
		return
	}
	if round.Sector != b.told.sector && round.Sector > 0 {
		b.add(fmt.Sprintf("SECTOR %d: %s. Beware the %s", round.Sector, round.SectorName(), round.SectorNews()), inkBanner, now)
	}
	b.told.sector = round.Sector
	if !b.observeBoss(findBoss(view), now) && round.Wave != b.told.wave && round.Wave > 0 {
		b.add(waveTitle(round), inkBright, now)
	}
	b.told.wave = round.Wave
	if round.Sector > 0 {
		b.observeEnemies(view, now)
	}
}

func waveTitle(round *world.Round) string {
	if name := round.WaveName(); name != "" {
		return fmt.Sprintf("WAVE %d: %s", round.Stage, name)
	}
	return fmt.Sprintf("WAVE %d", round.Wave)
}

// observeBoss reports whether there was news of it.
func (b *banners) observeBoss(boss *world.Sprite, now time.Time) bool {
	before := b.told.boss
	b.told.boss = world.Traits{}
	if boss != nil {
		b.told.boss = boss.Traits
	}
	switch after := b.told.boss; {
	case boss != nil && after.Kind != before.Kind:
		b.add(bossNames[after.Kind]+": "+bossLooks[after.Kind].advice, inkAlarm, now)
	case after.Phase > before.Phase:
		b.add(fmt.Sprintf("BOSS PHASE %d", after.Phase), inkAlarm, now)
	case boss == nil && before.Kind.IsBoss():
		b.add(bossNames[before.Kind]+" IS DESTROYED", inkPickup, now)
	default:
		return false
	}
	return true
}

// observeEnemies introduces each kind when the run first sends it.
func (b *banners) observeEnemies(view *world.View, now time.Time) {
	for i := range view.Sprites {
		kind := view.Sprites[i].Kind
		if look := &looks[kind]; !b.told.met[kind] && kind.Role() == world.Enemy && !kind.IsBoss() {
			b.told.met[kind] = true
			b.add("NEW  "+look.small+" "+look.about, look.ink, now)
		}
	}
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
		b.add("You are down: crawl to your partner", inkAlarm, now)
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
