package term

import (
	"cmp"
	"os"

	"github.com/gdamore/tcell/v2"
)

// localDevice takes the console for an xterm with Unicode, since Windows sets neither TERM nor LANG.
func localDevice() (tcell.Tty, Capabilities, error) {
	device, err := tcell.NewDevTty()
	env := append([]string{"LANG=C.UTF-8"}, os.Environ()...)
	return device, Detect(cmp.Or(os.Getenv("TERM"), "xterm-256color"), env), err
}

func localJobControl() jobControl { return nil }

func startGuard(string) (dismiss func()) { return nil }
