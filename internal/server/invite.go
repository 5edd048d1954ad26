package server

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"ghostfire/internal/server/statefile"
	"ghostfire/internal/web"
	"ghostfire/transport"
)

// inviteFile is in the state folder.
const inviteFile = "invite"

func (s *Server) makeInvite() error {
	address, private, err := transport.Advertise(s.config.Advertise, os.Getenv("SSH_CONNECTION"), s.Addr())
	if err != nil {
		return AdvertiseError{err}
	}
	s.Invite = s.config.Listen.Identity.Invite(address)
	s.Private = private
	return nil
}

// HoldsOtherInvite reports whether the file at path holds anything but an invite to the host whose keys are in folder.
func HoldsOtherInvite(folder statefile.Folder, path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false // reading a pipe would block
	}
	text, _ := os.ReadFile(path) // a file that cannot be read holds no invite
	saved, err := transport.ParseInvite(string(text))
	if err != nil {
		return len(text) > 0
	}
	identity, err := transport.LoadIdentity(folder.Path(identityFile))
	return err != nil || identity.Invite(saved.Address).Reveal() != saved.Reveal()
}

const needsHTTPS = "A browser link to a public address needs --web-url https://..."

// Link returns what a browser opens, which is as secret as the invite. If there is
// none it returns a sentence that says how to get one, or nothing for a host without TCP.
func (s *Server) Link() (link, advice string) {
	switch {
	case !s.TCP:
		return "", ""
	case !s.page.HasModule():
		return "", web.NoModule
	}
	return linkTo(s.Invite, s.WebURL)
}

// linkTo puts the code in the fragment, which a browser sends to nobody.
func linkTo(invite transport.Invite, webURL string) (link, advice string) {
	_, code, _ := strings.Cut(invite.Reveal(), "/")
	switch {
	case webURL != "":
		return webURL + "#" + code, ""
	case transport.IsPrivate(invite.Address):
		return "http://" + invite.Address + "/#" + code, ""
	}
	return "", needsHTTPS
}

// ParseWebURL reads the public address of a reverse proxy. It must be https, since
// whoever can replace a plain page can steal the code that is opened with it.
func ParseWebURL(text string) (string, error) {
	if !strings.HasPrefix(text, "https://") {
		return "", errors.New("must start with https://")
	}
	address, err := transport.ParseURL(text)
	if err != nil {
		return "", err
	}
	return address.String(), nil
}

func (s *Server) draftInvite() error {
	if s.config.InviteFile == "" && !s.config.KeepKeys {
		return nil
	}
	err := s.chooseInviteFile()
	if err == nil {
		err = s.update.Write(s.InviteFile, []byte(s.Invite.Reveal()+"\n"))
	}
	switch {
	case err == nil:
		return nil
	case s.config.InviteFile != "":
		return InviteFileError{err}
	}
	return fmt.Errorf("cannot save the invite: %w", err)
}

// chooseInviteFile never takes a running host's. A second host that was given none has its port in the file's name.
func (s *Server) chooseInviteFile() error {
	folder := s.config.Folder
	s.InviteFile = cmp.Or(s.config.InviteFile, folder.Path(inviteFile))
	for _, key := range []string{identityFile, passwordFile, hostKeyFile} {
		if statefile.Resolve(s.InviteFile) == statefile.Resolve(folder.Path(key)) {
			return fmt.Errorf("%s is for one of the host's keys", s.InviteFile)
		}
	}
	lease := folder.LeaseFile(s.InviteFile)
	if s.config.InviteFile == "" && !lease.Alone {
		lease.Release()
		s.InviteFile = folder.Path(fmt.Sprintf("%s-%d", inviteFile, s.Addr().Port()))
		lease = folder.LeaseFile(s.InviteFile)
	}
	if !lease.Alone {
		return fmt.Errorf("%s holds the invite of a host that is running: choose another name", s.InviteFile)
	}
	s.closers = append(s.closers, lease.Release)
	return nil
}

// announce leaves an invite in the state folder for this user's own joins. A host can do without.
func (s *Server) announce() error {
	claim, err := s.config.Folder.Announce(s.LocalInvite().Reveal())
	s.closers = append(s.closers, claim.Release)
	s.Findable = err == nil
	if err != nil {
		s.config.Log.Warn().Err(err).Msg("a plain `ghostfire join` will not find this host: give it the invite")
	}
	return nil
}
