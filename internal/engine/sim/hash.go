package sim

import (
	"fmt"
	"hash/crc32"
	"math"

	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
	"ghostfire/snapshot/wire"
)

// runHash holds a digest of each stage of each tick of a run. Two runs of one seed must have equal hashes.
type runHash struct {
	ticks  []tickHash
	global any // the global state of the last frame
	length int // the number of ticks to compare; later ticks are ignored
}

type tickHash struct {
	tick   model.Tick
	stages [stageCount]wire.Digest
}

// The stages of a tick. Each stage depends on the stage before it.
const (
	worldStage = iota
	messageStage
	viewStage
	stageCount
)

var stageNames = [stageCount]string{"the host's world", "the host's messages", "the clients' rendered frames"}

// add hashes a host or client event into the current tick. A host.Stepped event starts a new tick.
func (h *runHash) add(event protocol.Event) {
	if len(h.ticks) > h.length {
		return
	}
	if e, ok := event.(*host.Stepped); ok {
		h.ticks = append(h.ticks, tickHash{tick: e.Frame.Tick})
	}
	if len(h.ticks) == 0 {
		return
	}
	stages := &h.ticks[len(h.ticks)-1].stages
	switch e := event.(type) {
	case *host.Stepped:
		stages[worldStage] = digestFrame(e.Frame).Add(h.digestGlobal(e.Frame.Global))
	case *host.Sent:
		stages[messageStage] = stages[messageStage].Add(uint64(e.Digest))
	case *client.Rendered:
		stages[viewStage] = digestView(stages[viewStage], e.View)
	}
}

func digestFrame(f *protocol.Frame) (d wire.Digest) {
	for i := range f.Entities {
		e := &f.Entities[i]
		d = digestEntity(d, e.ID, e.Pos, uint64(e.Angle), e.Health)
		for _, value := range e.Fields {
			d = d.Add(uint64(value))
		}
	}
	for _, event := range f.Events {
		d = d.Add(uint64(event.Type)).Add(uint64(event.Projectile))
	}
	return d
}

// digestGlobal hashes the game's global state, or returns 0 if it has not changed. It hashes the formatted text,
// because the engine does not know the state's type.
func (h *runHash) digestGlobal(global any) uint64 {
	if global == h.global {
		return 0
	}
	h.global = global
	return uint64(crc32.ChecksumIEEE(fmt.Append(nil, global)))
}

func digestView(d wire.Digest, v *protocol.View) wire.Digest {
	for i := range v.Sprites {
		s := &v.Sprites[i]
		d = digestEntity(d, s.ID, s.Pos, uint64(s.Angle), s.Health)
	}
	return d.Add(math.Float64bits(float64(v.Time)))
}

func digestEntity(d wire.Digest, id model.EntityID, pos model.Point, angle uint64, health int32) wire.Digest {
	return d.Add(uint64(id)).Add(math.Float64bits(pos.X)).Add(math.Float64bits(pos.Y)).Add(angle).Add(uint64(health))
}

// firstDifference describes the first tick and stage at which two runs differ. It returns "" if they agree.
func (h *runHash) firstDifference(other *runHash) string {
	// Skip the last tick, which the shorter run may not have finished.
	for i := range min(len(h.ticks), len(other.ticks)) - 1 {
		a, b := &h.ticks[i], &other.ticks[i]
		for stage, name := range stageNames {
			if a.tick != b.tick || a.stages[stage] != b.stages[stage] {
				return fmt.Sprintf("two runs of this seed first differ on tick %d, in %s: look for iteration over a map, or use of the real clock. It may take several tries to reproduce", a.tick, name)
			}
		}
	}
	return ""
}
