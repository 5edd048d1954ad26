package transport

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
)

var (
	loopback = netip.MustParseAddr("127.0.0.1")
	// sharedAddressSpace is the range that providers use behind their own NAT (RFC 6598).
	sharedAddressSpace = netip.MustParsePrefix("100.64.0.0/10")
	// defaultPorts has the port for each supported URL scheme.
	defaultPorts = map[string]string{"http": "80", "https": "443"}
)

// Advertise chooses the HOST:PORT to put in an invite, without sending a packet.
// It takes the first of these that is available:
//
//   - preferred, a HOST or HOST:PORT from the user
//   - the bound address, unless that is a wildcard
//   - this machine's address in sshConnection, the value of SSH_CONNECTION
//   - the best address of the network interfaces
func Advertise(preferred, sshConnection string, bound netip.AddrPort) (string, error) {
	if preferred == "" {
		preferred = ownAddress(bound.Addr().Unmap(), sshConnection, interfaceAddresses()).String()
	}
	address, err := parseHostPort(preferred, strconv.Itoa(int(bound.Port())))
	if err != nil {
		return "", fmt.Errorf("cannot advertise that address: its %w", err)
	}
	return address, nil
}

// IsPrivate reports whether a HOST or HOST:PORT cannot be reached from the internet.
// It resolves no names: only localhost and names that end in .local count as private.
func IsPrivate(address string) bool {
	host, _, _ := net.SplitHostPort(address)
	host = strings.ToLower(cmp.Or(host, address))
	if ip, err := netip.ParseAddr(host); err == nil {
		return isPrivateIP(ip.Unmap())
	}
	return host == "localhost" || strings.HasSuffix(host, ".local")
}

// isPrivateIP reports whether an IP address cannot be reached from the internet.
func isPrivateIP(ip netip.Addr) bool {
	return !ip.IsGlobalUnicast() || ip.IsPrivate() || sharedAddressSpace.Contains(ip)
}

// ownAddress returns the IP address at which other machines are most likely to reach this machine: the address that
// the socket is bound to, or else the server's address in the value of SSH_CONNECTION, or else the best
// address of an interface, or else loopback. It returns no IPv6 address for a socket that is bound to IPv4.
func ownAddress(bound netip.Addr, sshConnection string, interfaces []netip.Addr) netip.Addr {
	if bound.IsValid() && !bound.IsUnspecified() {
		return bound
	}
	usable := func(ip netip.Addr) bool { return ip.IsGlobalUnicast() && (ip.Is4() || !bound.Is4()) }
	// SSH_CONNECTION is "client-ip client-port server-ip server-port".
	if fields := strings.Fields(sshConnection); len(fields) == 4 {
		if ip, err := netip.ParseAddr(fields[2]); err == nil && usable(ip.Unmap()) {
			return ip.Unmap()
		}
	}
	best, bestRank := loopback, 0
	for _, ip := range interfaces {
		if rank := rankAddress(ip); usable(ip) && rank > bestRank {
			best, bestRank = ip, rank
		}
	}
	return best
}

// rankAddress returns a higher number for a better address.
// It prefers IPv4, which every client has, and then public addresses.
func rankAddress(ip netip.Addr) int {
	rank := 1
	if ip.Is4() {
		rank += 2
	}
	if !isPrivateIP(ip) {
		rank++
	}
	return rank
}

// interfaceAddresses returns the addresses of the running network interfaces. It skips any that it cannot read.
func interfaceAddresses() (ips []netip.Addr) {
	interfaces, _ := net.Interfaces()
	for _, device := range interfaces {
		if device.Flags&net.FlagRunning == 0 {
			continue
		}
		addresses, _ := device.Addrs()
		for _, address := range addresses {
			if prefix, err := netip.ParsePrefix(address.String()); err == nil {
				ips = append(ips, prefix.Addr())
			}
		}
	}
	return ips
}

