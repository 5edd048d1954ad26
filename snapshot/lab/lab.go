// Package lab gives a game a command line, with the same flags and JSON reports as ghostfire's:
//
//	sim      run the host and bots in virtual time: sweeps, --chaos, --best, --baseline, --plot and --at
//	smoke    have bots play over real QUIC, and give a verdict
//	serve    run a dedicated host, with logs and Prometheus metrics
//
// A game that sets [Config.Play] also gets:
//
//	play     host a game on this machine, and play; this is the default command
//	host     the same, for players on other machines too
//	join     join a game
//
// Each command explains itself with --help. Game.Name names the program: a game called tanks reads TANKS_LOG_LEVEL,
// exports tanks_players, and keeps its keys in the folder tanks under XDG_STATE_HOME.
//
// The exit code is 0 for success, 1 if a check failed, 2 for bad input or an invalid game, and 3 for a network failure.
package lab

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"strings"

	"ghostfire/internal/engine/live"
	commands "ghostfire/internal/lab"
	"ghostfire/snapshot"
)

// Config holds a program's options. Every field is optional.
type Config[I, A, G comparable, L any] struct {
	// Play runs the game's user interface for a client that has joined. It should call the client's View for each frame,
	// and return when the player quits or ctx ends. The context ends on a signal, after --duration, or when the client has
	// stopped for good. The client is closed afterwards. Nothing is logged to the terminal meanwhile.
	Play func(ctx context.Context, client *snapshot.Client[I, A, G, L]) error
}

// Main runs the command that the process's arguments name, and exits. The bot plays in sim and smoke, and with --bot.
func Main[I, A, G comparable, L any](game snapshot.Game[I, A, G, L], bot snapshot.Bot[I, A, G, L]) {
	MainWith(game, bot, Config[I, A, G, L]{})
}

// MainWith is [Main] with options.
func MainWith[I, A, G comparable, L any](game snapshot.Game[I, A, G, L], bot snapshot.Bot[I, A, G, L], config Config[I, A, G, L]) {
	schema, err := game.Schema(bot)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(commands.ExitInput)
	}
	app := &commands.App{Game: commands.Game{Schema: schema, Invocation: invocation()}}
	if config.Play != nil {
		app.Play = func(ctx context.Context, client *live.Client) error {
			app.PrintInvite()
			ctx, cancel := context.WithCancel(context.WithValue(ctx, inviteKey{}, app.Invite))
			defer cancel()
			go func() {
				<-client.Done()
				cancel()
			}()
			if err := config.Play(ctx, game.WrapClient(client)); !errors.Is(err, ctx.Err()) {
				return err
			}
			return nil // the command reports why the context ended
		}
	}
	os.Exit(app.Main())
}

// inviteKey is the key of the invite in the context of Config.Play.
type inviteKey struct{}

// Invite returns the invite with which others join the game that this process hosts, for [Config.Play] to show.
// It takes Play's context, and returns "" in the join command. Anyone who has the invite can join.
func Invite(ctx context.Context) string {
	invite, _ := ctx.Value(inviteKey{}).(string)
	return invite
}

// invocation returns the shell words that start this program again. "go run" builds it under a temporary path.
func invocation() []string {
	if info, ok := debug.ReadBuildInfo(); ok && strings.Contains(os.Args[0], "go-build") {
		return []string{"go", "run", info.Path}
	}
	return []string{os.Args[0]}
}
