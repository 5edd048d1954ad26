package cli

import (
	"context"
	"crypto/rand"
	"fmt"

	"github.com/spf13/cobra"

	"ghostfire/internal/server/sshgate"
	"ghostfire/snapshot/admission"
	"ghostfire/transport"
)

func (a *app) playCommand() *cobra.Command {
	hostFlags, seat := &hostFlags{listen: "127.0.0.1:0"}, &seatFlags{}
	command := &cobra.Command{
		Use:   "play",
		Short: "Play now, with a bot that gives up its seat to a join",
		Example: `  ghostfire play
  ghostfire play --scenario boss
  ghostfire play --sync naive --link bad     feel what the netcode is for`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return a.hostAndPlay(command.Context(), "play", hostFlags, seat)
		},
	}
	seat.register(command.Flags())
	hostFlags.register(command.Flags(), "also write the invite to this `FILE`")
	return reporting(command)
}

func (a *app) hostCommand() *cobra.Command {
	hostFlags, seat := &hostFlags{}, &seatFlags{}
	command := &cobra.Command{
		Use:   "host",
		Short: "Play, and let a partner join from another machine",
		Example: `  ghostfire host
  ghostfire host --advertise game.example.org
  ghostfire host --ssh :2222                 the partner needs only ssh`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return a.hostAndPlay(command.Context(), "host", hostFlags, seat)
		},
	}
	hostFlags.registerReachable(command.Flags())
	seat.register(command.Flags())
	hostFlags.register(command.Flags(), "also write the invite to this `FILE`")
	return reporting(command)
}

// hostAndPlay starts a host with one room. The player is an ordinary client of it.
func (a *app) hostAndPlay(ctx context.Context, command string, flags *hostFlags, seatFlags *seatFlags) error {
	s, err := flags.prepare()
	if err != nil {
		return err
	}
	if err := a.checkSeat(seatFlags); err != nil {
		return err
	}
	// A new identity each time, so that an invite dies with its game.
	s.config.Listen.Identity = transport.NewIdentity()
	s.config.Host.OneRoom, s.config.Host.Game.Lobby = true, command == "host"
	defer s.stop()
	if err := s.start(a, command); err != nil {
		return err
	}
	ssh, err := s.startSSH(a, seatFlags.fps, func() (string, error) { return sshgate.NewPassword(), nil })
	if err != nil {
		return err
	}
	if err := s.publish(); err != nil {
		return err
	}
	run, _, err := a.sit(ctx, &seat{
		seatFlags: seatFlags, hello: admission.Hello{Token: rand.Text()}, invite: s.host.LocalInvite(), inviteLines: s.inviteLines(command, ssh),
		clock: s.config.Clock, network: network{faults: s.network.faults}, timeouts: flags.timeouts, run: flags.run, observers: s.observers,
	})
	if run != nil {
		s.describe(run)
		a.conclude(run, s.requirements, err)
	}
	return err
}

// inviteLines is what the lobby shows.
func (s *hosting) inviteLines(command string, ssh *sshAccess) []string {
	lines := []string{joinCommand + s.invite.Reveal()}
	switch {
	case command == "play":
		reach := "That works on this machine only."
		if s.findable {
			reach += " As the same user, `ghostfire join` is enough."
		}
		lines = append(lines, "", reach, "For a partner elsewhere, start with `ghostfire host`.")
	case s.advertise == "" && s.host.Addr().Addr().IsLoopback():
		lines = append(lines, "", "That works on this machine only, for any of its users.")
	case s.private:
		lines = append(lines, "", "That address is private. For a partner on another network, host with", "--advertise and your public address, or have them join with --address.")
	}
	if ssh == nil {
		return lines
	}
	with := "with a key from --authorized-keys"
	if ssh.password != "" {
		with = "password: " + ssh.password
	}
	return append(lines, "", fmt.Sprintf("Or: %s   %s", ssh.command, with), "Host key: "+ssh.fingerprint)
}
