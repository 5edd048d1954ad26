package lab

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// flagGroup is a heading in --help, and the names of the flags beneath it.
type flagGroup struct{ title, names string }

// commonFlags has, for each command, the few flags that its help shows first.
var commonFlags = map[string]string{
	"play":   "name difficulty scenario bot",
	"host":   "name difficulty scenario listen advertise ssh",
	"join":   "name room watch address via",
	"serve":  "listen advertise ssh difficulty metrics invite-file",
	"smoke":  "invite-file remote link duration clients require json",
	"sim":    "scenario sync link duration seeds trace require json",
	"replay": "check at client json",
	"scores": "difficulty json",
}

// flagGroups has every flag of every command, in the order of the help. Like the other tables of flags' names in this
// package, it includes the flags that package cli adds. A name is ignored in a command that has no such flag.
var flagGroups = []flagGroup{
	{"Player", "name bot headless fps"},
	{"Game", "scenario difficulty entities seed room watch clients"},
	{"Access", "listen tcp advertise web-url ssh authorized-keys invite-file print-invite rotate remote address carrier via ssh-command"},
	{"Limits and timeouts", "max-rooms max-clients max-guests max-test-load drain connect-timeout peer-timeout"},
	{"Runs and checks", "duration seeds chaos twice require best baseline check"},
	{"Traces", "trace trace-rate trace-columns trace-scale"},
	{"Emulated link", "link link-up link-down fault"},
	{"Sync", "sync config " + settingFlags},
	{"Output", "json plot plot-axes at client metrics log-file log-level entity record record-limit overwrite qlog key-log"},
	{"Help", "help version"},
}

// ungrouped is the heading for flags that no group names, such as the flags of cobra's own commands.
const ungrouped = "Other flags"

// printUsage prints the part of --help that follows a command's description.
func printUsage(command *cobra.Command) error {
	w := command.OutOrStderr()
	isParent := command.HasAvailableSubCommands()
	fmt.Fprintf(w, "Usage:\n  %s\n", command.UseLine())
	if isParent {
		fmt.Fprintf(w, "  %s [command]\n", command.CommandPath())
	}
	if command.HasExample() {
		fmt.Fprintf(w, "\nExamples:\n%s\n", command.Example)
	}
	if isParent {
		fmt.Fprintln(w, "\nAvailable Commands:")
	}
	for _, sub := range command.Commands() {
		if sub.IsAvailableCommand() || sub.Name() == "help" {
			fmt.Fprintf(w, "  %-*s %s\n", sub.NamePadding(), sub.Name(), sub.Short)
		}
	}
	writeFlags(w, command)
	if isParent {
		fmt.Fprintf(w, "\nUse \"%s [command] --help\" for more information about a command.\n", command.CommandPath())
	}
	return nil
}

// writeFlags prints a command's flags by group. A flag appears in the first group that names it.
func writeFlags(w io.Writer, command *cobra.Command) {
	var remaining []string
	command.Flags().VisitAll(func(f *pflag.Flag) { remaining = append(remaining, f.Name) })
	groups := slices.Concat(
		[]flagGroup{{"Common flags", commonFlags[command.Name()]}}, flagGroups, []flagGroup{{ungrouped, strings.Join(remaining, " ")}})
	for _, group := range groups {
		shown := pflag.NewFlagSet(group.title, pflag.ContinueOnError)
		shown.SortFlags = false
		for name := range strings.FieldsSeq(group.names) {
			if i := slices.Index(remaining, name); i >= 0 {
				shown.AddFlag(command.Flags().Lookup(name))
				remaining = slices.Delete(remaining, i, i+1)
			}
		}
		if shown.HasAvailableFlags() {
			fmt.Fprintf(w, "\n%s:\n%s", group.title, shown.FlagUsages())
		}
	}
}
