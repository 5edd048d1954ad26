package motion

import (
	"cmp"
	"errors"
	"slices"

	"ghostfire/snapshot/wire"
)

// errDiverged means that the sender and the receiver no longer have the same baselines.
var errDiverged = errors.New("the batch was coded against a baseline that the receiver does not have")

// maxHistory is the most samples kept for one slot. A correct sender stops waiting for acks before it is reached.
const maxHistory = 256

// Arrival numbers the datagrams that a receiver has accepted, from 1, in order of arrival.
// Arrival n also names a set of baselines: those built from the first n datagrams to arrive.
type Arrival int64

// Decoder reads batches. For each datagram, call Read, and then Accept if the datagram's checksum is correct.
type Decoder struct {
	format  Format
	history [][]received // for each slot, sorted by tick
	batch   Batch        // from the last Read
	samples []Sample
}

// received is a decoded sample and the datagram that carried it.
type received struct {
	arrival Arrival
	record
}

// NewDecoder returns a decoder with empty baselines.
func NewDecoder(format Format) *Decoder { return &Decoder{format: format} }

// Read decodes a batch that was coded against the baselines as of arrival acked, and adds
// its values to the coder's digest. The samples are valid until the next Read. With an error, they are those decoded so far.
func (d *Decoder) Read(c *wire.Coder, tick int64, acked Arrival) ([]Sample, error) {
	d.batch.Reset()
	var err error
	if d.format == Float {
		d.readFloats(c)
	} else {
		err = d.readRuns(c, uint32(tick), acked)
	}
	d.samples = d.batch.Samples(d.samples[:0])
	return d.samples, cmp.Or(err, c.Err())
}

// readRuns reads a packed batch into d.batch. It returns an error if a baseline is missing; the coder holds any other error.
func (d *Decoder) readRuns(c *wire.Coder, tick uint32, acked Arrival) error {
	var slot uint64
	for {
		length := c.ReadGolomb(runLengthOrder)
		if length == 0 {
			return nil
		}
		skip, absolute := c.ReadGolomb(skipOrder), c.Flag(false)
		slot += skip
		// Check length and skip separately, because the sum could overflow.
		c.Require(max(length, skip, slot+length) <= MaxSlots)
		for end := slot + length; slot < end && c.Err() == nil; slot++ {
			d.batch.slots = append(d.batch.slots, int32(slot))
			r := d.addRecord()
			r.tick = tick
			if absolute {
				r.codeAbsolute(c)
			} else {
				base, reference := d.baseline(int(slot), acked)
				if base == nil {
					return errDiverged
				}
				r.codeDelta(base, reference, &riceCoder{input: c})
			}
			r.addToDigest(c)
		}
	}
}

// readFloats reads a float batch into d.batch.
func (d *Decoder) readFloats(c *wire.Coder) {
	for range c.ReadBits(countBits) {
		d.addRecord().set(&Sample{
			ID: c.ReadGolomb(WordOrder),
			X:  fromFloat(c.ReadBits(32), unitsPerPixel),
			Y:  fromFloat(c.ReadBits(32), unitsPerPixel),
		})
	}
	// The rotations are in the same order as the positions.
	rest := d.batch.records
	for range c.ReadBits(countBits) {
		id := c.ReadGolomb(WordOrder)
		for len(rest) > 0 && rest[0].id != id {
			rest = rest[1:]
		}
		if !c.Require(len(rest) > 0) {
			return
		}
		rest[0].tag |= hasAngleBit | uint32(uint8(fromFloat(c.ReadBits(32), 1/radiansPerUnit)))
	}
	for i := range d.batch.records {
		d.batch.records[i].addToDigest(c)
	}
}

// addRecord appends an empty record to the batch being read, and returns it.
func (d *Decoder) addRecord() *record {
	d.batch.records = append(d.batch.records, record{})
	return &d.batch.records[len(d.batch.records)-1]
}

// Accept stores the batch from the last Read under the given arrival, so that later batches can use it as a baseline.
// The caller promises not to Read any more batches that were coded against an arrival before oldest.
func (d *Decoder) Accept(arrival, oldest Arrival) error {
	for i, slot := range d.batch.slots {
		for int(slot) >= len(d.history) {
			d.history = append(d.history, nil)
		}
		history, r := d.history[slot], &d.batch.records[i]
		if len(history) == cap(history) {
			history = prune(history, oldest)
			if len(history) >= maxHistory {
				return errDiverged
			}
			history = slices.Grow(history, len(history)/2+baselineDepth)
		}
		at := len(history)
		history = history[:at+1]
		for ; at > 0 && later(history[at-1].tick, r.tick); at-- {
			history[at] = history[at-1]
		}
		history[at].arrival, history[at].record = arrival, *r
		d.history[slot] = history
	}
	return nil
}

// prune drops the samples that are too old to be in the baseline of arrival oldest or of any later arrival.
func prune(history []received, oldest Arrival) []received {
	first := len(history)
	for kept := 0; first > 0 && kept < baselineDepth; {
		first--
		if history[first].arrival <= oldest {
			kept++
		}
	}
	return history[:copy(history, history[first:])]
}

// baseline rebuilds the sender's baseline for a slot as of arrival acked. It returns the newest sample
// and the reference sample for the velocity, or nils if no sample of the slot had arrived by then.
func (d *Decoder) baseline(slot int, acked Arrival) (newest *record, reference *point) {
	if slot >= len(d.history) {
		return nil, nil
	}
	history := d.history[slot]
	for i, found := len(history)-1, 0; i >= 0 && found < baselineDepth; i-- {
		sample := &history[i]
		if sample.arrival > acked {
			continue
		}
		found++
		if newest == nil {
			newest = &sample.record
		} else if !newest.prefersOlder(reference, &sample.point) {
			break
		}
		reference = &sample.point
	}
	return newest, reference
}
