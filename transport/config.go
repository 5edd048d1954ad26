package transport

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"time"

	"github.com/quic-go/quic-go"
)

// These are the limits of a [Conn].
const (
	// MaxDatagram is the size of the largest datagram, in bytes.
	// It always fits in a 1,200-byte packet, which every network that supports QUIC can carry.
	MaxDatagram = 1163
	// MaxQueuedDatagrams is how many datagrams may wait to be sent. It is the length of quic-go's queue.
	MaxQueuedDatagrams = 32
	// MaxClientMessage is the size of the largest message or hello from a client, in bytes.
	MaxClientMessage = 4 << 10
	// MaxHostMessage is the size of the largest message from a host, in bytes.
	MaxHostMessage = 2 << 20
)

const (
	// packetSize is QUIC's minimum, and the size to which it pads handshake packets. Larger packets
	// would fail on a link with an MTU of 1,280, and gain nothing while datagrams stay within MaxDatagram.
	packetSize = 1200
	// idleTimeout is a last resort. The application notices silence much sooner.
	idleTimeout = 40 * time.Second
	// handshakeIdleTimeout ends a silent handshake. By then QUIC's retransmissions have backed off
	// so far that starting again is quicker. quic-go allows twice this time for a whole handshake.
	handshakeIdleTimeout = 2500 * time.Millisecond

	// hostWindow is the host's initial receive window, which fits one greeting.
	// It grows only as the host reads further, which it does only after admission.
	hostWindow = maxGreeting + maxLengthPrefix
	// maxHostWindow is how far that window may grow.
	maxHostWindow = 4 * hostWindow
	// clientWindow is a client's receive window for each stream.
	clientWindow = 256 << 10
	// clientStreams leaves room for cancelled streams that are not yet closed, besides the newest stream.
	clientStreams = 8

	// alpn never changes. The protocol version is in the greeting, so that a mismatch can be reported with both numbers.
	alpn = "ghostfire"
)

// baseQUIC returns the QUIC settings that hosts and clients share.
func baseQUIC(tap Tap) *quic.Config {
	return &quic.Config{
		EnableDatagrams:         true,
		InitialPacketSize:       packetSize,
		DisablePathMTUDiscovery: true,
		HandshakeIdleTimeout:    handshakeIdleTimeout,
		MaxIdleTimeout:          idleTimeout,
		MaxIncomingStreams:      -1, // all streams are unidirectional
		Tracer:                  tap.trace,
	}
}

// hostQUIC returns a host's QUIC settings, which allow each client one stream with a small window.
func hostQUIC(tap Tap) *quic.Config {
	config := baseQUIC(tap)
	config.MaxIncomingUniStreams = 1
	config.RequireStreamCreditRelease = true // the credit is never released, so there is no second stream
	config.InitialStreamReceiveWindow, config.MaxStreamReceiveWindow = hostWindow, maxHostWindow
	config.InitialConnectionReceiveWindow, config.MaxConnectionReceiveWindow = hostWindow, maxHostWindow
	return config
}

// clientQUIC returns a client's QUIC settings.
func clientQUIC(tap Tap) *quic.Config {
	config := baseQUIC(tap)
	config.MaxIncomingUniStreams = clientStreams
	config.InitialStreamReceiveWindow, config.MaxStreamReceiveWindow = clientWindow, clientWindow
	config.InitialConnectionReceiveWindow, config.MaxConnectionReceiveWindow = 2*clientWindow, 2*clientWindow
	return config
}

// baseTLS returns the TLS settings that hosts and clients share.
func baseTLS(tap Tap) *tls.Config {
	return &tls.Config{
		MinVersion: tls.VersionTLS13,
		NextProtos: []string{alpn},
		// A hybrid post-quantum key share would need two packets in each
		// direction, and a lossy link would have to deliver both.
		CurvePreferences:       []tls.CurveID{tls.X25519},
		SessionTicketsDisabled: true,
		KeyLogWriter:           tap.KeyLog,
	}
}

// hostTLS returns a host's TLS settings. The self-signed certificate only carries the key: clients check no name or date.
func hostTLS(key ed25519.PrivateKey, tap Tap) (*tls.Config, error) {
	blank := &x509.Certificate{}
	certificate, err := x509.CreateCertificate(rand.Reader, blank, blank, key.Public(), key)
	config := baseTLS(tap)
	config.Certificates = []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: key}}
	return config, err
}

// clientTLS returns TLS settings that accept only a host whose public key has the given hash, which comes from the invite.
func clientTLS(keyHash pin, tap Tap) *tls.Config {
	config := baseTLS(tap)
	// The hash replaces a certificate authority. TLS still makes the host prove that it holds the key.
	config.InsecureSkipVerify = true
	config.VerifyConnection = func(state tls.ConnectionState) error {
		if key, ok := state.PeerCertificates[0].PublicKey.(ed25519.PublicKey); !ok || pinOf(key) != keyHash {
			return ErrWrongKey
		}
		return nil
	}
	return config
}
