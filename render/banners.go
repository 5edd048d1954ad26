package render

import (
	"slices"
	"time"

	"ghostfire/world"
)

const (
	bannerDuration = 2500 * time.Millisecond
	// maxBanners limits the queue, because later banners would be out of date by the time they were shown.
	maxBanners = 5
	// queueFront is the index of the banner that is shown next.
	queueFront = 0
)

// banners announces what has changed between one view and the next. The announcements queue for a
// row outside the arena, where they neither hide the fight nor are hidden by it. The zero value is ready to use.
type banners struct {
	queue     []banner
	lastRound world.Round // of the previous view
	wasDown   [world.Seats]bool
	announced announced
}

// announced is what the banners have announced so far in this round.
type announced struct {
	sector, wave int32
	boss         world.Traits // zero if there is no boss
	enemies      [world.KindCount]bool
}

type banner struct {
	line
	expiresAt time.Time // zero until the banner is first shown
}

// add queues a banner made of parts, as for [line.add]. A banner in styleAlarm goes to the front of the queue.
func (b *banners) add(style styleID, parts ...any) {
	index := len(b.queue)
	if style == styleAlarm {
		index = queueFront
	}
	b.insert(index, style, parts...)
}

// insert queues a banner at an index, unless an equal banner is already queued. The parts are joined, padded with a
// space at each end, and drawn in one style. If the queue is then too long, its last banner is dropped.
func (b *banners) insert(index int, style styleID, parts ...any) {
	content := text(" ").add(parts...).add(" ")
	for i := range content {
		content[i].Style = style
	}
	if !slices.ContainsFunc(b.queue, func(old banner) bool { return slices.Equal(old.line, content) }) {
		b.queue = slices.Insert(b.queue, index, banner{line: content})
		b.queue = b.queue[:min(len(b.queue), maxBanners)]
	}
}

// draw shows the queued banners (brief announcements) in a row. It drops the expired banners, and replaces the content
// of the row with as many of the remaining banners as fit, or at least the first. A banner's time starts when it is
// first shown. The row is left alone if there are no banners.
func (b *banners) draw(row canvas, now time.Time) {
	b.queue = slices.DeleteFunc(b.queue, func(old banner) bool { return !old.expiresAt.IsZero() && !now.Before(old.expiresAt) })
	if len(b.queue) == 0 {
		return
	}
	shown := text()
	for i, next := range b.queue {
		if i > 0 && len(shown)+len(next.line) > row.width {
			break
		}
		if next.expiresAt.IsZero() {
			b.queue[i].expiresAt = now.Add(bannerDuration)
		}
		shown = shown.add(next.line, " ")
	}
	row.clear()
	row.writeCentred(0, shown[:len(shown)-1]) // without the last separator
}

// update compares a view with the previous view, and queues a banner for each change that a player should know about.
func (b *banners) update(view *world.View, largeArena bool) {
	round, lastRound := &view.Round, &b.lastRound
	if round.Number == 0 { // the host has sent no round yet
		return
	}
	if round.State != lastRound.State && (round.State == world.Over || lastRound.State == world.Lobby) {
		b.queue = nil // the queued banners no longer matter
	}
	if round.Number != lastRound.Number {
		b.announced = announced{}
	}
	playing := round.State == world.Playing
	if playing { // otherwise the player is reading a menu
		b.announceFight(view, largeArena)
	}
	// Announce the other players who have come or gone, and the ships that have gone down.
	for seat := range world.Seat(world.Seats) {
		if lastRound.Number != 0 && seat != view.Seat {
			b.announcePresence(round, seat)
		}
		ship := view.ShipSprite(seat)
		down := ship != nil && ship.Status == world.Downed
		switch {
		case !down || b.wasDown[seat] || view.Seat == world.NoSeat || !playing: // announce only a ship that has just gone down, to players
		case seat == view.Seat:
			b.add(styleAlarm, "You are down: crawl to your partner")
		default:
			b.add(styleAlarm, "Your partner is down: fly close to revive")
		}
		b.wasDown[seat] = down
	}
	*lastRound = *round
}

// announceFight announces a new sector, wave or boss, and each kind of enemy when it first appears in the campaign.
func (b *banners) announceFight(view *world.View, largeArena bool) {
	round, announced := &view.Round, &b.announced
	if round.Sector != announced.sector && round.Sector > 0 {
		b.add(styleBanner, "SECTOR ", round.Sector, ": ", round.SectorName(), ". Beware the ", round.SectorEnemy().String())
	}
	announcedBoss := b.announceBoss(findBoss(view))
	switch {
	case announcedBoss: // the boss's banner replaces the wave's
	case round.Wave == announced.wave, round.Wave <= 0: // no new wave
	case round.WaveName() != "":
		b.add(styleBright, "WAVE ", round.Stage, ": ", round.WaveName())
	default:
		b.add(styleBright, "WAVE ", round.Wave)
	}
	announced.sector, announced.wave = round.Sector, round.Wave
	if round.Sector <= 0 { // not the campaign
		return
	}
	// Introduce each kind of ordinary enemy once a round.
	for i := range view.Sprites {
		if kind := view.Sprites[i].Kind; !announced.enemies[kind] && kind.Role() == world.Enemy && !kind.IsBoss() {
			announced.enemies[kind] = true
			b.add(sprites[kind].style, "NEW  ", sprites[kind].description(largeArena))
		}
	}
}

// announceBoss queues a banner if a boss has arrived, entered a new phase or died since the last call, and reports
// whether it queued a banner. The boss is nil if the view has no boss.
func (b *banners) announceBoss(boss *world.Sprite) bool {
	var after world.Traits
	if boss != nil {
		after = boss.Traits
	}
	before := b.announced.boss
	b.announced.boss = after
	switch {
	case boss != nil && after.Kind != before.Kind:
		b.add(styleAlarm, bossNames[after.Kind], ": ", bossSprites[after.Kind].advice)
	case after.Phase > before.Phase:
		b.add(styleAlarm, "BOSS PHASE ", after.Phase)
	case boss == nil && before.Kind.IsBoss():
		b.add(stylePickup, bossNames[before.Kind], " IS DESTROYED")
	default:
		return false
	}
	return true
}

// announcePresence announces that a seat's player has joined, disconnected, reconnected or left.
func (b *banners) announcePresence(round *world.Round, seat world.Seat) {
	before, after := b.lastRound.Players[seat], round.Players[seat]
	announce := func(style styleID, nameFrom *world.Round, message string) {
		b.add(style, text().addName(nameFrom, seat, maxNameWidth, style), message)
	}
	switch {
	case before == after:
	case after.Presence == world.Away:
		announce(styleBanner, round, " lost the connection")
	case after.Presence == world.Present && before.Presence == world.Away:
		announce(stylePickup, round, " is back")
	case after.Presence == world.Present:
		announce(stylePickup, round, " joined")
	case before.Presence != world.Vacant:
		announce(styleBanner, &b.lastRound, " left: the bot takes over") // only the last round still has the name
	}
}
