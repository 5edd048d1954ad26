package sshgate

import (
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"

	"ghostfire/transport/secretfile"

	gossh "golang.org/x/crypto/ssh"
)

// loadHostKey makes the key if the file does not exist. It never replaces a file that it cannot
// use, since a changed key looks like an attack to every guest who has been here.
func loadHostKey(path string) (gossh.Signer, error) {
	if path == "" {
		return newHostKey(path)
	}
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return newHostKey(path)
	}
	if err != nil {
		return nil, err
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0 {
		return nil, fmt.Errorf("%s is open to other users; run chmod 600 on it, or delete it to get a new key", path)
	}
	key, err := gossh.ParsePrivateKey(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w; delete it to get a new key", path, err)
	}
	return key, nil
}

// newHostKey saves the key unless path is "".
func newHostKey(path string) (gossh.Signer, error) {
	_, key, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, err
	}
	if path != "" {
		if err := saveHostKey(path, key); err != nil {
			return nil, err
		}
	}
	return gossh.NewSignerFromKey(key)
}

// saveHostKey renames a whole file into place, so that a crash cannot leave half a key.
func saveHostKey(path string, key ed25519.PrivateKey) error {
	block, err := gossh.MarshalPrivateKey(key, "ghostfire")
	if err != nil {
		return err
	}
	return secretfile.WriteDurably(path, pem.EncodeToMemory(block))
}
