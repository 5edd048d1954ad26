package cli

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// variableFor returns the name of the environment variable that sets a flag.
func variableFor(flag string) string {
	return "GHOSTFIRE_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

// noVariable lists, by command, the flags that ignore their variable because other commands give
// it another meaning: an invite file that they read, or the name of a room instead of its number.
var noVariable = map[string]string{"ghostfire": "invite-file", "play": "invite-file", "host": "invite-file", "replay": "room"}

// neverEmpty lists the flags whose default is less safe than any value, such as a password in place
// of keys, or a test of something else. A script whose value is missing must not get that default.
const neverEmpty = "authorized-keys listen advertise room remote address carrier via ssh-command require config trace best baseline"

// spellChecked lists, by command, the flags whose variable must not be misspelt
// unnoticed, since smoke would then test the wrong host, or a host would be more open than intended.
var spellChecked = map[string]string{
	"smoke": "invite invite-file remote address",
	"host":  "listen authorized-keys",
	"serve": "listen authorized-keys",
}

// listed reports whether name is one of the words in list.
func listed(list, name string) bool { return slices.Contains(strings.Fields(list), name) }

// readEnvironment sets each flag that was not given from its variable, and refuses empty values where they are unsafe.
func readEnvironment(command *cobra.Command) (err error) {
	flags := command.Flags()
	flags.VisitAll(func(f *pflag.Flag) {
		if err != nil || listed("help version "+noVariable[command.Name()], f.Name) {
			return
		}
		variable := variableFor(f.Name)
		value, set := os.LookupEnv(variable)
		guarded := listed(neverEmpty, f.Name) || f.Name == "invite-file" && command.Name() == "serve"
		switch {
		case f.Changed && guarded && f.Value.String() == "":
			err = fmt.Errorf("--%s is empty: give it a value, or leave it out", f.Name)
		case f.Changed || !set:
		case value != "":
			if err = flags.Set(f.Name, value); err != nil {
				err = fmt.Errorf("%s: %w", variable, err)
			}
		case guarded:
			err = fmt.Errorf("%s is empty: give it a value, or unset it", variable)
		}
	})
	return err
}

// checkSpelling refuses a variable whose name is one typo away from a spellChecked one.
// The error never shows the value, which may be a secret.
func checkSpelling(command *cobra.Command) error {
	for flag := range strings.FieldsSeq(spellChecked[command.Name()]) {
		for _, entry := range os.Environ() {
			if name, _, _ := strings.Cut(entry, "="); oneTypoApart(name, variableFor(flag)) {
				return fmt.Errorf("unknown variable %s: did you mean %s?", name, variableFor(flag))
			}
		}
	}
	return nil
}

// oneTypoApart reports whether a and b differ by one character that was dropped, added, changed, or swapped with the next.
func oneTypoApart(a, b string) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	swapped := len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
	return swapped || max(len(a), len(b)) == 1
}
