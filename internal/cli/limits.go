package cli

import (
	"fmt"

	"github.com/spf13/pflag"

	"ghostfire/internal/engine/host"
	"ghostfire/internal/server"
	"ghostfire/internal/sshd"
)

// mostOfALimit is far beyond any machine, and keeps the products of limits from overflowing.
const mostOfALimit = 100_000_000

// limitFlags bound what a dedicated host admits.
type limitFlags struct {
	rooms, clients, guests, testLoad int
	flags                            *pflag.FlagSet
}

func (l *limitFlags) register(flags *pflag.FlagSet) {
	usual := host.DefaultLimits()
	flags.IntVar(&l.rooms, "max-rooms", usual.Players.Rooms, "admit at most `N` rooms of players, and as many of smoke tests")
	flags.IntVar(&l.clients, "max-clients", 0, fmt.Sprintf("admit at most `N` players and watchers, and as many bots of smoke tests (default %d, or fewer in crowded rooms)", usual.Players.Clients))
	flags.IntVar(&l.guests, "max-guests", sshd.DefaultMaxGuests, "admit at most `N` SSH guests; 0 admits none")
	flags.IntVar(&l.testLoad, "max-test-load", usual.SmokeTests.Load, "admit smoke tests up to `N` entities times clients; 0 admits none")
	l.flags = flags
}

func (l *limitFlags) check() error {
	for _, limit := range []struct {
		name         string
		value, least int
	}{{"max-rooms", l.rooms, 1}, {"max-clients", l.clients, 1}, {"max-guests", l.guests, 0}, {"max-test-load", l.testLoad, 0}} {
		if l.flags.Changed(limit.name) && (limit.value < limit.least || limit.value > mostOfALimit) {
			return fmt.Errorf("--%s is %d: it must be from %d to %d", limit.name, limit.value, limit.least, mostOfALimit)
		}
	}
	return nil
}

func (l *limitFlags) apply(config *server.Config) {
	limits := host.DefaultLimits()
	limits.Players.Rooms, limits.SmokeTests.Rooms = l.rooms, l.rooms
	limits.SmokeTests.Load = l.testLoad
	if l.clients > 0 {
		limits.Players.Clients, limits.SmokeTests.Clients = l.clients, l.clients
		// The operator has chosen the players' game too, so that many must fit.
		scenario, _ := config.Host.Schema.Scenario(config.Host.Setup) // prepare has checked it
		limits.Players.Load = l.clients * scenario.MaxEntities(config.Host.Setup.Entities)
	}
	config.Host.Limits = limits
	config.SSH.MaxGuests = l.guests
}
