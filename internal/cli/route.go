package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/anmitsu/go-shlex"
	"github.com/spf13/pflag"

	"ghostfire/internal/via"
	"ghostfire/transport"
)

var carriers = []string{string(transport.Auto), string(transport.UDP), string(transport.TCP)}

// routeFlags say by which way to reach a host.
type routeFlags struct {
	flags                    *pflag.FlagSet
	carrier, via, sshCommand string
}

func (r *routeFlags) register(flags *pflag.FlagSet, carrier transport.Carrier) {
	r.flags = flags
	flags.StringVar(&r.carrier, "carrier", string(carrier), "reach the host over this `CARRIER`: udp, tcp, or auto for both, preferring udp")
	flags.StringVar(&r.via, "via", "", "reach the host through your own ssh to this `DESTINATION`, as in user@server")
	flags.StringVar(&r.sshCommand, "ssh-command", "ssh", "the `COMMAND` that --via runs, with arguments")
}

// route is for a number of clients. The invite is nil for a host of the command's own.
// Unless --connect-timeout is given, --via raises it to leave time for a login.
func (a *app) route(r *routeFlags, invite *transport.Invite, clients int, timeouts *timeoutFlags) (transport.Route, error) {
	route := transport.Route{Carrier: transport.Carrier(r.carrier)}
	udpAlone := r.flags.Changed("carrier") && route.Carrier == transport.UDP
	switch {
	case !slices.Contains(carriers, r.carrier):
		return route, fmt.Errorf("--carrier is %q: it must be auto, udp or tcp", r.carrier)
	case udpAlone && (r.via != "" || invite != nil && invite.URL != ""):
		return route, errors.New("--carrier udp cannot go through --via, or to a URL")
	case r.via == "" && invite == nil:
		return route, nil
	case r.via == "":
		return route, route.Validate(*invite)
	case invite == nil:
		return route, fmt.Errorf("--via needs an invite: %s", inviteHint)
	case invite.URL != "":
		return route, errors.New("--via goes to the host's own port: give --address as HOST[:PORT], not as a URL")
	}
	command, err := shlex.Split(r.sshCommand, true)
	if err != nil {
		return route, fmt.Errorf("--ssh-command: %w", err)
	}
	config := via.Config{Command: command, Destination: r.via, InteractiveLogins: clients, AddressOnly: r.flags.Changed("address")}
	if a.stderr.terminal {
		config.Stderr = a.stderr
	}
	route.Via, err = via.New(config)
	if err != nil {
		return route, fmt.Errorf("--via: %w", err)
	}
	if !r.flags.Changed("connect-timeout") {
		timeouts.connect = via.LoginTimeout
	}
	return route, nil
}
