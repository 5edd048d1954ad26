package server

import (
	"cmp"
	"errors"
	"fmt"

	"ghostfire/internal/statefile"
	"ghostfire/transport"
)

// inviteFile is the default name of the invite's file in the state folder.
const inviteFile = "invite"

// addInviteFile chooses the file in which to save the invite, locks it against other hosts, and adds the write to the update.
// It does nothing for a temporary host that names no file. It refuses a key's file, and a file that a running host
// has locked; but if that is the default file, it appends this host's port to the name instead.
func (s *Server) addInviteFile(update *statefile.Update) error {
	if s.Config.InviteFile == "" && !s.Config.KeepKeys {
		return nil
	}
	folder := s.Config.Folder
	s.InviteFile = cmp.Or(s.Config.InviteFile, folder.Path(inviteFile))
	for _, key := range append([]string{identityFile}, s.Config.KeyFiles...) {
		if statefile.Resolve(s.InviteFile) == statefile.Resolve(folder.Path(key)) {
			return fmt.Errorf("%s is for one of the host's keys", s.InviteFile)
		}
	}
	lock, err := folder.Reserve(s.InviteFile)
	if s.Config.InviteFile == "" && errors.Is(err, statefile.ErrClaimed) {
		s.InviteFile += fmt.Sprint("-", s.Addr().Port())
		lock, err = folder.Reserve(s.InviteFile)
	}
	// Any other error means that the state folder cannot be written, so no other host has a lock there.
	if errors.Is(err, statefile.ErrClaimed) {
		return fmt.Errorf("%s holds the invite of a host that is running: choose another name", s.InviteFile)
	}
	s.OnClose(lock.Release)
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
// join command needs no invite. If that fails, the host logs it and carries on.
func (s *Server) announce() {
	claim, err := s.Config.Folder.Announce(s.LocalInvite().Reveal())
	s.OnClose(claim.Release)
	s.Findable = err == nil
	if err != nil {
		s.Config.Log.Warn().Err(err).Msg("a plain `" + s.Config.Host.Schema.Name + " join` will not find this host: give it the invite")
	}
}
