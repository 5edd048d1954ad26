package transport

import (
	"bufio"
	"bytes"
	"runtime"
	"testing"
	"testing/iotest"

	"github.com/quic-go/quic-go/quicvarint"
)

func TestLengthPrefixAloneAllocatesLittle(t *testing.T) {
	stream := bufio.NewReader(bytes.NewReader(quicvarint.Append(nil, MaxHostMessage)))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := readMessage(stream, MaxHostMessage)
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; err == nil || allocated > MaxHostMessage/8 {
		t.Errorf("allocated %d bytes, and got %v", allocated, err)
	}
}

func FuzzFraming(f *testing.F) {
	f.Add(appendMessage(appendMessage(nil, greeting{1, make([]byte, secretSize), []byte("hi")}.encode()), nil))
	f.Add(quicvarint.Append(nil, quicvarint.Max))
	f.Add(appendMessage(nil, make([]byte, maxGreeting)))
	f.Fuzz(func(t *testing.T, input []byte) {
		// Sent as a message, the input is read back intact, even one byte at a time.
		slow := bufio.NewReader(iotest.OneByteReader(bytes.NewReader(appendMessage(nil, input))))
		if got, err := readMessage(slow, len(input)); err != nil || !bytes.Equal(got, input) {
			t.Fatalf("read back %x, %v", got, err)
		}
		// Read as a stream, the input yields only messages that it contains and that are within the limit.
		for stream := bufio.NewReader(bytes.NewReader(input)); ; {
			message, err := readMessage(stream, maxGreeting)
			if err != nil {
				return
			}
			if len(message) > maxGreeting || !bytes.Contains(input, message) {
				t.Fatalf("read %x", message)
			}
			if g, err := decodeGreeting(message); err == nil && !bytes.Equal(g.encode(), message) {
				t.Fatalf("greeting %x came back as %x", message, g.encode())
			}
		}
	})
}
