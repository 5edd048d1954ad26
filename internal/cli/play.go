package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"

	"github.com/spf13/cobra"

	"ghostfire/internal/engine/live"
	"ghostfire/internal/server"
	"ghostfire/internal/shooter"
	"ghostfire/internal/statefile"
	"ghostfire/world"
)

func (a *app) playCommand() *cobra.Command {
	h := &hosting{}
	h.config.Listen.Address = "127.0.0.1:0"
	return a.playingOn(h, &cobra.Command{
		Use:   "play",
		Short: "Play now, with a bot that gives up its seat to a join",
		Example: `  ghostfire play
  ghostfire play --scenario boss
  ghostfire play --sync naive --link bad     feel what the netcode is for`,
	})
}

func (a *app) hostCommand() *cobra.Command {
	h := &hosting{}
	command := &cobra.Command{
		Use:   "host",
		Short: "Play, and let a partner join from another machine",
		Example: `  ghostfire host
  ghostfire host --advertise game.example.org
  ghostfire host --ssh :2222                 the partner needs only ssh`,
	}
	h.registerReachable(command.Flags())
	return a.playingOn(h, command)
}

// playingOn completes a command that plays on a host of its own.
func (a *app) playingOn(h *hosting, command *cobra.Command) *cobra.Command {
	name := command.Name() // before the bare command takes the program's
	player := &seatFlags{}
	player.register(command.Flags())
	h.register(command.Flags(), "also write the invite to this `FILE`")
	command.Args = cobra.NoArgs
	command.RunE = func(command *cobra.Command, _ []string) error {
		return a.hostAndPlay(command.Context(), name, h, player)
	}
	return reporting(command)
}

// hostAndPlay starts a host with one room. The player is an ordinary client of it.
func (a *app) hostAndPlay(ctx context.Context, command string, h *hosting, player *seatFlags) error {
	folder, folderErr := statefile.DefaultFolder()
	if err := cmp.Or(h.prepare(), a.checkSeat(player), folderErr); err != nil {
		return err
	}
	h.config.Folder = folder
	h.config.Host.OneRoom = true
	h.config.StartMode = world.StartAfterCountdown
	if command == "host" {
		h.config.StartMode = world.StartInLobby
	}
	h.config.SSH.FPS = player.fps
	var tuner *shooter.Tuner
	if command == "play" {
		tuner = shooter.NewTuner(&h.config.HostConfig, h.network.name)
	}
	return h.withServer(ctx, a, command, func(ctx context.Context, s *server.Server) error {
		// A recording is judged by the one profile in its header.
		if tuner != nil && h.observe.record == "" {
			tuner.Retune = s.SetProfile
		}
		run, _, err := a.sit(ctx, &seat{
			seatFlags: player, tuner: tuner, inviteLines: inviteLines(command, s, h.config.Advertise != ""), duration: h.run.duration, observers: h.observers, keeper: s.Scores,
			config: live.ClientConfig{Client: h.timeouts.client("", rand.Text()), Invite: s.LocalInvite(), Clock: h.config.Clock, Faults: h.network.faults},
		})
		if run != nil {
			s.Describe(run, h.network.name)
			a.conclude(run, h.requirements, err)
		}
		return err
	})
}

// inviteLines is what the lobby shows.
func inviteLines(command string, s *server.Server, advertised bool) []string {
	lines := append([]string{joinCommand + s.Invite.Reveal()}, browserLines(s)...)
	switch {
	case command == "play":
		reach := "That works on this machine only."
		if s.Findable {
			reach += " As the same user, `ghostfire join` is enough."
		}
		lines = append(lines, "", reach, "For a partner elsewhere, start with `ghostfire host`.")
	case !advertised && s.Addr().Addr().IsLoopback():
		lines = append(lines, "", "That works on this machine only, for any of its users.")
	case s.Private:
		lines = append(lines, "", "That address is private. For a partner on another network, host with", "--advertise and your public address, or have them join with --address.")
	}
	if s.NoTCP != nil {
		lines = append(lines, "", "The TCP port is not free, so only UDP gets in.")
	} else if s.WebURL != "" {
		lines = append(lines, "", "Where UDP is blocked, add: --address "+s.WebURL)
	}
	if s.SSH.Command == "" {
		return lines
	}
	with := "with a key from --authorized-keys"
	if s.SSH.Password != "" {
		with = "password: " + s.SSH.Password
	}
	return append(lines, "", fmt.Sprintf("Or: %s   %s", s.SSH.Command, with), "Host key: "+s.SSH.Fingerprint)
}
