package motion

import "ghostfire/snapshot/wire"

// Golomb orders. Each makes the usual value of its field short.
const (
	lengthOrder     = 0
	skipOrder       = 0
	idOrder         = 9
	coordinateOrder = 14
)

// runLength returns how many candidates, from the first, sit in neighbouring slots and are coded alike.
func runLength(candidates []Candidate) int {
	first := &candidates[0]
	n := 1
	for n < len(candidates) && candidates[n].Slot == first.Slot+int32(n) && candidates[n].absolute == first.absolute {
		n++
	}
	return n
}

func fitRuns(candidates []Candidate, limit int) (n, bits int) {
	bits = wire.NumberLen(0, lengthOrder)
	for next := int32(0); n < len(candidates); next = candidates[n-1].Slot + 1 {
		run := candidates[n:]
		run = run[:runLength(run)]
		header := wire.NumberLen(uint64(len(run)), lengthOrder) + wire.NumberLen(uint64(run[0].Slot-next), skipOrder) + 1
		for i := range run {
			if bits+header+int(run[i].bits) > limit {
				return n, bits
			}
			n++
			bits += header + int(run[i].bits)
			header = 0
		}
	}
	return n, bits
}

func (e *Encoder) writeRuns(c *wire.Coder, candidates []Candidate) {
	w := &c.Writer
	for next := int32(0); len(candidates) > 0; {
		first, length := candidates[0].Slot, runLength(candidates)
		absolute := candidates[0].absolute
		w.Number(uint64(length), lengthOrder)
		w.Number(uint64(first-next), skipOrder)
		c.Flag(absolute)
		next, candidates = first+int32(length), candidates[length:]
		for i := first; i < next; i++ {
			s := &e.slots[i]
			if absolute {
				codeAbsolute(c, &s.next)
			} else {
				s.misses.write(w)
			}
			c.Digest = s.next.digest(c.Digest)
		}
	}
	w.Number(0, lengthOrder)
}

func (d *Decoder) readRuns(c *wire.Coder, tick uint32, acked Arrival) error {
	r := &c.Reader
	for next := uint64(0); ; {
		length := r.Number(lengthOrder)
		if length == 0 {
			return r.Err()
		}
		skip, absolute := r.Number(skipOrder), c.Flag(false)
		if !c.Require(length <= MaxSlots && skip <= MaxSlots && next+skip+length <= MaxSlots) {
			return r.Err()
		}
		for next += skip; length > 0 && r.Err() == nil; length, next = length-1, next+1 {
			d.batch.slots = append(d.batch.slots, int32(next))
			d.batch.records = append(d.batch.records, record{point: point{tick: tick}})
			record := &d.batch.records[len(d.batch.records)-1]
			if absolute {
				codeAbsolute(c, record)
			} else {
				from, ref := d.baseline(int(next), acked)
				if from == nil {
					return ErrDiverged
				}
				record.code(from, ref, &riceCoder{reader: r})
			}
			c.Digest = record.digest(c.Digest)
		}
	}
}

func codeAbsolute(c *wire.Coder, r *record) {
	s := r.sample()
	wire.Uint(c, &s.ID, idOrder, 1<<62)
	wire.Near(c, &s.X, 0, coordinateOrder)
	wire.Near(c, &s.Y, 0, coordinateOrder)
	s.Turns = c.Flag(s.Turns)
	if s.Turns {
		wire.Fixed(c, &s.Angle, angleBits)
	}
	r.set(&s)
}

func absoluteLen(r *record) int32 {
	bits := 1 + wire.NumberLen(r.id, idOrder) +
		wire.NumberLen(wire.Zigzag(int64(r.x)), coordinateOrder) + wire.NumberLen(wire.Zigzag(int64(r.y)), coordinateOrder)
	if r.turns() {
		bits += angleBits
	}
	return int32(bits)
}
