package sshgate

import (
	"crypto/ed25519"
	"encoding/pem"
	"fmt"

	gossh "golang.org/x/crypto/ssh"

	"ghostfire/internal/server/statefile"
)

// hostKey is what a gate proves itself with.
type hostKey struct {
	gossh.Signer
	unsaved []byte // the content for its file, if it is new
}

// loadHostKey makes a key if the file does not exist. It never replaces a file that it cannot
// use, since a changed key looks like an attack to every guest who has been here.
func loadHostKey(path string) (*hostKey, error) {
	text, err := statefile.Read(path)
	if err != nil {
		return nil, err
	}
	if text == nil {
		return newHostKey()
	}
	if !statefile.IsPrivate(path) {
		return nil, fmt.Errorf("%s is open to other users; run chmod 600 on it, or delete it to get a new key", path)
	}
	key, err := gossh.ParsePrivateKey(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w; delete it to get a new key", path, err)
	}
	return &hostKey{Signer: key}, nil
}

func newHostKey() (*hostKey, error) {
	_, key, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, err
	}
	block, err := gossh.MarshalPrivateKey(key, "ghostfire")
	if err != nil {
		return nil, err
	}
	signer, err := gossh.NewSignerFromKey(key)
	return &hostKey{Signer: signer, unsaved: pem.EncodeToMemory(block)}, err
}
