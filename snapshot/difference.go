package snapshot

import (
	"fmt"
	"reflect"
	"strings"
	"unicode"

	"ghostfire/world"
)

// Difference is one value that a client does not have as the host does.
type Difference struct {
	Entity world.EntityID `json:"entity"` // 0 for the round
	Field  string         `json:"field"`
	Host   string         `json:"host"`
	Client string         `json:"client"`
}

func (d Difference) String() string {
	subject := fmt.Sprintf("entity %d", d.Entity)
	if d.Entity == 0 {
		subject = "round"
	}
	return fmt.Sprintf("%s, field %s: host %s, client %s", subject, d.Field, d.Host, d.Client)
}

// Existence is the difference about an entity that only one side has.
func Existence(id world.EntityID, onHost bool) Difference {
	return Difference{id, "exists", fmt.Sprint(onHost), fmt.Sprint(!onHost)}
}

// Differences compares two structs field by field. It looks at the structs
// and not at the field table, so it names a field that the table lacks.
func Differences[T comparable](id world.EntityID, host, client T) (found []Difference) {
	if host == client {
		return nil
	}
	h, c := reflect.ValueOf(host), reflect.ValueOf(client)
	for i := range h.NumField() {
		if !h.Field(i).Equal(c.Field(i)) {
			found = append(found, Difference{id, snakeCase(h.Type().Field(i).Name), show(h.Field(i)), show(c.Field(i))})
		}
	}
	return found
}

// show keeps a pilot's name, which is a user's text, from being anything but text.
func show(v reflect.Value) string { return strings.Trim(fmt.Sprintf("%+q", fmt.Sprint(v)), `"`) }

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
