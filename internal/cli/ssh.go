package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"ghostfire/internal/game/play"
	"ghostfire/internal/server/sshgate"
	"ghostfire/internal/server/statefile"
	"ghostfire/render/term"
	"ghostfire/snapshot"
	"ghostfire/snapshot/admission"
	"ghostfire/snapshot/client"
	"ghostfire/snapshot/live"
)

// sshFlags let guests in with nothing installed.
type sshFlags struct{ address, authorizedKeys string }

func (s *sshFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&s.address, "ssh", "", "also let guests play with plain ssh, on this TCP `ADDR`, as in :2222")
	flags.StringVar(&s.authorizedKeys, "authorized-keys", "", "admit the SSH keys in this `FILE`, and no password")
}

// sshAccess is how a guest gets in.
type sshAccess struct{ command, password, fingerprint string }

// startSSH opens the SSH port, if the flags ask for it. Its password comes from newPassword.
func (s *hosting) startSSH(a *app, fps int, newPassword func() (string, error)) (access *sshAccess, err error) {
	if s.ssh.address == "" {
		if s.ssh.authorizedKeys != "" {
			return nil, errors.New("--authorized-keys has no effect without --ssh")
		}
		return nil, nil
	}
	if err := checkAddress("--ssh", s.ssh.address); err != nil {
		return nil, err
	}
	access = &sshAccess{}
	if s.ssh.authorizedKeys == "" {
		if access.password, err = newPassword(); err != nil {
			return nil, err
		}
	}
	gate, err := sshgate.Listen(sshgate.Config{
		Address: s.ssh.address, HostKeyFile: a.folder.Path("ssh_host_key"), AuthorizedKeysFile: s.ssh.authorizedKeys,
		Password: access.password, Log: a.logging.Logger,
		Play: func(ctx context.Context, guest sshgate.Guest) error { return s.playAsGuest(ctx, guest, fps) },
	})
	if _, ok := errors.AsType[*net.OpError](err); ok {
		return nil, networkError{err}
	} else if pathErr, ok := errors.AsType[*fs.PathError](err); ok && pathErr.Path != s.ssh.authorizedKeys {
		return nil, fmt.Errorf("%w; %s", err, stateHint)
	} else if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	served := make(chan struct{})
	go func() {
		defer close(served)
		if err := gate.Serve(ctx); err != nil {
			a.logging.Error().Err(err).Msg("the SSH port has closed")
		}
	}()
	s.undo = append(s.undo, func() {
		cancel()
		<-served
	})
	bound := gate.Addr().(*net.TCPAddr)
	name, _, _ := net.SplitHostPort(s.invite.Address)
	if !bound.IP.IsUnspecified() && s.advertise == "" {
		name = bound.IP.String()
	}
	access.command, access.fingerprint = "ssh -p "+strconv.Itoa(bound.Port)+" NAME@"+name, gate.Fingerprint()
	return access, nil
}

// playAsGuest makes an SSH guest an ordinary client of the host. NAME+ROOM names a room, and the name watch takes no seat.
func (s *hosting) playAsGuest(ctx context.Context, guest sshgate.Guest, fps int) error {
	name, room, _ := strings.Cut(guest.Name, "+")
	if err := errors.Join(admission.CheckName("name", name), admission.CheckName("room", room)); err != nil {
		return err
	}
	terminal, err := term.OpenRemote(guest.Terminal)
	if err != nil {
		return err
	}
	game := play.New(live.ClientConfig{
		Invite: s.host.LocalInvite(), Clock: s.config.Clock, Crashing: s.config.Crashing,
		Client: client.Config{
			Hello:          admission.Hello{Name: name, Room: room, Watch: name == "watch", Token: rand.Text()},
			ConnectTimeout: s.timeouts.connect, PeerTimeout: s.timeouts.peer,
			Observe: func(event snapshot.Event) { s.observers.logs.Client(name, event) },
		},
	}, nil)
	game.Client().Start()
	defer game.Client().Close(true)
	if err := game.Show(ctx, terminal, fps); err != nil {
		return err
	}
	return cmp.Or(game.Client().Err(), ctx.Err()) // the gate tells a guest that the host has stopped
}

// keptPassword returns the SSH password in a file, which it makes if it is missing.
func keptPassword(path string) (string, error) {
	kept, err := os.ReadFile(path)
	if password := strings.TrimSpace(string(kept)); err == nil && password != "" {
		return password, nil
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("cannot read the SSH password: %w", err)
	}
	password := sshgate.NewPassword()
	return password, statefile.WriteSecret(path, password)
}
