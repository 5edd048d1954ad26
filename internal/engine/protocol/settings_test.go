package protocol_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"ghostfire/internal/engine/enginetest"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/engine/testgame"
	"ghostfire/snapshot/model"
)

func TestSettingsAreChangedByName(t *testing.T) {
	base, _ := protocol.Profile(protocol.DefaultProfile, testgame.TickRate)
	got, err := base.With(map[string]string{"update_rate": "15", "snapshot_size": "256", "interp_buffer": "3", "max_rewind": "5", "safe_volleys": "off"})
	want := base
	want.UpdateRate, want.FarRate, want.SnapshotSize, want.Smoothing, want.MaxRewind, want.ReliableEvents = 15, 15, 256, protocol.Interpolate, 5, false
	want.LookAhead = false // look-ahead needs extrapolation
	if err != nil || got != want {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestSettingErrorsNameTheSetting(t *testing.T) {
	base, _ := protocol.Profile("naive", testgame.TickRate)
	for name, values := range map[string][]string{
		"update_rate": {"0", "46", "1.5", "fast", "NaN", ""}, "threshold": {"-1", "Inf"}, "snapshot_size": {"10"}, "codec": {"zip"},
		"prediction": {"maybe"}, "updaterate": {"10"},
		// These would have no effect.
		"chase_rate": {"10"}, "max_rewind": {"5"}, "far_rate": {"20"},
	} {
		for _, value := range values {
			if _, err := base.With(map[string]string{name: value}); err == nil || !strings.Contains(err.Error(), name) {
				t.Errorf("%s = %q gave %v", name, value, err)
			}
		}
	}
}

func TestEverySettingHasARowAndReachesTheClient(t *testing.T) {
	// Profile and TickRate have no row.
	if fields := reflect.TypeFor[protocol.Settings]().NumField() - 2; fields != len(protocol.SettingTable()) {
		t.Errorf("%d fields, %d rows", fields, len(protocol.SettingTable()))
	}
	for _, profile := range protocol.Profiles() {
		changes := map[string]string{"threshold": "0.3", "update_rate": "30", "smoothing": "chase", "chase_rate": "7.5"}
		p := enginetest.NewCustomPair(t, testgame.PawnGame(), profile, changes)
		want, err := p.Schema.ProfileWith(profile, changes)
		if p.Run(1); err != nil || p.Replica.Welcome().Settings != want {
			t.Errorf("got %+v, want %+v, %v", p.Replica.Welcome().Settings, want, err)
		}
	}
}

func TestSettingsFollowTheTickRate(t *testing.T) {
	for _, rate := range []model.Rate{20, 45, 60, 90} {
		base, err := protocol.Profile(protocol.DefaultProfile, rate)
		if err != nil || base.UpdateRate != int(rate) || base.FarRate != int(rate) {
			t.Fatalf("%d Hz: got %+v, %v", rate, base, err)
		}
		for updates, allowed := range map[int]bool{7: true, int(rate): true, int(rate) + 1: false} {
			settings, err := base.With(map[string]string{"update_rate": fmt.Sprint(updates)})
			if (err == nil) != allowed {
				t.Errorf("%d Hz: update_rate = %d gave %v", rate, updates, err)
			}
			due := 0
			for tick := range rate.Second() {
				if allowed && settings.UpdateDue(tick) {
					due++
				}
			}
			if allowed && due != updates {
				t.Errorf("%d Hz: %d updates in a second, want %d", rate, due, updates)
			}
		}
	}
}
