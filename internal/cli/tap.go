package cli

import (
	"fmt"

	"github.com/spf13/pflag"
)

// tapFlags open a command's QUIC traffic to outside tools.
type tapFlags struct{ qlog, keyLog string }

func (t *tapFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&t.qlog, "qlog", "", "write QUIC's event log to this `DIR`, in a file for each connection")
	flags.StringVar(&t.keyLog, "key-log", "", "append TLS keys to this `FILE`, for Wireshark; with a capture they reveal the invite")
}

// openTap opens the files of a.tap, which Main closes once the command's connections have ended.
func (a *app) openTap(t tapFlags) error {
	if t.qlog != "" {
		if err := a.tap.OpenQlogs(t.qlog); err != nil {
			return fmt.Errorf("--qlog: %w", err)
		}
	}
	// Second, since it may be in the qlogs' folder.
	if t.keyLog != "" {
		if err := a.tap.OpenKeyLog(t.keyLog); err != nil {
			return fmt.Errorf("--key-log: %w", err)
		}
	}
	return nil
}
