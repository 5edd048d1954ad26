package lab

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// Lists of flags that several commands take. Each ends in a space, so that they can be concatenated.
const (
	runFlags     = "link link-up link-down fault duration require connect-timeout peer-timeout entity "
	tapFlags     = "qlog key-log "
	connectFlags = "invite-file address carrier via ssh-command "
)

var (
	// settingFlags lists the flags of the sync settings.
	settingFlags = flagName(strings.Join(settingNames(), " ")) + " "
	gameFlags    = "scenario difficulty entities seed sync config " + settingFlags
	hostingFlags = gameFlags + runFlags + tapFlags + "invite-file tcp "
)

// Command describes a command. In Long and Example, $0 stands for the program's name, and $ENV_ for the prefix of its
// environment variables.
type Command struct {
	Use, Short, Long, Example string
	Args                      cobra.PositionalArgs // by default the command takes no arguments
	Run                       func(context.Context) error
	// Flags names the command's flags, each followed by a space. A flag that the game lacks is left out.
	Flags string
	// OwnFlags, if set, holds flags that are defined for this command alone.
	OwnFlags *pflag.FlagSet
	// Defaults and Help replace what a flag's definition says, for this command only.
	Defaults, Help map[string]string
}

// commands returns the commands that every game has, by name. The root command's name is "".
func (a *App) commands() map[string]*Command {
	const seedHelp = "seed all randomness with `N`"
	writesInvite := map[string]string{"invite-file": "also write the invite to this `FILE`"}
	commands := map[string]*Command{"": {
		Use: a.Schema.Name,
		Long: `Run the game $0, and test its netcode.

Every flag can come from the environment too: --log-level is $ENV_LOG_LEVEL.`,
		Example: `  $0 smoke    test the netcode over real QUIC, with no terminal
  $0 sim      measure it in virtual time`,
		Args: refuseUnknownCommand,
		Run:  func(context.Context) error { return pflag.ErrHelp }, // makes cobra print the help
	}, "play": {
		Use:   "play",
		Short: "Host a game on this machine, and play at once",
		Example: `  $0 play
  $0 join                             join that game, from a second terminal
  $0 play --sync naive --link bad     see how it plays with naive netcode`,
		Run: a.hostAndPlay, Flags: hostingFlags + "name bot ", Help: writesInvite,
	}, "host": {
		Use:   "host",
		Short: "Play, and let a partner join from another machine",
		Example: `  $0 host
  $0 host --advertise game.example.org`,
		Run: a.hostAndPlay, Flags: hostingFlags + "name bot listen advertise ", Help: writesInvite,
	}, "join": {
		Use:   "join [INVITE]",
		Short: "Join a game",
		Long: `Join a game. With no invite it tries --invite-file, $ENV_INVITE and the newest
host that you run on this machine, and then asks. The host chooses the scenario
and the sync profile.`,
		Example: `  $0 join
  $0 join 203.0.113.7:7777/CODE --room friday
  $0 join 203.0.113.7:7777/CODE --via me@server
  $0 join --watch
  $0 join --headless --bot --link 4g --duration 10s`,
		Args: cobra.MaximumNArgs(1), Run: a.join, Flags: connectFlags + runFlags + tapFlags + "name bot room watch headless ",
	}, "serve": {
		Use:   "serve",
		Short: "Run a dedicated host with many rooms",
		Long: `Run a dedicated host with many rooms and no screen. Its key, and so its invite,
survives a restart. The first line of stdout is the invite on a terminal or with
--print-invite, and otherwise the path of the file that holds it.`,
		Example: `  $0 serve
  $0 serve --advertise game.example.org --metrics 127.0.0.1:7778
  $0 serve --rotate                   old invites stop working`,
		Run: a.serve, Flags: hostingFlags + "listen advertise metrics print-invite rotate drain max-rooms max-clients max-test-load ",
		Help: map[string]string{"invite-file": "write the invite to this `FILE` (default: " + a.Schema.Name + "/invite under XDG_STATE_HOME)"},
	}, "smoke": {
		Use:   "smoke [INVITE]",
		Short: "Have bots play over real QUIC, and give a verdict",
		Long: `Have bots play over real QUIC, and check that the game was playable for each of
them, that their replicas equal the host's state and that a player could join. With
an invite it tests that host, in separate rooms; with none it starts a host on
loopback. The bounds are loosened only for what --link and --fault inject.

Exit codes: 0 passed, 1 a check failed, 2 bad input, 3 could not connect.`,
		Example: `  $0 smoke
  $0 smoke --link 4g
  $0 smoke --remote --require 'rtt_ms<80' --json
  $0 smoke --invite-file invite --clients 200`,
		Args: cobra.MaximumNArgs(1), Run: a.smoke, Flags: gameFlags + connectFlags + runFlags + tapFlags + "clients remote baseline ",
		Defaults: map[string]string{"seed": "1", "duration": "6s", "carrier": "udp"},
		Help:     map[string]string{"seed": seedHelp},
	}, "sim": {
		Use:   "sim",
		Short: "Run host, bots and link in virtual time, and measure the sync",
		Long: `Run the real host and clients in virtual time. The same arguments give the same
output, speedup aside. --sync, --link and the settings take comma lists, and every
combination runs.`,
		Example: `  $0 sim
  $0 sim --sync naive,classic,predictive --link 4g,bad
  $0 sim --seeds 200 --link bad
  $0 sim --chaos --seeds 200
  $0 sim --fault corrupt@5s
  $0 sim --fault corrupt@5s --at 230 --entity 1
  $0 sim --duration 10s --entity 2 --plot path.png --plot-axes xy
  $0 sim --update-rate 10,15,20 --require 'down_bytes_per_s<=3000' --best view_error_px_mean
  $0 sim --seeds 5 --baseline before.json`,
		Run: a.sim, Flags: gameFlags + runFlags + "seeds chaos twice at clients watch best baseline plot plot-axes ",
		Defaults: map[string]string{"seed": "1", "duration": "1m0s", "link": "4g", "connect-timeout": "30s"},
		Help: map[string]string{
			"seed":    seedHelp,
			"entity":  "with --at, --plot or the log level trace, follow only the entity with this `ID`",
			"clients": "`N` clients: a player for each seat, then watchers",
			"watch":   "make every client a watcher",
			"fault":   "inject a `FAULT`, as in outage@10s+5s, stall:2@10s+3s, link@5s+10s=bad or corrupt@5s (repeatable)",
		},
	}}
	if a.Play == nil {
		delete(commands, "play")
		delete(commands, "host")
		delete(commands, "join")
	}
	return commands
}

