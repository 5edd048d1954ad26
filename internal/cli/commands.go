package cli

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"ghostfire/internal/lab"
	"ghostfire/internal/record"
	"ghostfire/internal/sshd"
	"ghostfire/internal/trace"
)

const (
	maxFPS = 240
	// defaultRecordLimit leaves room on the smallest server disks that are commonly rented.
	defaultRecordLimit = 2 * humanize.GByte
)

// options holds the values of the shooter's own flags, except those that go straight into the gameServer.
type options struct {
	fps                     int
	recordFile              string
	overwrite               bool
	recordLimit             byteSize
	replay                  record.ReplayOptions
	traceFile, traceColumns string
	trace                   trace.Options
}

// defineFlags adds the shooter's own flags to the lab's.
func (a *app) defineFlags(f *pflag.FlagSet) {
	a.Choices["difficulty"] = strings.Fields("easy normal hard") // the easiest first
	for name, help := range map[string]string{
		"difficulty": "`LEVEL` of campaign and boss: easy, normal, hard",
		"entities":   "`N` enemies in a swarm",
		"bot":        "let a bot fly your ship",
		"clients":    "`N` bots, two to a room",
		"rotate":     "replace the key, the invite and the SSH password",
	} {
		f.Lookup(name).Usage = help
	}
	f.IntVar(&a.fps, "fps", 30, "draw at most `N` frames a second")

	ssh := &a.host.sshConfig
	f.StringVar(&a.host.webURL, "web-url", "", "the https `URL` of a reverse proxy in front of the TCP port, for browsers")
	f.StringVar(&ssh.Address, "ssh", "", "also let guests play with plain ssh, on this TCP `ADDR`, as in :2222")
	f.StringVar(&ssh.AuthorizedKeys, "authorized-keys", "", "admit the SSH keys in this `FILE`, and no password")
	f.IntVar(&ssh.MaxGuests, "max-guests", sshd.DefaultMaxGuests, "admit at most `N` SSH guests; 0 admits none")

	f.StringVar(&a.traceFile, "trace", "", "sync the motion in this CSV `FILE`, with columns such as tick,id,x,y[,rotation]")
	f.Float64Var(&a.trace.Rate, "trace-rate", 0, "the trace's ticks or frames a second, in `HZ` (45 for a column named tick)")
	f.StringVar(&a.traceColumns, "trace-columns", "", "`PAIRS` that say which column is which, as in 'tick=frame,id=player,x=pos_x,y=pos_z'")
	f.Float64Var(&a.trace.Scale, "trace-scale", 0, "`N` pixels to one unit of the trace, as in 100 for metres")

	f.StringVar(&a.recordFile, "record", "", "record the run to this `FILE`, for replay; gzipped if it ends in .gz")
	a.recordLimit = defaultRecordLimit
	f.Var(&a.recordLimit, "record-limit", "stop recording when this host's recordings together reach this `SIZE`")
	f.BoolVar(&a.overwrite, "overwrite", false, "let --record replace an earlier recording, or write to a pipe")
}

