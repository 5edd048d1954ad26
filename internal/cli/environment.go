package cli

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func variableFor(flag string) string {
	return "GHOSTFIRE_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

// readEnvironment sets each flag that was not given from its variable.
func readEnvironment(flags *pflag.FlagSet) (err error) {
	flags.VisitAll(func(f *pflag.Flag) {
		if value := os.Getenv(variableFor(f.Name)); value != "" && !f.Changed && err == nil && hasVariable(f) {
			if err = flags.Set(f.Name, value); err != nil {
				err = fmt.Errorf("%s: %w", variableFor(f.Name), err)
			}
		}
	})
	return err
}

// neverEmpty annotates a flag whose default is less safe than any value, such as a password in place of keys.
const neverEmpty = "never-empty"

func refuseEmpty(flags *pflag.FlagSet, names ...string) {
	for _, name := range names {
		flags.Lookup(name).Annotations = map[string][]string{neverEmpty: nil}
	}
}

// checkEmpty keeps a script whose value is missing from going on with such a default.
func checkEmpty(flags *pflag.FlagSet) (err error) {
	flags.VisitAll(func(f *pflag.Flag) {
		if _, guarded := f.Annotations[neverEmpty]; !guarded || err != nil {
			return
		}
		value, set := os.LookupEnv(variableFor(f.Name))
		if f.Changed && f.Value.String() == "" {
			err = fmt.Errorf("--%s is empty: give it a value, or leave it out", f.Name)
		} else if !f.Changed && set && value == "" {
			err = fmt.Errorf("%s is empty: give it a value, or unset it", variableFor(f.Name))
		}
	})
	return err
}

// hasVariable leaves out the flags that do something instead of the command.
func hasVariable(f *pflag.Flag) bool { return f.Name != "version" && f.Name != "help" }

// checkSpelling refuses a variable that is one slip from a real one, which would otherwise
// be ignored in silence. Others may be a script's own. It never shows a value: that may be a secret.
func checkSpelling(root *cobra.Command) error {
	known := variablesOf(root)
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		meant := slices.IndexFunc(known, func(variable string) bool { return oneSlipApart(name, variable) })
		if meant >= 0 && !slices.Contains(known, name) {
			return fmt.Errorf("unknown variable %s: did you mean %s?", name, known[meant])
		}
	}
	return nil
}

// variablesOf lists those of every command, since one environment may serve several.
func variablesOf(root *cobra.Command) []string {
	variables := []string{inviteVariable}
	add := func(f *pflag.Flag) {
		// A script's own GHOSTFIRE_TEST or GHOSTFIRE_DEST is no slip for that of --best, nor its GHOSTFIRE_LOG for that of --qlog.
		if hasVariable(f) && f.Name != "best" && f.Name != "qlog" {
			variables = append(variables, variableFor(f.Name))
		}
	}
	root.PersistentFlags().VisitAll(add)
	for _, command := range root.Commands() {
		command.Flags().VisitAll(add)
	}
	return variables
}

// oneSlipApart reports whether one character was dropped, added, changed, or swapped with the next.
func oneSlipApart(a, b string) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	swapped := len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
	return swapped || max(len(a), len(b)) == 1
}
