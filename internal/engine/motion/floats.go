package motion

import (
	"math"

	"ghostfire/snapshot/wire"
)

const (
	// WordOrder is the Golomb order that gives ids below 2^31 one 32-bit word, and still carries larger ones.
	WordOrder = 31
	// countBits holds the number of rows in an array, of which a datagram has room for 96.
	countBits = 8

	tenths         = 10 // to a pixel
	radiansPerUnit = 2 * math.Pi / 256
)

func floatLen(r *record) int32 {
	id := int32(wire.NumberLen(r.id, WordOrder))
	if r.turns() {
		return id + 64 + id + 32
	}
	return id + 64
}

func fitFloats(candidates []Candidate, limit int) (n, bits int) {
	for bits = 2 * countBits; n < len(candidates) && bits+int(candidates[n].bits) <= limit; n++ {
		bits += int(candidates[n].bits)
	}
	return n, bits
}

// writeFloats leaves in records what the receiver will decode: a float32 drops tenths beyond a million pixels.
func writeFloats(c *wire.Coder, records []record) {
	w := &c.Writer
	turning := 0
	w.Bits(uint64(len(records)), countBits)
	for i := range records {
		r := &records[i]
		x, y := math.Float32bits(float32(float64(r.x)/tenths)), math.Float32bits(float32(float64(r.y)/tenths))
		w.Number(r.id, WordOrder)
		w.Bits(uint64(x), 32)
		w.Bits(uint64(y), 32)
		r.x, r.y = scaled(uint64(x), tenths), scaled(uint64(y), tenths)
		c.Digest = r.digest(c.Digest)
		if r.turns() {
			turning++
		}
	}
	w.Bits(uint64(turning), countBits)
	for i := range records {
		if r := &records[i]; r.turns() {
			w.Number(r.id, WordOrder)
			w.Bits(uint64(math.Float32bits(float32(float64(r.angle())*radiansPerUnit))), 32)
		}
	}
}

func (d *Decoder) readFloats(c *wire.Coder) error {
	r := &c.Reader
	for range r.Bits(countBits) {
		sample := Sample{ID: r.Number(WordOrder), X: scaled(r.Bits(32), tenths), Y: scaled(r.Bits(32), tenths)}
		d.batch.records = append(d.batch.records, record{})
		d.batch.records[len(d.batch.records)-1].set(&sample)
	}
	// The rotations come in the order of the positions.
	rest := d.batch.records
	for range r.Bits(countBits) {
		for id := r.Number(WordOrder); len(rest) > 0 && rest[0].id != id; {
			rest = rest[1:]
		}
		if !c.Require(len(rest) > 0) {
			break
		}
		rest[0].tag |= turnsBit | uint32(uint8(scaled(r.Bits(32), 1/radiansPerUnit)))
	}
	for i := range d.batch.records {
		c.Digest = d.batch.records[i].digest(c.Digest)
	}
	return r.Err()
}

// scaled multiplies the float32 with the given bits and rounds it.
func scaled(word uint64, factor float64) int32 {
	return int32(math.Round(float64(math.Float32frombits(uint32(word))) * factor))
}
