package server

import (
	"fmt"
	"slices"
	"strings"

	"ghostfire/internal/server/sshgate"
	"ghostfire/internal/server/statefile"
	"ghostfire/transport"
)

// The keys' files, in the state folder.
const (
	identityFile = "identity"
	passwordFile = "ssh_password"
	hostKeyFile  = "ssh_host_key"
)

const stateHint = "point XDG_STATE_HOME at a folder that can be written"

// keys is what a start has found of the kept keys, and what it must save.
type keys struct {
	lease       *statefile.Lease // nil unless they are kept
	newIdentity bool
	newHostKey  []byte
	unsaved     []keyFile // in the order of saving
}

// keyFile is a key that the start has made and must save.
type keyFile struct {
	path     string
	content  []byte
	replaces bool // whether the file holds an older key
}

// loadIdentity makes a new one unless there is a kept one to use.
func (s *Server) loadIdentity() (err error) {
	s.config.Listen.Identity = transport.NewIdentity()
	if !s.config.KeepKeys {
		return nil
	}
	s.keys.lease, err = s.config.Folder.LeaseKeys()
	s.closers = append(s.closers, s.keys.lease.Release)
	if err != nil {
		return err
	}
	path := s.config.Folder.Path(identityFile)
	text, err := statefile.Read(path)
	if err != nil {
		return fmt.Errorf("cannot read the host's identity: %w", err)
	}
	if s.config.Rotate || text == nil {
		s.keys.newIdentity = true
		s.keys.unsaved = append(s.keys.unsaved, keyFile{path, s.config.Listen.Identity.Reveal(), text != nil})
		return nil
	}
	s.config.Listen.Identity, err = transport.LoadIdentity(path)
	return err
}

// loadPassword reads the saved SSH password, or makes a new password. A new identity
// replaces the saved password even if this run has no SSH port, since both admit players.
func (s *Server) loadPassword() error {
	wanted := s.config.SSH.Address != "" && s.config.SSH.AuthorizedKeys == ""
	password := sshgate.NewPassword()
	if wanted {
		s.SSH.Password = password
	}
	if !s.config.KeepKeys || !wanted && !s.keys.newIdentity {
		return nil
	}
	path := s.config.Folder.Path(passwordFile)
	text, err := statefile.Read(path)
	if err != nil {
		return fmt.Errorf("cannot read the SSH password: %w", err)
	}
	if !wanted && text == nil {
		return nil
	}
	s.SSH.PasswordFile = path
	if s.keys.newIdentity || text == nil {
		// The password is saved first, so that a crash cannot leave the old password beside a new identity.
		s.keys.unsaved = slices.Insert(s.keys.unsaved, 0, keyFile{path, []byte(password + "\n"), text != nil})
		return nil
	}
	s.SSH.Password = strings.TrimSpace(string(text))
	if s.SSH.Password == "" {
		return fmt.Errorf("%s is empty: delete it to get a new password", path)
	}
	return nil
}

func (s *Server) draftKeys() error {
	if s.keys.newIdentity && !s.keys.lease.Alone {
		return fmt.Errorf("another host is running on %s, and would go on with the old key: stop it first, or give this one an XDG_STATE_HOME of its own", s.config.Folder)
	}
	if s.keys.newHostKey != nil {
		s.keys.unsaved = append(s.keys.unsaved, keyFile{path: s.config.Folder.Path(hostKeyFile), content: s.keys.newHostKey})
	}
	for _, key := range s.keys.unsaved {
		if err := s.update.Write(key.path, key.content); err != nil {
			return fmt.Errorf("cannot keep the host's keys: %w; %s", err, stateHint)
		}
	}
	return nil
}

// logNewKeys logs each key file that the start has written.
func (s *Server) logNewKeys() {
	for _, key := range s.keys.unsaved {
		if key.replaces {
			s.config.Log.Warn().Str("file", key.path).Msg("replaced a key; the old key no longer works")
		} else {
			s.config.Log.Info().Str("file", key.path).Msg("created a key")
		}
	}
}

func (s *Server) shareKeys() error {
	if s.keys.lease == nil {
		return nil
	}
	return s.keys.lease.Share()
}
