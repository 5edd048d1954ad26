package sshgate

import (
	"io"

	gossh "golang.org/x/crypto/ssh"

	"ghostfire/render/term"
)

// session is the channel that carries a guest's terminal (RFC 4254, section 6).
//
// It stands in for gliderlabs' own, which rewrites line feeds in the output, keeps any number of
// variables, agrees to forward agents, and trusts a length field in the request for a terminal.
type session struct {
	channel     gossh.Channel
	terminal    term.Remote
	terms       terms // of the guest's key
	hasTerminal bool
	resizes     chan term.Size // holds the newest size that the game has not taken
	lastWords   string
}

// The payloads of requests.
type (
	terminalRequest struct {
		Term                         string
		Columns, Rows, Width, Height uint32
		Modes                        string
	}
	resizeRequest   struct{ Columns, Rows, Width, Height uint32 }
	variableRequest struct{ Name, Value string }
	exitRequest     struct{ Status uint32 }
)

func newSession(channel gossh.Channel, terms terms) *session {
	resizes := make(chan term.Size, 1)
	return &session{channel: channel, terms: terms, resizes: resizes, terminal: term.Remote{Stream: channel, Resizes: resizes}}
}

// negotiate answers requests until one asks to start something. It returns nil if that is a game.
func (s *session) negotiate(requests <-chan *gossh.Request) error {
	for request := range requests {
		granted := false
		switch request.Type {
		case "pty-req":
			granted = s.setTerminal(request.Payload)
		case "env":
			granted = s.addVariable(request.Payload)
		case "window-change":
			if size, ok := parseResize(request.Payload); ok {
				s.terminal.Size = size
				granted = true
			}
		case "shell", "exec", "subsystem":
			// ssh quits on a refused request without showing why, so the refusal follows as the program's output.
			_ = request.Reply(true, nil)
			return s.refusalOf(request.Type)
		}
		_ = request.Reply(granted, nil)
	}
	return io.EOF
}

func (s *session) refusalOf(program string) error {
	switch {
	case program == "exec":
		return errCommand
	case program == "subsystem":
		return errSubsystem
	case s.terms.forbidsTerminal:
		return errKeyForbidsTerminal
	case !s.hasTerminal:
		return errNoTerminal
	}
	return nil
}

func (s *session) setTerminal(payload []byte) bool {
	var request terminalRequest
	if s.hasTerminal || s.terms.forbidsTerminal || gossh.Unmarshal(payload, &request) != nil {
		return false
	}
	s.hasTerminal = true
	s.terminal.Term = oneLine(request.Term, maxNameBytes)
	s.terminal.Size = boundedSize(request.Columns, request.Rows)
	return true
}

func (s *session) addVariable(payload []byte) bool {
	var v variableRequest
	if gossh.Unmarshal(payload, &v) != nil || len(s.terminal.Env) == maxVariables || len(v.Name)+len(v.Value) > maxVariableBytes {
		return false
	}
	s.terminal.Env = append(s.terminal.Env, v.Name+"="+v.Value)
	return true
}

// followResizes answers requests until the channel closes. It never waits for the game, since
// unanswered requests would stall the whole connection.
func (s *session) followResizes(requests <-chan *gossh.Request) {
	defer close(s.resizes)
	for request := range requests {
		size, ok := parseResize(request.Payload)
		ok = ok && request.Type == "window-change"
		if ok {
			select {
			case <-s.resizes:
			default:
			}
			s.resizes <- size
		}
		_ = request.Reply(ok, nil)
	}
}

func parseResize(payload []byte) (term.Size, bool) {
	var request resizeRequest
	err := gossh.Unmarshal(payload, &request)
	return boundedSize(request.Columns, request.Rows), err == nil
}

func boundedSize(columns, rows uint32) term.Size {
	return term.Size{Columns: int(min(columns, maxColumns)), Rows: int(min(rows, maxRows))}
}

func (s *session) setLastWords(line string) { s.lastWords = oneLine(line, maxMessageBytes) }

// exit tells the guest how things ended, if the guest is still there, and closes the channel.
func (s *session) exit(err error) {
	if s.lastWords != "" {
		s.tell(s.lastWords)
	}
	var request exitRequest
	if err != nil {
		request.Status = 1
		s.tell(notice(err))
	}
	_, _ = s.channel.SendRequest("exit-status", false, gossh.Marshal(request))
	_ = s.channel.Close()
}

func (s *session) tell(line string) {
	lineEnd := "\n"
	if s.hasTerminal {
		lineEnd = "\r\n" // the guest's terminal is raw
	}
	_, _ = io.WriteString(s.channel.Stderr(), line+lineEnd)
}
