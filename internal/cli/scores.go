package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"ghostfire/internal/scores"
	"ghostfire/internal/statefile"
)

func (a *app) scoresCommand() *cobra.Command {
	var difficulty string
	command := &cobra.Command{
		Use:   "scores",
		Short: "Print the best runs that this machine has hosted",
		Example: `  ghostfire scores
  ghostfire scores --difficulty hard --json`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return a.printScores(difficulty) },
	}
	command.Flags().StringVar(&difficulty, "difficulty", "", "print only this `LEVEL`: "+strings.Join(difficultyNames, ", "))
	return command
}

func (a *app) printScores(difficulty string) error {
	folder, err := statefile.DefaultFolder()
	if err != nil {
		return err
	}
	table, err := scores.Load(folder)
	if err != nil {
		return err
	}
	if difficulty != "" {
		if err := checkDifficulty(difficulty); err != nil {
			return err
		}
		table = slices.DeleteFunc(table, func(entry scores.Entry) bool { return entry.Difficulty != difficulty })
	}
	if a.json {
		return table.WriteJSON(a.stdout)
	}
	if len(table) == 0 {
		fmt.Fprintln(a.stdout, "No scores yet. A run is kept on the machine that hosts it.")
	}
	table.WriteText(a.stdout)
	return nil
}

// sumUpRun tells how this process's player has done. It comes once the host has stopped, and has saved the run.
// Stdout is for results that scripts read, and a headless client's stderr for its log.
func (a *app) sumUpRun() {
	if a.seat == nil {
		return
	}
	switch summary := a.seat.tracker.Summary(); {
	case summary == "":
	case a.seat.headless:
		a.log.Info().Msg(summary)
	default:
		fmt.Fprintln(a.stderr, summary)
	}
}
