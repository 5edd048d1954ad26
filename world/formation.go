package world

// entryMargin is how far outside the arena an enemy starts, so that none appears on a ship.
const entryMargin = 30 * Px

// formation returns where the ith of a squad of n enters, and where it heads. Side is drawn once for the squad.
type formation func(g *Game, i, n int, side edge) (from, to Vec)

// edge is one of the arena's.
type edge uint8

const (
	leftEdge edge = iota
	rightEdge
	bottomEdge
	topEdge
	edges
)

// at returns the point just outside an edge, so many parts of a whole along it.
func (e edge) at(part, whole int) Vec {
	x, y := ArenaWidth/Length(whole)*Length(part), ArenaHeight/Length(whole)*Length(part)
	return [edges]Vec{
		leftEdge: {-entryMargin, y}, rightEdge: {ArenaWidth + entryMargin, y},
		bottomEdge: {x, ArenaHeight + entryMargin}, topEdge: {x, -entryMargin},
	}[e]
}

func (g *Game) spawnSquad(w *wave) {
	var kinds []Kind
	for _, group := range w.squad {
		for range group.count {
			kinds = append(kinds, group.kind)
		}
	}
	g.random.Shuffle(len(kinds), func(i, j int) { kinds[i], kinds[j] = kinds[j], kinds[i] })
	side := edge(between(g, 0, int(edges)-1))
	for i, kind := range kinds {
		from, to := w.formation(g, i, len(kinds), side)
		g.spawnEnemy(kind, from, to)
	}
}

// edgeSteps is fine enough for a place along an edge to look like any.
const edgeSteps = 1000

// scattered comes from everywhere, and from the top twice as often.
func scattered(g *Game, _, _ int, _ edge) (from, to Vec) {
	side := min(topEdge, edge(between(g, 0, int(edges))))
	return side.at(between(g, 0, edgeSteps), edgeSteps), g.innerPoint()
}

// abreast crosses from one edge in a line.
func abreast(_ *Game, i, n int, side edge) (from, to Vec) {
	from = side.at(i+1, n+1)
	return from, from.inner()
}

// pincer closes in from the left and the right.
func pincer(g *Game, i, n int, _ edge) (from, to Vec) { return abreast(g, i/2, (n+1)/2, edge(i%2)) }

// rain falls from the top.
func rain(g *Game, _, _ int, _ edge) (from, to Vec) {
	from = topEdge.at(between(g, 0, edgeSteps), edgeSteps)
	return from, Vec{from.X, ArenaHeight / 2}.inner()
}

// encircling appears around the ships, which its marks give time to notice.
func encircling(g *Game, i, n int, side edge) (from, to Vec) {
	const radius = 400 * Px
	ships := &g.frame.Ships
	centre := Vec{(ships[0].Pos.X + ships[1].Pos.X) / 2, (ships[0].Pos.Y + ships[1].Pos.Y) / 2}
	from = centre.Add(polar(Angle(i*2*int(HalfTurn)/n)+Angle(side)*QuarterTurn, radius))
	return from.clamped(-entryMargin), centre.inner()
}

// innerMargin leaves room to circle a point without leaving the arena.
const innerMargin = orbitRadius + 40*Px

func (v Vec) inner() Vec { return v.clamped(innerMargin) }

func (g *Game) innerPoint() Vec {
	return Vec{between(g, innerMargin, ArenaWidth-innerMargin), between(g, innerMargin, ArenaHeight-innerMargin)}
}
