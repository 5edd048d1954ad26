package motion

// depth is the number of acked samples kept. Four span enough ticks to measure
// a velocity through the rounding, and few enough to follow a turn.
const depth = 4

// point is a sample in 16 bytes.
type point struct {
	tick uint32 // wraps: only differences are used
	x, y int32
	tag  uint32 // the angle, then whether there is one, then the low bits of the id
}

const (
	angleBits = 8
	turnsBit  = 1 << angleBits
	idShift   = angleBits + 1
)

func (p *point) angle() uint8 { return uint8(p.tag) }
func (p *point) turns() bool  { return p.tag&turnsBit != 0 }

// continues reports whether two points are of one entity: a slot changes hands.
func (p *point) continues(q *point) bool { return p.tag>>angleBits == q.tag>>angleBits }

// record is a sample as it was sent, with what coding it taught both ends.
type record struct {
	point
	id uint64
	model
}

func (r *record) set(s *Sample) {
	r.id = s.ID
	r.x, r.y = s.X, s.Y
	r.tag = s.tag()
}

func (r *record) sample() Sample {
	return Sample{ID: r.id, X: r.x, Y: r.y, Angle: r.angle(), Turns: r.turns()}
}

// baseline is the newest acked samples of a slot. The order in which they are added does not matter.
type baseline struct {
	newest record
	older  [depth - 1]point // newest first
	count  int
}

func (b *baseline) add(r *record) {
	at := b.count - 1 // the first free place in older
	b.count = min(b.count+1, depth)
	if at < 0 || later(r.tick, b.newest.tick) {
		// One copy at a time, which compiles to less than a tuple does.
		b.older[2] = b.older[1]
		b.older[1] = b.older[0]
		b.older[0] = b.newest.point
		b.newest = *r
		return
	}
	for ; at > 0 && later(r.tick, b.older[at-1].tick); at-- {
		if at < len(b.older) {
			b.older[at] = b.older[at-1]
		}
	}
	if at < len(b.older) {
		b.older[at] = r.point
	}
}

// reference returns the older sample to measure velocity from, or the newest if there is no other.
func (b *baseline) reference() *point {
	p := &b.newest.point
	oldest := &b.older[2]
	differences := (p.tag ^ oldest.tag) | (p.tag ^ b.older[1].tag) | (p.tag ^ b.older[0].tag)
	if b.count == depth && p.tick-oldest.tick == depth-1 && differences>>angleBits == 0 {
		return oldest // the usual case: nothing was lost
	}
	for i := 0; i < b.count-1 && b.newest.reachesBack(p, &b.older[i]); i++ {
		p = &b.older[i]
	}
	return p
}

// reachesBack reports whether the next older sample is a better reference for p than the one so far.
func (p *point) reachesBack(reference, next *point) bool {
	const enough = depth - 1 // ticks
	return p.tick-reference.tick < enough && next.continues(p)
}

func later(a, b uint32) bool { return int32(a-b) > 0 }
