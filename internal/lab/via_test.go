//go:build unix

package lab

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"ghostfire/transport"
)

func newSSH(t *testing.T, config sshConfig) *sshDialer {
	config.Destination = "me@server"
	s, err := newSSHDialer(config)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func FuzzDestination(f *testing.F) {
	for _, seed := range []string{"me@server", "ssh://me@server:22", "-oProxyCommand=x", " -x", "a\x1bb", ""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, destination string) {
		config := sshConfig{Command: []string{"ssh"}, Destination: destination}
		if _, err := newSSHDialer(config); err != nil {
			return
		}
		want := []string{"-o", "ControlMaster=no", "-o", "ControlPersist=1", "-o", "BatchMode=yes", "-W", "localhost:7777", "--", destination}
		if got := sshArguments(config, "localhost:7777", false); !slices.Equal(got, want) || destination[0] == '-' || strings.ContainsAny(destination, " \n\x1b") {
			t.Errorf("ran %q", got)
		}
	})
}

func TestServersOwnPortIsTriedBeforeTheInvitesAddress(t *testing.T) {
	// This fake ssh fails for localhost. For other targets it answers the probe request and then echoes.
	const script = `case "$*" in *localhost*) echo stdio forwarding failed >&2; exit 255;; esac
		read a; read b; read c; printf 'HTTP/1.1 200 OK\r\n\r\n'; exec cat`
	var stderr strings.Builder
	s := newSSH(t, sshConfig{Command: []string{"sh", "-c", script, "ssh"}, InteractiveLogins: 1, Stderr: &stderr})
	for range 2 {
		stream, err := s.Open(t.Context(), "game.test:7777")
		if err != nil {
			t.Fatal(err)
		}
		_, _ = io.WriteString(stream, "hi")
		echo, _ := io.ReadAll(io.LimitReader(stream, 2))
		_ = stream.Close()
		if string(echo) != "hi" || s.target != "game.test:7777" || stderr.String() != "stdio forwarding failed\n" {
			t.Errorf("got %q from %q, and showed %q", echo, s.target, stderr.String())
		}
	}
}

func TestRefusedLoginIsNotRepeatedForAnotherTarget(t *testing.T) {
	var stderr strings.Builder
	s := newSSH(t, sshConfig{Command: []string{"sh", "-c", "echo Permission denied >&2; exit 255"}, InteractiveLogins: 1, Stderr: &stderr})
	for range 2 { // the second login is not interactive, so it must print nothing
		if _, err := s.Open(t.Context(), "game.test:7777"); err == nil || err.Error() != "Permission denied" || stderr.String() != "Permission denied\n" {
			t.Errorf("got %v, and showed %q", err, stderr.String())
		}
	}
}

func TestFailingLoginsBackOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSSH(t, sshConfig{Command: []string{"ssh"}})
		ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
		defer cancel()
		var seconds []int
		for started := time.Now(); s.waitForBackoff(ctx) == nil; {
			seconds = append(seconds, int(time.Since(started).Seconds()))
		}
		if want := []int{0, 1, 3, 7, 15, 23}; !slices.Equal(seconds, want) {
			t.Errorf("got %v, want %v", seconds, want)
		}
	})
}

func TestErrorsHideSecretsInTheDestination(t *testing.T) {
	invite := transport.NewIdentity().Invite("game.test:7777").Reveal()
	if s, err := newSSHDialer(sshConfig{Command: []string{"ssh"}, Destination: invite}); err == nil {
		t.Errorf("an invite was accepted, and is shown as %s", s)
	}
	// Like ssh, the script repeats its last argument when a login fails.
	const script = `for last; do :; done; echo "$last: Permission denied" >&2; exit 255`
	s, err := newSSHDialer(sshConfig{Command: []string{"sh", "-c", script, "ssh"}, Destination: "me:sesame@server"})
	if err != nil {
		t.Fatal(err)
	}
	_, err = s.Open(t.Context(), "game.test:7777")
	if shown := fmt.Sprint(s, err); strings.Contains(shown, "sesame") || !strings.Contains(shown, "@server: Permission denied") {
		t.Errorf("got %s", shown)
	}
}
