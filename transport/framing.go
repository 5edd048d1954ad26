package transport

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/quic-go/quic-go/quicvarint"
)

// A stream is a run of messages, each after its length as a QUIC varint. A
// client's first message is its greeting:
//
//	version  4 bytes, big-endian; first in every version of the protocol
//	secret   10 bytes
//	hello    the rest, for the application
const (
	maxLengthPrefix = 4
	versionSize     = 4
	maxGreeting     = versionSize + secretSize + MaxClientMessage
)

// readChunk is the most that a length prefix alone can make a reader allocate.
const readChunk = 4 << 10

var errTooLong = errors.New("a message is too long")

func appendMessage(stream, message []byte) []byte {
	return append(quicvarint.Append(stream, uint64(len(message))), message...)
}

// readMessage returns the next message in a buffer of its own, which grows
// only as the bytes arrive.
func readMessage(stream *bufio.Reader, limit int) ([]byte, error) {
	length, err := quicvarint.Read(stream)
	if err != nil {
		return nil, err
	}
	if length > uint64(limit) {
		return nil, errTooLong
	}
	var message []byte
	for len(message) < int(length) {
		have := len(message)
		more := min(int(length)-have, max(have, readChunk))
		message = slices.Grow(message, more)[:have+more]
		if _, err := io.ReadFull(stream, message[have:]); err != nil {
			return nil, err
		}
	}
	return message, nil
}

type greeting struct {
	version       int
	secret, hello []byte
}

func (g greeting) encode() []byte {
	return slices.Concat(binary.BigEndian.AppendUint32(nil, uint32(g.version)), g.secret, g.hello)
}

// decodeGreeting needs only the version to be there. A short secret is a wrong one.
func decodeGreeting(message []byte) (g greeting, ok bool) {
	if len(message) < versionSize {
		return greeting{}, false
	}
	rest := message[versionSize:]
	split := min(len(rest), secretSize)
	return greeting{version: int(binary.BigEndian.Uint32(message)), secret: rest[:split], hello: rest[split:]}, true
}
