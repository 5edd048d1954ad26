package cli

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func TestEveryFlagHasAGroupAndTheCommonOnesComeFirst(t *testing.T) {
	for _, command := range (&app{}).rootCommand().Commands() {
		command.InitDefaultHelpFlag()
		help := command.UsageString()
		if _, rest, found := strings.Cut(help, ungrouped); found {
			t.Errorf("%s: name these in flagGroups%s", command.Name(), rest)
		}
		_, flags, found := strings.Cut(help, "\nCommon flags:\n")
		if !found {
			t.Errorf("%s has no row in commonFlags", command.Name())
		}
		command.Flags().VisitAll(func(f *pflag.Flag) {
			shown := strings.Count(flags, "      --"+f.Name+" ") + strings.Count(flags, "-"+f.Shorthand+", --"+f.Name+" ")
			if shown != 1 && !f.Hidden {
				t.Errorf("%s shows --%s %d times", command.Name(), f.Name, shown)
			}
		})
	}
}

func TestTheGroupsNameOnlyFlagsThatExist(t *testing.T) {
	root := (&app{}).rootCommand()
	root.InitDefaultHelpFlag()
	root.Flags().Bool("version", false, "") // cobra adds it as it runs
	exists := map[string]bool{}
	for _, command := range append([]*cobra.Command{root}, root.Commands()...) {
		command.Flags().VisitAll(func(f *pflag.Flag) { exists[f.Name] = true })
		for name := range strings.FieldsSeq(commonFlags[command.Name()]) {
			if command.Flag(name) == nil {
				t.Errorf("%s has no --%s", command.Name(), name)
			}
		}
	}
	for _, group := range flagGroups {
		for name := range strings.FieldsSeq(group.names) {
			if !exists[name] {
				t.Errorf("no command has --%s, of the group %q", name, group.title)
			}
		}
	}
}

// The commands share the storage of their flags, so a command's own default is stored only when it runs.
func TestEachCommandRunsWithTheDefaultsThatItsHelpShows(t *testing.T) {
	a := &app{}
	for _, command := range a.rootCommand().Commands() {
		a.command = command.Name()
		a.flags = command.Flags()
		if err := a.readEnvironment(); err != nil {
			t.Fatal(err)
		}
		a.flags.VisitAll(func(f *pflag.Flag) {
			if f.Value.String() != f.DefValue {
				t.Errorf("%s runs with --%s %s, and its help shows %s", a.command, f.Name, f.Value, f.DefValue)
			}
		})
	}
}
