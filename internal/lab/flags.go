package lab

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/server"
)

// defaultConnectTimeout lets an unreachable host be reported within five seconds.
const defaultConnectTimeout = 4500 * time.Millisecond

// options holds the value of every flag. A flag that the running command does not take keeps its default.
type options struct {
	name, room           string
	bot, watch, Headless bool

	scenario          string
	entities, clients int
	seed              uint64

	inviteFile, address, carrier, via, sshCommand string
	remote, printInvite                           bool
	server                                        server.Config

	maxRooms, maxClients, maxTestLoad            int
	duration, drain, connectTimeout, peerTimeout time.Duration

	seeds              int
	chaos, twice       bool
	requireTexts       []string
	best, baselineFile string

	Link       Link
	faultTexts []string

	profile, configFile string

	JSON                                                               bool
	logFile, logLevel, entity, at, plotFile, plotAxes, qlogDir, keyLog string
}

// defineFlags returns a set of all the flags, from which each command takes its own. It also fills in a.Choices.
func (a *App) defineFlags() *pflag.FlagSet {
	links := strings.Fields("lan 4g bad awful")
	a.Choices = map[string][]string{
		"sync": protocol.Profiles(), "link": links, "link-up": links, "link-down": links,
		"carrier": strings.Fields("auto udp tcp"), "plot-axes": strings.Fields("time xy"),
		"log-level": strings.Fields("trace debug info warn error disabled"),
	}
	f := pflag.NewFlagSet("all", pflag.ContinueOnError)
	f.StringVar(&a.name, "name", "", "your `NAME` in the game (default: your user name)")
	f.BoolVar(&a.bot, "bot", false, "let a bot play for you")
	f.BoolVar(&a.Headless, "headless", false, "draw nothing, and print a status line each second")

	a.defineSetupFlags(f)
	f.Uint64Var(&a.seed, "seed", 0, "seed all randomness with `N` (default: a random seed)")
	f.StringVar(&a.room, "room", "", "on a dedicated host, meet a friend in the room with this `NAME`")
	f.BoolVar(&a.watch, "watch", false, "watch, and take no seat")
	f.IntVar(&a.clients, "clients", a.Schema.Seats, fmt.Sprintf("`N` bots, %d to a room", a.Schema.Seats))

	f.StringVar(&a.server.Listen.Address, "listen", ":7777", "listen on this `ADDR`, on UDP and TCP")
	f.BoolVar(&a.server.Listen.TCP, "tcp", true, "also listen on TCP, for players whose network blocks UDP")
	f.StringVar(&a.server.Advertise, "advertise", "", "put this `HOST[:PORT]` in the invite")
	f.StringVar(&a.inviteFile, "invite-file", "", "read the invite from this `FILE`; or set "+a.variableFor("invite"))
	f.BoolVar(&a.printInvite, "print-invite", false, "print the invite, which is a secret, even when stdout is not a terminal")
	f.BoolVar(&a.server.Rotate, "rotate", false, "replace the key and the invite")
	f.BoolVar(&a.remote, "remote", false, "exit 2 if there is no invite, instead of testing a host on loopback")
	f.StringVar(&a.address, "address", "", "reach the host at this `HOST[:PORT]` or https URL, instead of the invite's address")
	f.StringVar(&a.carrier, "carrier", "auto", "reach the host over this `CARRIER`: udp, tcp, or auto for both, preferring udp")
	f.StringVar(&a.via, "via", "", "reach the host through your own ssh to this `DESTINATION`, as in user@server")
	f.StringVar(&a.sshCommand, "ssh-command", "ssh", "the `COMMAND` that --via runs, with arguments")

	limits := host.DefaultLimits()
	f.IntVar(&a.maxRooms, "max-rooms", limits.Players.Rooms, "admit at most `N` rooms of players, and as many rooms of smoke tests")
	f.IntVar(&a.maxClients, "max-clients", 0, fmt.Sprintf("admit at most `N` players and watchers, and as many smoke test bots (default %d, or fewer in crowded rooms)", limits.Players.Clients))
	f.IntVar(&a.maxTestLoad, "max-test-load", limits.SmokeTests.Load, "admit smoke tests up to `N` entities times clients; 0 admits none")
	f.DurationVar(&a.drain, "drain", 0, "on SIGTERM, admit no new players, and exit when the rooms are empty or this `TIME` is up")
	f.DurationVar(&a.connectTimeout, "connect-timeout", defaultConnectTimeout, "give up connecting after this `TIME`")
	f.DurationVar(&a.peerTimeout, "peer-timeout", 30*time.Second, "hold an absent player's seat while a partner plays on, or keep trying a silent host, for this `TIME`")

	f.DurationVar(&a.duration, "duration", 0, "stop after this `TIME`, as in 30s")
	f.IntVar(&a.seeds, "seeds", 1, "run `N` seeds, starting at --seed, on all cores")
	f.BoolVar(&a.chaos, "chaos", false, "give each seed random values for the flags that are not given, and shrink the failures")
	f.BoolVar(&a.twice, "twice", false, "run each seed twice, and fail if the two runs differ")
	f.StringArrayVar(&a.requireTexts, "require", nil, "fail unless this `CHECK` holds, as in 'rtt_ms<80' (repeatable)")
	f.StringVar(&a.best, "best", "", "find the passing run with the lowest `METRIC`, and print its settings")
	f.StringVar(&a.baselineFile, "baseline", "", "compare each metric with the earlier --json report in this `FILE`")

	f.StringVar(&a.Link.Both, "link", "", "emulate a `LINK`: lan, 4g, bad, awful, or netem syntax, as in 'delay 50ms 10ms loss 2%'")
	f.StringVar(&a.Link.Up, "link-up", "", "the `LINK` from client to host only")
	f.StringVar(&a.Link.Down, "link-down", "", "the `LINK` from host to client only")
	f.StringArrayVar(&a.faultTexts, "fault", nil, "inject a `FAULT`: outage@10s+5s, stall@10s+3s, lose-spawn@5s or corrupt@5s (repeatable)")

	f.StringVar(&a.profile, "sync", protocol.DefaultProfile, "sync `PROFILE`: "+a.choiceList("sync"))
	f.StringVar(&a.configFile, "config", "", "TOML `FILE` whose [network] table changes the profile's settings")
	for _, setting := range protocol.SettingTable() {
		switch name, help := flagName(setting.Name), "setting: "+setting.Help; {
		case setting.IsSwitch():
			f.Bool(name, false, help+" (=true or =false)")
		case setting.Choices != nil:
			a.Choices[name] = setting.Choices
			f.String(name, "", help+", a `WORD` of "+a.choiceList(name))
		default:
			f.String(name, "", help+" (`N`)")
		}
	}

	f.BoolVar(&a.JSON, "json", false, "print the result as one JSON object")
	f.StringVar(&a.plotFile, "plot", "", "plot the runs over time to this SVG or PNG `FILE`; with lists of settings or --best, plot error against bytes")
	f.StringVar(&a.plotAxes, "plot-axes", "time", "the `AXES` on which --plot draws --entity: time for x and y over time, or xy for its path")
	f.StringVar(&a.at, "at", "", "stop at this `TICK`, or at a time such as 5s, and print the host's state, each client's differences and the last messages")
	f.StringVar(&a.server.Metrics, "metrics", "", "serve /metrics, /healthz and /readyz over HTTP on this `ADDR`")
	f.StringVar(&a.logFile, "log-file", "", "append logs to this `FILE` as JSON, instead of to stderr")
	f.StringVar(&a.logLevel, "log-level", "info", "`LEVEL` of logs: "+a.choiceList("log-level"))
	f.StringVar(&a.entity, "entity", "", "at the log level trace, log only the messages about the entity with this `ID`")
	f.StringVar(&a.qlogDir, "qlog", "", "write QUIC's event log to this `DIR`, in a file for each connection")
	f.StringVar(&a.keyLog, "key-log", "", "append TLS keys to this `FILE`, for Wireshark; with a capture they reveal the invite")
	return f
}

// choiceList returns a flag's allowed values, separated by commas.
func (a *App) choiceList(flag string) string { return strings.Join(a.Choices[flag], ", ") }
