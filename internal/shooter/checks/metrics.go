package checks

import (
	"math/bits"

	"ghostfire/internal/engine/check"
	"ghostfire/internal/engine/measure"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/shooter"
	"ghostfire/snapshot/model"
	"ghostfire/world"
)

// The shooter's own metrics.
const (
	Bullets         measure.Metric = "bullets_mean"
	EnemyError      measure.Metric = "enemy_error_px_mean"
	EnemyStutter    measure.Metric = "enemy_stutter_px_p99"
	ShotsLanded     measure.Metric = "shots_landed"
	PhantomShots    measure.Metric = "phantom_shots"
	InputDelay      measure.Metric = "input_delay_ms"
	Hits            measure.Metric = "hits"
	UnseenHits      measure.Metric = "unseen_hits"
	UnexplainedHits measure.Metric = "unexplained_hits"
	Misfires        measure.Metric = "misfires"
	ShieldUpdates   measure.Metric = "shield_updates"
	Sector          measure.Metric = "sector"
	Victories       measure.Metric = "victories"
	BossPhases      measure.Metric = "boss_phases"
)

// Extras is what the shooter adds to reports.
var Extras = measure.Extras{
	Metrics: []measure.ExtraMetric{
		{Name: Bullets, After: measure.Entities}, {Name: InputDelay, After: measure.PartnerStutter},
		{Name: EnemyError, After: measure.Stutter}, {Name: EnemyStutter, After: EnemyError},
		{Name: Hits, After: measure.Corrections}, {Name: UnseenHits, After: Hits},
		{Name: ShotsLanded, After: UnseenHits}, {Name: PhantomShots, After: ShotsLanded},
		{Name: UnexplainedHits, After: measure.UnexplainedCorrections}, {Name: Misfires, After: measure.UnexplainedSnapshots},
		{Name: ShieldUpdates, After: measure.Silence}, {Name: BossPhases, After: ShieldUpdates},
		{Name: Sector, After: BossPhases}, {Name: Victories, After: Sector},
	},
	Checks: []measure.FindingCheck{
		{Class: UnexplainedHit, Metric: UnexplainedHits, Advice: "a ship was hit by a shot that was not drawn there, and the link does not explain it"},
		{Class: Misfire, Metric: Misfires, Advice: "a skill was ready but did not fire when pressed, or fired without a press"},
	},
	Columns: []measure.Column{
		{Title: "enemy error px", Metric: EnemyError}, {Title: "enemy stutter px", Metric: EnemyStutter}, {Title: "input delay ms", Metric: InputDelay},
		{Title: "hits taken", Metric: Hits, Total: true}, {Title: "hits not drawn", Metric: UnseenHits, Total: true},
		{Title: "shots landed", Metric: ShotsLanded, Total: true}, {Title: "shots drawn wrong", Metric: PhantomShots, Total: true},
	},
}

// bulletCountInterval is the number of ticks between counts of the live bullets. Bullets live for seconds, so sampling
// is enough.
const bulletCountInterval = 5

// extension is the shooter's checks and metrics for one run.
type extension struct {
	probes              []*probe
	bullets, inputDelay measure.Mean
	hits                int
	warm                bool           // a room has finished its warm-up, so the hit counts are meaningful
	changes             map[string]int // how often each group of fields has changed on the clients
	sector, victories   int            // the most that any client has reached
}

// NewExtension returns the extension that adds the shooter's checks and metrics to a meter.
func NewExtension() measure.Extension { return &extension{changes: map[string]int{}} }

func (*extension) Extras() measure.Extras                      { return Extras }
func (*extension) NewRules(history *check.History) check.Rules { return NewRoom(history) }

// EntityGroup makes the meter measure error and stutter separately for enemies.
func (*extension) EntityGroup() *measure.EntityGroup {
	isEnemy := func(f *model.Fields) bool { return shooter.KindOf(f).Role() == world.Enemy }
	return &measure.EntityGroup{Contains: isEnemy, Error: EnemyError, Stutter: EnemyStutter}
}

// NewProbe returns the probe that takes the shooter's measurements of one client.
func (x *extension) NewProbe(checked *check.Client) measure.Probe {
	x.probes = append(x.probes, &probe{run: x, checked: checked})
	return x.probes[len(x.probes)-1]
}

// Stepped counts the hits on ships in one of the host's frames, and samples the number of live bullets.
func (x *extension) Stepped(frame *protocol.Frame, warmedUp bool) {
	worldFrame := shooter.WorldFrame(frame)
	x.hits += len(worldFrame.ShipHits)
	x.warm = x.warm || warmedUp
	if !warmedUp || worldFrame.Tick%bulletCountInterval != 0 {
		return
	}
	bullets := 0
	for i := range worldFrame.Volleys {
		if volley := &worldFrame.Volleys[i]; volley.Fired <= worldFrame.Tick && volley.Pattern != world.BossBeam {
			bullets += bits.OnesCount32(volley.LiveMask(worldFrame.Tick))
		}
	}
	x.bullets.Add(float64(bullets))
}

// Report adds the shooter's metrics to a run's metrics. It leaves out the hit counts if the run ended during the warm-
// up.
func (x *extension) Report(metrics measure.Metrics) {
	metrics[ShieldUpdates] = float64(x.changes[shooter.ShieldGroup])
	metrics[BossPhases] = float64(x.changes[shooter.PhaseGroup])
	x.inputDelay.Report(metrics, InputDelay)
	x.bullets.Report(metrics, Bullets)
	if x.sector > 0 || x.victories > 0 {
		metrics[Sector], metrics[Victories] = float64(x.sector), float64(x.victories)
	}
	if !x.warm {
		return
	}
	metrics[Hits] = float64(x.hits)
	for _, p := range x.probes {
		metrics[UnseenHits] += float64(p.sightings.total())
		metrics[ShotsLanded] += float64(p.shots.landed)
		metrics[PhantomShots] += float64(p.shots.phantoms)
	}
}
