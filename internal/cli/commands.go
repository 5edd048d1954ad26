package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"ghostfire/internal/lab"
	"ghostfire/internal/shooter"
)

// Lists of flags that several commands take. Each ends in a space, so that they can be concatenated.
const (
	runFlags       = "link link-up link-down fault duration require connect-timeout peer-timeout entity record overwrite "
	tapFlags       = "qlog key-log "
	playerFlags    = "name bot fps "
	connectFlags   = "invite-file address carrier via ssh-command "
	reachableFlags = "listen advertise web-url ssh authorized-keys "
)

var (
	gameFlags    = "scenario difficulty entities seed sync config" + settingFlags + " "
	hostingFlags = gameFlags + runFlags + tapFlags + "invite-file tcp record-limit "
)

// commandSpec describes a command.
type commandSpec struct {
	use, short, long, example string
	args                      cobra.PositionalArgs
	run                       func(context.Context) error
	flags                     string
	// defaults and help replace what options.define says about a flag, for this command only.
	defaults, help map[string]string
}

// rootCommand builds the command tree. The root command itself does the same as the play command.
func (a *app) rootCommand() *cobra.Command {
	allFlags := a.define()
	writesInvite := map[string]string{"invite-file": "also write the invite to this `FILE`"}
	const seedHelp = "seed all randomness with `N`"
	play := commandSpec{
		use:   "play",
		short: "Play now, with a bot that gives up its seat when a partner joins",
		example: `  ghostfire play
  ghostfire play --scenario boss
  ghostfire play --sync naive --link bad     see how it plays with naive netcode`,
		args: cobra.NoArgs, run: a.hostAndPlay, flags: playerFlags + hostingFlags, help: writesInvite,
	}
	program := play
	program.use = "ghostfire"
	program.short = "A two-player co-op shooter in the terminal, synchronised over QUIC"
	program.long = program.short + ".\n\nWith no command it plays at once. Every flag can come from the environment too:\n--log-level is GHOSTFIRE_LOG_LEVEL."
	program.example = `  ghostfire          play now, with a bot for a partner
  ghostfire join     take the bot's seat, from a second terminal
  ghostfire smoke    test the netcode over real QUIC, with no terminal
  ghostfire sim      measure it in virtual time`
	program.args = refuseUnknownCommand
	root := program.build(allFlags)
	// Play's flags would crowd out the list of commands in the program's help.
	root.Flags().VisitAll(func(f *pflag.Flag) { f.Hidden = true })
	for _, name := range strings.Fields("json log-file log-level") {
		root.PersistentFlags().AddFlag(allFlags.Lookup(name))
		offerChoices(root, name)
	}

	replay := commandSpec{
		use:   "replay FILE [FILE]",
		short: "Step through a recording, with the host's state beside a client's view",
		example: `  ghostfire sim --duration 10s --record run.jsonl.gz
  ghostfire replay run.jsonl.gz
  ghostfire replay run.jsonl.gz --check
  ghostfire replay run.jsonl.gz --at 225 --json
  ghostfire replay host.jsonl guest.jsonl`,
		args: cobra.RangeArgs(1, 2), run: a.runReplay, flags: "at check client fps",
	}.build(allFlags)
	// Unlike the --room of join, this one is a number.
	replay.Flags().IntVar(&a.replay.Room, "room", 0, "show the room with this `NUMBER` (default: the client's)")
	root.AddCommand(replay)

	for _, spec := range []commandSpec{play, {
		use:   "host",
		short: "Play, and let a partner join from another machine",
		example: `  ghostfire host
  ghostfire host --advertise game.example.org
  ghostfire host --ssh :2222                 the partner needs only ssh`,
		args: cobra.NoArgs, run: a.hostAndPlay, flags: play.flags + reachableFlags, help: writesInvite,
	}, {
		use:   "join [INVITE]",
		short: "Join a game",
		long: `Join a game. With no invite it tries --invite-file, GHOSTFIRE_INVITE and the newest
host that you run on this machine, and then asks. The host chooses the scenario
and the sync profile.`,
		example: `  ghostfire join
  ghostfire join 203.0.113.7:7777/CODE --room friday
  ghostfire join 203.0.113.7:7777/CODE --via me@server
  ghostfire join --watch
  ghostfire join --headless --bot --link 4g --duration 10s`,
		args: cobra.MaximumNArgs(1), run: a.join, flags: playerFlags + connectFlags + runFlags + tapFlags + "room watch headless",
	}, {
		use:   "serve",
		short: "Run a dedicated host with many rooms",
		long: `Run a dedicated host with many rooms and no screen. Its key, and so its invite,
survives a restart. The first line of stdout is the invite on a terminal or with
--print-invite, and otherwise the path of the file that holds it.`,
		example: `  ghostfire serve
  ghostfire serve --advertise game.example.org --metrics 127.0.0.1:7778
  ghostfire serve --rotate                   old invites stop working`,
		args: cobra.NoArgs, run: a.serve,
		flags: hostingFlags + reachableFlags + "metrics print-invite rotate fps drain max-rooms max-clients max-guests max-test-load",
		help: map[string]string{
			"invite-file": "write the invite to this `FILE` (default: ghostfire/invite under XDG_STATE_HOME)",
			"fps":         "draw at most `N` frames a second for SSH guests",
		},
	}, {
		use:   "smoke [INVITE]",
		short: "Have bots play over real QUIC, and give a verdict",
		long: `Have bots play over real QUIC, and check that the game was playable for each of
them, that their replicas equal the host's state and that a player could join. With
an invite it tests that host, in separate rooms; with none it starts a host on
loopback. The bounds are loosened only for what --link and --fault inject.

Exit codes: 0 passed, 1 a check failed, 2 bad input, 3 could not connect.`,
		example: `  ghostfire smoke
  ghostfire smoke --link 4g
  ghostfire smoke --remote --require 'rtt_ms<80' --json
  ghostfire smoke --invite-file invite --clients 200 --scenario swarm`,
		args: cobra.MaximumNArgs(1), run: a.smoke, flags: gameFlags + connectFlags + runFlags + tapFlags + "clients remote baseline",
		defaults: map[string]string{"scenario": "tour", "seed": "1", "duration": "6s", "carrier": "udp"},
		help:     map[string]string{"seed": seedHelp},
	}, {
		use:   "sim",
		short: "Run host, bots and link in virtual time, and measure the sync",
		long: `Run the real host and clients in virtual time. The same arguments give the same
output, speedup aside. --sync, --link and the settings take comma lists, and every
combination runs.`,
		example: `  ghostfire sim
  ghostfire sim --sync naive,classic,predictive --link 4g,bad
  ghostfire sim --seeds 200 --link bad
  ghostfire sim --chaos --seeds 200
  ghostfire sim --fault corrupt@5s
  ghostfire sim --fault corrupt@5s --at 230 --entity 1
  ghostfire sim --trace motion.csv --plot error.png
  ghostfire sim --update-rate 10,15,45 --require 'down_bytes_per_s<=3000' --best view_error_px_mean
  ghostfire sim --seeds 5 --baseline before.json`,
		args: cobra.NoArgs, run: a.sim,
		flags:    gameFlags + runFlags + "seeds chaos twice at clients watch trace trace-rate trace-columns trace-scale best baseline plot",
		defaults: map[string]string{"scenario": "swarm", "seed": "1", "duration": "1m0s", "link": "4g", "connect-timeout": "30s"},
		help: map[string]string{
			"seed":    seedHelp,
			"at":      "stop at this `TICK`, or at a time such as 5s, and print the host's state, each client's differences and the last messages",
			"entity":  "with --at, --plot or the log level trace, follow only the entity with this `ID`",
			"clients": "`N` clients: two players, then watchers",
			"watch":   "make every client a watcher, while the host's bots play",
			"fault":   "inject a `FAULT`, as in outage@10s+5s, stall:2@10s+3s, link@5s+10s=bad or corrupt@5s (repeatable)",
		},
	}, {
		use:   "scores",
		short: "Print the best runs that this machine has hosted",
		example: `  ghostfire scores
  ghostfire scores --difficulty hard --json`,
		args: cobra.NoArgs, run: a.listScores, flags: "difficulty",
		defaults: map[string]string{"difficulty": ""},
		help:     map[string]string{"difficulty": "print only this `LEVEL`: " + choiceList("difficulty")},
	}} {
		root.AddCommand(spec.build(allFlags))
	}

	root.Version = fmt.Sprintf("%s (protocol %d)", programVersion(), shooter.Schema.WireVersion())
	root.PersistentPreRunE = a.prepare
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SuggestionsMinimumDistance = 2
	// A setting's flag may also be spelt with underscores, as in a settings file.
	root.SetGlobalNormalizationFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		return pflag.NormalizedName(lab.FlagName(name))
	})
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return fmt.Errorf("%w: see %s --help", err, command.CommandPath())
	})
	root.SetUsageFunc(printUsage)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	return root
}

