package chaos

import (
	"fmt"
	"testing"

	"ghostfire/snapshot/internal/testgame"
	"ghostfire/snapshot/unit"
)

func TestAHuntFindsNothingInASoundGameAtAnyTickRate(t *testing.T) {
	for _, rate := range []unit.Rate{20, 90} {
		t.Run(fmt.Sprint(rate, "Hz"), func(t *testing.T) {
			if err := Hunt(t.Context(), testgame.Schema(rate, 2), 1, 8); err != nil {
				t.Error(err)
			}
		})
	}
}
