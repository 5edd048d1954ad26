package protocol

import (
	"fmt"
	"math"
	"reflect"
	"regexp"
	"strings"

	"ghostfire/internal/engine/motion"
	"ghostfire/internal/text"
	"ghostfire/snapshot/model"
	"ghostfire/snapshot/wire"
)

// TableChecksum is a checksum of the state that the stream carries: the entity table and the global state.
type TableChecksum struct {
	Entities int
	digest   uint32
}

// NewTableChecksum starts a checksum with the global state. It codes the state to a scratch buffer, because coding
// a value also computes its checksum. The caller then adds each entity with AddToChecksum.
func (s *Schema) NewTableChecksum(global any) TableChecksum {
	var c wire.Coder
	s.CodeGlobal(c.Write(), &global, nil)
	return TableChecksum{digest: uint32(c.Digest.Top(tableChecksumBits))}
}

// AddToChecksum adds a hash of an entity's id and fields to a checksum. The order of the entities does not matter.
func (s *Schema) AddToChecksum(sum *TableChecksum, id model.EntityID, fields *model.Fields) {
	hash := wire.Digest(0).Add(uint64(id))
	for _, value := range fields[:len(s.Fields)] {
		hash = hash.Add(uint64(value))
	}
	sum.Entities++
	sum.digest += uint32(hash.Top(tableChecksumBits))
}

const (
	// StateChecksumRate is the most state checksums sent per second. A client is not always able to compare them.
	StateChecksumRate = 2
	tableChecksumBits = 32
	// stateChecksumBits can be small, because a lasting fault that one checksum misses fails the next checksum.
	stateChecksumBits = 16
)

// StateChecksum is a checksum of the state that datagrams repeat until it is acked: health and urgent projectiles.
//
// The host computes it from the frame, not from what it has sent, so it also catches state that the host forgot to
// send. Its datagram repeats all such state that is still unacked. A client that applies that datagram as its newest
// must therefore match the frame, whatever was lost earlier.
type StateChecksum struct {
	Stream      model.Tick // the tick of the last stream message; the client compares only if it has applied that message
	Entities    int
	Healths     uint16
	Projectiles Optional[uint16] // present only with ReliableEvents
}

// code writes or reads the checksum in a datagram of the given tick.
func (sum *StateChecksum) code(c *wire.Coder, tick model.Tick) {
	wire.Near(c, &sum.Stream, tick, mostlyWithin4)
	wire.Uint(c, &sum.Entities, mostlyBelow32, motion.MaxSlots)
	wire.Fixed(c, &sum.Healths, stateChecksumBits)
	codeOptional(c, &sum.Projectiles, func(digest *uint16) { wire.Fixed(c, digest, stateChecksumBits) })
}

// NewStateChecksum computes the checksum of a frame's healths and, if events are repeated until they are acked, of its
// projectiles. Without those repeats a client may rightly lack a projectile. streamTick is the tick of the last stream
// message sent.
func NewStateChecksum(f *Frame, streamTick model.Tick, reliableEvents bool) StateChecksum {
	sum := StateChecksum{Stream: streamTick, Entities: len(f.Entities)}
	for i := range f.Entities {
		sum.Healths += HealthDigest(f.Entities[i].ID, f.Entities[i].Health)
	}
	if reliableEvents && f.Projectiles != nil {
		sum.Projectiles = Some(f.Projectiles.Checksum())
	}
	return sum
}

// HealthDigest returns a hash of an entity's id and health. StateChecksum.Healths is the sum of these hashes.
func HealthDigest(id model.EntityID, health int32) uint16 {
	return uint16(wire.Digest(0).Add(uint64(id)).Add(uint64(health)).Top(stateChecksumBits))
}

const (
	// PositionChecksumBits is the size of the checksum of the positions that one datagram samples.
	PositionChecksumBits = 16
	// maxExactCoordinate is the distance from the origin, in pixels, up to which the float codec keeps tenths of a pixel.
	maxExactCoordinate = 1_000_000
)

// PositionDigest returns one entity's term in the sum Message.PositionChecksum. tick is the tick of the sample.
func PositionDigest(id model.EntityID, tick model.Tick, pos model.Point) uint16 {
	// This rounds as ToTenths does, but must not call it: a bug there would then cancel out.
	round := func(pixels float64) uint64 {
		pixels = max(-maxExactCoordinate, min(maxExactCoordinate, pixels))
		return uint64(int64(pixels*10 + math.Copysign(roundingHalf, pixels)))
	}
	return uint16(wire.Digest(0).Add(uint64(id)).Add(uint64(tick)).Add(round(pos.X)).Add(round(pos.Y)).Top(PositionChecksumBits))
}

