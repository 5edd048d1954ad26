// Ghostfire is a two-player co-op shooter in the terminal, synchronised over QUIC.
package main

import (
	"os"

	"ghostfire/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:], os.Stdin, os.Stdout, os.Stderr)) }
