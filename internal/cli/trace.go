package cli

import (
	"fmt"
	"os"

	"github.com/spf13/pflag"

	"ghostfire/internal/trace"
)

// traceFlags name a trace, and say what the file cannot.
type traceFlags struct {
	flags         *pflag.FlagSet
	path, columns string
	rate, scale   float64
}

func (t *traceFlags) register(flags *pflag.FlagSet) {
	t.flags = flags
	flags.StringVar(&t.path, "trace", "", "sync the motion in this CSV `FILE`, with columns such as tick,id,x,y[,rotation]")
	flags.Float64Var(&t.rate, "trace-rate", 0, "the trace's ticks or frames a second, in `HZ` (45 for a column named tick)")
	flags.StringVar(&t.columns, "trace-columns", "", "`PAIRS` that say which column is which, as in 'tick=frame,id=player,x=pos_x,y=pos_z'")
	flags.Float64Var(&t.scale, "trace-scale", 0, "`N` pixels to one unit of the trace, as in 100 for metres")
}

// checkUnused refuses the flags that describe a trace, for a run that has none.
func (t *traceFlags) checkUnused() error {
	for _, flag := range []string{"trace-rate", "trace-columns", "trace-scale"} {
		if t.flags.Changed(flag) {
			return fmt.Errorf("--%s has no effect without --trace", flag)
		}
	}
	return nil
}

func (t *traceFlags) read() (*trace.Trace, error) {
	// To the reader, 0 says that the flag was not given.
	for _, flag := range []string{"trace-rate", "trace-scale"} {
		if value, _ := t.flags.GetFloat64(flag); t.flags.Changed(flag) && !(value > 0) {
			return nil, fmt.Errorf("--%s is %v: it must be above 0", flag, value)
		}
	}
	columns, err := trace.ParseColumns(t.columns)
	if err != nil {
		return nil, fmt.Errorf("--trace-columns: %w", err)
	}
	file, err := os.Open(t.path)
	if err != nil {
		return nil, fmt.Errorf("--trace: %w", err)
	}
	defer file.Close()
	motion, err := trace.Read(file, trace.Options{Rate: t.rate, Scale: t.scale, Columns: columns})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", t.path, err)
	}
	return motion, nil
}
