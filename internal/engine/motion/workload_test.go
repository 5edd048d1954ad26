package motion_test

import (
	"math"
	"math/rand/v2"
	"slices"

	"ghostfire/internal/engine/motion"
)

// workload is a kind of motion. Lengths are in tenths of a pixel, and times in ticks.
type workload struct {
	name           string
	weave          float64 // the most that an entity turns in a tick, in radians
	gravity, noise float64
	// The probabilities per tick that an entity stops or restarts, and that a new entity replaces it.
	pause, death float64
	wraps        bool // an entity wraps around at the edges, and does not bounce
	spins        bool // an entity's angle is unrelated to its heading
	noAngle      bool
}

var (
	weaving   = workload{name: "weaving", weave: 0.08}
	churn     = workload{name: "churn", death: 0.015}
	workloads = []workload{
		weaving, churn,
		{name: "wrapping", weave: 0.02, wraps: true},
		{name: "no angle", weave: 0.08, noAngle: true},
		{name: "noisy", weave: 0.08, noise: 3},
		{name: "very noisy", weave: 0.08, noise: 20},
		{name: "spinning", weave: 0.08, spins: true},
		{name: "stop and go", pause: 0.02},
		{name: "ballistic", gravity: 3, spins: true},
	}
)

const (
	arena         = 10_000
	workloadTicks = 900
)

type mover struct {
	id           uint64
	x, y, dx, dy float64
	resting      bool
}

// frames returns the samples of each tick.
func (w workload) frames(entities int, seed uint64) (frames [][]motion.Sample) {
	random := rand.New(rand.NewPCG(seed, 2))
	var movers []*mover
	var lastID uint64
	for tick := range workloadTicks {
		movers = slices.DeleteFunc(movers, func(*mover) bool { return random.Float64() < w.death })
		for len(movers) < entities {
			lastID++
			movers = append(movers, &mover{
				id: lastID, x: arena * random.Float64(), y: arena * random.Float64(),
				dx: 25 * random.NormFloat64(), dy: 25 * random.NormFloat64(),
			})
		}
		var samples []motion.Sample
		for _, m := range movers {
			m.resting = m.resting != (random.Float64() < w.pause)
			if !m.resting {
				w.move(m, tick)
			}
			samples = append(samples, w.sample(m, tick, random))
		}
		frames = append(frames, samples)
	}
	return frames
}

func (w workload) move(m *mover, tick int) {
	sin, cos := math.Sincos(w.weave * math.Sin(float64(tick)/12+float64(m.id)))
	m.dx, m.dy = m.dx*cos-m.dy*sin, m.dx*sin+m.dy*cos+w.gravity
	m.x, m.dx = w.stepAxis(m.x, m.dx)
	m.y, m.dy = w.stepAxis(m.y, m.dy)
}

// stepAxis moves one tick along one axis, and wraps or bounces at the edges.
func (w workload) stepAxis(pos, speed float64) (newPos, newSpeed float64) {
	switch next := pos + speed; {
	case next >= 0 && next < arena:
		return next, speed
	case w.wraps:
		return math.Mod(next+arena, arena), speed
	default:
		return pos, -speed
	}
}

func (w workload) sample(m *mover, tick int, random *rand.Rand) motion.Sample {
	s := motion.Sample{ID: m.id, X: int32(m.x + w.noise*random.NormFloat64()), Y: int32(m.y + w.noise*random.NormFloat64()), HasAngle: !w.noAngle}
	switch {
	case w.spins:
		s.Angle = uint8(tick * int(m.id%7))
	case s.HasAngle:
		s.Angle = uint8(int(math.Round(math.Atan2(m.dy, m.dx) / math.Pi * 128)))
	}
	return s
}
