package term

import "errors"

// openTty fails, because a web page has no terminal device.
func (*Terminal) openTty() error { return errors.ErrUnsupported }

// startGuard returns nil: only Unix has a guard process.
func startGuard(string) (stop func()) { return nil }
