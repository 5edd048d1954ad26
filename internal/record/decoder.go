package record

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"ghostfire/world"
)

// decoder remembers what one chapter has said. It mirrors the encoder.
// Its zero value is ready for a key frame.
type decoder struct {
	last     Frame
	entities map[world.EntityID]*Entity
}

// decode returns a frame that shares whatever has not changed with the one before.
func (d *decoder) decode(text []byte) (*Frame, error) {
	var line frameLine
	if err := decode(text, &line); err != nil {
		return nil, err
	}
	frame := d.last
	frame.Tick = line.Tick
	frame.Viewer, frame.lasers = line.Viewer, line.Lasers
	frame.timely = line.Timely
	if line.Round != nil {
		frame.Round = *line.Round
	}
	if line.Weapons != nil {
		frame.weapons = line.Weapons
	}
	var err error
	frame.Sprites, err = d.sprites(&line)
	frame.Volleys = mergeVolleys(frame.Volleys, line.Volleys, line.Tick)
	switch {
	case err != nil:
		return nil, err
	case len(frame.Volleys) > maxVolleys:
		return nil, fmt.Errorf("it has more than %d volleys", maxVolleys)
	case frame.Viewer != nil && !frame.Viewer.inRange():
		return nil, fmt.Errorf("a tick of its viewer is beyond %d", int64(maxTick))
	}
	d.last = frame
	return &frame, nil
}

func (d *decoder) sprites(line *frameLine) ([]Sprite, error) {
	if len(line.Motion) > maxEntities {
		return nil, fmt.Errorf("it has more than %d entities", maxEntities)
	}
	if d.entities == nil {
		d.entities = map[world.EntityID]*Entity{}
	}
	for i := range line.Entities {
		d.entities[line.Entities[i].ID] = &line.Entities[i]
	}
	sprites := make([]Sprite, len(line.Motion))
	for i, row := range line.Motion {
		if row[0] < 0 || slices.ContainsFunc(row[:], func(n float64) bool { return math.Abs(n) > maxTick }) {
			return nil, errors.New("a number in its motion is out of range")
		}
		entity := d.entities[world.EntityID(row[0])]
		switch {
		case entity == nil:
			return nil, fmt.Errorf("entity %.0f moves, but no line since the last key frame says what it is", row[0])
		case i > 0 && entity.ID <= sprites[i-1].ID:
			return nil, errors.New("its motion is not in the order of ids")
		}
		sprites[i] = Sprite{entity, row[1], row[2], row[3], world.Tick(row[4])}
	}
	return sprites, nil
}

func mergeVolleys(before []Flight, changed []Volley, tick world.Tick) []Flight {
	if len(changed) == 0 {
		return before
	}
	slices.SortFunc(changed, func(a, b Volley) int { return compareVolleys(&a, &b) })
	now := make([]Flight, 0, len(before)+len(changed))
	for i := range changed {
		v := &changed[i]
		for ; len(before) > 0 && compareVolleys(before[0].Volley, v) <= 0; before = before[1:] {
			if compareVolleys(before[0].Volley, v) < 0 {
				now = append(now, before[0])
			}
		}
		if !v.ended() {
			now = append(now, Flight{v, tick})
		}
	}
	return append(now, before...)
}

func (v *Viewer) inRange() bool {
	a := &v.Arrived
	ticks := slices.Concat([]world.Tick{v.Newest, v.Stream, v.Reissued, world.Tick(v.Delay)}, a.Snapshots, a.Ships, a.Events, a.Motion, a.Overtaken)
	return !slices.ContainsFunc(ticks, func(tick world.Tick) bool { return tick < -maxTick || tick > maxTick })
}
