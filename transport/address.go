package transport

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"
)

// Advertise chooses the HOST:PORT to put in an invite, without sending a packet.
// It takes the first of: flag, a HOST or HOST:PORT given by the user; the bound
// address, unless that is a wildcard; this machine's end of sshConnection, the
// value of SSH_CONNECTION; the best address of the network interfaces.
func Advertise(flag, sshConnection string, bound netip.AddrPort) (address string, private bool, err error) {
	if flag == "" {
		address = netip.AddrPortFrom(ownAddress(bound.Addr().Unmap(), sshConnection, interfaceAddresses), bound.Port()).String()
	} else if address, err = completeAddress(flag, strconv.Itoa(int(bound.Port()))); err != nil {
		return "", false, fmt.Errorf("cannot advertise that address: its %w", err)
	}
	return address, IsPrivate(address), nil
}

// IsPrivate reports whether a HOST or HOST:PORT is out of reach from the
// internet. It looks up no names: only localhost and *.local count as private.
func IsPrivate(address string) bool {
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		host = address
	}
	if ip, err := netip.ParseAddr(host); err == nil {
		return isPrivateIP(ip.Unmap())
	}
	host = strings.ToLower(host)
	return host == "localhost" || strings.HasSuffix(host, ".local")
}

func isPrivateIP(ip netip.Addr) bool {
	carrierNAT := netip.MustParsePrefix("100.64.0.0/10")
	return !ip.IsGlobalUnicast() || ip.IsPrivate() || carrierNAT.Contains(ip)
}

func ownAddress(bound netip.Addr, sshConnection string, interfaces func() []netip.Addr) netip.Addr {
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
	best, bestRank := netip.AddrFrom4([4]byte{127, 0, 0, 1}), 0
	for _, ip := range interfaces() {
		if rank := rankAddress(ip); usable(ip) && rank > bestRank {
			best, bestRank = ip, rank
		}
	}
	return best
}

// rankAddress prefers IPv4, which every guest has, and then public addresses.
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

// interfaceAddresses skips what it cannot read, as loopback is always left.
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

// completeAddress reads HOST:PORT, or a HOST that takes the default port.
func completeAddress(text, defaultPort string) (string, error) {
	text = strings.TrimSpace(text)
	if host, port, err := net.SplitHostPort(text); err == nil {
		return joinAddress(host, port)
	}
	return joinAddress(text, defaultPort)
}

// joinAddress checks a host and a port. Its errors quote neither, since a
// mangled invite may have put the code there.
func joinAddress(host, port string) (string, error) {
	if strings.HasPrefix(host, "[") && strings.HasSuffix(host, "]") {
		host = host[1 : len(host)-1]
	}
	if !isHost(host) || containsCode(host) {
		return "", errors.New("host is not a name or an IP address")
	}
	number, err := strconv.ParseUint(port, 10, 16)
	if err != nil || number == 0 {
		return "", errors.New("port is not a number from 1 to 65535")
	}
	return net.JoinHostPort(host, strconv.FormatUint(number, 10)), nil
}

func isHost(host string) bool {
	const nameCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_"
	if ip, err := netip.ParseAddr(host); err == nil {
		return strings.Trim(ip.Zone(), nameCharacters) == ""
	}
	mistypedIP := strings.Trim(host, "0123456789.") == ""
	return !mistypedIP && len(host) <= 253 && host[0] != '-' && strings.Trim(host, nameCharacters) == ""
}
