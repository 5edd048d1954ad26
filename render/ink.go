package render

import "ghostfire/render/term"

// ink is the colour and weight of a glyph, named for what it is used for.
// A frame is sent in this order.
type ink = term.Ink

const (
	inkText ink = iota
	inkFaint
	inkBright
	inkMine
	inkMyShot
	inkPartner
	inkPartnerShot
	inkShield
	inkFlame
	inkWeaver
	inkRock
	inkBoss
	inkWarning
	inkDanger
	inkPickup
	inkFlash
	inkBanner
	inkAlarm
	inkMyShip
)

// palette holds each ink's style. A terminal of eight
// colours most likely has the bright ones too, and otherwise ignores them.
var palette = []term.Style{
	inkText:        {Monochrome: "", Colours8: "37", Colours256: "38;5;250"},
	inkFaint:       {Monochrome: "", Colours8: "2;37", Colours256: "38;5;242"},
	inkBright:      {Monochrome: "1", Colours8: "1;37;97", Colours256: "1;38;5;231"},
	inkMine:        {Monochrome: "1", Colours8: "1;36;96", Colours256: "1;38;5;51"},
	inkMyShot:      {Monochrome: "", Colours8: "36", Colours256: "38;5;38"},
	inkPartner:     {Monochrome: "1", Colours8: "1;32;92", Colours256: "1;38;5;83"},
	inkPartnerShot: {Monochrome: "", Colours8: "32", Colours256: "38;5;35"},
	inkShield:      {Monochrome: "", Colours8: "36", Colours256: "38;5;75"},
	inkFlame:       {Monochrome: "", Colours8: "33", Colours256: "38;5;214"},
	inkWeaver:      {Monochrome: "", Colours8: "35;95", Colours256: "38;5;141"},
	inkRock:        {Monochrome: "", Colours8: "37", Colours256: "38;5;138"},
	inkBoss:        {Monochrome: "", Colours8: "1;35;95", Colours256: "38;5;171"},
	inkWarning:     {Monochrome: "1", Colours8: "1;33;93", Colours256: "1;38;5;226"},
	inkDanger:      {Monochrome: "1", Colours8: "1;31;91", Colours256: "1;38;5;197"},
	inkPickup:      {Monochrome: "7", Colours8: "7;32;92", Colours256: "1;7;38;5;78", FillsCell: true},
	inkFlash:       {Monochrome: "7", Colours8: "7;37", Colours256: "7;38;5;252", FillsCell: true},
	inkBanner:      {Monochrome: "7", Colours8: "7;33;93", Colours256: "1;7;38;5;220", FillsCell: true},
	inkAlarm:       {Monochrome: "7", Colours8: "1;37;97;41", Colours256: "1;38;5;231;48;5;160", FillsCell: true},
	inkMyShip:      {Monochrome: "7", Colours8: "7;36;96", Colours256: "1;7;38;5;51", FillsCell: true},
}
