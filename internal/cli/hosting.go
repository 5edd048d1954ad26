package cli

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/rs/zerolog"
	"github.com/spf13/pflag"

	"ghostfire/internal/server/statefile"
	"ghostfire/snapshot"
	"ghostfire/snapshot/host"
	"ghostfire/snapshot/live"
	"ghostfire/snapshot/report"
	"ghostfire/transport"
	"ghostfire/world"
)

const (
	joinCommand = "ghostfire join "
	stateHint   = "point XDG_STATE_HOME at a folder that can be written"
)

// hostFlags are those of every command that hosts for people.
type hostFlags struct {
	listen, advertise, inviteFile string
	ssh                           sshFlags
	setupFlags
}

// registerReachable adds the flags of a host that other machines can reach.
func (h *hostFlags) registerReachable(flags *pflag.FlagSet) {
	flags.StringVar(&h.listen, "listen", ":7777", "listen on this UDP `ADDR`")
	flags.StringVar(&h.advertise, "advertise", "", "put this `HOST[:PORT]` in the invite")
	h.ssh.register(flags)
}

func (h *hostFlags) register(flags *pflag.FlagSet, inviteHelp string) {
	flags.StringVar(&h.inviteFile, "invite-file", "", inviteHelp)
	h.setupFlags.register(flags, setup{scenario: world.Campaign, connect: connectTimeout})
}

// hosting is a host that a command is about to start, or has started.
type hosting struct {
	*hostFlags
	config       live.HostConfig
	network      network
	requirements []report.Requirement
	observers    *observers

	host     *live.Host
	invite   transport.Invite
	private  bool
	findable bool // a plain join finds it
	undo     []func()
}

// prepare checks every flag, and opens nothing.
func (h *hostFlags) prepare() (*hosting, error) {
	s := &hosting{hostFlags: h, config: live.HostConfig{Clock: live.NewClock()}}
	game, err := h.game.config()
	if err != nil {
		return nil, err
	}
	settings, _, err := h.sync.resolve(h.sync.profile)
	if err != nil {
		return nil, err
	}
	if s.requirements, err = h.run.requirements(); err != nil {
		return nil, err
	}
	if s.network, err = h.link.network(s.config.Clock, h.run.duration, game.Seed); err != nil {
		return nil, err
	}
	if err := checkAddress("--listen", h.listen); err != nil {
		return nil, err
	}
	s.config.Host = host.Config{
		Name: rand.Text(), Program: programVersion(), Game: game, Settings: settings[0], SeatHold: h.timeouts.peer, Limits: host.DefaultLimits(),
	}
	s.config.Listen = transport.ListenConfig{Address: h.listen, Emulation: s.network.emulation}
	return s, h.timeouts.check()
}

// start listens. Each of the extra observers hears the host's events too. Call stop even after an error.
func (s *hosting) start(a *app, command string, extra ...func(*host.Who, snapshot.Event)) (err error) {
	config := &s.config
	how := observation{header: header(command, config.Host.Game, config.Host.Settings, s.network.name), now: config.Clock, routine: zerolog.InfoLevel}
	how.header.Host = config.Host.Name
	if s.observers, err = a.observe(&s.observe, how); err != nil {
		return err
	}
	s.undo = append(s.undo, s.observers.close)
	config.Host.Observe = func(who *host.Who, event snapshot.Event) {
		s.observers.host(who, event)
		for _, observe := range extra {
			observe(who, event)
		}
	}
	config.Crashing = a.restoreTerminal
	config.Listen.Refused = func(_ net.Addr, why error) { config.Host.Observe(&host.Who{}, &host.Refused{Reason: why.Error()}) }
	if s.host, err = live.StartHost(*config); err != nil {
		return networkError{err}
	}
	s.undo = append(s.undo, s.host.Close)

	address, private, err := transport.Advertise(s.advertise, os.Getenv("SSH_CONNECTION"), s.host.Addr())
	if err != nil {
		return fmt.Errorf("--advertise: %w", err)
	}
	s.invite, s.private = config.Listen.Identity.Invite(address), private
	claim, err := a.folder.Announce(s.host.LocalInvite().Reveal())
	if s.undo, s.findable = append(s.undo, claim.Release), err == nil; err != nil {
		a.logging.Warn().Err(err).Msg("a plain `ghostfire join` will not find this host: give it the invite")
	}
	return nil
}

// publish writes the invite to its file, once everything listens.
func (s *hosting) publish() error {
	if s.inviteFile == "" {
		return nil
	}
	if err := statefile.WriteSecret(s.inviteFile, s.invite.Reveal()); err != nil {
		return fmt.Errorf("--invite-file: %w", err)
	}
	return nil
}

func (s *hosting) stop() {
	for _, undo := range slices.Backward(s.undo) {
		undo()
	}
}

// describe fills in what a run's report says of this host.
func (s *hosting) describe(run *report.Run) {
	config := &s.config.Host
	run.Sync, run.Settings, run.Link = config.Settings.Profile, config.Settings.Values(), s.network.name
	run.Scenario, run.Seed, run.Target = config.Game.Scenario.String(), config.Game.Seed, s.host.Addr().String()
	s.host.Stats().Report(run.Metrics)
}

// checkAddress refuses what no machine could listen on, so that it counts as a bad flag.
func checkAddress(flag, address string) error {
	_, port, err := net.SplitHostPort(address)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	if err != nil {
		return fmt.Errorf("%s is %q: write HOST:PORT or :PORT, with a port up to 65535", flag, address)
	}
	return nil
}

// within returns a context that also ends after a duration, unless that is 0.
func within(ctx context.Context, duration time.Duration) (context.Context, context.CancelFunc) {
	if duration == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, duration)
}