// define adds the shooter's flags to the lab's commands, and adds the commands replay and scores.
func (a *app) define(flags *pflag.FlagSet, commands map[string]*lab.Command) {
	a.defineFlags(flags)
	const recordFlags, guestFlags = "record overwrite ", "web-url ssh authorized-keys "

	root := commands[""]
	root.Long = `A two-player co-op shooter in the terminal, synchronised over QUIC.

With no command it plays at once. Every flag can come from the environment too:
--log-level is GHOSTFIRE_LOG_LEVEL.`
	root.Example = `  ghostfire          play now, with a bot for a partner
  ghostfire join     take the bot's seat, from a second terminal
` + root.Example

	play := commands["play"]
	play.Short = "Play now, with a bot that gives up its seat when a partner joins"
	play.Example = `  ghostfire play
  ghostfire play --scenario boss
  ghostfire play --sync naive --link bad     see how it plays with naive netcode`
	play.Flags += recordFlags + "record-limit fps "
	host := commands["host"]
	host.Example += "\n  ghostfire host --ssh :2222                 the partner needs only ssh"
	host.Flags += recordFlags + guestFlags + "record-limit fps "
	commands["join"].Flags += recordFlags + "fps "

	serve := commands["serve"]
	serve.Flags += recordFlags + guestFlags + "record-limit fps max-guests "
	serve.Help["fps"] = "draw at most `N` frames a second for SSH guests"

	smoke := commands["smoke"]
	smoke.Flags += recordFlags
	smoke.Defaults["scenario"] = "tour"
	smoke.Example += " --scenario swarm"

	sim := commands["sim"]
	sim.Flags += recordFlags + "trace trace-rate trace-columns trace-scale "
	sim.Defaults["scenario"] = "swarm"
	sim.Help["watch"] += ", while the host's bots play"
	sim.Help["clients"] = "`N` clients: two players, then watchers"
	sim.Example = strings.NewReplacer(
		"--duration 10s --entity 2 --plot path.png --plot-axes xy", "--trace motion.csv --plot error.png",
		"10,15,20", "10,15,45",
	).Replace(sim.Example)

	commands["scores"] = &lab.Command{
		Use:   "scores",
		Short: "Print the best runs that this machine has hosted",
		Example: `  ghostfire scores
  ghostfire scores --difficulty hard --json`,
		Run: a.listScores, Flags: "difficulty ",
		Defaults: map[string]string{"difficulty": ""},
		Help:     map[string]string{"difficulty": "print only this `LEVEL`: easy, normal, hard"},
	}
	own := pflag.NewFlagSet("replay", pflag.ContinueOnError)
	own.BoolVar(&a.replay.Check, "check", false, "list every suspect, and exit 1 if there is one")
	own.StringVar(&a.replay.Client, "client", "", "show the client with this `NAME` (default: a client that had a desync, or the first)")
	// Unlike the --room of join, this one is a number.
	own.IntVar(&a.replay.Room, "room", 0, "show the room with this `NUMBER` (default: the client's)")
	commands["replay"] = &lab.Command{
		Use:   "replay FILE [FILE]",
		Short: "Step through a recording, with the host's state beside a client's view",
		Example: `  ghostfire sim --duration 10s --record run.jsonl.gz
  ghostfire replay run.jsonl.gz
  ghostfire replay run.jsonl.gz --check
  ghostfire replay run.jsonl.gz --at 225 --json
  ghostfire replay host.jsonl guest.jsonl`,
		Args: cobra.RangeArgs(1, 2), Run: a.runReplay, Flags: "at fps ", OwnFlags: own,
		Help: map[string]string{"at": "print the frame at this `TICK`, or at a time such as 5s, with its differences, and exit"},
	}
}

// checkFlags refuses values of the shooter's flags that are out of range, and flags that other flags would leave without
// effect. It also normalizes --web-url.
func (a *app) checkFlags() error {
	var urlErr error
	if a.host.webURL != "" {
		if a.host.webURL, urlErr = parseWebURL(a.host.webURL); urlErr != nil {
			urlErr = fmt.Errorf("--web-url %w", urlErr)
		}
	}
	return cmp.Or(
		urlErr,
		lab.InRange(a.App, "fps", a.fps, 1, maxFPS),
		lab.InRange(a.App, "max-guests", a.host.sshConfig.MaxGuests, 0, lab.MaxLimit),
		a.checkPositive("trace-rate", a.trace.Rate),
		a.checkPositive("trace-scale", a.trace.Scale),
		a.CheckAddress("ssh"),
		a.RefuseIf(!a.Active("ssh"), "authorized-keys", "without --ssh"),
		a.RefuseIf(a.Value("tcp") == "false", "web-url", "with --tcp=false"),
		a.RefuseIf(a.traceFile == "", "trace-rate trace-columns trace-scale", "without --trace"),
		a.RefuseIf(a.traceFile != "", "scenario difficulty entities clients", "with --trace, which replaces the game"),
	)
}

// checkPositive returns an error if a flag was given and its value is zero, negative or NaN.
func (a *app) checkPositive(flag string, value float64) error {
	if !a.Given(flag) || value > 0 {
		return nil
	}
	return fmt.Errorf("--%s is %v: it must be above 0", flag, value)
}

// byteSize is a flag's value such as 2GB or 500MiB.
type byteSize int64

// String and Type implement [pflag.Value].
func (s *byteSize) String() string { return humanize.Bytes(uint64(*s)) }
func (s *byteSize) Type() string   { return "size" }

// Set implements [pflag.Value]. It parses a positive size with an optional unit.
func (s *byteSize) Set(text string) error {
	size, err := humanize.ParseBytes(text)
	if err != nil || size == 0 || size > math.MaxInt64 {
		return errors.New("give a size above 0, such as 500MB or 2GB")
	}
	*s = byteSize(size)
	return nil
}
