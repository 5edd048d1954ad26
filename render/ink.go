package render

// ink is the colour and weight of a glyph, named for what it is used for.
// A frame is sent in this order.
type ink uint8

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

	// These fill their cells, so a blank in one of them shows.
	inkPickup
	inkFlash
	inkBanner
	inkAlarm
	inkMyShip

	inkCount
)

func (i ink) fillsCell() bool { return i >= inkPickup }

type colourDepth uint8

const (
	monochrome colourDepth = iota
	colours8
	colours256
	depthCount
)

// inks holds each ink's SGR parameters for each depth. A terminal of eight
// colours most likely has the bright ones too, and otherwise ignores them.
var inks = [inkCount][depthCount]string{
	inkText:        {"", "37", "38;5;250"},
	inkFaint:       {"", "2;37", "38;5;242"},
	inkBright:      {"1", "1;37;97", "1;38;5;231"},
	inkMine:        {"1", "1;36;96", "1;38;5;51"},
	inkMyShot:      {"", "36", "38;5;38"},
	inkPartner:     {"1", "1;32;92", "1;38;5;83"},
	inkPartnerShot: {"", "32", "38;5;35"},
	inkShield:      {"", "36", "38;5;75"},
	inkFlame:       {"", "33", "38;5;214"},
	inkWeaver:      {"", "35;95", "38;5;141"},
	inkRock:        {"", "37", "38;5;138"},
	inkBoss:        {"", "1;35;95", "38;5;171"},
	inkWarning:     {"1", "1;33;93", "1;38;5;226"},
	inkDanger:      {"1", "1;31;91", "1;38;5;197"},
	inkPickup:      {"7", "7;32;92", "1;7;38;5;78"},
	inkFlash:       {"7", "7;37", "7;38;5;252"},
	inkBanner:      {"7", "7;33;93", "1;7;38;5;220"},
	inkAlarm:       {"7", "1;37;97;41", "1;38;5;231;48;5;160"},
	inkMyShip:      {"7", "7;36;96", "1;7;38;5;51"},
}

// backgrounds paints the game on black, so that its colours also read on a light terminal.
var backgrounds = [depthCount]string{"0", "0;40", "0;48;5;16"}

// sequence returns what selects the ink, whichever was selected before.
func (i ink) sequence(depth colourDepth) string {
	if inks[i][depth] == "" {
		return "\x1b[m"
	}
	return "\x1b[" + backgrounds[depth] + ";" + inks[i][depth] + "m"
}
