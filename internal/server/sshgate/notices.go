package sshgate

import (
	"errors"
	"strings"

	"ghostfire/internal/text"
)

// What a guest may be told.
var (
	errCommand            = errors.New("this server is a game and runs no commands; connect without one")
	errSubsystem          = errors.New("this server is a game and has no file transfer or other subsystem")
	errForwarding         = errors.New("this server is a game and forwards nothing")
	errSecondSession      = errors.New("a connection carries one game; open another connection")
	errNoTerminal         = errors.New("the game needs a terminal; connect from one, with ssh -t")
	errKeyForbidsTerminal = errors.New("the game needs a terminal, and the host's line for your key forbids one")
	errFull               = errors.New("the host has as many SSH guests as it can take; try again later")
	errStopped            = errors.New("the host has stopped")
	errPanicked           = errors.New("the game failed; the host's log says why")
)

func notice(err error) string { return "ghostfire: " + oneLine(err.Error(), maxMessageBytes) }

// oneLine makes a message short, and safe for a terminal or a log.
func oneLine(message string, bytes int) string {
	return text.Cut(text.Plain(strings.ReplaceAll(message, "\n", " ")), bytes)
}
