package render

import (
	"cmp"
	"os"

	"github.com/gdamore/tcell/v2"
)

// localDevice takes the console for an xterm with Unicode, since Windows sets neither TERM nor LANG.
func localDevice() (tcell.Tty, capabilities, error) {
	device, err := tcell.NewDevTty()
	env := append([]string{"LANG=C.UTF-8"}, os.Environ()...)
	return device, detect(cmp.Or(os.Getenv("TERM"), "xterm-256color"), env), err
}

func localJobControl() jobControl { return nil }
