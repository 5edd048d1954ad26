//go:build unix

package e2e

import (
	"bytes"
	"testing"

	"ghostfire/internal/e2e/vterm"
)

func TestReleasesAreAskedForOnlyWhereNoLinkCanBeCut(t *testing.T) {
	t.Parallel()
	for connection, want := range map[string]bool{"": true, "127.0.0.1 50000 127.0.0.1 22": false} {
		w := newUser(t, "ada", "SSH_CONNECTION="+connection).play()
		w.await("Q quit")
		w.With(func(s *vterm.Screen) {
			if asked := bytes.Contains(s.Output, []byte("\x1b[>31u")); asked != want {
				t.Errorf("with SSH_CONNECTION=%q, asked for releases: %v", connection, asked)
			}
		})
		w.Type("qy")
		w.wantExit(0)
	}
}
