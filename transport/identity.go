package transport

import (
	"crypto/ed25519"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"unique"

	"github.com/quic-go/quic-go"
)

// identityFormat is the version of an identity's encoding.
const identityFormat = 1

// Identity is a host's TLS key and the secret that admits its clients. Invites stay valid for as long as
// the host uses the same identity. Only [Identity.Reveal] shows its contents; printing or marshalling it does not.
type Identity struct {
	seed, secret hidden
}

type identityJSON struct {
	Format int    `json:"format"`
	Key    []byte `json:"key"` // an Ed25519 seed
	Secret []byte `json:"secret"`
}

// NewIdentity returns a random identity.
func NewIdentity() Identity {
	random := make([]byte, ed25519.SeedSize+secretSize)
	_, _ = rand.Read(random) // documented never to fail
	return Identity{seed: hide(random[:ed25519.SeedSize]), secret: hide(random[ed25519.SeedSize:])}
}

// ParseIdentity decodes the output of [Identity.Reveal]. Its errors never quote the data.
func ParseIdentity(data []byte) (Identity, error) {
	var decoded identityJSON
	err := json.Unmarshal(data, &decoded) // this error may quote the key, so it is not returned
	if decoded.Format > identityFormat {
		return Identity{}, fmt.Errorf("the identity has format %d, and this program reads format %d", decoded.Format, identityFormat)
	}
	if err != nil || decoded.Format != identityFormat || len(decoded.Key) != ed25519.SeedSize || len(decoded.Secret) != secretSize {
		return Identity{}, errors.New("the identity is damaged: delete it to get a new key and invite")
	}
	return Identity{seed: hide(decoded.Key), secret: hide(decoded.Secret)}, nil
}

// Reveal encodes the identity, including its key and secret, for storing in a private file.
func (id Identity) Reveal() []byte {
	data, _ := json.Marshal(identityJSON{Format: identityFormat, Key: id.seed.bytes(), Secret: id.secret.bytes()}) // cannot fail for these types
	return append(data, '\n')
}

// Invite returns an invite to this host at address, which is HOST:PORT.
func (id Identity) Invite(address string) Invite {
	return Invite{Address: address, pin: pinOf(id.key().Public().(ed25519.PublicKey)), secret: id.secret}
}

// key returns the host's private TLS key.
func (id Identity) key() ed25519.PrivateKey { return ed25519.NewKeyFromSeed(id.seed.bytes()) }

// resetKey derives the key for QUIC's stateless resets. It is the same after a restart, so the new process can
// tell the old process's clients that their connections are gone, in reply to any packet of over 42 bytes.
func (id Identity) resetKey() *quic.StatelessResetKey {
	key, _ := hkdf.Key(sha256.New, id.seed.bytes(), nil, "ghostfire stateless reset", len(quic.StatelessResetKey{})) // cannot fail for these sizes
	return (*quic.StatelessResetKey)(key)
}

// A pin is the start of the SHA-256 hash of a host's public key.
type pin [pinSize]byte

// pinOf returns the shortened hash by which an invite identifies a host's public key.
func pinOf(key ed25519.PublicKey) pin {
	sum := sha256.Sum256(key)
	return pin(sum[:])
}

// hidden holds secret bytes behind a pointer, so that fmt cannot print them even when
// they are inside another struct's unexported field. Equal secrets still compare equal.
type hidden struct{ handle unique.Handle[string] }

// hide stores a copy of a secret where fmt cannot print it.
func hide(secret []byte) hidden { return hidden{unique.Make(string(secret))} }

// bytes returns a copy of the secret, or nil for the zero value.
func (h hidden) bytes() []byte {
	if h == (hidden{}) {
		return nil
	}
	return []byte(h.handle.Value())
}
