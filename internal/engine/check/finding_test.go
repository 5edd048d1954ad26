package check

import (
	"slices"
	"testing"

	"ghostfire/internal/engine/motion"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/engine/testgame"
	"ghostfire/snapshot/model"
)

func TestFindingShowsEnoughDigitsToDiffer(t *testing.T) {
	exact := model.Point{X: 53.51, Y: 50.4}
	rounded := model.Point{X: float64(float32(exact.X)), Y: exact.Y}
	for _, c := range []struct {
		host, shown         any
		wantHost, wantShown string
	}{
		{exact, rounded, "(53.510000, 50.400000)", "(53.509998, 50.400000)"},
		{[]model.Point{exact}, []model.Point{rounded}, "(53.510000, 50.400000)", "(53.509998, 50.400000)"},
		{exact.X, rounded.X, "53.51", "53.5099983215332"},
		{model.HalfTurn, model.HalfTurn + 1, "180.00 degrees", "180.01 degrees"},
		{exact, model.Point{X: 60}, "(53.5, 50.4)", "(60.0, 0.0)"},
		{exact, exact, "(53.5, 50.4)", "(53.5, 50.4)"},
	} {
		if f := NewFinding(Subject{}, "x", c.host, c.shown, ""); f.Host != c.wantHost || f.Shown != c.wantShown {
			t.Errorf("got %s and %s, want %s and %s", f.Host, f.Shown, c.wantHost, c.wantShown)
		}
	}
}

func TestNotesShowOnlyTheValuesAboutTheSubject(t *testing.T) {
	m := protocol.Message{
		Envelope: protocol.Envelope{Schema: testgame.MustDefine(testgame.PawnGame())},
		Samples:  []motion.Sample{{ID: 1, X: 10}, {ID: 2, X: 535, Y: -4}},
		Healths:  []protocol.Health{{ID: 1, Value: 5}, {ID: 2, Value: 70}},
		Changes:  []protocol.Change{{ID: 2, Kind: protocol.FirstGroupKind, Fields: model.Fields{testgame.ShieldField: 9}}},
	}
	m.Events[testgame.FlareEvent] = []protocol.GameEvent{testgame.Flare(7, 30), testgame.Flare(8, 31)}
	c := connection{room: &Room{History: NewHistory(m.Schema)}}
	c.log.add(&m, 0)
	for subject, want := range map[Subject][]string{
		{Entity: 2}:     {"entity 2 shield {shield:9}", "entity 2 at (53.5, -0.4)", "entity 2 health 70"},
		{Projectile: 8}: {"flare 8 31"},
	} {
		if notes := c.notesAbout(&Finding{Subject: subject}); len(notes) != 1 || !slices.Equal(notes[0].Values, want) {
			t.Errorf("%v: got %v, want %q", subject, notes, want)
		}
	}
	misdecoded := &Finding{Subject: updateSubject, Field: "decoded_flare_value"}
	if values := c.valuesAbout(c.log.entries[0], misdecoded, nil); !slices.Equal(values, []string{"flare 7 30", "flare 8 31"}) {
		t.Errorf("a wrongly decoded event lists %q", values)
	}
}
