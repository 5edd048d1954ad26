package protocol

import (
	"bytes"
	"cmp"
	"compress/flate"
	"crypto/subtle"
	"fmt"
	"hash/crc32"
	"io"
	"slices"

	"ghostfire/snapshot/model"
	"ghostfire/snapshot/wire"
)

const (
	// MaxLevelBytes is the most bytes that a game's level coder may write.
	MaxLevelBytes = 1 << 20
	// maxPatchBytes allows for a level that compression makes slightly larger.
	maxPatchBytes = MaxLevelBytes + MaxLevelBytes/100
)

// Level is one version of a game's level. Its contents never change. A nil Level is the empty level.
//
// The host, like each client, decodes the level from its bytes and moves avatars in the result. So the two sides
// cannot disagree, whatever the world does to its own copy.
type Level struct {
	Since model.Tick // the tick of the first frame that had this version

	value   any // a pointer to the game's type
	bytes   []byte
	digest  uint32
	patches map[uint32]*LevelPatch // the results of PatchFrom, by the digest of their base
}

// Value returns the game's level, or nil.
func (l *Level) Value() any { return l.orEmpty().value }

// Digest returns a checksum of the level's bytes, which identifies its contents.
func (l *Level) Digest() uint32 { return l.orEmpty().digest }

// Size returns the number of bytes that the game's coder wrote.
func (l *Level) Size() int { return len(l.orEmpty().bytes) }

var emptyLevel Level

func (l *Level) orEmpty() *Level { return cmp.Or(l, &emptyLevel) }

// NextLevel encodes the world's level on a tick, and returns the new version. If the contents are those of the
// previous version, it returns that version.
func (s *Schema) NextLevel(previous *Level, value any, tick model.Tick) (*Level, error) {
	var c wire.Coder
	s.CodeLevel(c.Write(), &value)
	if err := cmp.Or(c.Err(), checkRange("the number of bytes that Game.CodeLevel writes", len(c.Bytes()), 0, MaxLevelBytes)); err != nil {
		return previous, fmt.Errorf("the level cannot be sent: %w", err)
	}
	if previous != nil && bytes.Equal(previous.bytes, c.Bytes()) {
		return previous, nil
	}
	return s.decodeLevel(c.Bytes(), tick)
}

// decodeLevel returns the version of the level that has the given bytes.
func (s *Schema) decodeLevel(encoded []byte, since model.Tick) (*Level, error) {
	level := &Level{Since: since, bytes: encoded, digest: crc32.Checksum(encoded, castagnoli), patches: map[uint32]*LevelPatch{}}
	var c wire.Coder
	s.CodeLevel(c.Read(encoded), &level.value)
	if err := c.End(); err != nil {
		return nil, fmt.Errorf("%w: Game.CodeLevel cannot read the level", err)
	}
	return level, nil
}

// LevelPatch turns one version of a level, its base, into another version. It holds the two versions' bytes, combined
// with XOR and then compressed, so a small edit of a large level is small.
type LevelPatch struct {
	Base, Digest uint32 // the digests of the base and of the result
	Since        model.Tick
	size         int // of the result
	compressed   []byte
}

// PatchFrom returns the patch from base to l. A room's clients share the result, so only the room's goroutine may call it.
func (l *Level) PatchFrom(base *Level) *LevelPatch {
	if patch := l.patches[base.Digest()]; patch != nil {
		return patch
	}
	difference := slices.Clone(l.bytes)
	subtle.XORBytes(difference, difference, base.orEmpty().bytes)
	// The compression level is valid and a buffer accepts every write, so nothing here can fail.
	var compressed bytes.Buffer
	writer, _ := flate.NewWriter(&compressed, flate.BestSpeed)
	_, _ = writer.Write(difference)
	_ = writer.Close()
	patch := &LevelPatch{base.Digest(), l.digest, l.Since, len(l.bytes), compressed.Bytes()}
	l.patches[patch.Base] = patch
	return patch
}

// Bytes returns the size of the patch's contents.
func (p *LevelPatch) Bytes() int { return len(p.compressed) }

// ApplyPatch returns the level that a received patch makes of its base.
func (s *Schema) ApplyPatch(patch *LevelPatch, base *Level) (*Level, error) {
	encoded := make([]byte, patch.size)
	_, err := io.ReadFull(flate.NewReader(bytes.NewReader(patch.compressed)), encoded)
	subtle.XORBytes(encoded, encoded, base.orEmpty().bytes)
	if err != nil || crc32.Checksum(encoded, castagnoli) != patch.Digest {
		return nil, fmt.Errorf("%w: the level fails its checksum", wire.ErrMalformed)
	}
	return s.decodeLevel(encoded, patch.Since)
}

// code writes or reads the patch.
func (p *LevelPatch) code(c *wire.Coder) {
	const digestBits = 32
	wire.Fixed(c, &p.Base, digestBits)
	wire.Fixed(c, &p.Digest, digestBits)
	wire.Uint(c, &p.Since, mostlyBelow65536, maxTick)
	wire.Uint(c, &p.size, mostlyBelow4096, MaxLevelBytes)
	c.Blob(&p.compressed, maxPatchBytes)
}

// EntityStep returns the pose that an entity has on a tick, given its pose on the tick before.
type EntityStep func(pose model.EntityPose, fields *model.Fields, tick model.Tick, level any) model.EntityPose

// StepOf returns the step function of an entity's kind, or nil if the kind has none.
func (s *Schema) StepOf(fields *model.Fields) EntityStep {
	if len(s.Steps) == 0 {
		return nil
	}
	return s.Steps[s.RoleValue(model.KindField, fields)]
}

// Run calls the step function. It rounds the pose before and after the call as a sample is rounded, so that a client
// which starts from any sample computes exactly the host's path.
func (step EntityStep) Run(pose model.EntityPose, fields *model.Fields, tick model.Tick, level *Level) model.EntityPose {
	return roundPose(step(roundPose(pose), fields, tick, level.Value()))
}

// roundPose rounds a pose to the precision of a sample.
func roundPose(pose model.EntityPose) model.EntityPose {
	return model.EntityPose{Pos: FromTenths(ToTenths(pose.Pos.X), ToTenths(pose.Pos.Y)), Angle: model.Angle(pose.Angle.Coarse()) * model.CoarseStep}
}
