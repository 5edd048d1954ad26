package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"strconv"
	"time"

	"github.com/rs/zerolog"
	"github.com/spf13/pflag"

	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/live"
	"ghostfire/internal/engine/measure"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/server"
	"ghostfire/internal/shooter"
	"ghostfire/internal/sshd"
	"ghostfire/world"
)

const joinCommand = "ghostfire join "

// hosting is the flags of a command that hosts for people, and what they come to.
type hosting struct {
	setupFlags
	config       server.Config // flags set some of it, and prepare adds the game
	network      network
	requirements []measure.Requirement
	observers    *observers
}

// registerReachable adds the flags of a host that other machines can reach.
func (h *hosting) registerReachable(flags *pflag.FlagSet) {
	flags.StringVar(&h.config.Listen.Address, "listen", ":7777", "listen on this `ADDR`, on UDP and TCP")
	flags.StringVar(&h.config.WebURL, "web-url", "", "the https `URL` of a reverse proxy in front of the TCP port, for the browser's link")
	flags.StringVar(&h.config.Advertise, "advertise", "", "put this `HOST[:PORT]` in the invite")
	flags.StringVar(&h.config.SSH.Address, "ssh", "", "also let guests play with plain ssh, on this TCP `ADDR`, as in :2222")
	flags.StringVar(&h.config.SSH.AuthorizedKeys, "authorized-keys", "", "admit the SSH keys in this `FILE`, and no password")
	h.config.SSH.MaxGuests = sshd.DefaultMaxGuests
}

func (h *hosting) register(flags *pflag.FlagSet, inviteHelp string) {
	flags.StringVar(&h.config.InviteFile, "invite-file", "", inviteHelp)
	flags.BoolVar(&h.config.Listen.TCP, "tcp", true, "also listen on TCP, for players whom UDP does not reach")
	h.observe.recordLimit = defaultRecordLimit
	flags.Var(&h.observe.recordLimit, "record-limit", "stop recording when this host's recordings together reach this `SIZE`")
	h.observe.tap.register(flags)
	h.setupFlags.register(flags, setup{scenario: world.Campaign, connect: connectTimeout})
}

// prepare checks the flags of the game and its port, and opens nothing.
func (h *hosting) prepare() error {
	h.config.Clock = live.NewClock()
	setup, gameErr := h.game.setup()
	settings, _, syncErr := h.sync.resolve(h.sync.profile)
	var runErr, linkErr error
	h.requirements, runErr = h.run.requirements()
	h.network, linkErr = h.link.network(h.config.Clock, h.run.duration, setup.Seed)
	if err := cmp.Or(gameErr, syncErr, runErr, linkErr, checkAddress("--listen", h.config.Listen.Address), h.timeouts.check(), h.readWebURL()); err != nil {
		return err
	}
	h.config.Host = host.Config{
		Name: rand.Text(), Program: programVersion(), Schema: shooter.Schema, Setup: setup, Settings: settings[0], SeatHold: h.timeouts.peer,
	}
	h.config.Listen.Emulation = h.network.emulation
	h.config.SSH.Client = h.timeouts.client("", "")
	return nil
}

func (h *hosting) readWebURL() (err error) {
	if h.config.WebURL == "" {
		return nil
	}
	if !h.config.Listen.TCP {
		return errors.New("--web-url has no effect with --tcp=false")
	}
	h.config.WebURL, err = server.ParseWebURL(h.config.WebURL)
	if err != nil {
		return fmt.Errorf("--web-url %w", err)
	}
	return nil
}

// withServer calls run while a prepared server is up. Its context also ends if a part of the server fails.
func (h *hosting) withServer(ctx context.Context, a *app, command string, run func(context.Context, *server.Server) error) (err error) {
	config := h.config
	if err := checkOptionalPorts(config); err != nil {
		return err
	}
	how := observation{header: header(command, config.Host.Setup, config.Host.Settings, h.network.name), now: config.Clock, routine: zerolog.InfoLevel}
	how.header.Host = config.Host.Name
	how.hosting = true
	how.restarts = config.KeepKeys
	h.observers, err = a.observe(ctx, &h.observe, how)
	if err != nil {
		return err
	}
	defer h.observers.close()
	config.Host.Observe = func(who *host.Source, event protocol.Event) {
		h.observers.host(who, event)
		if own := h.config.Host.Observe; own != nil {
			own(who, event)
		}
	}
	config.SSH.Observe = h.observers.logs.Client
	config.Losses = h.observers.losses
	config.Listen.Tap = a.tap.Tap
	config.Log = a.log.Logger
	config.Crashing = a.beforeCrash
	s, err := server.Start(config)
	if err != nil {
		return explainStart(err)
	}
	defer s.Close()
	a.log.Begin()
	h.observers.begin()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		select {
		case err := <-s.Failed():
			cancel(networkError{err})
		case <-ctx.Done():
		}
	}()
	err = run(ctx, s)
	if failure, failed := errors.AsType[networkError](context.Cause(ctx)); failed {
		return failure
	}
	return err
}

// explainStart names the flag at fault, and marks the failures of the network.
func explainStart(err error) error {
	switch {
	case errors.As(err, &server.PortError{}):
		return networkError{err}
	case errors.As(err, &server.MetricsError{}):
		return networkError{fmt.Errorf("--metrics: %w", err)}
	case errors.As(err, &server.AdvertiseError{}):
		return fmt.Errorf("--advertise: %w", err)
	case errors.As(err, &server.InviteFileError{}):
		return fmt.Errorf("--invite-file: %w", err)
	}
	return err
}

func checkOptionalPorts(config server.Config) (err error) {
	if config.Metrics != "" {
		err = checkAddress("--metrics", config.Metrics)
	}
	if config.SSH.Address != "" {
		return cmp.Or(err, checkAddress("--ssh", config.SSH.Address))
	}
	if config.SSH.AuthorizedKeys != "" {
		return cmp.Or(err, errors.New("--authorized-keys has no effect without --ssh"))
	}
	return err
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
