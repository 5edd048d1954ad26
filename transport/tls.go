package transport

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
)

// applicationProtocol never changes. The version travels in the greeting, where
// a mismatch can be answered with both numbers.
const applicationProtocol = "ghostfire"

// A pin is the start of the SHA-256 of a host's public key.
type pin [pinSize]byte

func pinOf(key ed25519.PublicKey) pin {
	sum := sha256.Sum256(key)
	return pin(sum[:])
}

func baseTLS() *tls.Config {
	return &tls.Config{
		MinVersion: tls.VersionTLS13,
		NextProtos: []string{applicationProtocol},
		// A hybrid key share would spread each flight over two packets, and a
		// lossy link would have to deliver both.
		CurvePreferences:       []tls.CurveID{tls.X25519},
		SessionTicketsDisabled: true,
	}
}

func hostTLS(id Identity) (*tls.Config, error) {
	// The certificate only carries the key: clients read no name or date.
	key, blank := id.key(), &x509.Certificate{}
	certificate, err := x509.CreateCertificate(rand.Reader, blank, blank, key.Public(), key)
	if err != nil {
		return nil, err
	}
	config := baseTLS()
	config.Certificates = []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: key}}
	return config, nil
}

func clientTLS(want pin) *tls.Config {
	config := baseTLS()
	// The pin stands in for a certificate authority. TLS still makes the host
	// prove that it holds the key.
	config.InsecureSkipVerify = true
	config.VerifyConnection = func(state tls.ConnectionState) error {
		if key, ok := state.PeerCertificates[0].PublicKey.(ed25519.PublicKey); !ok || pinOf(key) != want {
			return ErrWrongKey
		}
		return nil
	}
	return config
}
