package check

import (
	"math/bits"

	"ghostfire/internal/game"
	"ghostfire/snapshot"
	"ghostfire/snapshot/audit"
	"ghostfire/snapshot/audit/truth"
	"ghostfire/snapshot/measure"
	"ghostfire/snapshot/report"
	"ghostfire/world"
)

// The shooter's own metrics.
const (
	Bullets         report.Metric = "bullets_mean"
	EnemyError      report.Metric = "enemy_error_px_mean"
	EnemyStutter    report.Metric = "enemy_stutter_px_p99"
	ShotsLanded     report.Metric = "shots_landed"
	PhantomShots    report.Metric = "phantom_shots"
	InputDelay      report.Metric = "input_delay_ms"
	Hits            report.Metric = "hits"
	UnseenHits      report.Metric = "unseen_hits"
	UnexplainedHits report.Metric = "unexplained_hits"
	Misfires        report.Metric = "misfires"
	ShieldUpdates   report.Metric = "shield_updates"
	Sector          report.Metric = "sector"
	Victories       report.Metric = "victories"
	BossPhases      report.Metric = "boss_phases"
)

// Extras is what the shooter adds to reports.
var Extras = report.Extras{
	Metrics: []report.Extra{
		{Name: Bullets, After: report.Entities}, {Name: InputDelay, After: report.PartnerStutter},
		{Name: EnemyError, After: report.Stutter}, {Name: EnemyStutter, After: EnemyError},
		{Name: Hits, After: report.Corrections}, {Name: UnseenHits, After: Hits},
		{Name: ShotsLanded, After: UnseenHits}, {Name: PhantomShots, After: ShotsLanded},
		{Name: UnexplainedHits, After: report.UnexplainedCorrections}, {Name: Misfires, After: report.UnexplainedSnapshots},
		{Name: ShieldUpdates, After: report.Silence}, {Name: BossPhases, After: ShieldUpdates},
		{Name: Sector, After: BossPhases}, {Name: Victories, After: Sector},
	},
	Checks: []report.AuditCheck{
		{Class: UnexplainedHit, Metric: UnexplainedHits, Advice: "a ship was hit by something that was not drawn there, and the link was not to blame"},
		{Class: Misfire, Metric: Misfires, Advice: "a skill did not fire when it was pressed and ready, or fired unpressed"},
	},
	Columns: []report.Column{
		{Title: "enemy px", Metric: EnemyError}, {Title: "e. stutter", Metric: EnemyStutter}, {Title: "input ms", Metric: InputDelay},
		{Title: "hits", Metric: Hits, Total: true}, {Title: "unseen", Metric: UnseenHits, Total: true},
		{Title: "landed", Metric: ShotsLanded, Total: true}, {Title: "phantom", Metric: PhantomShots, Total: true},
	},
}

// bulletCensusGap is the ticks between counts of the bullets, which live for seconds.
const bulletCensusGap = 5

// extension is the shooter's checks and metrics for one run.
type extension struct {
	probes              []*probe
	bullets, inputDelay measure.Mean
	hits                int
	warm                bool // a room has been, so its hits have been counted
	changes             map[string]int
}

// NewExtension returns the shooter's part of a meter.
func NewExtension() measure.Extension { return &extension{changes: map[string]int{}} }

func (*extension) Extras() report.Extras                       { return Extras }
func (*extension) NewRules(history *truth.History) audit.Rules { return NewRoom(history) }

func (*extension) Featured() *measure.Featured {
	isEnemy := func(f *snapshot.Fields) bool { return game.KindOf(f).Role() == world.Enemy }
	return &measure.Featured{Is: isEnemy, Error: EnemyError, Stutter: EnemyStutter}
}

func (x *extension) NewProbe() measure.Probe {
	x.probes = append(x.probes, &probe{run: x})
	return x.probes[len(x.probes)-1]
}

func (x *extension) Stepped(frame *snapshot.Frame, warm bool) {
	f := game.Truth(frame)
	x.hits += len(f.ShipHits)
	x.warm = x.warm || warm
	if !warm || f.Tick%bulletCensusGap != 0 {
		return
	}
	bullets := 0
	for i := range f.Volleys {
		if v := &f.Volleys[i]; v.Fired <= f.Tick && v.Pattern != world.BossBeam {
			bullets += bits.OnesCount32(v.LiveMask(f.Tick))
		}
	}
	x.bullets.Add(float64(bullets))
}

func (x *extension) Report(metrics report.Metrics) {
	metrics[ShieldUpdates] = float64(x.changes[game.ShieldGroup])
	metrics[BossPhases] = float64(x.changes[game.PhaseGroup])
	x.inputDelay.Report(metrics, InputDelay)
	x.bullets.Report(metrics, Bullets)
	for _, p := range x.probes {
		if p.sector > 0 || p.victories > 0 {
			metrics[Sector] = max(metrics[Sector], float64(p.sector))
			metrics[Victories] = max(metrics[Victories], float64(p.victories))
		}
	}
	if !x.warm {
		return
	}
	var unseen, landed, phantoms int
	for _, p := range x.probes {
		unseen += p.sightings.total()
		landed += p.shots.landed
		phantoms += p.shots.phantoms
	}
	metrics[Hits], metrics[UnseenHits] = float64(x.hits), float64(unseen)
	metrics[ShotsLanded], metrics[PhantomShots] = float64(landed), float64(phantoms)
}

// probe measures one client.
type probe struct {
	run       *extension
	seat      world.Seat
	sector    int32 // the furthest
	victories int
	state     world.RoundState
	room      *audit.Room
	answers   answers
	sightings sightings
	shots     ownShots
}

func (p *probe) Take(event snapshot.Event, room *audit.Room, warm bool) {
	if room != p.room {
		p.room = room
		p.sightings = sightings{unseen: p.sightings.total()}
		p.shots.open = nil
	}
	switch e := event.(type) {
	case *snapshot.Welcomed:
		p.seat = e.Seat
	case *snapshot.FieldsChanged:
		p.run.changes[game.Schema.KindName(e.Kind)]++
	case *snapshot.Stepped:
		p.sightings.stepped(game.Truth(e.Frame), p.seat)
		p.shots.stepped(game.Truth(e.Frame), p.seat, room.History)
	case *snapshot.Rendered:
		p.follow(&game.Picture(e.View).Round)
		if room != nil {
			p.sightings.drawn(game.Picture(e.View), room.Rules.(*Room))
		}
		if warm && room != nil {
			p.shots.drawn(game.Picture(e.View))
		}
		if warm {
			p.answers.see(e, &p.run.inputDelay)
		}
	}
}

// follow goes by the client's picture, so that it works with a host elsewhere too.
func (p *probe) follow(round *world.Round) {
	p.sector = max(p.sector, round.Sector)
	if round.State == world.Won && p.state != world.Won {
		p.victories++
	}
	p.state = round.State
}

func (p *probe) Landed(moment world.FracTick) { p.sightings.landed(moment) }
