package motion

import (
	"math/bits"
	"slices"
)

// slotTable keeps each live entity in a slot. A host has hundreds of these, which no cache
// holds, so an update touches only the slots that it has samples for.
type slotTable struct {
	slots       []slot
	held, spare []holder // by rising id; memory for the next
	free        []int32  // the other slots, by falling number
	sampled     slotSet  // in this update
}

type holder struct {
	id   uint64
	slot int32
}

// slotSet has a bit for each slot.
type slotSet []uint64

func (s slotSet) add(slot int32) { s[slot/64] |= 1 << (slot % 64) }

// all yields the slots, rising.
func (s slotSet) all(yield func(int32) bool) {
	for i, word := range s {
		for ; word != 0; word &= word - 1 {
			if !yield(int32(64*i + bits.TrailingZeros64(word))) {
				return
			}
		}
	}
}

// assignSlots walks the samples and the held slots together. New entities take the lowest free slots, which keeps runs long.
func (t *slotTable) assignSlots(now uint32, samples []Sample) {
	const unplaced = -1
	held, next := t.held, resized(t.spare, len(samples))
	wereFree, anyUnplaced := len(t.free), false
	t.free = slices.Grow(t.free, len(held))
	clear(t.sampled)
	for i := range samples {
		sample := &samples[i]
		for ; len(held) > 0 && held[0].id < sample.ID; held = held[1:] {
			t.free = append(t.free, held[0].slot)
		}
		if len(held) == 0 || held[0].id != sample.ID {
			next[i], anyUnplaced = holder{sample.ID, unplaced}, true
			continue
		}
		next[i], held = held[0], held[1:]
		if sample.Sampling != Skipped {
			t.take(next[i].slot, now, sample)
		}
	}
	for _, gone := range held {
		t.free = append(t.free, gone.slot)
	}
	if len(t.free) > wereFree {
		slices.SortFunc(t.free, func(a, b int32) int { return int(b - a) })
	}
	for i := 0; anyUnplaced && i < len(next); i++ {
		if next[i].slot == unplaced {
			next[i].slot = t.claim(now, &samples[i])
		}
	}
	t.held, t.spare = next, t.held
}

// take makes a sample a slot's next.
func (t *slotTable) take(slot int32, now uint32, sample *Sample) {
	s := &t.slots[slot]
	if s.next.x != sample.X || s.next.y != sample.Y || s.next.tag != sample.tag() {
		s.next.set(sample)
		s.changedAt = now
	}
	s.next.tick, s.sampling = now, sample.Sampling
	t.sampled.add(slot)
}

// claim gives a new entity a slot.
func (t *slotTable) claim(now uint32, sample *Sample) int32 {
	if len(t.free) == 0 {
		t.free = append(t.free, int32(len(t.slots)))
		t.slots = append(t.slots, slot{})
	}
	if len(t.slots) > 64*len(t.sampled) {
		t.sampled = append(t.sampled, 0)
	}
	i := t.free[len(t.free)-1]
	t.free = t.free[:len(t.free)-1]
	// The baseline stays: the receiver cannot know when to empty its own.
	s := &t.slots[i]
	s.next.set(sample)
	s.changedAt = now
	s.sent.tick = now - neverSent
	s.sentBefore = s.sent
	if sample.Sampling != Skipped {
		t.take(i, now, sample)
	}
	return i
}
