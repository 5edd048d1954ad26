package render

import "ghostfire/render/term"

// ink is the colour and weight of a glyph, named for what it is used for.
// A frame is sent in this order.
type ink = term.StyleID

const (
	inkText ink = iota
	inkFaint
	inkBeltSky
	inkNebulaSky
	inkBastionSky
	inkGraveyardSky
	inkHeartSky
	inkBright
	inkFirstSeat
	inkFirstShot
	inkSecondSeat
	inkSecondShot
	inkShield
	inkFlame
	inkEmber
	inkWeaver
	inkRock
	inkBoss
	inkHive
	inkLancer
	inkCore
	inkWarning
	inkDanger
	inkEnemyShot
	inkPickup
	inkBanner
	inkAlarm
	inkFirstHull
	inkSecondHull
)

// palette holds each ink's style. A terminal of eight colours most likely has the bright
// ones too, and otherwise ignores them. Nothing may be as bright as an enemy's shot.
var palette = []term.Style{
	inkText:         {Monochrome: "", Colours8: "37", Colours256: "38;5;250"},
	inkFaint:        {Monochrome: "", Colours8: "2;37", Colours256: "38;5;242"},
	inkBeltSky:      {Monochrome: "", Colours8: "2;33", Colours256: "38;5;95"},
	inkNebulaSky:    {Monochrome: "", Colours8: "2;35", Colours256: "38;5;60"},
	inkBastionSky:   {Monochrome: "", Colours8: "2;34", Colours256: "38;5;24"},
	inkGraveyardSky: {Monochrome: "", Colours8: "2;32", Colours256: "38;5;239"},
	inkHeartSky:     {Monochrome: "", Colours8: "2;31", Colours256: "38;5;88"},
	inkBright:       {Monochrome: "1", Colours8: "1;37", Colours256: "1;38;5;253"},
	inkFirstSeat:    {Monochrome: "1", Colours8: "1;36;96", Colours256: "1;38;5;45"},
	inkFirstShot:    {Monochrome: "", Colours8: "36", Colours256: "38;5;38"},
	inkSecondSeat:   {Monochrome: "1", Colours8: "1;32;92", Colours256: "1;38;5;77"},
	inkSecondShot:   {Monochrome: "", Colours8: "32", Colours256: "38;5;35"},
	inkShield:       {Monochrome: "", Colours8: "36", Colours256: "38;5;75"},
	inkFlame:        {Monochrome: "", Colours8: "33", Colours256: "38;5;208"},
	inkEmber:        {Monochrome: "", Colours8: "2;33", Colours256: "38;5;94"},
	inkWeaver:       {Monochrome: "", Colours8: "35;95", Colours256: "38;5;141"},
	inkRock:         {Monochrome: "", Colours8: "37", Colours256: "38;5;138"},
	inkBoss:         {Monochrome: "", Colours8: "1;35;95", Colours256: "38;5;170"},
	inkHive:         {Monochrome: "", Colours8: "33", Colours256: "38;5;172"},
	inkLancer:       {Monochrome: "", Colours8: "34;94", Colours256: "38;5;69"},
	inkCore:         {Monochrome: "", Colours8: "31", Colours256: "38;5;161"},
	inkWarning:      {Monochrome: "1", Colours8: "1;33;93", Colours256: "1;38;5;220"},
	inkDanger:       {Monochrome: "1", Colours8: "1;31;91", Colours256: "1;38;5;203"},
	inkEnemyShot:    {Monochrome: "1", Colours8: "1;37;97", Colours256: "38;5;229"},
	inkPickup:       {Monochrome: "7", Colours8: "7;32;92", Colours256: "1;7;38;5;115", FillsCell: true},
	inkBanner:       {Monochrome: "7", Colours8: "7;33;93", Colours256: "1;7;38;5;214", FillsCell: true},
	inkAlarm:        {Monochrome: "7", Colours8: "1;37;41", Colours256: "1;38;5;224;48;5;160", FillsCell: true},
	inkFirstHull:    {Monochrome: "7", Colours8: "7;36;96", Colours256: "1;7;38;5;45", FillsCell: true},
	inkSecondHull:   {Monochrome: "7", Colours8: "7;32;92", Colours256: "1;7;38;5;77", FillsCell: true},
}
