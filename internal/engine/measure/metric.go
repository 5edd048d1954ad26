package measure

import "slices"

// Metric is the name of a figure.
type Metric string

// The metrics, in the order of reports.
const (
	DownBytes              Metric = "down_bytes_per_s"
	UpBytes                Metric = "up_bytes_per_s"
	DownPayload            Metric = "down_payload_bytes_per_s"
	MotionBits             Metric = "motion_bits_per_entity"
	UpdateRate             Metric = "update_rate_hz"
	TickTime               Metric = "tick_ms_p99"
	LateTicks              Metric = "late_ticks"
	Entities               Metric = "entities_mean"
	ViewError              Metric = "view_error_px_mean"
	ViewErrorP99           Metric = "view_error_px_p99"
	MissingEntities        Metric = "missing_entities_percent"
	Stutter                Metric = "stutter_px_p99"
	PartnerError           Metric = "partner_error_px_mean"
	PartnerStutter         Metric = "partner_stutter_px_p99"
	StateAge               Metric = "state_age_ms_p99"
	EntityAge              Metric = "entity_age_ms_p99"
	Corrections            Metric = "corrections"
	Suspects               Metric = "suspects"
	UnexplainedCorrections Metric = "unexplained_corrections"
	UnexplainedSnapshots   Metric = "unexplained_snapshots"
	Recovery               Metric = "recovery_ms"
	Divergences            Metric = "divergences"
	Panics                 Metric = "panics"
	Desyncs                Metric = "desyncs"
	LostSpawns             Metric = "lost_spawns"
	Checksums              Metric = "checksums"
	HealthChecksums        Metric = "health_checksums"
	SnapshotRequests       Metric = "snapshot_requests"
	Reconnects             Metric = "reconnects"
	Silence                Metric = "silence_ms_max"
	MissingKinds           Metric = "missing_message_kinds"
	Clients                Metric = "clients"
	Handshake              Metric = "handshake_ms"
	RoundTrip              Metric = "rtt_ms"
	Jitter                 Metric = "jitter_ms"
	LossDown               Metric = "loss_down_percent"
	LossUp                 Metric = "loss_up_percent"
	LateInputs             Metric = "late_inputs_percent"
	SilenceDown            Metric = "silence_down_ms_max"
	SilenceUp              Metric = "silence_up_ms_max"
	TickRate               Metric = "tick_rate_hz"
	PlayerRefusals         Metric = "player_refusals"
	GeneratorLag           Metric = "generator_lag_ms_p99"
	Speedup                Metric = "speedup"
)

var allMetrics = [...]Metric{
	DownBytes, UpBytes, DownPayload, MotionBits, UpdateRate, TickTime, LateTicks, Entities,
	ViewError, ViewErrorP99, MissingEntities, Stutter, PartnerError, PartnerStutter, StateAge, EntityAge, Corrections,
	Suspects, UnexplainedCorrections, UnexplainedSnapshots, Recovery, Divergences, Panics,
	Desyncs, LostSpawns, Checksums, HealthChecksums, SnapshotRequests, Reconnects, Silence, MissingKinds,
	Clients, Handshake, RoundTrip, Jitter, LossDown, LossUp, LateInputs, SilenceDown, SilenceUp, TickRate, PlayerRefusals,
	GeneratorLag, Speedup,
}

// Metrics holds the figures that were measured. In JSON the others are null.
type Metrics map[Metric]float64

// Extras is what a game adds to the reports of its runs.
type Extras struct {
	Metrics []ExtraMetric
	Checks  []FindingCheck
	Columns []Column // of a comparison
}

// ExtraMetric is a game's own metric, and the one that it follows in a report.
type ExtraMetric struct{ Name, After Metric }

// MetricNames lists every metric that the run can have, in the order of reports.
func (r *Run) MetricNames() []Metric {
	all := slices.Clone(allMetrics[:])
	for _, extra := range r.Extras.Metrics {
		all = slices.Insert(all, slices.Index(all, extra.After)+1, extra.Name)
	}
	return all
}
