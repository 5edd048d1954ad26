package sim

import (
	"fmt"
	"testing"

	"ghostfire/internal/engine/testgame"
	"ghostfire/snapshot/model"
)

func TestAHuntFindsNothingInASoundGameAtAnyTickRate(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: run make test-all")
	}
	for _, rate := range []model.Rate{20, 90} {
		t.Run(fmt.Sprint(rate, "Hz"), func(t *testing.T) {
			if err := Hunt(t.Context(), testgame.Schema(rate, 2), 1, 8); err != nil {
				t.Error(err)
			}
		})
	}
}
