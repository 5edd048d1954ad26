package lab_test

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"ghostfire/internal/cli"
	"ghostfire/internal/lab"
)

func TestEveryFlagHasAGroupAndTheCommonOnesComeFirst(t *testing.T) {
	for _, command := range cli.New().RootCommand().Commands() {
		command.InitDefaultHelpFlag()
		help := command.UsageString()
		if _, rest, found := strings.Cut(help, lab.Ungrouped); found {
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
	root := cli.New().RootCommand()
	root.InitDefaultHelpFlag()
	root.Flags().Bool("version", false, "") // cobra adds it as it runs
	exists := map[string]bool{}
	for _, command := range append([]*cobra.Command{root}, root.Commands()...) {
		command.Flags().VisitAll(func(f *pflag.Flag) { exists[f.Name] = true })
		for name := range strings.FieldsSeq(lab.CommonFlags[command.Name()]) {
			if command.Flag(name) == nil {
				t.Errorf("%s has no --%s", command.Name(), name)
			}
		}
	}
	for title, names := range lab.FlagGroups() {
		for name := range strings.FieldsSeq(names) {
			if !exists[name] {
				t.Errorf("no command has --%s, of the group %q", name, title)
			}
		}
	}
}

// The commands share the storage of their flags, so a command's own default is stored only when it runs.
func TestEachCommandRunsWithTheDefaultsThatItsHelpShows(t *testing.T) {
	a := cli.New()
	for _, command := range a.RootCommand().Commands() {
		if err := a.ReadEnvironment(command); err != nil {
			t.Fatal(err)
		}
		command.Flags().VisitAll(func(f *pflag.Flag) {
			if f.Value.String() != f.DefValue {
				t.Errorf("%s runs with --%s %s, and its help shows %s", command.Name(), f.Name, f.Value, f.DefValue)
			}
		})
	}
}
