package transport

import (
	"bufio"
	"context"
	"errors"
	"io"
	"sync"

	"github.com/quic-go/quic-go"
)

// Handler receives what arrives on a connection, and owns b. Its two methods may
// run at the same time, but neither runs twice at once. While Datagram blocks,
// 128 datagrams are kept and later ones dropped; while Message blocks, the
// peer's backlog grows.
type Handler interface {
	Datagram(b []byte)
	Message(b []byte)
}

// Serve feeds handler until the connection has ended and [Conn.Done] is closed,
// and returns why: a [*ClosedError] if the peer closed it, net.ErrClosed if this
// side did, or one of this package's errors. Call it once.
func (c *Conn) Serve(handler Handler) error {
	var messages sync.WaitGroup
	messages.Go(func() {
		if c.isHost() {
			c.readClientStream(handler)
		} else {
			c.readHostStreams(handler)
		}
	})
	for {
		datagram, err := c.quic.ReceiveDatagram(context.Background())
		if err != nil {
			break
		}
		handler.Datagram(datagram)
	}
	messages.Wait()
	<-c.done
	return explain(context.Cause(c.quic.Context()), c.version)
}

func (c *Conn) readClientStream(handler Handler) {
	if c.readStream(c.fromClient, MaxClientMessage, handler) {
		c.abort(codeProtocol, "a client cancelled its stream")
	}
}

// readHostStreams reads the newest stream. QUIC hands streams over in the order
// in which they were opened, and each reader ends before the next one starts.
func (c *Conn) readHostStreams(handler Handler) {
	var current *quic.ReceiveStream
	var reader sync.WaitGroup
	defer reader.Wait()
	for {
		stream, err := c.quic.AcceptUniStream(context.Background())
		if err != nil {
			return
		}
		if current != nil {
			current.CancelRead(0)
			reader.Wait()
		}
		current = stream
		reader.Go(func() { c.readStream(bufio.NewReader(stream), MaxHostMessage, handler) })
	}
}

// readStream delivers messages until the stream fails, and reports whether that
// was because it was cancelled.
func (c *Conn) readStream(stream *bufio.Reader, limit int, handler Handler) (cancelled bool) {
	for {
		message, err := readMessage(stream, limit)
		switch {
		case err == nil:
			handler.Message(message)
			continue
		case errors.Is(err, errTooLong):
			c.abort(codeProtocol, err.Error())
		case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
			c.abort(codeProtocol, "a stream ended before its connection")
		}
		_, cancelled = errors.AsType[*quic.StreamError](err)
		return cancelled
	}
}