// build returns the cobra command that s describes. The command gets a copy of each of its flags from allFlags, so that
// it can have its own help and default. The copies in all commands point to the same value, so the default is only
// recorded here, and readEnvironment applies it when the command runs.
func (s commandSpec) build(allFlags *pflag.FlagSet) *cobra.Command {
	command := &cobra.Command{
		Use: s.use, Short: s.short, Long: s.long, Example: s.example, Args: s.args,
		RunE: func(command *cobra.Command, _ []string) error { return s.run(command.Context()) },
	}
	command.Flags().SortFlags = false // keep the user's order in the command line that is printed to repeat a failed run
	for name := range strings.FieldsSeq(s.flags) {
		command.Flags().AddFlag(new(*allFlags.Lookup(name)))
		offerChoices(command, name)
	}
	for name, value := range s.defaults {
		command.Flag(name).DefValue = value
	}
	for name, help := range s.help {
		command.Flag(name).Usage = help
	}
	return command
}

// offerChoices registers a flag's choices, if it has any, for shell completion.
func offerChoices(command *cobra.Command, flag string) {
	if choices[flag] != nil {
		// This fails only for an unknown flag, or when called twice.
		_ = command.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(choices[flag], cobra.ShellCompDirectiveNoFileComp))
	}
}

// refuseUnknownCommand validates the root command's arguments. Cobra has already matched the known commands, so any
// argument is an error. The error suggests a similar command, or says where an invite belongs.
func refuseUnknownCommand(root *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	hint := "see ghostfire --help"
	if similar := root.SuggestionsFor(args[0]); len(similar) > 0 {
		hint = fmt.Sprintf("did you mean %q?", similar[0])
	} else if codePattern.MatchString(args[0]) {
		hint = "an invite goes after join or smoke"
	}
	return fmt.Errorf("unknown command %q: %s", args[0], hint)
}
