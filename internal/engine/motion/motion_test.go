package motion_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"ghostfire/internal/engine/motion"
	"ghostfire/snapshot/wire"
)

// extremeFrames returns motion that no predictor fits: extreme values, jumps, and a few ids that keep appearing and disappearing.
func extremeFrames(random *rand.Rand) (frames [][]motion.Sample) {
	values := []int32{0, 1, -1, math.MaxInt32, math.MinInt32, 1 << 20, -1 << 27}
	for range 400 {
		var samples []motion.Sample
		for _, id := range []uint64{1, 2, 3, 4, 5, 1<<23 + 1, 1 << 40} {
			if random.IntN(8) > 0 {
				s := motion.Sample{ID: id, X: values[random.IntN(len(values))], Y: int32(random.Uint32()) >> random.IntN(32)}
				if s.HasAngle = id%2 == 1 || random.IntN(50) == 0; s.HasAngle {
					s.Angle = uint8(random.Uint32())
				}
				samples = append(samples, s)
			}
		}
		frames = append(frames, samples)
	}
	return frames
}

// datagram is a batch in flight.
type datagram struct {
	tick, due int
	acked     motion.Arrival
	bytes     []byte
	digest    wire.Digest
	batch     motion.Batch
}

// exchange sends frames over a link that loses, reorders and duplicates packets in both directions. It splits each tick
// into several batches and leaves some entities out. It checks every batch that arrives, and returns a checksum of all bytes sent.
func exchange(t *testing.T, format motion.Format, frames [][]motion.Sample, random *rand.Rand) (sum uint32) {
	const maxDelay = 12
	encoder, decoder := motion.NewEncoder(format, 0, motion.SparseInterval{Min: 1, Max: 1}), motion.NewDecoder(format)
	var down, arrived []*datagram
	acks := map[int][]motion.Arrival{} // by the tick on which they reach the sender
	var known motion.Arrival
	knownAt := make([]motion.Arrival, len(frames))
	var c wire.Coder
	checked := 0
	for tick, frame := range frames {
		for _, ack := range acks[tick] {
			// The sender may process the acks in any order.
			newlyAcked := slices.Clone(arrived[min(known, ack):ack])
			random.Shuffle(len(newlyAcked), func(i, j int) { newlyAcked[i], newlyAcked[j] = newlyAcked[j], newlyAcked[i] })
			for _, d := range newlyAcked {
				encoder.Ack(&d.batch)
			}
			known = max(known, ack)
		}
		knownAt[tick] = known

		dropSome := random.IntN(3) == 0
		candidates := slices.DeleteFunc(encoder.Stage(int64(tick), frame), func(motion.Candidate) bool { return dropSome && random.IntN(2) == 0 })
		for len(candidates) > 0 {
			limit := 400 + random.IntN(600)
			n, bits := encoder.Fit(candidates, limit)
			d := &datagram{tick: tick, acked: known}
			encoder.Write(c.Write(), candidates[:n], &d.batch)
			if c.Offset() > bits || bits > limit {
				t.Fatalf("tick %d: wrote %d bits, Fit said %d, the limit was %d", tick, c.Offset(), bits, limit)
			}
			d.bytes, d.digest, candidates = bytes.Clone(c.Bytes()), c.Digest, candidates[n:]
			sum = crc32.Update(sum, crc32.IEEETable, binary.LittleEndian.AppendUint64(bytes.Clone(d.bytes), uint64(d.digest)))
			if d.due = tick + random.IntN(maxDelay); random.IntN(4) > 0 {
				down = append(down, d)
			}
		}

		for _, d := range down {
			// A duplicate is read again, a tick later, and not accepted.
			if d.due != tick && d.due != tick-1 {
				continue
			}
			got, err := decoder.Read(c.Read(d.bytes), int64(d.tick), d.acked)
			if err != nil || c.End() != nil || c.Digest != d.digest || !slices.Equal(got, d.batch.Samples(nil)) {
				t.Fatalf("tick %d: got %v, %v; want %v", d.tick, got, err, d.batch.Samples(nil))
			}
			for _, s := range got {
				if checked++; format == motion.Packed && !slices.Contains(frames[d.tick], s) {
					t.Fatalf("tick %d: %v is not what was staged", d.tick, s)
				}
			}
			if d.due == tick {
				arrived = append(arrived, d)
				if err := decoder.Accept(motion.Arrival(len(arrived)), knownAt[max(0, tick-maxDelay)]); err != nil {
					t.Fatal(err)
				}
			}
		}
		down = slices.DeleteFunc(down, func(d *datagram) bool { return d.due < tick })
		if due := tick + 1 + random.IntN(maxDelay); random.IntN(4) > 0 {
			acks[due] = append(acks[due], motion.Arrival(len(arrived)))
		}
	}
	if checked < 100 {
		t.Fatalf("only %d samples arrived", checked)
	}
	return sum
}

