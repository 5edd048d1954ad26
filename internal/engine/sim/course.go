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

// course is how a run went, as a digest of each stage of each tick.
type course struct {
	ticks  []courseTick
	global any // in the last frame
	length int // ticks beyond it are left out
}

type courseTick struct {
	tick   model.Tick
	stages [stageCount]wire.Digest
}

// The stages, in the order in which one brings about the next.
const (
	worldStage = iota
	messageStage
	pictureStage
	stageCount
)

var stageNames = [stageCount]string{"the host's world", "the host's messages", "the clients' pictures"}

func (c *course) take(event protocol.Event) {
	if len(c.ticks) > c.length {
		return
	}
	if e, ok := event.(*host.Stepped); ok {
		c.ticks = append(c.ticks, courseTick{tick: e.Frame.Tick})
	}
	if len(c.ticks) == 0 {
		return
	}
	stages := &c.ticks[len(c.ticks)-1].stages
	switch e := event.(type) {
	case *host.Stepped:
		stages[worldStage] = digestFrame(e.Frame).Add(c.digestGlobal(e.Frame.Global))
	case *host.Sent:
		stages[messageStage] = stages[messageStage].Add(uint64(e.Digest))
	case *client.Rendered:
		stages[pictureStage] = digestView(stages[pictureStage], e.View)
	}
}

func digestFrame(f *protocol.Frame) (d wire.Digest) {
	for i := range f.Entities {
		e := &f.Entities[i]
		d = digestEntity(d, e.ID, model.EntityPose{Pos: e.Pos, Angle: e.Angle}, e.Health)
		for _, value := range f.Entities[i].Fields {
			d = d.Add(uint64(value))
		}
	}
	for i := range f.Events {
		d = d.Add(uint64(f.Events[i].Type)).Add(uint64(f.Events[i].Projectile))
	}
	return d
}

// digestGlobal takes each new value once, by its text: the engine knows no other way into it.
func (c *course) digestGlobal(global any) uint64 {
	if global == c.global {
		return 0
	}
	c.global = global
	return uint64(crc32.ChecksumIEEE(fmt.Append(nil, global)))
}

func digestView(d wire.Digest, v *protocol.View) wire.Digest {
	for i := range v.Sprites {
		s := &v.Sprites[i]
		d = digestEntity(d, s.ID, model.EntityPose{Pos: s.Pos, Angle: s.Angle}, s.Health)
	}
	return d.Add(math.Float64bits(float64(v.Time)))
}

func digestEntity(d wire.Digest, id model.EntityID, at model.EntityPose, health int32) wire.Digest {
	return d.Add(uint64(id)).Add(math.Float64bits(at.Pos.X)).Add(math.Float64bits(at.Pos.Y)).Add(uint64(at.Angle)).Add(uint64(health))
}

// partsFrom says where two runs of one seed first differ, or returns nothing.
func (c *course) partsFrom(other *course) string {
	// The shorter run has ended in the middle of its last tick.
	for i := range min(len(c.ticks), len(other.ticks)) - 1 {
		a, b := &c.ticks[i], &other.ticks[i]
		for stage, name := range stageNames {
			if a.tick != b.tick || a.stages[stage] != b.stages[stage] {
				return fmt.Sprintf("two runs of this seed first differ on tick %d, in %s: look for a map's order, or a clock. It may take several tries to repeat", a.tick, name)
			}
		}
	}
	return ""
}
