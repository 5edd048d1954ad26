package term

import (
	"errors"

	"github.com/gdamore/tcell/v2"
)

func localDevice() (tcell.Tty, Capabilities, error) {
	return nil, Capabilities{}, errors.ErrUnsupported
}

func localJobControl() jobControl { return nil }

func startGuard(string) (dismiss func()) { return nil }