// rootCommand builds the command tree. If the game has a play command, the root command does the same.
func (a *App) rootCommand() *cobra.Command {
	allFlags, commands := a.defineFlags(), a.commands()
	if a.Define != nil {
		a.Define(allFlags, commands)
	}
	program := commands[""]
	delete(commands, "")
	if play := commands["play"]; play != nil {
		program.Run, program.Flags = play.Run, play.Flags
	}
	root := a.build(program, allFlags)
	// Play's flags would crowd out the list of commands in the program's help.
	root.Flags().VisitAll(func(f *pflag.Flag) { f.Hidden = true })
	for _, name := range strings.Fields("json log-file log-level") {
		root.PersistentFlags().AddFlag(allFlags.Lookup(name))
		a.offerChoices(root, name)
	}
	for _, command := range commands {
		root.AddCommand(a.build(command, allFlags))
	}

	root.Version = fmt.Sprintf("%s (protocol %d)", a.Version, a.Schema.WireVersion())
	root.PersistentPreRunE = a.prepare
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SuggestionsMinimumDistance = 2
	// A setting's flag may also be spelt with underscores, as in a settings file.
	root.SetGlobalNormalizationFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		return pflag.NormalizedName(flagName(name))
	})
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return fmt.Errorf("%w: see %s --help", err, command.CommandPath())
	})
	root.SetUsageFunc(printUsage)
	root.SetOut(a.Stdout)
	root.SetErr(a.Stderr)
	return root
}

// build returns the cobra command that s describes. The command gets a copy of each of its flags from allFlags, so that
// it can have its own help and default. The copies in all commands point to the same value, so the default is only
// recorded here, and readEnvironment applies it when the command runs.
func (a *App) build(s *Command, allFlags *pflag.FlagSet) *cobra.Command {
	expand := strings.NewReplacer("$0", a.Schema.Name, "$ENV_", a.variableFor("")).Replace
	command := &cobra.Command{
		Use: s.Use, Short: s.Short, Long: expand(s.Long), Example: expand(s.Example), Args: s.Args,
		RunE: func(command *cobra.Command, _ []string) error { return s.Run(command.Context()) },
	}
	if s.Args == nil {
		command.Args = cobra.NoArgs
	}
	command.Flags().SortFlags = false // keep the user's order in the command line that is printed to repeat a failed run
	for name := range strings.FieldsSeq(s.Flags) {
		if flag := allFlags.Lookup(name); flag != nil {
			command.Flags().AddFlag(new(*flag))
			a.offerChoices(command, name)
		}
	}
	command.Flags().AddFlagSet(s.OwnFlags)
	for name, value := range s.Defaults {
		command.Flag(name).DefValue = value
	}
	for name, help := range s.Help {
		command.Flag(name).Usage = help
	}
	return command
}

// offerChoices registers a flag's choices, if it has any, for shell completion.
func (a *App) offerChoices(command *cobra.Command, flag string) {
	if a.Choices[flag] != nil {
		// This fails only for an unknown flag, or when called twice.
		_ = command.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(a.Choices[flag], cobra.ShellCompDirectiveNoFileComp))
	}
}

// refuseUnknownCommand validates the root command's arguments. Cobra has already matched the known commands, so any
// argument is an error. The error suggests a similar command, or says where an invite belongs.
func refuseUnknownCommand(root *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	hint := "see " + root.Name() + " --help"
	if similar := root.SuggestionsFor(args[0]); len(similar) > 0 {
		hint = fmt.Sprintf("did you mean %q?", similar[0])
	} else if codePattern.MatchString(args[0]) {
		hint = "an invite goes after join or smoke"
	}
	return fmt.Errorf("unknown command %q: %s", args[0], hint)
}
