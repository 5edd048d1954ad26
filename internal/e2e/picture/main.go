// Picture plays a boss fight with the real program, and saves its busiest frame as a PNG.
//
//	picture PROGRAM FILE
package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"git.sr.ht/~sbinet/gg"

	"ghostfire/internal/e2e/vterm"
)

const (
	columns, rows = 80, 24
	endOfFrame    = "\x1b[6n"
)

func main() {
	if len(os.Args) != 3 {
		fmt.Fprintln(os.Stderr, "usage: picture PROGRAM FILE")
		os.Exit(2)
	}
	picture, err := shoot(os.Args[1])
	if err == nil {
		err = gg.SavePNG(os.Args[2], picture)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "picture:", err)
		os.Exit(1)
	}
}

func shoot(program string) (image.Image, error) {
	home, err := os.MkdirTemp("", "ghostfire-picture-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(home)
	game := exec.Command(program, "play", "--bot", "--name", "you", "--scenario", "swarm", "--entities", "16", "--seed", "3", "--duration", "30s")
	game.Env = []string{"HOME=" + home, "TERM=xterm-256color", "LANG=C.UTF-8"}
	terminal, master, err := vterm.Start(game, columns, rows)
	if err != nil {
		return nil, err
	}
	defer master.Close()

	var best [][]cell
	record := 0
	_ = terminal.Await(context.Background(), func(s *vterm.Screen) bool { // until the game ends
		if action := actionIn(s.String()); action > record && bytes.HasSuffix(s.Output, []byte(endOfFrame)) {
			best, record = cellsOf(s), action
		}
		return false
	})
	if err := game.Wait(); err != nil {
		return nil, fmt.Errorf("%w: %s", err, strings.TrimSpace(terminal.Text()))
	}
	if best == nil {
		return nil, errors.New("no frame showed the boss and both ships in the clear")
	}
	return paint(best)
}

// inTheClear matches the two ships, and the boss's eyes, where nothing covers them.
var inTheClear = []*regexp.Regexp{
	regexp.MustCompile(` [(-][►◢▼◣◄◤▲◥][)-] `),
	regexp.MustCompile(` [(-][▻◿▽◺◅◸△◹][)-] `),
	regexp.MustCompile(`█[ →↘↓↙←↖↑↗]{3}█[ →↘↓↙←↖↑↗]{3}█`),
}

// actionIn rates a frame by its shots and by how much of the boss shows. One that is hard to read rates 0.
func actionIn(text string) int {
	hasBanner := strings.Count(text, "BOSS") != 1 || strings.Count(text, "WAVE") != 1
	if hasBanner || slices.ContainsFunc(inTheClear, func(r *regexp.Regexp) bool { return !r.MatchString(text) }) {
		return 0
	}
	const wholeBoss = 34 // full cells; a beam has more
	return strings.Count(text, "●") + strings.Count(text, "◆") + 2*strings.Count(text, "•") + 5*min(wholeBoss, strings.Count(text, "█"))
}
