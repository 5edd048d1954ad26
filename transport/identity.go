package transport

import (
	"crypto/ed25519"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"unique"

	"ghostfire/transport/secretfile"

	"github.com/quic-go/quic-go"
)

const identityFormat = 1

// hidden holds secret bytes behind a pointer, so that fmt cannot reach them
// even inside another struct's unexported field. It still compares by value.
type hidden struct{ handle unique.Handle[string] }

func hide(b []byte) hidden { return hidden{unique.Make(string(b))} }

// bytes returns a copy, or nil for the zero value.
func (h hidden) bytes() []byte {
	if h == (hidden{}) {
		return nil
	}
	return []byte(h.handle.Value())
}

// Identity is a host's TLS key and the secret that admits its guests. Invites
// stay valid for as long as it is kept. Printing or marshalling it shows neither.
type Identity struct {
	seed, secret hidden
}

type identityFile struct {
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

// LoadIdentity reads a file written by [Identity.Save]. If there is none, the
// error matches fs.ErrNotExist.
func LoadIdentity(path string) (Identity, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return Identity{}, fmt.Errorf("cannot read the host's identity: %w", err)
	}
	id, err := ParseIdentity(text)
	if err != nil {
		return Identity{}, fmt.Errorf("%s: %w", path, err)
	}
	return id, nil
}

// ParseIdentity decodes the output of [Identity.Reveal]. Its errors never quote the data.
func ParseIdentity(data []byte) (Identity, error) {
	var file identityFile
	err := json.Unmarshal(data, &file) // its error may quote the key, so it is not shown
	if file.Format > identityFormat {
		return Identity{}, fmt.Errorf("the identity has format %d, and this program reads format %d", file.Format, identityFormat)
	}
	if err != nil || file.Format != identityFormat || len(file.Key) != ed25519.SeedSize || len(file.Secret) != secretSize {
		return Identity{}, errors.New("the identity is damaged: delete it to get a new key and invite")
	}
	return Identity{seed: hide(file.Key), secret: hide(file.Secret)}, nil
}

// Save replaces the file at path in one step. The file, and any folder that has
// to be made for it, is open to its owner only.
func (id Identity) Save(path string) error {
	if err := secretfile.WriteDurably(path, id.Reveal()); err != nil {
		return fmt.Errorf("cannot save the host's identity: %w", err)
	}
	return nil
}

// Reveal returns the content of the identity's file, secrets and all.
func (id Identity) Reveal() []byte {
	text, _ := json.Marshal(identityFile{Format: identityFormat, Key: id.seed.bytes(), Secret: id.secret.bytes()}) // bytes and a number cannot fail
	return append(text, '\n')
}

// Invite returns the invite to this host at address, which is HOST:PORT.
func (id Identity) Invite(address string) Invite {
	return Invite{Address: address, pin: pinOf(id.key().Public().(ed25519.PublicKey)), secret: id.secret}
}

func (Identity) String() string { return "identity (hidden)" }

// Format prints [Identity.String] for every verb.
func (id Identity) Format(out fmt.State, _ rune) { _, _ = io.WriteString(out, id.String()) }

func (id Identity) key() ed25519.PrivateKey { return ed25519.NewKeyFromSeed(id.seed.bytes()) }

// resetKey is the same after a restart, which lets the new process tell the old
// one's clients that their connections are gone, in reply to a packet of over 42 bytes.
func (id Identity) resetKey() (*quic.StatelessResetKey, error) {
	key, err := hkdf.Key(sha256.New, id.seed.bytes(), nil, "ghostfire stateless reset", len(quic.StatelessResetKey{}))
	if err != nil {
		return nil, err
	}
	return (*quic.StatelessResetKey)(key), nil
}
