package render

import (
	"fmt"

	"ghostfire/render/term"
	"ghostfire/world"
)

var (
	flyingKeys = []hint{{"Arrows", " fly"}, {"E", " burst"}, {"R", " laser"}}
	otherKeys  = []hint{{"F", " lock aim"}, {"1-4", " call"}, {"P", " pause"}}
)

// drawCountdown keeps clear of the player's ship, so that its place can be found before the fight is on.
func drawCountdown(c *canvas, area rect, scene *Scene, held bool) {
	view, k := &scene.View, newCard(area, narrowCard)
	if view.Seat == world.NoSeat {
		k.add(essential, span{fmt.Sprintf(" The fight is on in %d ", secondsLeft(view)), inkBanner})
	} else {
		k.add(essential, span{fmt.Sprintf(" GET READY  %d ", secondsLeft(view)), inkBanner})
		k.addControls(scene.Device, held)
		k.add(detail, span{"Your gun aims and fires by itself", inkText})
	}
	k.addTalk(view)
	k.width = 0
	for _, row := range k.rows {
		k.width = max(k.width, spansWidth(row.spans))
	}

	half := rect{area.x, area.y + hudRows/2, area.width, (area.height - hudRows + 1) / 2}
	if ship := view.ShipSprite(view.Seat); ship != nil && ship.Pos.Y < world.ArenaHeight.Pixels()/2 {
		half.y = area.bottom() - 1 - half.height
	}
	k.fit(half.height - 1)
	if len(k.rows)+2 <= half.height && k.width+2*cardMargin <= half.width {
		c.box(half.centred(k.width+2*cardMargin, len(k.rows)+2), inkText)
	} else {
		c.fill(half.centred(k.width+2, len(k.rows)), term.Empty, inkText)
	}
	k.drawBare(c, half)
}

func (k *card) addControls(device Device, held bool) {
	if device == Touchscreen {
		k.add(essential, span{"Drag anywhere to fly", inkBright})
		return
	}
	k.add(essential, appendHints(nil, flyingKeys, k.width)...)
	k.add(useful, appendHints(nil, otherKeys, k.width)...)
	if !held {
		k.add(useful, span{"The ship flies on until ", inkText}, span{"Space", inkBright})
	}
}
