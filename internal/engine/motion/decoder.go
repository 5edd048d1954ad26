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

// Read decodes a batch of samples, and adds their values to the coder's checksum. The sender predicted them from the
// first ackedCount datagrams that arrived here. The samples are valid until the next Read.
// With an error, they are those decoded so far.
func (d *Decoder) Read(c *wire.Coder, tick int64, ackedCount Arrival) ([]Sample, error) {
	d.batch.Reset()
	var err error
	if d.format == Float {
		d.readFloats(c)
	} else {
		err = d.readRuns(c, uint32(tick), ackedCount)
	}
	d.samples = d.batch.Samples(d.samples[:0])
	return d.samples, cmp.Or(err, c.Err())
}

// readRuns reads a packed batch into d.batch. The batch is a list of runs of consecutive slots, ended by a length of 0.
// A run holds either full samples or deltas against the first ackedCount datagrams that arrived.
// readRuns returns an error if a delta has no earlier sample to start from; the coder holds any other error.
func (d *Decoder) readRuns(c *wire.Coder, tick uint32, ackedCount Arrival) error {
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
				acked, older := d.baseline(int(slot), ackedCount)
				if acked == nil {
					return errDiverged
				}
				r.codeDelta(acked, older, &riceCoder{input: c})
			}
			r.addToChecksum(c)
		}
	}
}

// readFloats reads a batch in the Float format into d.batch: an array of ids and positions, and then an array of ids
// and rotations for the entities that have an angle.
func (d *Decoder) readFloats(c *wire.Coder) {
	for range c.ReadBits(countBits) {
		d.addRecord().set(&Sample{
			ID: c.ReadGolomb(WordOrder),
			X:  fromFloat(c.ReadBits(floatBits), unitsPerPixel),
			Y:  fromFloat(c.ReadBits(floatBits), unitsPerPixel),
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
		rest[0].tag |= hasAngleBit | uint32(uint8(fromFloat(c.ReadBits(floatBits), 1/radiansPerUnit)))
	}
	for i := range d.batch.records {
		d.batch.records[i].addToChecksum(c)
	}
}

// addRecord appends an empty record to the batch being read, and returns it.
func (d *Decoder) addRecord() *record {
	d.batch.records = append(d.batch.records, record{})
	return &d.batch.records[len(d.batch.records)-1]
}

// Accept stores the batch from the last Read under its number in the order of arrival,
// so that later batches can be predicted from it.
// The caller promises that every later Read has an ackedCount of at least minAckedCount, so older samples can be dropped.
// Accept fails if a slot's history has grown beyond what a correct sender can cause.
func (d *Decoder) Accept(arrival, minAckedCount Arrival) error {
	for i, slot := range d.batch.slots {
		for int(slot) >= len(d.history) {
			d.history = append(d.history, nil)
		}
		history, r := d.history[slot], &d.batch.records[i]
		// When the slot's history is full, drop the samples that are no longer needed, and make room for more.
		if len(history) == cap(history) {
			history = prune(history, minAckedCount)
			if len(history) >= maxHistory {
				return errDiverged
			}
			history = slices.Grow(history, len(history)/2+baselineDepth)
		}
		// Insert the sample in tick order, because datagrams can be reordered.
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

// prune drops the samples of a slot that no future delta can be predicted from. The sender knows at least the first
// minAckedCount datagrams to arrive, and uses its newest baselineDepth samples, so it never uses anything older.
func prune(history []received, minAckedCount Arrival) []received {
	// Walk back to the oldest of those baselineDepth samples, and keep everything from there on.
	first := len(history)
	for kept := 0; first > 0 && kept < baselineDepth; {
		first--
		if history[first].arrival <= minAckedCount {
			kept++
		}
	}
	return history[:copy(history, history[first:])]
}

// baseline returns the two samples that the sender predicted a slot from: the newest sample, and the older sample from
// which the velocity is measured. Only the first ackedCount datagrams to arrive count, because the sender had no acks
// for the rest. The results are nil if those datagrams had no sample of the slot.
func (d *Decoder) baseline(slot int, ackedCount Arrival) (newest *record, older *point) {
	if slot >= len(d.history) {
		return nil, nil
	}
	history := d.history[slot]
	// Walk back through the acked samples. The first is the newest. Stop once the velocity spans enough ticks.
	for i, found := len(history)-1, 0; i >= 0 && found < baselineDepth; i-- {
		sample := &history[i]
		if sample.arrival > ackedCount {
			continue
		}
		found++
		if newest == nil {
			newest = &sample.record
		} else if !newest.prefersOlder(older, &sample.point) {
			break
		}
		older = &sample.point
	}
	return newest, older
}
