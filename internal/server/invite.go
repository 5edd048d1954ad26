package server

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"ghostfire/internal/statefile"
	"ghostfire/internal/web"
	"ghostfire/transport"
)

// inviteFile is the default name of the invite's file in the state folder.
const inviteFile = "invite"

// addInviteFile chooses the file in which to save the invite, locks it against other hosts, and adds the write to the update.
// It does nothing for a temporary host that names no file. It refuses a key's file, and a file that a running host
// has locked; but if that is the default file, it appends this host's port to the name instead.
func (s *Server) addInviteFile(update *statefile.Update) error {
	if s.config.InviteFile == "" && !s.config.KeepKeys {
		return nil
	}
	folder := s.config.Folder
	s.InviteFile = cmp.Or(s.config.InviteFile, folder.Path(inviteFile))
	for _, key := range []string{identityFile, passwordFile, hostKeyFile} {
		if statefile.Resolve(s.InviteFile) == statefile.Resolve(folder.Path(key)) {
			return fmt.Errorf("%s is for one of the host's keys", s.InviteFile)
		}
	}
	lock, err := folder.Reserve(s.InviteFile)
	if s.config.InviteFile == "" && errors.Is(err, statefile.ErrClaimed) {
		s.InviteFile += fmt.Sprint("-", s.Addr().Port())
		lock, err = folder.Reserve(s.InviteFile)
	}
	// Any other error means that the state folder cannot be written, so no other host has a lock there.
	if errors.Is(err, statefile.ErrClaimed) {
		return fmt.Errorf("%s holds the invite of a host that is running: choose another name", s.InviteFile)
	}
	s.onClose(lock.Release)
	return update.Add(s.InviteFile, []byte(s.Invite.Reveal()+"\n"))
}

// HoldsOtherInvite reports whether the file at path holds anything but an invite to the host whose keys are in folder.
func HoldsOtherInvite(folder statefile.Folder, path string) bool {
	content, _ := statefile.Read(path) // a file that cannot be read holds no invite
	saved, err := transport.ParseInvite(string(content))
	if err != nil {
		return len(content) > 0
	}
	content, _ = statefile.Read(folder.Path(identityFile)) // an unreadable identity fails to parse
	identity, err := transport.ParseIdentity(content)
	return err != nil || identity.Invite(saved.Address).Reveal() != saved.Reveal()
}

// announce saves a local invite in the state folder, so that this user's
// `ghostfire join` needs no invite. If that fails, the host logs it and carries on.
func (s *Server) announce() {
	claim, err := s.config.Folder.Announce(s.LocalInvite().Reveal())
	s.onClose(claim.Release)
	s.Findable = err == nil
	if err != nil {
		s.config.Log.Warn().Err(err).Msg("a plain `ghostfire join` will not find this host: give it the invite")
	}
}

// BrowserURL returns the URL at which a browser joins. It is as secret as the invite.
// If there is no such URL, advice says how to get one. Without a TCP port both are empty.
func (s *Server) BrowserURL() (url, advice string) {
	switch {
	case !s.TCP:
		return "", ""
	case !s.page.HasModule():
		return "", web.NoModule
	}
	return browserURL(s.Invite, s.WebURL)
}

// browserURL puts the invite's code in the URL's fragment, which a browser does not send to any
// server. Without webURL it uses plain http, which is safe enough only on a private network.
func browserURL(invite transport.Invite, webURL string) (url, advice string) {
	_, code, _ := strings.Cut(invite.Reveal(), "/")
	switch {
	case webURL != "":
		return webURL + "#" + code, ""
	case transport.IsPrivate(invite.Address):
		return "http://" + invite.Address + "/#" + code, ""
	}
	return "", "A browser link to a public address needs --web-url https://..."
}

// ParseWebURL checks and normalizes the public URL of a reverse proxy. It must be
// https, because anyone who can alter a plain http page can steal the invite's code.
func ParseWebURL(text string) (string, error) {
	if !strings.HasPrefix(text, "https://") {
		return "", errors.New("must start with https://")
	}
	url, err := transport.ParseURL(text)
	if err != nil {
		return "", err
	}
	return url.String(), nil
}
