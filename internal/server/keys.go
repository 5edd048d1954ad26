package server

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"

	"ghostfire/internal/sshd"
	"ghostfire/internal/statefile"
	"ghostfire/transport"
)

// The names of the key files in the state folder.
const (
	identityFile = "identity"
	passwordFile = "ssh_password"
	hostKeyFile  = "ssh_host_key"
)

// keyFile is a key that Start has made and must save.
type keyFile struct {
	path     string
	content  []byte
	replaces bool // whether the file holds an older key
}

// loadKey returns the content of a key file. If the file is missing, or if the caller asks to replace it,
// it returns newKey instead and queues that for saveFiles. A file that cannot be read is an error, so
// that a key is never replaced by accident.
func (s *Server) loadKey(path string, newKey []byte, replace bool) ([]byte, error) {
	saved, err := statefile.Read(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the host's keys: %w", err)
	}
	if saved != nil && !replace {
		return saved, nil
	}
	// Insert at the front, so that keys are saved in the reverse of the order in which they are loaded. A later key may be
	// replaced only because an earlier key is new, so a crash must not leave the earlier key saved without the later key.
	s.newKeys = slices.Insert(s.newKeys, 0, keyFile{path: path, content: newKey, replaces: saved != nil})
	return newKey, nil
}

// loadKeys sets the host's identity, and the SSH password if SSH is on and has no authorized keys. With Config.KeepKeys they come
// from the state folder, where a new identity may be saved only while no other host runs. Otherwise they last only for this run.
func (s *Server) loadKeys() (err error) {
	// Start with new keys. Saved keys replace them below.
	s.config.Listen.Identity = transport.NewIdentity()
	if s.config.SSH.Address != "" && s.config.SSH.AuthorizedKeys == "" {
		s.SSH.Password = sshd.NewPassword()
	}
	if !s.config.KeepKeys {
		return nil
	}
	// The lock is exclusive only if no other host is running on this folder.
	s.keyLock, err = s.config.Folder.LockKeys()
	s.onClose(s.keyLock.Release)
	if err != nil {
		return err
	}
	path := s.config.Folder.Path(identityFile)
	content, err := s.loadKey(path, s.config.Listen.Identity.Reveal(), s.config.Rotate)
	if err != nil {
		return err
	}
	s.config.Listen.Identity, err = transport.ParseIdentity(content)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	newIdentity := len(s.newKeys) > 0 // loadKey has queued the identity for saving
	if newIdentity && !s.keyLock.Exclusive {
		return fmt.Errorf("another host is running on %s and would keep using the old key: stop it first, or give this host a different XDG_STATE_HOME", s.config.Folder)
	}
	return s.loadPassword(newIdentity)
}

// loadPassword switches to the saved SSH password, if this run uses a password. A new identity
// replaces a saved password even if this run does not use it, because both admit players.
func (s *Server) loadPassword(newIdentity bool) error {
	path := s.config.Folder.Path(passwordFile)
	used := s.SSH.Password != ""
	_, err := os.Lstat(path)
	mustReplace := newIdentity && err == nil // a password file exists
	if !used && !mustReplace {
		return nil
	}
	content, err := s.loadKey(path, []byte(sshd.NewPassword()+"\n"), newIdentity)
	if err != nil || !used {
		return err
	}
	s.SSH.PasswordFile = path
	s.SSH.Password = strings.TrimSpace(string(content))
	if s.SSH.Password == "" {
		return fmt.Errorf("%s is empty: delete it to get a new password", path)
	}
	return nil
}

// loadHostKey returns the SSH host key. The key is saved even without Config.KeepKeys and
// is never rotated, because ssh reports a changed host key to every earlier guest as an attack.
func (s *Server) loadHostKey() (ssh.Signer, error) {
	path := s.config.Folder.Path(hostKeyFile)
	if _, err := os.Stat(path); err == nil && !statefile.IsPrivate(path) {
		return nil, fmt.Errorf("%s is open to other users; run chmod 600 on it, or delete it to get a new key", path)
	}
	content, err := s.loadKey(path, sshd.NewHostKey(), false) // false: never replace a saved key
	if err != nil {
		return nil, err
	}
	key, err := ssh.ParsePrivateKey(content)
	if err != nil {
		return nil, fmt.Errorf("%s: %w; delete it to get a new key", path, err)
	}
	return key, nil
}

// saveFiles writes the new keys and the invite, either all of them or none, and logs each new key.
// It then shares the lock on the keys, so that other hosts can start with them.
func (s *Server) saveFiles() error {
	var update statefile.Update
	defer update.Discard()
	for _, key := range s.newKeys {
		if err := update.Add(key.path, key.content); err != nil {
			return fmt.Errorf("cannot save the host's keys: %w; point XDG_STATE_HOME at a folder that can be written", err)
		}
	}
	if err := s.addInviteFile(&update); err != nil {
		if s.config.InviteFile != "" {
			return InviteFileError{err}
		}
		return fmt.Errorf("cannot save the invite: %w", err)
	}
	if err := update.Commit(); err != nil {
		return err
	}
	for _, key := range s.newKeys {
		if key.replaces {
			s.config.Log.Warn().Str("file", key.path).Msg("replaced a key; the old key no longer works")
		} else {
			s.config.Log.Info().Str("file", key.path).Msg("created a key")
		}
	}
	if s.keyLock == nil {
		return nil
	}
	return s.keyLock.Share()
}
