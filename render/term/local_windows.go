package term

import (
	"cmp"
	"os"

	"github.com/gdamore/tcell/v2"
)

// openTty opens the console. It assumes an xterm with Unicode, because Windows sets neither TERM nor LANG.
func (t *Terminal) openTty() (err error) {
	env := append([]string{"LANG=C.UTF-8"}, os.Environ()...)
	t.capabilities = Detect(cmp.Or(os.Getenv("TERM"), "xterm-256color"), env)
	t.tty, err = tcell.NewDevTty()
	return err
}

// startGuard returns nil: only Unix has a guard process.
func startGuard(string) (stop func()) { return nil }
