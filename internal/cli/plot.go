package cli

import (
	"bytes"
	"os"

	"ghostfire/internal/engine/measure"
	"ghostfire/internal/lab"
)

// plotsOverTime reports whether a plot would follow the first seed of each combination, as its first client had it.
func (s *study) plotsOverTime() bool {
	return s.entity != 0 || len(s.grid.Swept) == 0 && s.flags.best == ""
}

func (s *study) plot(runs []*measure.Run) (err error) {
	var panels []lab.Panel
	switch {
	case s.entity != 0:
		panels, err = lab.EntityOverTime(s.jobs(), runs, s.flags.observe.entity)
	case s.plotsOverTime():
		panels = lab.OverTime(s.jobs(), runs)
	default:
		panels, err = lab.ErrorAgainstBytes(s.jobs(), runs, s.verdict)
	}
	if err != nil {
		return err
	}
	var picture bytes.Buffer
	if err := lab.WriteChart(&picture, s.format, panels); err != nil {
		return err
	}
	return os.WriteFile(s.flags.plot, picture.Bytes(), 0o666)
}
