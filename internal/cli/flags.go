package cli

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/pflag"

	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/lab"
	"ghostfire/internal/record"
	"ghostfire/internal/server"
	"ghostfire/internal/sshd"
	"ghostfire/internal/trace"
)

const (
	// defaultConnectTimeout lets an unreachable host be reported within five seconds.
	defaultConnectTimeout = 4500 * time.Millisecond
	// defaultRecordLimit leaves room on the smallest server disks that are commonly rented.
	defaultRecordLimit = 2 * humanize.GByte
)

// options holds the value of every flag. A flag that the running command does not take keeps its default.
type options struct {
	name, room           string
	bot, watch, headless bool
	fps                  int

	scenario, difficulty string
	entities, clients    int
	seed                 uint64

	inviteFile, address, carrier, via, sshCommand string
	remote, printInvite                           bool
	server                                        server.Config

	maxRooms, maxClients, maxTestLoad            int
	duration, drain, connectTimeout, peerTimeout time.Duration

	seeds              int
	chaos, twice       bool
	requireTexts       []string
	best, baselineFile string

	traceFile, traceColumns string
	trace                   trace.Options

	link       lab.Link
	faultTexts []string

	profile, configFile string

	json, overwrite                                                  bool
	logFile, logLevel, entity, plotFile, recordFile, qlogDir, keyLog string
	recordLimit                                                      byteSize

	at     string
	replay record.ReplayOptions
}

