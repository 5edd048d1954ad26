package snapshot

import (
	"fmt"

	"ghostfire/snapshot/unit"
	"ghostfire/snapshot/wire"
)

// ridesIn reports whether a change of a kind carries a field.
func (s *Schema) ridesIn(field int, kind Kind) bool {
	return kind == KindSpawn || kind == s.fieldKinds[field]
}

// fieldsDiffer reports whether a change of the given kind would make a into b.
func (s *Schema) fieldsDiffer(a, b *Fields, kind Kind) bool {
	for i := range s.Fields {
		if s.ridesIn(i, kind) && a[i] != b[i] {
			return true
		}
	}
	return false
}

func (s *Schema) applyChange(change *Change, to *Fields) {
	for i := range s.Fields {
		if s.ridesIn(i, change.Kind) {
			to[i] = change.Fields[i]
		}
	}
}

// roleValue returns the field with a role, or 0 if the game has none.
func (s *Schema) roleValue(role Role, fields *Fields) int32 {
	if s.roles[role] < 0 {
		return 0
	}
	return fields[s.roles[role]]
}

// carriesShield reports whether a kind is that of the shield's group.
func (s *Schema) carriesShield(kind Kind) bool {
	return s.roles[ShieldField] >= 0 && kind == s.fieldKinds[s.roles[ShieldField]]
}

// shielded reports whether an entity has anything in the shield's group.
func (s *Schema) shielded(fields *Fields) bool {
	return s.roles[ShieldField] >= 0 && s.fieldsDiffer(fields, &Fields{}, s.fieldKinds[s.roles[ShieldField]])
}

// KindOf says what an entity is, or nothing if the game has no field for that.
func (s *Schema) KindOf(fields *Fields) string {
	if s.roles[KindField] < 0 {
		return ""
	}
	return s.showField(s.roles[KindField], fields)
}

func (s *Schema) showField(i int, fields *Fields) string {
	if f := &s.Fields[i]; f.Show != nil && f.Min <= fields[i] && fields[i] <= f.Max {
		return f.Show(fields[i])
	}
	return fmt.Sprint(fields[i])
}

// FieldDifferences compares an entity's fields.
func (s *Schema) FieldDifferences(id unit.EntityID, host, client *Fields) (found []Difference) {
	for i := range s.Fields {
		if host[i] != client[i] {
			found = append(found, Difference{id, s.Fields[i].Name, s.showField(i, host), s.showField(i, client)})
		}
	}
	return found
}

// tableChecksum is the checksum of all that the stream has said.
type tableChecksum struct {
	entities int
	digest   uint32
}

// newTableChecksum returns the sum of a roster with no entities.
func (s *Schema) newTableChecksum(global any) tableChecksum {
	var c wire.Coder
	s.Global.code(c.Write(), &global, nil)
	return tableChecksum{digest: uint32(c.Digest.Top(32))}
}

// addToChecksum counts an entity in. The order does not matter.
func (s *Schema) addToChecksum(sum *tableChecksum, id unit.EntityID, fields *Fields) {
	d := wire.Digest(0).Add(uint64(id))
	for _, value := range fields[:len(s.Fields)] {
		d = d.Add(uint64(value))
	}
	sum.entities++
	sum.digest += uint32(d.Top(32))
}
