//go:build !js

package transport

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/net/http/httpproxy"
)

var errMalformedProxy = errors.New("HTTPS_PROXY should look like http://[USER:PASSWORD@]HOST[:PORT]: percent-encode punctuation in the password, such as %23 for #")

// proxyFor returns the proxy that HTTPS_PROXY and NO_PROXY choose for a HOST:PORT, or nil for a direct connection.
//
// It parses the variable itself, because package http ignores a malformed value or takes part
// of the password for the proxy's address. The error never quotes the value.
func proxyFor(address string) (*url.URL, error) {
	config := httpproxy.FromEnvironment()
	value := config.HTTPSProxy
	config.HTTPSProxy = "placeholder" // httpproxy only decides whether the address is exempt
	if chosen, _ := config.ProxyFunc()(&url.URL{Scheme: "https", Host: address}); chosen == nil || value == "" {
		return nil, nil
	}
	if !strings.Contains(value, "://") {
		value = "http://" + value
	}
	proxy, err := url.Parse(value)
	// An @ after the host means that a /, ? or # in the password ended the host early.
	if err != nil || proxy.Hostname() == "" || strings.Contains(proxy.Path+proxy.RawQuery+proxy.Fragment, "@") {
		return nil, errMalformedProxy
	}
	return proxy, nil
}

// Validate returns an error if dialling the invite on this route would use HTTPS_PROXY
// and the variable is malformed. The error does not quote the variable's value.
func (r Route) Validate(invite Invite) error {
	if r.Via != nil || !r.Tries(TCP, invite) {
		return nil
	}
	_, err := proxyFor(invite.Address)
	return err
}

// dialThroughProxy asks for a stream by CONNECT. Package http does that only for TLS, and
// sends a plain WebSocket as a GET, which many proxies refuse. The proxy looks the name up.
func dialThroughProxy(ctx context.Context, proxy *url.URL, address string) (net.Conn, error) {
	defaultPort, known := defaultPorts[proxy.Scheme]
	if !known {
		return nil, errors.New("HTTPS_PROXY must start with http:// or https://")
	}
	stream, err := dialTCP(ctx, net.JoinHostPort(proxy.Hostname(), cmp.Or(proxy.Port(), defaultPort)))
	if err != nil {
		return nil, err
	}
	if proxy.Scheme == "https" {
		stream = tls.Client(stream, &tls.Config{ServerName: proxy.Hostname()})
	}
	keep := context.AfterFunc(ctx, func() { _ = stream.Close() })
	defer keep()
	if err := requestStream(stream, proxy.User, address); err != nil {
		_ = stream.Close()
		return nil, err
	}
	return stream, nil
}

func requestStream(proxy io.ReadWriter, user *url.Userinfo, address string) error {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address, Header: http.Header{}}
	if user != nil {
		password, _ := user.Password()
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	if err := request.Write(proxy); err != nil {
		return err
	}
	// The host speaks only when asked, so the reader cannot take any of its bytes.
	response, err := http.ReadResponse(bufio.NewReader(io.LimitReader(proxy, maxHeaderBytes)), request) //nolint:bodyclose // the body is the stream
	if err != nil {
		return errors.New("the proxy's answer is not HTTP")
	}
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("the proxy answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	return nil
}
