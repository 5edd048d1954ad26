package transport

import (
	"errors"
	"fmt"
	"net"
	"strconv"

	"github.com/quic-go/quic-go"
)

// These errors say why a connection failed or ended. Test for them with errors.Is.
// Each text is one line that can be shown to a user, and never contains a secret.
var (
	ErrWrongKey    = errors.New("the host's key does not match the invite: ask for a new invite")
	ErrWrongSecret = errors.New("the invite's secret is wrong: ask for a new invite")
	ErrVersion     = errors.New("the protocol versions differ")
	ErrUnreachable = errors.New("cannot reach the host")
	ErrBusy        = errors.New("the host has too many connections: try again later")
	ErrTimeout     = errors.New("timed out waiting for the other side")
)

var (
	errProtocol     = errors.New("protocol violation")
	errBacklog      = errors.New("too many messages are waiting to be sent: the link is too slow")
	errTunnelClosed = errors.New("the TCP connection was closed")
	// errRestarted reports a stateless reset. A host also sends that for a
	// connection that it closed while the client could not receive packets.
	errRestarted = errors.New("the host has restarted, or has dropped this connection")
)

// ClosedError reports that the peer called [Conn.Close].
type ClosedError struct {
	Code   uint8
	Reason string // untrusted: it may hold anything, including terminal escapes
}

// Error quotes and shortens the peer's reason, so that it is safe to print.
func (e *ClosedError) Error() string {
	return fmt.Sprintf("the other side closed the connection: %.200q (code %d)", e.Reason, e.Code)
}

type closeCode = quic.ApplicationErrorCode

// firstTransportCode is the lowest close code of this package. Lower codes belong to the application.
const firstTransportCode = 256

// The close codes of this package.
const (
	codeWrongSecret closeCode = firstTransportCode + iota
	codeVersion               // the reason is the host's version
	codeBusy
	codeTimeout
	codeProtocol
	codeBacklog
	codeTunnelClosed // local only, since no tunnel is left to send it through
)

var errorOfCode = map[closeCode]error{
	codeWrongSecret:  ErrWrongSecret,
	codeVersion:      ErrVersion,
	codeBusy:         ErrBusy,
	codeTimeout:      ErrTimeout,
	codeBacklog:      errBacklog,
	codeTunnelClosed: errTunnelClosed,
}

// translateError converts the error that ended a QUIC connection to an error of this package.
// The client's protocol version is needed only to describe a version mismatch.
func translateError(err error, clientVersion int) error {
	if closed, ok := errors.AsType[*quic.ApplicationError](err); ok {
		return translateClose(closed, clientVersion)
	}
	for _, own := range []error{ErrWrongKey, errTunnelClosed} { // quic-go wraps these in its own errors
		if errors.Is(err, own) {
			return own
		}
	}
	if _, ok := errors.AsType[*quic.StatelessResetError](err); ok {
		return errRestarted
	}
	if failed, ok := errors.AsType[*quic.TransportError](err); ok {
		if failed.ErrorCode == quic.ConnectionRefused {
			return ErrBusy
		}
		return fmt.Errorf("%w: QUIC error %#x, %.200q", errProtocol, uint64(failed.ErrorCode), failed.ErrorMessage)
	}
	if failed, ok := errors.AsType[net.Error](err); ok && failed.Timeout() {
		return ErrTimeout
	}
	return err
}

// translateClose returns the error for a connection that either side closed with a code. This package's own codes have
// their own errors. An application's code becomes a *ClosedError if the peer sent it, and net.ErrClosed if this side did.
func translateClose(closed *quic.ApplicationError, clientVersion int) error {
	code, reason := closed.ErrorCode, closed.ErrorMessage
	if hostVersion, err := strconv.Atoi(reason); err == nil && code == codeVersion {
		return fmt.Errorf("%w: the host speaks version %d and the client version %d", ErrVersion, hostVersion, clientVersion)
	}
	switch {
	case errorOfCode[code] != nil:
		return errorOfCode[code]
	case code >= firstTransportCode:
		return fmt.Errorf("%w: %.200q", errProtocol, reason)
	case closed.Remote:
		return &ClosedError{Code: uint8(code), Reason: reason}
	}
	return net.ErrClosed
}

// unwrapOpError returns the cause of a *net.OpError, whose own text would repeat the address.
func unwrapOpError(err error) error {
	if failed, ok := errors.AsType[*net.OpError](err); ok {
		return failed.Err
	}
	return err
}
