package render

import (
	"math"

	"ghostfire/render/term"
	"ghostfire/world"
)

// bossLook is the boss in one phase. Its bitmap is stretched over the hit
// circle, two dots to a cell. The eyes are cut out where bossEye puts them.
type bossLook struct {
	ink    ink
	bitmap [bossDots]string
}

const bossDots = 10

var bossLooks = [world.BossPhases]bossLook{
	{inkBoss, [bossDots]string{
		"   #####   ",
		" ######### ",
		"###########",
		"###########",
		"###########",
		"###########",
		"###########",
		"###########",
		"## ## ## ##",
		"#   # #   #"}},
	{inkFlame, [bossDots]string{
		"#  #####  #",
		"###########",
		"###########",
		"###########",
		"###########",
		"###########",
		"##       ##",
		"###########",
		" # ## ## # ",
		" #  # #  # "}},
	{inkDanger, [bossDots]string{
		"#  # # #  #",
		"## ##### ##",
		"###########",
		"###########",
		"###########",
		"###########",
		" # # # # # ",
		" #       # ",
		" ## # # ## ",
		"  #######  "}},
}

func bossLookOf(s *world.Sprite) *bossLook {
	return &bossLooks[max(1, min(s.Phase, world.BossPhases))-1]
}

func (a arena) boss(s *world.Sprite) {
	radius := s.Kind.Radius().Pixels()
	if s.Shield > 0 {
		a.bossShield(s, radius+1.6*a.cell.X)
	}
	a.line(s.Pos, towards(s.Pos, s.Angle, radius+34), strokes[octant(s.Angle)], inkBright)

	// The body moves by whole cells, so that its outline does not crawl.
	x, y := a.locate(s.Pos)
	halfWidth, halfHeight := int(math.Round(radius/a.cell.X)), int(radius/a.cell.Y+0.25)
	body := rect{x - halfWidth, y - halfHeight, 2*halfWidth + 1, 2*halfHeight + 1}
	a.bossBody(s, body)
	a.bossEye(s, body, 3)
	if s.Kind != world.KindCore {
		a.bossEye(s, body, 7)
	}
}

func (a arena) bossBody(s *world.Sprite, body rect) {
	look := bossLookOf(s)
	glyphs := [4]rune{term.Empty, '▀', '▄', '█'}
	if s.Status == world.Exposed {
		glyphs = [4]rune{term.Empty, '░', '░', '▒'}
	}
	for row := range body.height {
		// It is hit almost all the time, so only its rim flashes.
		ink := look.ink
		if s.Hurt && (row == 0 || row == body.height-1) {
			ink = inkBright
		}
		for column := range body.width {
			halves := 0
			for half := range 2 {
				dots := look.bitmap[(4*row+2*half+1)*bossDots/(4*body.height)]
				if dots[(2*column+1)*len(dots)/(2*body.width)] != ' ' {
					halves |= 1 << half
				}
			}
			if halves != 0 {
				a.set(body.x+column, body.y+row, glyphs[halves], ink)
			}
		}
	}
}

// bossEye cuts out the eye at a column of the bitmap. Its pupil follows the target.
func (a arena) bossEye(s *world.Sprite, body rect, column int) {
	width, height := max(1, body.width*3/11), max(1, body.height/5)
	eye := rect{body.x + (2*column+1)*body.width/22 - width/2, body.y + body.height*3/10, width, height}
	for y := eye.y; y < eye.bottom(); y++ {
		for x := eye.x; x < eye.right(); x++ {
			a.set(x, y, term.Empty, inkText)
		}
	}
	sin, cos := math.Sincos(s.Angle.Radians())
	x, y := math.Round((1+cos)/2*float64(width-1)), math.Round((1+sin)/2*float64(height-1))
	a.set(eye.x+int(x), eye.y+int(y), arrows[octant(s.Angle)], inkWarning)
}

// bossShield draws brackets down both sides, and doubles them while the shield is over half full.
func (a arena) bossShield(s *world.Sprite, radius float64) {
	x, y := a.locate(s.Pos)
	rows := int(radius / a.cell.Y)
	for row := -rows; row <= rows; row++ {
		height := float64(row) / float64(rows+1)
		reach := int(math.Round(radius / a.cell.X * (1.15 - 0.4*height*height)))
		for layer := range 1 + min(1, int(2*s.Shield/max(1, s.MaxShield))) {
			a.set(x-reach-layer, y+row, '(', inkShield)
			a.set(x+reach+layer, y+row, ')', inkShield)
		}
	}
}
