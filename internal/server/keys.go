package server

import (
	"fmt"
	"slices"

	"ghostfire/internal/statefile"
	"ghostfire/transport"
)

// identityFile is the name of the identity's file in the state folder.
const identityFile = "identity"

// keyFile is a key that Start has made and must save.
type keyFile struct {
	path     string
	content  []byte
	replaces bool // whether the file holds an older key
}

// LoadKey returns the content of a key file. If the file is missing, or if the caller asks to replace it,
// it returns newKey instead and queues that for saveFiles. A file that cannot be read is an error, so
// that a key is never replaced by accident.
func (s *Server) LoadKey(path string, newKey []byte, replace bool) ([]byte, error) {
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

// loadIdentity sets the host's identity. With Config.KeepKeys it comes from the state folder, where a new identity may
// be saved only while no other host runs. Otherwise it lasts only for this run.
func (s *Server) loadIdentity() (err error) {
	s.Config.Listen.Identity = transport.NewIdentity() // a saved identity replaces it below
	if !s.Config.KeepKeys {
		return nil
	}
	// The lock is exclusive only if no other host is running on this folder.
	s.keyLock, err = s.Config.Folder.LockKeys()
	s.OnClose(s.keyLock.Release)
	if err != nil {
		return err
	}
	path := s.Config.Folder.Path(identityFile)
	content, err := s.LoadKey(path, s.Config.Listen.Identity.Reveal(), s.Config.Rotate)
	if err != nil {
		return err
	}
	s.Config.Listen.Identity, err = transport.ParseIdentity(content)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	s.NewIdentity = len(s.newKeys) > 0 // LoadKey has queued the identity for saving
	if s.NewIdentity && !s.keyLock.Exclusive {
		return fmt.Errorf("another host is running on %s and would keep using the old key: stop it first, or give this host a different XDG_STATE_HOME", s.Config.Folder)
	}
	return nil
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
		if s.Config.InviteFile != "" {
			return InviteFileError{err}
		}
		return fmt.Errorf("cannot save the invite: %w", err)
	}
	if err := update.Commit(); err != nil {
		return err
	}
	for _, key := range s.newKeys {
		if key.replaces {
			s.Config.Log.Warn().Str("file", key.path).Msg("replaced a key; the old key no longer works")
		} else {
			s.Config.Log.Info().Str("file", key.path).Msg("created a key")
		}
	}
	if s.keyLock == nil {
		return nil
	}
	return s.keyLock.Share()
}