// A change to these checksums is a change to the wire protocol.
func TestBatchesMatchTheirGoldenChecksums(t *testing.T) {
	if runtime.GOARCH != "amd64" {
		t.Skip("the workloads use floating point, which other CPUs may round differently")
	}
	random := rand.New(rand.NewPCG(7, 0))
	got := []uint32{exchange(t, motion.Packed, extremeFrames(random), random), exchange(t, motion.Float, churn.frames(12, 7), random)}
	for _, workload := range workloads {
		got = append(got, exchange(t, motion.Packed, workload.frames(12, 7), random))
	}
	want := []uint32{0xa5856f91, 0x1a0817bb, 0x8845d421, 0x5883de9c, 0xa3c168fb, 0x11ece242, 0xc5b33270, 0xb2dc7415, 0xcf673a36, 0xd89296cb, 0xf06b1ea9}
	if !slices.Equal(got, want) {
		t.Errorf("checksums = %#v, want %#v", got, want)
	}
}

func TestBatchesDecodeExactlyUnderLossReorderingAndDuplication(t *testing.T) {
	for seed := range uint64(3) {
		random := rand.New(rand.NewPCG(seed, 0))
		for _, workload := range workloads {
			t.Run(fmt.Sprint(workload.name, seed), func(t *testing.T) {
				frames := workload.frames(12, seed)
				exchange(t, motion.Packed, frames, random)
				exchange(t, motion.Float, frames[:200], random)
			})
		}
	}
	for seed := range uint64(30) {
		t.Run(fmt.Sprint("extreme", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 1))
			exchange(t, motion.Packed, extremeFrames(random), random)
		})
	}
}

// loopback acks each batch some ticks after it was written.
type loopback struct {
	encoder  *motion.Encoder
	coder    wire.Coder
	inFlight [6]motion.Batch // a 4g link's round trip
	tick     int
}

// send encodes the next update, and returns its size in bits.
func (l *loopback) send(samples []motion.Sample) int {
	l.tick++
	batch := &l.inFlight[l.tick%len(l.inFlight)]
	l.encoder.Ack(batch)
	batch.Reset()
	candidates := l.encoder.Stage(int64(l.tick), samples)
	l.encoder.Write(l.coder.Write(), candidates, batch)
	return l.coder.Offset()
}

func TestEntitiesAtRestCostNoBitsUntilTheyMove(t *testing.T) {
	samples := make([]motion.Sample, 1000)
	for i := range samples {
		samples[i] = motion.Sample{ID: uint64(i + 1), X: int32(i), Y: 5}
	}
	l := loopback{encoder: motion.NewEncoder(motion.Packed, 0, motion.SparseInterval{Min: 1, Max: 1})}
	for range 20 {
		l.send(samples)
	}
	if bits := l.send(samples); bits != 1 {
		t.Errorf("a thousand entities at rest take %d bits", bits)
	}
	samples[500].X++
	if bits := l.send(samples); bits < 8 || bits > 40 {
		t.Errorf("one moving entity among them takes %d bits", bits)
	}
}

func TestThresholdSkipsSmallMovesButSendsTheFinalPosition(t *testing.T) {
	l := loopback{encoder: motion.NewEncoder(motion.Packed, 20, motion.SparseInterval{Min: 1, Max: 1})}
	var sent []motion.Sample
	for tick := range int32(130) {
		l.send([]motion.Sample{{ID: 1, X: min(tick, 103)}})
		sent = l.inFlight[l.tick%len(l.inFlight)].Samples(sent)
	}
	if last := sent[len(sent)-1]; len(sent) > 60 || last.X != 103 {
		t.Errorf("%d samples were sent, the last at %d", len(sent), last.X)
	}
}

