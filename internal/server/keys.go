package server

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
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
	newPassword bool
	newHostKey  []byte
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
	kept, err := transport.LoadIdentity(s.config.Folder.Path(identityFile))
	if s.config.Rotate || errors.Is(err, fs.ErrNotExist) {
		s.keys.newIdentity = true
		return nil
	}
	s.config.Listen.Identity = kept
	return err
}

// loadPassword makes one unless there is a kept one to use. A kept one ends with its identity.
func (s *Server) loadPassword() error {
	if s.config.SSH.Address == "" || s.config.SSH.AuthorizedKeys != "" {
		return nil
	}
	s.SSH.Password = sshgate.NewPassword()
	if !s.config.KeepKeys {
		return nil
	}
	s.SSH.PasswordFile = s.config.Folder.Path(passwordFile)
	kept, err := os.ReadFile(s.SSH.PasswordFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("cannot read the SSH password: %w", err)
	}
	password := strings.TrimSpace(string(kept))
	s.keys.newPassword = password == "" || s.keys.newIdentity
	if !s.keys.newPassword {
		s.SSH.Password = password
	}
	return nil
}

func (s *Server) draftKeys() error {
	if s.keys.newIdentity && !s.keys.lease.Alone {
		return fmt.Errorf("another host is running on %s, and would go on with the old key: stop it first, or give this one an XDG_STATE_HOME of its own", s.config.Folder)
	}
	for _, draft := range []func() error{s.draftIdentity, s.draftPassword, s.draftHostKey} {
		if err := draft(); err != nil {
			return fmt.Errorf("cannot keep the host's keys: %w; %s", err, stateHint)
		}
	}
	return nil
}

// draftIdentity deletes the old password first, even if this run needs none, so that no crash leaves it beside the new identity.
func (s *Server) draftIdentity() error {
	if !s.keys.newIdentity {
		return nil
	}
	if err := s.update.Delete(s.config.Folder.Path(passwordFile)); err != nil {
		return err
	}
	return s.update.Write(s.config.Folder.Path(identityFile), s.config.Listen.Identity.Reveal())
}

func (s *Server) draftPassword() error {
	if !s.keys.newPassword {
		return nil
	}
	return s.update.Write(s.SSH.PasswordFile, []byte(s.SSH.Password+"\n"))
}

func (s *Server) draftHostKey() error {
	if s.keys.newHostKey == nil {
		return nil
	}
	return s.update.Write(s.config.Folder.Path(hostKeyFile), s.keys.newHostKey)
}

func (s *Server) shareKeys() error {
	if s.keys.lease == nil {
		return nil
	}
	return s.keys.lease.Share()
}