// Difference is one value on which a client and the host disagree.
type Difference struct {
	Entity model.EntityID `json:"entity"` // 0 if the value does not belong to an entity
	Field  string         `json:"field"`
	Host   string         `json:"host"`
	Client string         `json:"client"`
}

// Owner names what the value belongs to.
func (d Difference) Owner() string {
	if d.Entity == 0 {
		return "the world"
	}
	return fmt.Sprint("entity ", d.Entity)
}

func (d Difference) String() string {
	return fmt.Sprintf("%s, field %s: host %s, client %s", d.Owner(), d.Field, d.Host, d.Client)
}

// ExistenceDifference describes an entity that exists only on the host, or only on the client.
func ExistenceDifference(id model.EntityID, onHost bool) Difference {
	return Difference{id, "exists", fmt.Sprint(onHost), fmt.Sprint(!onHost)}
}

// Differences compares two values of the same type. It reports each differing field of a struct separately.
func Differences(id model.EntityID, host, client any) (found []Difference) {
	hostValue, clientValue := reflect.ValueOf(host), reflect.ValueOf(client)
	if valuesEqual(hostValue, clientValue) {
		return nil
	}
	if hostValue.Kind() != reflect.Struct || hostValue.Type() != clientValue.Type() {
		return []Difference{{id, "value", plainText(hostValue), plainText(clientValue)}}
	}
	for i := range hostValue.NumField() {
		if !valuesEqual(hostValue.Field(i), clientValue.Field(i)) {
			found = append(found, Difference{id, snakeCase(hostValue.Type().Field(i).Name), plainText(hostValue.Field(i)), plainText(clientValue.Field(i))})
		}
	}
	return found
}

// FrameDifferences compares the entities, the global state and the avatars of two frames. It compares only the
// avatars that both frames have.
func (s *Schema) FrameDifferences(host, client *Frame) (found []Difference) {
	// Walk both entity lists together, by rising id. An id that is in only one list is a difference.
	for hostRest, clientRest := host.Entities, client.Entities; len(hostRest)+len(clientRest) > 0; {
		switch {
		case len(clientRest) == 0 || len(hostRest) > 0 && hostRest[0].ID < clientRest[0].ID:
			found = append(found, ExistenceDifference(hostRest[0].ID, true))
			hostRest = hostRest[1:]
		case len(hostRest) == 0 || clientRest[0].ID < hostRest[0].ID:
			found = append(found, ExistenceDifference(clientRest[0].ID, false))
			clientRest = clientRest[1:]
		default:
			if other := clientRest[0]; hostRest[0] != other {
				found = append(found, s.FieldDifferences(other.ID, &hostRest[0].Fields, &other.Fields)...)
				// Compare the rest of the entity, without reporting the fields again.
				other.Fields = hostRest[0].Fields
				found = append(found, Differences(other.ID, hostRest[0], other)...)
			}
			hostRest, clientRest = hostRest[1:], clientRest[1:]
		}
	}
	found = append(found, Differences(0, host.Global, client.Global)...)
	for seat := range min(len(host.Avatars), len(client.Avatars)) {
		found = append(found, Differences(0, host.Avatars[seat], client.Avatars[seat])...)
	}
	return found
}

// FormatFields lists the names and values of the fields that changes of a kind include.
func (s *Schema) FormatFields(fields *model.Fields, kind Kind) string {
	var words []string
	for i, field := range s.Fields {
		if s.carries(i, kind) {
			words = append(words, field.Name+":"+s.showField(i, fields))
		}
	}
	return strings.Join(words, " ")
}

// valuesEqual compares with == if the types allow it, and otherwise compares the printed values.
func valuesEqual(a, b reflect.Value) bool {
	if !a.IsValid() || a.Type().Comparable() {
		return a.Equal(b)
	}
	return fmt.Sprint(a) == fmt.Sprint(b)
}

// plainText prints a value without control characters, because the value may hold a player's name.
func plainText(v reflect.Value) string { return text.Plain(fmt.Sprint(v)) }

var wordBoundary = regexp.MustCompile(`([a-z])([A-Z])`)

// snakeCase converts a Go name such as MaxHealth to max_health.
func snakeCase(name string) string {
	return strings.ToLower(wordBoundary.ReplaceAllString(name, "${1}_$2"))
}