func TestThresholdBoundsTheDriftOfAnEntityThatTrembles(t *testing.T) {
	const threshold = 5
	l := loopback{encoder: motion.NewEncoder(motion.Packed, threshold, motion.SparseInterval{Min: 1, Max: 1})}
	var x, speed, sentAt float64
	for tick := range 100 {
		sample := motion.Sample{ID: 1, X: int32(2 * (tick % 2))}
		l.send([]motion.Sample{sample})
		now, trueX := float64(tick), float64(sample.X)
		if len(l.inFlight[l.tick%len(l.inFlight)].Samples(nil)) > 0 {
			speed = (trueX - x) / max(1, now-sentAt)
			x, sentAt = trueX, now
		}
		if drift := math.Abs(x + speed*(now-sentAt) - trueX); drift > threshold {
			t.Fatalf("on tick %d the receiver's extrapolation is off by %v", tick, drift)
		}
	}
}

func TestAnEntityAtRestIsSentAgainAfterANewSpawn(t *testing.T) {
	l := loopback{encoder: motion.NewEncoder(motion.Packed, 0, motion.SparseInterval{Min: 1, Max: 1})}
	for range 20 {
		l.send([]motion.Sample{{ID: 1, X: 7}})
	}
	if bits := l.send([]motion.Sample{{ID: 1, X: 7, SpawnTick: 21}}); bits == 1 {
		t.Error("nothing was sent, although the receiver has forgotten the position")
	}
}

func TestASparseEntityIsSentOnlyAsOftenAsItsPathNeeds(t *testing.T) {
	for name, c := range map[string]struct {
		at   func(tick int32) (x, y int32, angle uint8)
		want []int32
	}{
		"straight":   {func(t int32) (int32, int32, uint8) { return 33 * t, -17 * t, uint8(3 * t) }, []int32{2, 5, 15, 25, 35}},
		"curved":     {func(t int32) (int32, int32, uint8) { return 33 * t, t * t / 2, 0 }, []int32{2, 5, 10, 15, 20, 25, 30, 35}},
		"one corner": {func(t int32) (int32, int32, uint8) { return 33 * t, 20 * max(0, t-17), 0 }, []int32{2, 5, 15, 20, 25, 35}},
		"turning":    {func(t int32) (int32, int32, uint8) { return 0, 0, uint8(t * t / 4) }, []int32{2, 5, 10, 15, 20, 25, 30, 35}},
	} {
		encoder := motion.NewEncoder(motion.Packed, 0, motion.SparseInterval{Min: 5, Max: 10})
		var sent []int32
		for tick := int32(2); tick < 40; tick++ {
			sample := motion.Sample{ID: 1, HasAngle: true, Sampling: motion.Skipped}
			if tick == 2 || tick%5 == 0 {
				sample.Sampling = motion.Sparse
			}
			sample.X, sample.Y, sample.Angle = c.at(tick)
			if candidates := encoder.Stage(int64(tick), []motion.Sample{sample}); len(candidates) > 0 {
				encoder.Write(new(wire.Coder).Write(), candidates, new(motion.Batch))
				sent = append(sent, tick)
			}
		}
		if !slices.Equal(sent, c.want) {
			t.Errorf("%s: sent on the ticks %v, want %v", name, sent, c.want)
		}
	}
}

func TestEncodingDoesNotAllocate(t *testing.T) {
	frames := churn.frames(50, 1)
	l := loopback{encoder: motion.NewEncoder(motion.Packed, 0, motion.SparseInterval{Min: 1, Max: 1})}
	if allocations := testing.AllocsPerRun(1, func() {
		for _, frame := range frames {
			l.send(frame)
		}
	}); allocations > 2 {
		t.Errorf("%v allocations in %d updates", allocations, len(frames))
	}
}

func FuzzBatch(f *testing.F) {
	frames := weaving.frames(4, 1)
	l := loopback{encoder: motion.NewEncoder(motion.Packed, 0, motion.SparseInterval{Min: 1, Max: 1})}
	var batches [][]byte
	for _, frame := range frames[:8] {
		l.send(frame)
		batches = append(batches, bytes.Clone(l.coder.Bytes()))
	}
	f.Add(batches[0], batches[7], false)
	f.Add([]byte{1, 0, 0, 0, 0}, []byte{}, true)
	f.Fuzz(func(t *testing.T, first, second []byte, float bool) {
		decoder := motion.NewDecoder(motion.Packed)
		if float {
			decoder = motion.NewDecoder(motion.Float)
		}
		var c wire.Coder
		for i, b := range [][]byte{first, second, second, second} {
			samples, err := decoder.Read(c.Read(b), int64(3*i), motion.Arrival(i))
			if err != nil {
				return
			}
			if len(samples) > 4*len(b) {
				t.Fatalf("%d samples from %d bytes", len(samples), len(b))
			}
			if err := decoder.Accept(motion.Arrival(i+1), 0); err != nil {
				t.Fatal(err)
			}
		}
	})
}
