package lab

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/anmitsu/go-shlex"

	"ghostfire/internal/statefile"
	"ghostfire/transport"
)

const maxInviteBytes = 4 << 10

// inviteHint says, for an error message, how to give an invite.
func (a *App) inviteHint() string {
	return "give one as an argument, with --invite-file or in " + a.variableFor("invite")
}

// findInvite returns the first invite that it finds in the command's argument, --invite-file, the environment and the
// result of fallback, with --address applied. It returns nil if there is no invite and fallback is nil. A source that
// is set but empty is an error, so that a script whose secret is missing does not test a different host.
func (a *App) findInvite(fallback func() (string, error)) (*transport.Invite, error) {
	source, fileVariable := a.variableFor("invite"), a.variableFor("invite-file")
	text, inEnvironment := os.LookupEnv(source)
	_, fileVariableSet := os.LookupEnv(fileVariable)
	var err error
	switch {
	case len(a.Args) > 0:
		text, source = a.Args[0], "the command line"
	case a.inviteFile != "":
		return parseFile("invite-file", a.inviteFile, maxInviteBytes, a.parseInvite)
	case a.Given("invite-file"):
		return nil, errors.New("--invite-file is empty: give it the invite's file")
	case inEnvironment: // text already holds the invite
	case fileVariableSet:
		return nil, errors.New(fileVariable + " is empty: give it the invite's file, or unset it")
	case fallback == nil:
		return nil, a.RefuseIf(true, "address", "without an invite")
	default:
		source = "the prompt"
		if text, err = fallback(); err != nil {
			return nil, err
		}
	}
	if strings.TrimSpace(text) == "" {
		return nil, fmt.Errorf("the invite from %s is empty", source)
	}
	invite, err := a.parseInvite([]byte(text))
	if _, statErr := os.Stat(text); invite == nil && len(a.Args) > 0 && (statErr == nil || filepath.IsAbs(text)) {
		return nil, errors.New("the argument looks like a file, and not an invite: give it with --invite-file")
	}
	return invite, err
}

// parseInvite parses an invite, or a whole join command, and applies --address.
func (a *App) parseInvite(text []byte) (*transport.Invite, error) {
	invite, err := transport.ParseInvite(strings.TrimPrefix(strings.TrimSpace(string(text)), a.Schema.Name+" join "))
	if err != nil {
		return nil, err
	}
	if a.address != "" {
		invite, err = invite.WithAddress(a.address)
	}
	return &invite, err
}

// localInviteOrAsk returns the invite of this user's newest host on this machine, or else asks for an invite.
func (a *App) localInviteOrAsk(ctx context.Context, folder statefile.Folder) (string, error) {
	// Check for a terminal before asking, so that nobody pastes an invite only to be refused.
	if invite, err := folder.NewestHost(), a.checkTerminal(); invite != "" || err != nil {
		return invite, err
	}
	if !isTerminal(a.stdin) {
		return "", errors.New("no invite, and no host of yours is running here: " + a.inviteHint())
	}
	fmt.Fprint(a.Stderr, "No host of yours is running here. Paste an invite: ")
	typed := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(io.LimitReader(a.stdin, maxInviteBytes)).ReadString('\n')
		typed <- line
	}()
	select {
	case line := <-typed:
		return line, nil
	case <-ctx.Done():
		return "", errInterrupted
	}
}

// route returns how clients reach the host: over UDP, over TCP, or through an ssh tunnel if --via is set. It refuses
// flags that contradict each other. The invite is nil if the command starts its own host. With --via, each of the
// clients may prompt for one login, and the default connect timeout is raised to leave time for that.
func (a *App) route(invite *transport.Invite, clientCount int) (route transport.Route, err error) {
	route.Carrier = transport.Carrier(a.carrier)
	toURL := invite != nil && invite.URL != ""
	switch {
	case a.Given("carrier") && route.Carrier == transport.UDP && (a.via != "" || toURL):
		return route, errors.New("--carrier udp cannot go through --via, or to a URL")
	case a.via == "" && invite == nil:
		return route, nil
	case a.via == "":
		return route, route.Validate(*invite)
	case invite == nil:
		return route, errors.New("--via needs an invite: " + a.inviteHint())
	case toURL:
		return route, errors.New("--via goes to the host's own port: give --address as HOST[:PORT], not as a URL")
	}
	command, commandErr := shlex.Split(a.sshCommand, true)
	config := sshConfig{Command: command, Destination: a.via, InteractiveLogins: clientCount, AddressOnly: a.Given("address")}
	if a.Stderr.terminal {
		config.Stderr = a.Stderr
	}
	if !a.Given("connect-timeout") {
		a.connectTimeout = sshLoginTimeout
	}
	route.Via, err = newSSHDialer(config)
	return route, cmp.Or(FlagError("ssh-command", commandErr), FlagError("via", err))
}
