package render

import (
	"strings"

	"ghostfire/world"
)

// drawProgress puts the wave or the boss on the left of a rule, and on the right as much of the stakes as fits.
func drawProgress(c *canvas, hud rect, y int, view *world.View) {
	const margin = 3 // of rule, at each end
	row := hud.centred(hud.width-2*margin, hud.height)
	left := make(line, 0, lineSpans)
	switch boss := findBoss(view); {
	case boss == nil && hud.width < minHUDWidth:
		left = left.wave(&view.Round)
	case boss == nil:
		left = left.sector(&view.Round).wave(&view.Round).waveName(&view.Round)
	case hud.width >= maxHUDWidth:
		left = left.sector(&view.Round).boss(boss, row.width/5)
	default:
		left = left.boss(boss, row.width/5)
	}
	c.write(row, y, left...)
	c.writeRight(row, y, make(line, 0, lineSpans).stakes(&view.Round, row.width-spansWidth(left))...)
}

func (l line) sector(round *world.Round) line {
	if round.Sector <= 0 {
		return l
	}
	l = l.text(" ", inkText).number(round.Sector, 0, inkWarning).text(" ", inkText)
	return l.text(round.SectorName(), inkWarning).text(" ", inkText)
}

func (l line) wave(round *world.Round) line {
	l = l.text(" WAVE ", inkText)
	if round.Sector <= 0 {
		return l.number(max(1, round.Wave), 0, inkBright).text(" ", inkText)
	}
	stage := max(1, min(round.Stage, round.Stages())) // a cleared sector is beyond its last
	return l.number(stage, 0, inkBright).text("/", inkText).number(round.Stages(), 0, inkText).text(" ", inkText)
}

func (l line) waveName(round *world.Round) line {
	if name := round.WaveName(); name != "" {
		l = l.text(name, inkBright).text(" ", inkText)
	}
	return l
}

// bossNames are made once, as a frame makes no garbage.
var bossNames = func() (names [world.KindCount]string) {
	for kind := range world.KindCount {
		if kind.IsBoss() {
			names[kind] = strings.ToUpper(kind.WithArticle())
		}
	}
	return names
}()

func (l line) boss(boss *world.Sprite, healthCells int) line {
	const exposed = " EXPOSED "
	ink := looks[boss.Kind].ink
	l = l.text(" ", ink).text(bossNames[boss.Kind], ink).text(" ", ink)
	l = l.number(boss.Phase, 0, inkBright).text("/", inkText).number(world.BossPhases, 0, inkText).text(" ", ink)
	l = l.bar(int64(boss.Health), int64(boss.MaxHealth), healthCells, squares, ink).text(" ", inkText)
	if boss.Status == world.Exposed {
		l = l.text(exposed, inkBanner)
	} else {
		l = l.bar(int64(boss.Shield), int64(boss.MaxShield), len(exposed), arcs, inkShield)
	}
	return l.text(" ", inkText)
}

// stakes has the spares, the score and the best one. The last go where they do not fit in the cells.
func (l line) stakes(round *world.Round, cells int) line {
	sparesInk, scoreInk := inkBright, inkBright
	if round.SpareLives == 0 {
		sparesInk = inkDanger
	}
	if round.Best > 0 && round.TeamScore() > round.Best {
		scoreInk = inkWarning
	}
	for _, figure := range [...]struct {
		name  string
		value int32
		ink   ink
		shown bool
	}{
		{" SPARES ", round.SpareLives, sparesInk, round.Sector > 0 || round.SpareLives > 0}, // a swarm has none to lose,
		{" SCORE ", round.TeamScore(), scoreInk, true},
		{" BEST ", round.Best, inkText, round.Best > 0},
	} {
		if !figure.shown {
			continue
		}
		longer := l.text(figure.name, inkText).number(figure.value, 0, figure.ink)
		if spansWidth(longer) >= cells {
			break
		}
		l = longer
	}
	if len(l) == 0 {
		return l
	}
	return l.text(" ", inkText)
}
