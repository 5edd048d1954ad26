package protocol

import (
	"fmt"
	"reflect"
	"strings"
	"unicode"

	"ghostfire/internal/text"
	"ghostfire/snapshot/model"
)

// Difference is one value that a client does not have as the host does.
type Difference struct {
	Entity model.EntityID `json:"entity"` // 0 for what is no entity's
	Field  string         `json:"field"`
	Host   string         `json:"host"`
	Client string         `json:"client"`
}

func (d Difference) String() string {
	subject := fmt.Sprintf("entity %d", d.Entity)
	if d.Entity == 0 {
		subject = "the world"
	}
	return fmt.Sprintf("%s, field %s: host %s, client %s", subject, d.Field, d.Host, d.Client)
}

// ExistenceDifference is the difference about an entity that only one side has.
func ExistenceDifference(id model.EntityID, onHost bool) Difference {
	return Difference{id, "exists", fmt.Sprint(onHost), fmt.Sprint(!onHost)}
}

// Differences compares two values of one type: structs field by field, and others whole.
func Differences(id model.EntityID, host, client any) (found []Difference) {
	h, c := reflect.ValueOf(host), reflect.ValueOf(client)
	if valuesEqual(h, c) {
		return nil
	}
	if h.Kind() != reflect.Struct || h.Type() != c.Type() {
		return []Difference{{id, "value", show(h), show(c)}}
	}
	for i := range h.NumField() {
		if !valuesEqual(h.Field(i), c.Field(i)) {
			found = append(found, Difference{id, snakeCase(h.Type().Field(i).Name), show(h.Field(i)), show(c.Field(i))})
		}
	}
	return found
}

func valuesEqual(a, b reflect.Value) bool {
	if a.Comparable() && b.Comparable() {
		return a.Equal(b)
	}
	return fmt.Sprint(a) == fmt.Sprint(b)
}

// show keeps a pilot's name, which is a user's text, from being anything but text.
func show(v reflect.Value) string { return text.Plain(fmt.Sprint(v)) }

func snakeCase(name string) string {
	var b strings.Builder
	for i, r := range name {
		if i > 0 && unicode.IsUpper(r) && unicode.IsLower(rune(name[i-1])) {
			b.WriteByte('_')
		}
		b.WriteRune(unicode.ToLower(r))
	}
	return b.String()
}
