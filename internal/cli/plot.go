package cli

import (
	"bytes"
	"os"

	"ghostfire/internal/lab/chart"
	"ghostfire/internal/lab/sweep"
	"ghostfire/snapshot/report"
)

// plotsOverTime reports whether a plot would follow the first seed of each combination, as its first client had it.
func (s *study) plotsOverTime() bool {
	return s.entity != 0 || len(s.grid.Swept) == 0 && s.flags.best == ""
}

func (s *study) plot(runs []*report.Run) (err error) {
	var panels []chart.Panel
	switch {
	case s.entity != 0:
		panels, err = sweep.EntityOverTime(s.jobs(), runs, s.flags.observe.entity)
	case s.plotsOverTime():
		panels = sweep.OverTime(s.jobs(), runs)
	default:
		panels, err = sweep.ErrorAgainstBytes(s.jobs(), runs, s.verdict)
	}
	if err != nil {
		return err
	}
	var picture bytes.Buffer
	if err := chart.Write(&picture, s.format, panels); err != nil {
		return err
	}
	return os.WriteFile(s.flags.plot, picture.Bytes(), 0o666)
}
