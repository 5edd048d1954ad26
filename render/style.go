package render

import "ghostfire/render/term"

// styleID is an index into the palette. A style is named for what it is used for.
type styleID = term.StyleID

// The cells of a frame are sent to the terminal in this order.
const (
	styleText styleID = iota
	styleFaint
	styleBeltSky
	styleNebulaSky
	styleBastionSky
	styleGraveyardSky
	styleHeartSky
	styleBright
	styleFirstSeat
	styleFirstShot
	styleSecondSeat
	styleSecondShot
	styleShield
	styleFlame
	styleEmber
	styleWeaver
	styleRock
	styleBoss
	styleHive
	styleLancer
	styleCore
	styleWarning
	styleDanger
	styleEnemyShot
	stylePickup
	styleBanner
	styleAlarm
	styleFirstHull
	styleSecondHull
)

// palette holds each style's SGR parameters for monochrome, 8 colours and 256 colours. A terminal with 8 colours
// most likely has their bright forms too, and otherwise ignores those. Nothing may be as bright as an enemy's shot.
var palette = []term.Style{
	styleText:         newStyle("", "37", "38;5;250"),
	styleFaint:        newStyle("", "2;37", "38;5;242"),
	styleBeltSky:      newStyle("", "2;33", "38;5;95"),
	styleNebulaSky:    newStyle("", "2;35", "38;5;60"),
	styleBastionSky:   newStyle("", "2;34", "38;5;24"),
	styleGraveyardSky: newStyle("", "2;32", "38;5;239"),
	styleHeartSky:     newStyle("", "2;31", "38;5;88"),
	styleBright:       newStyle("1", "1;37", "1;38;5;253"),
	styleFirstSeat:    newStyle("1", "1;36;96", "1;38;5;45"),
	styleFirstShot:    newStyle("", "36", "38;5;38"),
	styleSecondSeat:   newStyle("1", "1;32;92", "1;38;5;77"),
	styleSecondShot:   newStyle("", "32", "38;5;35"),
	styleShield:       newStyle("", "36", "38;5;75"),
	styleFlame:        newStyle("", "33", "38;5;208"),
	styleEmber:        newStyle("", "2;33", "38;5;94"),
	styleWeaver:       newStyle("", "35;95", "38;5;141"),
	styleRock:         newStyle("", "37", "38;5;138"),
	styleBoss:         newStyle("", "1;35;95", "38;5;170"),
	styleHive:         newStyle("", "33", "38;5;172"),
	styleLancer:       newStyle("", "34;94", "38;5;69"),
	styleCore:         newStyle("", "31", "38;5;161"),
	styleWarning:      newStyle("1", "1;33;93", "1;38;5;220"),
	styleDanger:       newStyle("1", "1;31;91", "1;38;5;203"),
	styleEnemyShot:    newStyle("1", "1;37;97", "38;5;229"),
	stylePickup:       newStyle("7", "7;32;92", "1;7;38;5;115"),
	styleBanner:       newStyle("7", "7;33;93", "1;7;38;5;214"),
	styleAlarm:        newStyle("7", "1;37;41", "1;38;5;224;48;5;160"),
	styleFirstHull:    newStyle("7", "7;36;96", "1;7;38;5;45"),
	styleSecondHull:   newStyle("7", "7;32;92", "1;7;38;5;77"),
}

// newStyle returns a palette entry from the ANSI colour (SGR) parameters for each colour depth. A style that colours
// the background of its cell is recognised by its monochrome form, which is always reverse video.
func newStyle(monochrome, colours8, colours256 string) term.Style {
	const reverse = "7"
	return term.Style{Monochrome: monochrome, Colours8: colours8, Colours256: colours256, FillsCell: monochrome == reverse}
}
