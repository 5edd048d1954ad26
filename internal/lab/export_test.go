package lab

import "github.com/spf13/cobra"

// These let the tests of the help run on ghostfire's commands, which have every flag.

const Ungrouped = ungrouped

var CommonFlags = commonFlags

func FlagGroups() map[string]string {
	groups := map[string]string{}
	for _, group := range flagGroups {
		groups[group.title] = group.names
	}
	return groups
}

func (a *App) RootCommand() *cobra.Command { return a.rootCommand() }

func (a *App) ReadEnvironment(command *cobra.Command) error {
	a.Command, a.flags = command.Name(), command.Flags()
	return a.readEnvironment()
}
