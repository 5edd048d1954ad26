package transport

import (
	"time"

	"github.com/quic-go/quic-go"
)

// Sizes, in bytes.
const (
	// MaxDatagram always fits a 1,200-byte packet, which every QUIC path carries.
	MaxDatagram = 1163
	// MaxQueuedDatagrams is the length of the send queue.
	MaxQueuedDatagrams = 32
	packetSize         = 1200
	// MaxClientMessage bounds a message from a client, and its hello.
	MaxClientMessage = 4 << 10
	// MaxHostMessage bounds a message from a host.
	MaxHostMessage = 1 << 20

	// maxBacklog is how much may wait on a stream, besides its largest message.
	maxBacklog = 256 << 10
	// maxReason keeps a close within one packet.
	maxReason = 512
)

const (
	// idleTimeout is a backstop. The application notices silence much sooner.
	idleTimeout = 40 * time.Second
	// handshakeSilence ends a handshake. By then QUIC's probes have backed off so
	// far that starting afresh is quicker. quic-go allows twice this in all.
	handshakeSilence = 2500 * time.Millisecond
)

func baseQUIC(tap Tap) *quic.Config {
	return &quic.Config{
		EnableDatagrams: true,
		// Larger packets would fail on a path with an MTU of 1,280, and probing
		// for them gains nothing while datagrams stay within MaxDatagram.
		InitialPacketSize:       1200,
		DisablePathMTUDiscovery: true,
		HandshakeIdleTimeout:    handshakeSilence,
		MaxIdleTimeout:          idleTimeout,
		MaxIncomingStreams:      -1, // every stream runs one way
		Tracer:                  tap.trace,
	}
}

// hostQUIC gives a client one stream and room for one greeting. The window
// grows only as the host reads on, which it does only after admission.
func hostQUIC(tap Tap) *quic.Config {
	const window = maxGreeting + maxLengthPrefix
	config := baseQUIC(tap)
	config.MaxIncomingUniStreams = 1
	config.RequireStreamCreditRelease = true // never released, so there is no second stream
	config.InitialStreamReceiveWindow, config.MaxStreamReceiveWindow = window, 4*window
	config.InitialConnectionReceiveWindow, config.MaxConnectionReceiveWindow = window, 4*window
	return config
}

// clientQUIC leaves room for cancelled streams to linger beside the newest.
func clientQUIC(tap Tap) *quic.Config {
	const window = 256 << 10
	config := baseQUIC(tap)
	config.MaxIncomingUniStreams = 8
	config.InitialStreamReceiveWindow, config.MaxStreamReceiveWindow = window, window
	config.InitialConnectionReceiveWindow, config.MaxConnectionReceiveWindow = 2*window, 2*window
	return config
}
