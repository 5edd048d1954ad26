package motion

import (
	"errors"
	"slices"

	"ghostfire/snapshot/wire"
)

// ErrDiverged means that the two ends no longer share their baselines.
var ErrDiverged = errors.New("the batch was coded against a baseline that this end does not have")

// maxHistory bounds the samples kept for a slot. An honest sender gives up on its acks sooner.
const maxHistory = 256

// Arrival counts the datagrams that a receiver has accepted, from 1. It names
// an acked state: the batches of the first so many arrivals.
type Arrival int64

// Decoder reads batches. Each datagram is one call of Read and, if its checksum holds, one of Accept.
type Decoder struct {
	format  Format
	history [][]arrived // for each slot, by rising tick
	batch   Batch       // the last one read
	samples []Sample
}

type arrived struct {
	arrival Arrival
	record
}

// NewDecoder returns a decoder with empty baselines.
func NewDecoder(format Format) *Decoder { return &Decoder{format: format} }

// Read decodes a batch that was coded against the given acked state, and adds
// its values to the digest. The samples are valid until the next Read.
func (d *Decoder) Read(c *wire.Coder, tick int64, acked Arrival) ([]Sample, error) {
	d.batch.Reset()
	var err error
	if d.format == Float {
		err = d.readFloats(c)
	} else {
		err = d.readRuns(c, uint32(tick), acked)
	}
	d.samples = d.batch.Samples(d.samples[:0])
	return d.samples, err
}

// Accept keeps the batch just read as the given arrival. The caller promises
// to Read nothing more that was coded against a state before oldest.
func (d *Decoder) Accept(arrival, oldest Arrival) error {
	for i, slot := range d.batch.slots {
		for int(slot) >= len(d.history) {
			d.history = append(d.history, nil)
		}
		history, r := d.history[slot], &d.batch.records[i]
		if len(history) == cap(history) {
			history = prune(history, oldest)
			if len(history) >= maxHistory {
				return ErrDiverged
			}
			history = slices.Grow(history, len(history)/2+depth)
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

// prune drops the samples that no baseline from oldest on can hold.
func prune(history []arrived, oldest Arrival) []arrived {
	first := len(history)
	for settled := 0; first > 0 && settled < depth; {
		first--
		if history[first].arrival <= oldest {
			settled++
		}
	}
	return history[:copy(history, history[first:])]
}

// baseline finds what the sender's baseline for a slot was in an acked state: its newest sample, and its reference.
func (d *Decoder) baseline(slot int, acked Arrival) (newest *record, reference *point) {
	if slot >= len(d.history) {
		return nil, nil
	}
	history := d.history[slot]
	for i, found := len(history)-1, 0; i >= 0 && found < depth; i-- {
		sample := &history[i]
		if sample.arrival > acked {
			continue
		}
		found++
		if newest == nil {
			newest = &sample.record
		} else if !newest.reachesBack(reference, &sample.point) {
			break
		}
		reference = &sample.point
	}
	return newest, reference
}
