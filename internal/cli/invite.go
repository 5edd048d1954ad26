package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"

	"ghostfire/internal/server"
	"ghostfire/internal/statefile"
	"ghostfire/transport"
)

const (
	inviteVariable = "GHOSTFIRE_INVITE"
	inviteHint     = "give one as an argument, with --invite-file or in " + inviteVariable
	maxInviteBytes = 4 << 10
)

// browserLines is the lobby's link for a browser, or why there is none.
func browserLines(s *server.Server) []string {
	link, advice := s.BrowserURL()
	switch {
	case link != "":
		return []string{"", "Or in a browser:", link}
	case advice != "":
		return []string{"", advice}
	}
	return nil
}

// inviteFlags say which host to reach.
type inviteFlags struct {
	flags         *pflag.FlagSet
	file, address string
}

func (i *inviteFlags) register(flags *pflag.FlagSet) {
	i.flags = flags
	flags.StringVar(&i.file, "invite-file", "", "read the invite from this `FILE`; or set "+inviteVariable)
	flags.StringVar(&i.address, "address", "", "reach the host at this `HOST[:PORT]` or https URL, not at the invite's")
}

// find returns the invite of the argument, the file or the variable, or else of
// the fallback. It is nil if there is none. An empty one is an error, since a
// script whose secret is missing must not pass by testing something else.
func (i *inviteFlags) find(args []string, fallback func() (string, error)) (*transport.Invite, error) {
	text, given := os.LookupEnv(inviteVariable)
	source := inviteVariable
	file, fileSet := os.LookupEnv(variableFor("invite-file"))
	var err error
	switch {
	case len(args) > 0:
		text, source = args[0], "the command line"
	case i.flags.Changed("invite-file"):
		text, err = readInviteFile(i.file)
		source = "--invite-file " + i.file
	case given:
	case fileSet && file == "":
		return nil, fmt.Errorf("%s is empty: give it the invite's file, or unset it", variableFor("invite-file"))
	case fallback != nil:
		text, err = fallback()
		source = "the prompt"
	case i.address != "":
		return nil, errors.New("--address has no effect without an invite")
	default:
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	// People paste the whole line that the lobby shows.
	text = strings.TrimPrefix(strings.TrimSpace(text), joinCommand)
	if text == "" {
		return nil, fmt.Errorf("the invite from %s is empty", source)
	}
	invite, err := transport.ParseInvite(text)
	switch {
	case err != nil && len(args) > 0 && isPath(args[0]):
		return nil, errors.New("the argument looks like a file, and not an invite: give it with --invite-file")
	case err != nil && len(args) == 0 && i.flags.Changed("invite-file"):
		return nil, fmt.Errorf("%s: %w", source, err)
	case err == nil && i.address != "":
		invite, err = invite.WithAddress(i.address)
	}
	return &invite, err
}

func isPath(text string) bool {
	_, err := os.Stat(text)
	return err == nil || filepath.IsAbs(text)
}

func readInviteFile(path string) (string, error) {
	if path == "" {
		return "", errors.New("--invite-file is empty: give it the invite's file")
	}
	text, err := readText(path, maxInviteBytes)
	if err != nil {
		return "", fmt.Errorf("--invite-file: %w", err)
	}
	return string(text), nil
}

// localOrAsk returns the invite of this user's newest host, or asks for one.
func (a *app) localOrAsk(folder statefile.Folder, interrupted <-chan struct{}) (string, error) {
	if invite := folder.NewestHost(); invite != "" {
		return invite, nil
	}
	if !isTerminal(a.stdin) {
		return "", fmt.Errorf("no invite, and no host of yours is running here: %s", inviteHint)
	}
	fmt.Fprint(a.stderr, "No host of yours is running here. Paste an invite: ")
	typed := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(io.LimitReader(a.stdin, maxInviteBytes)).ReadString('\n')
		typed <- line
	}()
	select {
	case line := <-typed:
		return line, nil
	case <-interrupted:
		return "", errInterrupted
	}
}