// ListenNetwork returns the network name for listening on an address with the protocol "udp" or "tcp".
// For an IPv4 address that is "udp4" or "tcp4", because package net would otherwise open IPv6 too for 0.0.0.0.
func ListenNetwork(protocol, address string) string {
	host, _, _ := net.SplitHostPort(address)
	if ip, _ := netip.ParseAddr(host); ip.Unmap().Is4() {
		return protocol + "4"
	}
	return protocol
}

// ParseURL parses the URL of a host's TCP port, or of a reverse proxy in front of that port. The result
// ends with a slash. The schemes ws and wss become http and https. Errors never quote the text, which may hold a secret.
func ParseURL(text string) (*url.URL, error) {
	address, err := url.Parse(strings.TrimSpace(text))
	if err == nil && strings.HasPrefix(address.Scheme, "ws") {
		// Parse again, because url.Parse checks the host more strictly for http.
		address.Scheme = strings.Replace(address.Scheme, "ws", "http", 1)
		address, err = url.Parse(address.String())
	}
	switch {
	case err != nil || defaultPorts[address.Scheme] == "":
		return nil, errors.New("should look like https://HOST[:PORT][/PATH]")
	case address.User != nil || strings.ContainsAny(text, "?#"):
		return nil, errors.New("must have no user, query or fragment")
	case containsCode(text):
		return nil, errors.New("must not contain an invite's code")
	}
	if _, err := hostPortOf(address); err != nil {
		return nil, fmt.Errorf("is wrong: its %w", err)
	}
	return address.JoinPath("/"), nil
}

// hostPortOf returns a URL's HOST:PORT, with the scheme's default port if the URL has no port.
func hostPortOf(address *url.URL) (string, error) {
	return joinHostPort(address.Hostname(), cmp.Or(address.Port(), defaultPorts[address.Scheme]))
}

// parseHostPort validates a HOST:PORT, or a HOST to which it adds the default port.
func parseHostPort(text, defaultPort string) (string, error) {
	text = strings.TrimSpace(text)
	if host, port, err := net.SplitHostPort(text); err == nil {
		return joinHostPort(host, port)
	}
	return joinHostPort(text, defaultPort)
}

// joinHostPort validates a host and a port, and returns HOST:PORT. Its errors
// quote neither, because a mistyped invite may have put the code in them.
func joinHostPort(host, port string) (string, error) {
	if strings.HasPrefix(host, "[") && strings.HasSuffix(host, "]") {
		host = host[1 : len(host)-1]
	}
	if !isValidHost(host) || containsCode(host) {
		return "", errors.New("host is not a name or an IP address")
	}
	number, err := parsePort(port)
	return net.JoinHostPort(host, strconv.Itoa(int(number))), err
}

// parsePort parses a port number other than 0. Its error does not quote the text.
func parsePort(text string) (uint16, error) {
	port, err := strconv.ParseUint(text, 10, 16)
	if err != nil || port == 0 {
		return 0, errors.New("port is not a number from 1 to 65535")
	}
	return uint16(port), nil
}

// isValidHost reports whether host is an IP address or a DNS name, with no character that is special to a shell.
func isValidHost(host string) bool {
	const nameCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_"
	const maxNameLength = 253 // in DNS
	if ip, err := netip.ParseAddr(host); err == nil {
		return strings.Trim(ip.Zone(), nameCharacters) == ""
	}
	mistypedIP := strings.Trim(host, "0123456789.") == "" // or empty
	return !mistypedIP && len(host) <= maxNameLength && host[0] != '-' && strings.Trim(host, nameCharacters) == ""
}

// addrPortOf returns the IP address and port of a net.Addr, or the zero value if it has none.
func addrPortOf(address net.Addr) netip.AddrPort {
	if ip, ok := address.(interface{ AddrPort() netip.AddrPort }); ok {
		return unmap(ip.AddrPort())
	}
	return netip.AddrPort{}
}

// unmap converts an IPv4-mapped IPv6 address to IPv4.
func unmap(address netip.AddrPort) netip.AddrPort {
	return netip.AddrPortFrom(address.Addr().Unmap(), address.Port())
}
