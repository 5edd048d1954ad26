// Ghostfire is a two-player co-op shooter in the terminal, synchronised over QUIC.
package main

import (
	"os"

	"ghostfire/internal/cli"
)

func main() { os.Exit(cli.Run()) }
