package transport

import (
	"errors"
	"fmt"
	"net"
	"strconv"

	"github.com/quic-go/quic-go"
)

// Why a connection failed or ended, for errors.Is. Each text is one line, fit
// to show to a user.
var (
	ErrWrongKey    = errors.New("the host's key does not match the invite: ask for a new invite")
	ErrWrongSecret = errors.New("the invite's secret is wrong: ask for a new invite")
	ErrVersion     = errors.New("the protocol versions differ")
	ErrUnreachable = errors.New("cannot reach the host")
	ErrBusy        = errors.New("the host has too many connections: try again later")
	ErrTimeout     = errors.New("timed out waiting for the other side")
	errProtocol    = errors.New("the protocol was broken")
	errBacklog     = errors.New("messages piled up faster than the link could carry them")
	// errTunnelClosed is the end of the TCP connection beneath.
	errTunnelClosed = errors.New("the TCP connection was closed")
	// errRestarted is a stateless reset. A host also sends one for a connection
	// that it closed while the client could not hear it.
	errRestarted = errors.New("the host has restarted, or has dropped this connection")
)

// ClosedError says that the peer called [Conn.Close].
type ClosedError struct {
	Code   uint8
	Reason string // untrusted: it may hold anything, terminal escapes included
}

func (e *ClosedError) Error() string {
	return fmt.Sprintf("the other side closed the connection: %.200q (code %d)", e.Reason, e.Code)
}

// QUIC close codes up to 255 belong to the application, and these to us.
const (
	codeWrongSecret quic.ApplicationErrorCode = 256 + iota
	codeVersion                               // the reason is the host's version
	codeBusy
	codeTimeout
	codeProtocol
	codeBacklog
	codeTunnelClosed // never sent, as there is nothing left to carry it
)

func versionError(host, client int) error {
	return fmt.Errorf("%w: the host speaks version %d and the client version %d", ErrVersion, host, client)
}

// explain turns the error that ended a QUIC connection into one of ours.
// Version is this side's protocol version.
func explain(err error, version int) error {
	if closed, ok := errors.AsType[*quic.ApplicationError](err); ok {
		return explainClose(closed, version)
	}
	if errors.Is(err, errTunnelClosed) {
		return errTunnelClosed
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

func explainClose(closed *quic.ApplicationError, version int) error {
	switch closed.ErrorCode {
	case codeWrongSecret:
		return ErrWrongSecret
	case codeVersion:
		if host, err := strconv.Atoi(closed.ErrorMessage); err == nil {
			return versionError(host, version)
		}
		return ErrVersion
	case codeBusy:
		return ErrBusy
	case codeTimeout:
		return ErrTimeout
	case codeBacklog:
		return errBacklog
	case codeTunnelClosed:
		return errTunnelClosed
	}
	switch {
	case closed.ErrorCode > 255:
		return fmt.Errorf("%w: %.200q", errProtocol, closed.ErrorMessage)
	case closed.Remote:
		return &ClosedError{Code: uint8(closed.ErrorCode), Reason: closed.ErrorMessage}
	}
	return net.ErrClosed
}
