package sim

import (
	"fmt"
	"math"

	"ghostfire/snapshot"
	"ghostfire/snapshot/client"
	"ghostfire/snapshot/host"
	"ghostfire/snapshot/wire"
	"ghostfire/world"
)

// course is how a run went, as a digest of each stage of each tick.
type course struct {
	ticks  []courseTick
	length int // ticks beyond it are left out
}

type courseTick struct {
	tick   world.Tick
	stages [stageCount]wire.Digest
}

// The stages, in the order in which one brings about the next.
const (
	worldStage = iota
	messageStage
	pictureStage
	stageCount
)

var stageNames = [stageCount]string{"the host's world", "the host's messages", "the clients' pictures and inputs"}

func (c *course) take(event snapshot.Event) {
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
		stages[worldStage] = digestFrame(e.Frame)
	case *snapshot.Sent:
		stages[messageStage] = stages[messageStage].Add(uint64(e.Digest))
	case *client.Drawn:
		stages[pictureStage] = digestView(stages[pictureStage].Add(uint64(e.Move)), e.View)
	}
}

func digestFrame(f *world.Frame) (d wire.Digest) {
	for i := range f.Entities {
		e := &f.Entities[i]
		d = d.Add(uint64(e.ID)).Add(uint64(e.Pos.X)).Add(uint64(e.Pos.Y)).Add(uint64(e.Angle))
		d = d.Add(uint64(e.Health)).Add(uint64(e.Shield)).Add(uint64(e.Status))
	}
	for i := range f.Volleys {
		v := &f.Volleys[i]
		d = d.Add(uint64(v.ID)).Add(uint64(v.Angle)).Add(uint64(v.Gone))
	}
	return d.Add(uint64(f.Round.Scores[0])).Add(uint64(f.Round.Scores[1]))
}

func digestView(d wire.Digest, v *world.View) wire.Digest {
	for i := range v.Sprites {
		s := &v.Sprites[i]
		d = d.Add(uint64(s.ID)).Add(math.Float64bits(s.Pos.X)).Add(math.Float64bits(s.Pos.Y)).Add(uint64(s.Health))
	}
	for i := range v.Bullets {
		d = d.Add(math.Float64bits(v.Bullets[i].Pos.X))
	}
	return d.Add(math.Float64bits(float64(v.Moment)))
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
