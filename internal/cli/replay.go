package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"ghostfire/internal/replay"
	"ghostfire/render/term"
)

func (a *app) replayCommand() *cobra.Command {
	var options replay.Options
	var at string
	command := &cobra.Command{
		Use:   "replay FILE [FILE]",
		Short: "Step through a recording, with the host's truth beside a client's view",
		Example: `  ghostfire sim --duration 10s --record run.jsonl.gz
  ghostfire replay run.jsonl.gz
  ghostfire replay run.jsonl.gz --check
  ghostfire replay run.jsonl.gz --at 225 --json
  ghostfire replay host.jsonl guest.jsonl`,
		Args: cobra.RangeArgs(1, 2),
		RunE: func(command *cobra.Command, files []string) error {
			options.Files, options.JSON = files, a.json
			if command.Flags().Changed("at") {
				tick, err := replay.ParseTick(at)
				if err != nil {
					return err
				}
				options.At = &tick
			} else if !options.Check {
				a.log.KeepOffScreen()
			}
			if err := checkFPS(options.FPS); err != nil {
				return err
			}
			err := replay.Run(command.Context(), options, a.stdout)
			if errors.Is(err, replay.ErrSuspects) {
				a.failed = true
				return nil
			}
			if errors.Is(err, term.ErrNoTerminal) {
				return errors.New("replay needs a terminal; without one, use --at TICK or --check")
			}
			return err
		},
	}
	flags := command.Flags()
	flags.StringVar(&at, "at", "", "print the frame of this `TICK`, or of a time such as 5s, and its differences, and exit")
	flags.BoolVar(&options.Check, "check", false, "list every suspect, and exit 1 if there is one")
	flags.StringVar(&options.Client, "client", "", "show the client with this `NAME` (default: one that had a desync, or the first)")
	flags.IntVar(&options.Room, "room", 0, "show the room with this `NUMBER` (default: the client's)")
	flags.IntVar(&options.FPS, "fps", 30, "draw at most `N` frames a second")
	return command
}
