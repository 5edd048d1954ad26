package render

import (
	"fmt"
	"slices"
	"time"

	"ghostfire/render/term"
	"ghostfire/world"
)

const (
	bannerLife = 2500 * time.Millisecond
	maxBanners = 5 // that show or wait; any more would be stale by their turn
)

// banners announces what changed between one view and the next. They take turns in a row
// outside the arena, where they hide nothing and nothing hides them. Its zero value is ready.
type banners struct {
	queue  []banner
	round  world.Round
	told   told
	downed [world.Seats]bool
}

// told is what the banners have said of this round's fight.
type told struct {
	sector, wave int32
	boss         world.Traits // zero without one
	met          [world.KindCount]bool
}

type banner struct {
	span
	until time.Time // zero until it shows
}

// add queues a banner. An alarm cannot wait, so it goes first.
func (b *banners) add(text string, ink ink) {
	if ink == inkAlarm {
		b.addFirst(text, ink)
	} else {
		b.insert(len(b.queue), text, ink)
	}
}

func (b *banners) addFirst(text string, ink ink) { b.insert(0, text, ink) }

func (b *banners) insert(at int, text string, ink ink) {
	news := span{" " + text + " ", ink}
	if slices.ContainsFunc(b.queue, func(old banner) bool { return old.span == news }) {
		return
	}
	b.queue = slices.Insert(b.queue, at, banner{span: news})
	b.queue = b.queue[:min(len(b.queue), maxBanners)]
}

// draw covers a row with as many as fit, if there are any.
func (b *banners) draw(c *canvas, row rect, now time.Time) {
	b.queue = slices.DeleteFunc(b.queue, func(old banner) bool { return !old.until.IsZero() && !now.Before(old.until) })
	if len(b.queue) == 0 {
		return
	}
	shown := make(line, 0, lineSpans)
	for i := range b.queue {
		next := &b.queue[i]
		if i > 0 && spansWidth(shown)+textWidth(next.text) > row.width {
			break
		}
		if next.until.IsZero() {
			next.until = now.Add(bannerLife)
		}
		shown = append(shown, next.span).text(" ", inkText)
	}
	c.fill(row, term.Empty, inkText)
	c.writeCentred(row, row.y, shown[:len(shown)-1]...)
}

// observe is told whether the arena has the large looks.
func (b *banners) observe(view *world.View, roomy bool) {
	round := &view.Round
	if round.Number == 0 {
		return
	}
	if round.State != b.round.State && (round.State == world.Over || b.round.State == world.Lobby) {
		b.queue = b.queue[:0] // it is too late for these
	}
	b.observeFight(view, roomy)
	for seat := range world.Seat(world.Seats) {
		if b.round.Number != 0 && seat != view.Seat {
			b.observePilot(round, seat)
		}
		b.observeShip(view, seat)
	}
	b.round = *round
}

// observeFight waits while the fight is stopped, as a page then has the player's eye.
func (b *banners) observeFight(view *world.View, roomy bool) {
	round := &view.Round
	if round.Number != b.round.Number {
		b.told = told{}
	}
	if round.State != world.Playing {
		return
	}
	if round.Sector != b.told.sector && round.Sector > 0 {
		b.add(fmt.Sprintf("SECTOR %d: %s. Beware the %s", round.Sector, round.SectorName(), round.SectorEnemy()), inkBanner)
	}
	b.told.sector = round.Sector
	if !b.observeBoss(findBoss(view)) && round.Wave != b.told.wave && round.Wave > 0 {
		b.add(waveTitle(round), inkBright)
	}
	b.told.wave = round.Wave
	if round.Sector > 0 {
		b.observeEnemies(view, roomy)
	}
}

func waveTitle(round *world.Round) string {
	if name := round.WaveName(); name != "" {
		return fmt.Sprintf("WAVE %d: %s", round.Stage, name)
	}
	return fmt.Sprintf("WAVE %d", round.Wave)
}

// observeBoss reports whether there was news of it.
func (b *banners) observeBoss(boss *world.Sprite) bool {
	before := b.told.boss
	b.told.boss = world.Traits{}
	if boss != nil {
		b.told.boss = boss.Traits
	}
	switch after := b.told.boss; {
	case boss != nil && after.Kind != before.Kind:
		b.add(bossNames[after.Kind]+": "+bossLooks[after.Kind].advice, inkAlarm)
	case after.Phase > before.Phase:
		b.add(fmt.Sprintf("BOSS PHASE %d", after.Phase), inkAlarm)
	case boss == nil && before.Kind.IsBoss():
		b.add(bossNames[before.Kind]+" IS DESTROYED", inkPickup)
	default:
		return false
	}
	return true
}

// observeEnemies introduces each kind when the run first sends it.
func (b *banners) observeEnemies(view *world.View, roomy bool) {
	for i := range view.Sprites {
		kind := view.Sprites[i].Kind
		if look := &looks[kind]; !b.told.met[kind] && kind.Role() == world.Enemy && !kind.IsBoss() {
			b.told.met[kind] = true
			b.add("NEW  "+look.inOneRow(roomy), look.ink)
		}
	}
}

func (b *banners) observePilot(round *world.Round, seat world.Seat) {
	before, after := b.round.Players[seat], round.Players[seat]
	name := func(in *world.Round) string { return shortName(in, seat, maxNameCells) }
	switch {
	case before == after:
	case after.Presence == world.Away:
		b.add(name(round)+" lost the connection", inkBanner)
	case after.Presence == world.Present && before.Presence == world.Away:
		b.add(name(round)+" is back", inkPickup)
	case after.Presence == world.Present:
		b.add(name(round)+" joined", inkPickup)
	case before.Presence != world.Vacant:
		b.add(name(&b.round)+" left: the bot takes over", inkBanner)
	}
}

func (b *banners) observeShip(view *world.View, seat world.Seat) {
	ship := view.ShipSprite(seat)
	downed := ship != nil && ship.Status == world.Downed
	switch {
	case !downed || b.downed[seat] || view.Seat == world.NoSeat || view.Round.State != world.Playing:
	case seat == view.Seat:
		b.add("You are down: crawl to your partner", inkAlarm)
	default:
		b.add("Your partner is down: fly close to revive", inkAlarm)
	}
	b.downed[seat] = downed
}
