package cli

import (
	"cmp"
	"context"
	"math/rand/v2"
	"strconv"
	"strings"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"ghostfire/internal/engine/live"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/record"
	"ghostfire/internal/statefile"
	"ghostfire/transport"
)

type joinFlags struct {
	seat     seatFlags
	room     string
	invite   inviteFlags
	route    routeFlags
	link     linkFlags
	run      runFlags
	timeouts timeoutFlags
	observe  observeFlags
}

func (a *app) joinCommand() *cobra.Command {
	j := &joinFlags{}
	command := &cobra.Command{
		Use:   "join [INVITE]",
		Short: "Join a game",
		Long: "Join a game. With no invite it tries --invite-file, " + inviteVariable + " and the newest\n" +
			"host that you run on this machine, and then asks. The host chooses the scenario\nand the sync profile.",
		Example: `  ghostfire join
  ghostfire join 203.0.113.7:7777/CODE --room friday
  ghostfire join 203.0.113.7:7777/CODE --via me@server
  ghostfire join --watch
  ghostfire join --headless --bot --link 4g --duration 10s`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error { return a.join(command.Context(), j, args) },
	}
	flags := command.Flags()
	j.seat.register(flags)
	flags.StringVar(&j.room, "room", "", "on a dedicated host, meet a friend in the room with this `NAME`")
	flags.BoolVar(&j.seat.watch, "watch", false, "watch, and take no seat")
	flags.BoolVar(&j.seat.headless, "headless", false, "draw nothing, and print a status line a second")
	j.invite.register(flags)
	j.route.register(flags, transport.Auto)
	j.link.register(flags, "")
	j.run.register(flags, 0)
	j.observe.register(flags)
	j.observe.tap.register(flags)
	j.timeouts.register(flags, connectTimeout)
	return reporting(command)
}

func (a *app) join(ctx context.Context, j *joinFlags, args []string) error {
	clock := live.NewClock()
	requirements, runErr := j.run.requirements()
	network, linkErr := j.link.network(clock, j.run.duration, rand.Uint64())
	folder, folderErr := statefile.DefaultFolder()
	if err := cmp.Or(runErr, linkErr, folderErr, j.timeouts.check(), protocol.CheckName("room", j.room)); err != nil {
		return err
	}
	seatErr := a.checkSeat(&j.seat)
	invite, err := j.invite.find(args, func() (string, error) {
		if seatErr != nil {
			return "", seatErr // nobody should paste an invite only to be refused
		}
		return a.localOrAsk(folder, ctx.Done())
	})
	if err := cmp.Or(err, seatErr); err != nil {
		return err
	}
	route, err := a.route(&j.route, invite, 1, &j.timeouts)
	if err != nil {
		return err
	}
	observers, err := a.observe(ctx, &j.observe, observation{header: record.Header{Command: "join", Link: network.name}, now: clock, routine: zerolog.InfoLevel})
	if err != nil {
		return err
	}
	defer observers.close()
	a.log.Begin() // it tells why a client does not get in

	// The address is left out, so that the seat can be reached by another.
	_, code, _ := strings.Cut(invite.Reveal(), "/")
	key, claim, err := folder.SeatKey(code, j.room, j.seat.name, strconv.FormatBool(j.seat.watch))
	if err != nil {
		a.log.Debug().Err(err).Msg("the seat's token is not kept, so another process could not take it over")
	}
	player := j.timeouts.client(j.room, key.Token)
	player.Hello.Generation = key.Generation
	run, quit, err := a.sit(ctx, &seat{
		seatFlags: &j.seat, link: network.name, duration: j.run.duration, observers: observers, away: claim.Lend,
		config: live.ClientConfig{Client: player, Invite: *invite, Route: route, Clock: clock, Emulation: network.emulation, Faults: network.faults},
	})
	// A token that never had a seat must not be handed to the next join in place of one that has.
	neverSat := run == nil && claim != nil && !claim.Inherited
	if neverSat || quit && run != nil && err == nil {
		claim.Release()
	}
	if run != nil {
		a.conclude(run, requirements, err)
	}
	return err
}
