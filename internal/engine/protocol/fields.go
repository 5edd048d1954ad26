package protocol

import (
	"fmt"

	"ghostfire/snapshot/model"
)

// ridesIn reports whether a change of a kind carries a field.
func (s *Schema) ridesIn(field int, kind Kind) bool {
	return kind == KindSpawn || kind == s.fieldKinds[field]
}

// FieldsDiffer reports whether a change of the given kind would make a into b.
func (s *Schema) FieldsDiffer(a, b *model.Fields, kind Kind) bool {
	for i := range s.Fields {
		if s.ridesIn(i, kind) && a[i] != b[i] {
			return true
		}
	}
	return false
}

func (s *Schema) ApplyChange(change *Change, to *model.Fields) {
	for i := range s.Fields {
		if s.ridesIn(i, change.Kind) {
			to[i] = change.Fields[i]
		}
	}
}

// RoleValue returns the field with a role, or 0 if the game has none.
func (s *Schema) RoleValue(role model.Role, fields *model.Fields) int32 {
	if s.Roles[role] < 0 {
		return 0
	}
	return fields[s.Roles[role]]
}

// CarriesShield reports whether a kind is that of the shield's group.
func (s *Schema) CarriesShield(kind Kind) bool {
	return s.Roles[model.ExtraHealthField] >= 0 && kind == s.fieldKinds[s.Roles[model.ExtraHealthField]]
}

// Shielded reports whether an entity has anything in the shield's group.
func (s *Schema) Shielded(fields *model.Fields) bool {
	return s.Roles[model.ExtraHealthField] >= 0 && s.FieldsDiffer(fields, &model.Fields{}, s.fieldKinds[s.Roles[model.ExtraHealthField]])
}

// KindOf says what an entity is, or nothing if the game has no field for that.
func (s *Schema) KindOf(fields *model.Fields) string {
	if s.Roles[model.KindField] < 0 {
		return ""
	}
	return s.showField(s.Roles[model.KindField], fields)
}

func (s *Schema) showField(i int, fields *model.Fields) string {
	if f := &s.Fields[i]; f.Show != nil && f.Min <= fields[i] && fields[i] <= f.Max {
		return f.Show(fields[i])
	}
	return fmt.Sprint(fields[i])
}

// FieldDifferences compares an entity's fields.
func (s *Schema) FieldDifferences(id model.EntityID, host, client *model.Fields) (found []Difference) {
	for i := range s.Fields {
		if host[i] != client[i] {
			found = append(found, Difference{id, s.Fields[i].Name, s.showField(i, host), s.showField(i, client)})
		}
	}
	return found
}
