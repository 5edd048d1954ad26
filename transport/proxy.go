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
)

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
