package sshd

import (
	"io"

	"golang.org/x/crypto/ssh"

	"ghostfire/render/term"
)

// Limits on what a guest may send or be sent.
const (
	maxVariables     = 32  // environment variables; ssh sends a handful, for the locale
	maxVariableBytes = 256 // name and value together
	maxNameBytes     = 128 // of a terminal type, or of a user name, which may include a room
	maxMessageBytes  = 500 // a few lines of an error
	maxColumns       = 500 // with maxRows, bounds the memory of a guest's screen
	maxRows          = 200
)

// session is the channel that carries a guest's terminal (RFC 4254, section 6).
type session struct {
	channel     ssh.Channel
	terminal    term.Remote
	noTerminal  bool           // whether the guest's key forbids a terminal
	hasTerminal bool           // whether the guest has been granted a terminal
	resizes     chan term.Size // holds the newest size that the game has not read
}

// The payloads of session requests.
type (
	ptyRequest struct {
		Term                         string
		Columns, Rows, Width, Height uint32
		Modes                        string
	}
	resizeRequest struct{ Columns, Rows, Width, Height uint32 }
	envRequest    struct{ Name, Value string }
	exitRequest   struct{ Status uint32 }
)

// newSession returns a session on the channel. Set noTerminal if the guest's key forbids a terminal.
func newSession(channel ssh.Channel, noTerminal bool) *session {
	resizes := make(chan term.Size, 1)
	return &session{channel: channel, noTerminal: noTerminal, resizes: resizes, terminal: term.Remote{Stream: channel, Resizes: resizes}}
}

// awaitShell answers requests until the guest asks to start a program. It
// returns nil if the guest asked for a shell and has a terminal, so the game can start.
func (s *session) awaitShell(requests <-chan *ssh.Request) error {
	for request := range requests {
		granted := false
		switch request.Type {
		case "pty-req":
			granted = s.setTerminal(request.Payload)
		case "env":
			granted = s.addVariable(request.Payload)
		case "shell", "exec", "subsystem":
			// If this request is refused, ssh exits without showing why. So grant it, and print any error afterwards.
			_ = request.Reply(true, nil)
			return s.checkStart(request.Type)
		}
		if size, ok := parseResize(request); ok {
			s.terminal.Size = size
			granted = true
		}
		_ = request.Reply(granted, nil)
	}
	return io.EOF
}

// checkStart returns why a "shell", "exec" or "subsystem" request cannot start the game, or nil.
func (s *session) checkStart(requestType string) error {
	switch {
	case requestType == "exec":
		return errCommand
	case requestType == "subsystem":
		return errSubsystem
	case s.noTerminal:
		return errKeyForbidsTerminal
	case !s.hasTerminal:
		return errNoTerminal
	}
	return nil
}

// setTerminal handles a "pty-req" request, and stores the terminal's type and size.
// It returns false for a second or malformed request, or if the guest's key forbids a terminal.
func (s *session) setTerminal(payload []byte) bool {
	var request ptyRequest
	if s.hasTerminal || s.noTerminal || ssh.Unmarshal(payload, &request) != nil {
		return false
	}
	s.hasTerminal = true
	s.terminal.Term = oneLine(request.Term, maxNameBytes)
	s.terminal.Size = clampSize(request.Columns, request.Rows)
	return true
}

// addVariable handles an "env" request, and reports whether it is granted.
func (s *session) addVariable(payload []byte) bool {
	var v envRequest
	if ssh.Unmarshal(payload, &v) != nil || len(s.terminal.Env) == maxVariables || len(v.Name)+len(v.Value) > maxVariableBytes {
		return false
	}
	s.terminal.Env = append(s.terminal.Env, v.Name+"="+v.Value)
	return true
}

// forwardResizes passes window sizes to the game and refuses all other requests, until the
// channel closes. It never waits for the game, because unanswered requests stall the connection.
func (s *session) forwardResizes(requests <-chan *ssh.Request) {
	defer close(s.resizes)
	for request := range requests {
		size, ok := parseResize(request)
		if ok {
			select {
			case <-s.resizes: // drop a size that the game has not read
			default:
			}
			s.resizes <- size
		}
		_ = request.Reply(ok, nil)
	}
}

// parseResize returns the size in a "window-change" request. It reports false for any other request.
func parseResize(request *ssh.Request) (term.Size, bool) {
	var resize resizeRequest
	ok := request.Type == "window-change" && ssh.Unmarshal(request.Payload, &resize) == nil
	return clampSize(resize.Columns, resize.Rows), ok
}

// clampSize returns a window size of at most maxColumns by maxRows.
func clampSize(columns, rows uint32) term.Size {
	return term.Size{Columns: int(min(columns, maxColumns)), Rows: int(min(rows, maxRows))}
}

// exit prints the summary and the error, sends the exit status and closes the
// channel. It ignores write errors, because the guest may be gone.
func (s *session) exit(summary string, err error) {
	if summary != "" {
		s.printLine(oneLine(summary, maxMessageBytes))
	}
	var request exitRequest
	if err != nil {
		request.Status = 1
		s.printLine(guestMessage(err))
	}
	_, _ = s.channel.SendRequest("exit-status", false, ssh.Marshal(request))
	_ = s.channel.Close()
}

// printLine writes a line to the guest's stderr.
func (s *session) printLine(line string) {
	if s.hasTerminal {
		line += "\r" // the guest's terminal is in raw mode
	}
	_, _ = io.WriteString(s.channel.Stderr(), line+"\n")
}