// define returns a set of all the flags, from which each command takes its own.
func (o *options) define() *pflag.FlagSet {
	f := pflag.NewFlagSet("all", pflag.ContinueOnError)
	f.StringVar(&o.name, "name", "", "your `NAME` in the game (default: your user name)")
	f.BoolVar(&o.bot, "bot", false, "let a bot fly your ship")
	f.BoolVar(&o.headless, "headless", false, "draw nothing, and print a status line each second")
	f.IntVar(&o.fps, "fps", 30, "draw at most `N` frames a second")

	f.StringVar(&o.scenario, "scenario", "campaign", "`NAME` of the game: "+choiceList("scenario"))
	f.StringVar(&o.difficulty, "difficulty", "normal", "`LEVEL` of campaign and boss: "+choiceList("difficulty"))
	f.IntVar(&o.entities, "entities", 50, "`N` enemies in a swarm")
	f.Uint64Var(&o.seed, "seed", 0, "seed all randomness with `N` (default: a random seed)")
	f.StringVar(&o.room, "room", "", "on a dedicated host, meet a friend in the room with this `NAME`")
	f.BoolVar(&o.watch, "watch", false, "watch, and take no seat")
	f.IntVar(&o.clients, "clients", 2, "`N` bots, two to a room")

	f.StringVar(&o.server.Listen.Address, "listen", ":7777", "listen on this `ADDR`, on UDP and TCP")
	f.BoolVar(&o.server.Listen.TCP, "tcp", true, "also listen on TCP, for players whose network blocks UDP")
	f.StringVar(&o.server.Advertise, "advertise", "", "put this `HOST[:PORT]` in the invite")
	f.StringVar(&o.server.WebURL, "web-url", "", "the https `URL` of a reverse proxy in front of the TCP port, for browsers")
	f.StringVar(&o.server.SSH.Address, "ssh", "", "also let guests play with plain ssh, on this TCP `ADDR`, as in :2222")
	f.StringVar(&o.server.SSH.AuthorizedKeys, "authorized-keys", "", "admit the SSH keys in this `FILE`, and no password")
	f.StringVar(&o.inviteFile, "invite-file", "", "read the invite from this `FILE`; or set "+inviteVariable)
	f.BoolVar(&o.printInvite, "print-invite", false, "print the invite, which is a secret, even when stdout is not a terminal")
	f.BoolVar(&o.server.Rotate, "rotate", false, "replace the key, the invite and the SSH password")
	f.BoolVar(&o.remote, "remote", false, "exit 2 if there is no invite, instead of testing a host on loopback")
	f.StringVar(&o.address, "address", "", "reach the host at this `HOST[:PORT]` or https URL, instead of the invite's address")
	f.StringVar(&o.carrier, "carrier", "auto", "reach the host over this `CARRIER`: udp, tcp, or auto for both, preferring udp")
	f.StringVar(&o.via, "via", "", "reach the host through your own ssh to this `DESTINATION`, as in user@server")
	f.StringVar(&o.sshCommand, "ssh-command", "ssh", "the `COMMAND` that --via runs, with arguments")

	limits := host.DefaultLimits()
	f.IntVar(&o.maxRooms, "max-rooms", limits.Players.Rooms, "admit at most `N` rooms of players, and as many rooms of smoke tests")
	f.IntVar(&o.maxClients, "max-clients", 0, fmt.Sprintf("admit at most `N` players and watchers, and as many smoke test bots (default %d, or fewer in crowded rooms)", limits.Players.Clients))
	f.IntVar(&o.server.SSH.MaxGuests, "max-guests", sshd.DefaultMaxGuests, "admit at most `N` SSH guests; 0 admits none")
	f.IntVar(&o.maxTestLoad, "max-test-load", limits.SmokeTests.Load, "admit smoke tests up to `N` entities times clients; 0 admits none")
	f.DurationVar(&o.drain, "drain", 0, "on SIGTERM, admit no new players, and exit when the rooms are empty or this `TIME` is up")
	f.DurationVar(&o.connectTimeout, "connect-timeout", defaultConnectTimeout, "give up connecting after this `TIME`")
	f.DurationVar(&o.peerTimeout, "peer-timeout", 30*time.Second, "hold an absent player's seat while a partner plays on, or keep trying a silent host, for this `TIME`")

	f.DurationVar(&o.duration, "duration", 0, "stop after this `TIME`, as in 30s")
	f.IntVar(&o.seeds, "seeds", 1, "run `N` seeds, starting at --seed, on all cores")
	f.BoolVar(&o.chaos, "chaos", false, "give each seed random values for the flags that are not given, and shrink the failures")
	f.BoolVar(&o.twice, "twice", false, "run each seed twice, and fail if the two runs differ")
	f.StringArrayVar(&o.requireTexts, "require", nil, "fail unless this `CHECK` holds, as in 'rtt_ms<80' (repeatable)")
	f.StringVar(&o.best, "best", "", "find the passing run with the lowest `METRIC`, and print its settings")
	f.StringVar(&o.baselineFile, "baseline", "", "compare each metric with the earlier --json report in this `FILE`")
	f.BoolVar(&o.replay.Check, "check", false, "list every suspect, and exit 1 if there is one")

	f.StringVar(&o.traceFile, "trace", "", "sync the motion in this CSV `FILE`, with columns such as tick,id,x,y[,rotation]")
	f.Float64Var(&o.trace.Rate, "trace-rate", 0, "the trace's ticks or frames a second, in `HZ` (45 for a column named tick)")
	f.StringVar(&o.traceColumns, "trace-columns", "", "`PAIRS` that say which column is which, as in 'tick=frame,id=player,x=pos_x,y=pos_z'")
	f.Float64Var(&o.trace.Scale, "trace-scale", 0, "`N` pixels to one unit of the trace, as in 100 for metres")

	f.StringVar(&o.link.Both, "link", "", "emulate a `LINK`: lan, 4g, bad, awful, or netem syntax, as in 'delay 50ms 10ms loss 2%'")
	f.StringVar(&o.link.Up, "link-up", "", "the `LINK` from client to host only")
	f.StringVar(&o.link.Down, "link-down", "", "the `LINK` from host to client only")
	f.StringArrayVar(&o.faultTexts, "fault", nil, "inject a `FAULT`: outage@10s+5s, stall@10s+3s, lose-spawn@5s or corrupt@5s (repeatable)")

	f.StringVar(&o.profile, "sync", protocol.DefaultProfile, "sync `PROFILE`: "+choiceList("sync"))
	f.StringVar(&o.configFile, "config", "", "TOML `FILE` whose [network] table changes the profile's settings")
	for _, setting := range protocol.SettingTable() {
		switch name, help := lab.FlagName(setting.Name), "setting: "+setting.Help; {
		case setting.IsSwitch():
			f.Bool(name, false, help+" (=true or =false)")
		case setting.Choices != nil:
			f.String(name, "", help+", a `WORD` of "+choiceList(name))
		default:
			f.String(name, "", help+" (`N`)")
		}
	}

	f.BoolVar(&o.json, "json", false, "print the result as one JSON object")
	f.StringVar(&o.plotFile, "plot", "", "plot the runs over time to this SVG or PNG `FILE`; with lists of settings or --best, plot error against bytes")
	f.StringVar(&o.at, "at", "", "print the frame at this `TICK`, or at a time such as 5s, with its differences, and exit")
	f.StringVar(&o.replay.Client, "client", "", "show the client with this `NAME` (default: a client that had a desync, or the first)")
	f.StringVar(&o.server.Metrics, "metrics", "", "serve /metrics, /healthz and /readyz over HTTP on this `ADDR`")
	f.StringVar(&o.logFile, "log-file", "", "append logs to this `FILE` as JSON, instead of to stderr")
	f.StringVar(&o.logLevel, "log-level", "info", "`LEVEL` of logs: "+choiceList("log-level"))
	f.StringVar(&o.entity, "entity", "", "at the log level trace, log only the messages about the entity with this `ID`")
	f.StringVar(&o.recordFile, "record", "", "record the run to this `FILE`, for replay; gzipped if it ends in .gz")
	o.recordLimit = defaultRecordLimit
	f.Var(&o.recordLimit, "record-limit", "stop recording when this host's recordings together reach this `SIZE`")
	f.BoolVar(&o.overwrite, "overwrite", false, "let --record replace an earlier recording, or write to a pipe")
	f.StringVar(&o.qlogDir, "qlog", "", "write QUIC's event log to this `DIR`, in a file for each connection")
	f.StringVar(&o.keyLog, "key-log", "", "append TLS keys to this `FILE`, for Wireshark; with a capture they reveal the invite")
	return f
}

// choices holds the values of the flags that take one of a few words, for help, checks and shell completion.
// settingFlags lists the flags of the sync settings.
var choices, settingFlags = func() (map[string][]string, string) {
	links := strings.Fields("lan 4g bad awful")
	choices := map[string][]string{
		"scenario": scenarioNames(), "difficulty": difficultyNames, "sync": protocol.Profiles(), "link": links, "link-up": links, "link-down": links,
		"carrier": strings.Fields("auto udp tcp"), "log-level": strings.Fields("trace debug info warn error disabled"),
	}
	var names string
	for _, setting := range protocol.SettingTable() {
		name := lab.FlagName(setting.Name)
		names += " " + name
		choices[name] = setting.Choices
	}
	return choices, names
}()

// choiceList returns a flag's allowed values, separated by commas.
func choiceList(flag string) string { return strings.Join(choices[flag], ", ") }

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
