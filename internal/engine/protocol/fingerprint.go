package protocol

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"

	"ghostfire/internal/text"
	"ghostfire/snapshot/wire"
)

// Fingerprint has a hash of each part of a schema, by the part's name. Peers compare their fingerprints in the
// handshake, so that they never misread each other's messages.
type Fingerprint map[string]uint32

// newFingerprint hashes the schema's numbers and names, and the behaviour of its coders.
func (s *Schema) newFingerprint() Fingerprint {
	f := Fingerprint{"CodeLevel": 0, "Fields": 0, "Events": 0, "Messages": 0} // a game may have none of these
	add := func(part string, values ...any) {
		f[part] = crc32.Update(f[part], castagnoli, fmt.Appendln(nil, values...))
	}
	add("Version", s.Version)
	add("TickRate", s.TickRate)
	add("Players", s.Seats)
	add("LookAhead", s.LookAhead)
	add("Steps", slices.Sorted(maps.Keys(s.Steps)))
	add("CodeInput", probeCoder(s.codeInput))
	add("CodeAvatar", probeCoder(s.codeAvatar))
	add("CodeGlobal", probeCoder(func(c *wire.Coder, state *any) { s.CodeGlobal(c, state, nil) }))
	if s.CodeLevel != nil {
		add("CodeLevel", probeCoder(s.CodeLevel))
	}
	for _, field := range s.Fields {
		add("Fields", field.Name, field.Min, field.Max, field.Group, field.Constant, field.Role)
	}
	for _, event := range s.Events {
		add("Events", event.Name, event.Mode, probeCoder(func(c *wire.Coder, value *any) { event.code(c, value, 0) }))
	}
	for _, message := range s.Messages {
		add("Messages", message.Name, probeCoder(message.code))
	}
	for _, scenario := range s.Scenarios {
		add("Scenarios", scenario.Name)
	}
	return f
}

// probes are fixed random bytes. A probe ends at its first invalid value, so it takes several to reach the last field.
var probes = func() (all [24][]byte) {
	random := rand.New(rand.NewPCG(0, 0))
	for i := range all {
		all[i] = noise(random)
	}
	return all
}()

// probeCoder describes what a coder does, by decoding the probes with it. Two coders that order, size or name their
// fields differently give different results.
func probeCoder(code func(*wire.Coder, *any)) string {
	var results strings.Builder
	for _, probe := range probes {
		value, c := decode(probe, code)
		// Round floats, whose last digits may depend on the CPU.
		fmt.Fprintln(&results, c.Offset(), nonZeroLeaves(value, "%.4g"))
	}
	return results.String()
}

// noise returns random bytes for a coder to decode.
func noise(random *rand.Rand) []byte {
	const noiseBytes = 256
	// Few set bits suit values of a fixed width, and many set bits suit values of variable length.
	density := []float64{0.15, 0.5, 0.8}[random.IntN(3)]
	c := new(wire.Coder).Write()
	for range 8 * noiseBytes {
		c.Flag(random.Float64() < density)
	}
	return c.Bytes()
}

// decode decodes bytes with a coder. The value is valid if the returned coder has no error.
func decode(b []byte, code func(*wire.Coder, *any)) (value any, c *wire.Coder) {
	c = new(wire.Coder).Read(b)
	code(c, &value)
	return value, c
}

// Incompatibility returns why a client that sent a hello cannot play this schema's game, or "" if it can.
func (s *Schema) Incompatibility(hello *Hello) string {
	if hello.Game != s.Name {
		return fmt.Sprintf("the game differs: the host runs %q, and the client runs %q", s.Name, text.Cut(hello.Game, MaxName))
	}
	var parts []string
	for _, part := range slices.Sorted(maps.Keys(s.Fingerprint)) {
		if s.Fingerprint[part] != hello.Schema[part] {
			parts = append(parts, "Game."+part)
		}
	}
	if parts == nil {
		return ""
	}
	return fmt.Sprintf("the game's schema differs in %s: use the same version of %s as the host", strings.Join(parts, ", "), s.Name)
}

// FirstDifference compares two values of any type in depth, and returns the path and the values of one part that
// differs. An empty slice equals a nil slice.
func FirstDifference(host, client any) (Difference, bool) {
	if reflect.DeepEqual(host, client) {
		return Difference{}, false
	}
	onHost, onClient := nonZeroLeaves(host, "%v"), nonZeroLeaves(client, "%v")
	all := maps.Clone(onHost)
	maps.Copy(all, onClient)
	for _, path := range slices.Sorted(maps.Keys(all)) {
		if onHost[path] != onClient[path] {
			orZero := func(leaf string) string { return text.Plain(cmp.Or(leaf, "zero")) }
			return Difference{Field: path, Host: orZero(onHost[path]), Client: orZero(onClient[path])}, true
		}
	}
	return Difference{}, false
}

// nonZeroLeaves returns the numbers, strings and slice lengths inside a value as text, by paths such as
// "Level.Walls[3].X". It leaves out whatever is zero. floatFormat is the verb that formats a float.
func nonZeroLeaves(value any, floatFormat string) map[string]string {
	const maxPath = 200 // ends the walk of a value that points to itself
	leaves := map[string]string{}
	var walk func(parent string, step any, v reflect.Value)
	walk = func(parent string, step any, v reflect.Value) {
		if !v.IsValid() || v.IsZero() || len(parent) > maxPath {
			return
		}
		path := fmt.Sprintf("%s[%v]", parent, step)
		if name, isName := step.(string); isName {
			path = parent + name
		}
		switch v.Kind() {
		case reflect.Pointer, reflect.Interface:
			walk(path, "", v.Elem())
		case reflect.Struct:
			for field, value := range v.Fields() {
				walk(path, "."+field.Name, value)
			}
		case reflect.Map, reflect.Slice, reflect.Array:
			walk(path, ".length", reflect.ValueOf(v.Len()))
			for key, element := range v.Seq2() {
				walk(path, key, element)
			}
		case reflect.Float32, reflect.Float64:
			leaves[path] = fmt.Sprintf(floatFormat, v.Float())
		default:
			leaves[path] = fmt.Sprint(v)
		}
	}
	if root := reflect.Indirect(reflect.ValueOf(value)); root.IsValid() {
		walk("", root.Type().Name(), root)
		leaves["type"] = root.Type().Name()
	}
	return leaves
}
