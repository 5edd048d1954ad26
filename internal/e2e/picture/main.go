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
	columns, rows = 160, 46
	endOfFrame    = "\x1b[6n"
)

func main() {
	if len(os.Args) != 3 {
		fmt.Fprintln(os.Stderr, "usage: picture PROGRAM FILE")
		os.Exit(2)
	}
	picture, err := capture(os.Args[1])
	if err == nil {
		err = gg.SavePNG(os.Args[2], picture)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "picture:", err)
		os.Exit(1)
	}
}

// capture lets a bot play for 30 s and returns an image of the best frame.
func capture(program string) (image.Image, error) {
	home, err := os.MkdirTemp("", "ghostfire-picture-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(home)
	game := exec.Command(program, "play", "--bot", "--name", "you", "--scenario", "swarm", "--entities", "14", "--seed", "3", "--duration", "30s")
	game.Env = []string{"HOME=" + home, "TERM=xterm-256color", "LANG=C.UTF-8"}
	terminal, master, err := vterm.Start(game, columns, rows)
	if err != nil {
		return nil, err
	}
	defer master.Close()

	var best [][]cell
	bestRating := 0
	_ = terminal.Await(context.Background(), func(s *vterm.Screen) bool { // until the game ends
		if !bytes.HasSuffix(s.Output, []byte(endOfFrame)) {
			return false
		}
		if rating := rateFrame(s.String()); rating > bestRating {
			best, bestRating = cellsOf(s), rating
		}
		return false
	})
	if err := game.Wait(); err != nil {
		return nil, fmt.Errorf("%w: %s", err, strings.TrimSpace(terminal.Text()))
	}
	if best == nil {
		return nil, errors.New("no frame showed the boss and both ships clearly")
	}
	return paint(best)
}

// required matches what a frame must show: the boss's health bar, and both ships with their shields up and apart.
var required = []*regexp.Regexp{
	regexp.MustCompile(`THE WARDEN ./3 [■·]+ \)`),
	regexp.MustCompile(`\([^()\n]{4}[▀▄█ ][►◢▼◣◄◤▲◥][▀▄█ ][^()\n]{4}\)`),
	regexp.MustCompile(`\([^()\n]{4}[▀▄█ ][▻◿▽◺◅◸△◹][▀▄█ ][^()\n]{4}\)`),
}

// clutter matches banners and laser beams, whose cells would inflate a rating.
var clutter = regexp.MustCompile(`WARDEN:|PHASE|DESTROYED|WAVE|▒▒`)

// rateFrame rates a frame by how many cells show enemies and shots. A frame that is hard to read rates 0.
func rateFrame(text string) (rating int) {
	if clutter.MatchString(text) || slices.ContainsFunc(required, func(r *regexp.Regexp) bool { return !r.MatchString(text) }) {
		return 0
	}
	for glyph, weight := range map[string]int{"▀": 1, "▄": 1, "█": 2, "•": 3, "*": 1} {
		rating += weight * strings.Count(text, glyph)
	}
	return rating
}
