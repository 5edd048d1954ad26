package cli

import (
	"fmt"

	"github.com/spf13/pflag"

	"ghostfire/internal/lab"
)

// baselineFlag names an earlier report to compare with.
type baselineFlag struct {
	path    string
	earlier *lab.Baseline // once it is read
}

func (b *baselineFlag) register(flags *pflag.FlagSet) {
	flags.StringVar(&b.path, "baseline", "", "show each metric beside that of the earlier --json report in this `FILE`")
}

// read comes before the runs, so that a wrong file wastes no time.
func (b *baselineFlag) read() error {
	if b.path == "" {
		return nil
	}
	text, err := readText(b.path, lab.MaxBaselineBytes+1)
	if err != nil {
		return fmt.Errorf("--baseline: %w", err)
	}
	if b.earlier, err = lab.ParseBaseline(text); err != nil {
		return fmt.Errorf("--baseline %s: %w", b.path, err)
	}
	return nil
}

func (a *app) compareWith(b *baselineFlag) {
	if b.earlier != nil {
		a.summary.Baseline = b.earlier.Compare(a.runs)
	}
}

func (a *app) printBaseline() {
	for _, comparison := range a.summary.Baseline {
		comparison.Write(a.stdout)
	}
}
