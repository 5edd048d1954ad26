package transport

import (
	"context"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/coder/websocket"
)

const (
	// maxHeaderBytes has room for what browsers and proxies add. Package http allows 4 kB more.
	maxHeaderBytes = 12 << 10
	// requestTimeout bounds the reading of a request, and the wait for the next.
	requestTimeout = 5 * time.Second
	// admissionTimeout, from a WebSocket's opening, covers the longest handshake and greeting.
	admissionTimeout = 2*handshakeSilence + greetingTimeout
	// visitTimeout ends any socket that has not been admitted. A slow link can fetch a few megabytes in it.
	visitTimeout = 2 * time.Minute
)

// tcpPort speaks HTTP on a host's TCP port, and is the socket of all its tunnels.
// It admits nobody: QUIC's handshake and the greeting do, just as on UDP.
type tcpPort struct {
	tunnelSocket
	server *http.Server
	pages  http.Handler
	open   context.Context
	stop   context.CancelFunc

	mu      sync.Mutex // orders a new tunnel and Close
	running sync.WaitGroup
	visits  sync.Map // from *tunnel to *visit
}

type visitKey struct{}

// serveTCP serves until Close. It calls failed if the listener fails for good.
func serveTCP(listener net.Listener, pages http.Handler, refused func(net.Addr, error), failed func(error)) *tcpPort {
	if pages == nil {
		pages = http.NotFoundHandler()
	}
	p := &tcpPort{tunnelSocket: tunnelSocket{newReadQueue(), listener.Addr()}, pages: pages}
	p.open, p.stop = context.WithCancel(context.Background())
	p.server = &http.Server{
		Handler: p, MaxHeaderBytes: maxHeaderBytes, ReadTimeout: requestTimeout, IdleTimeout: requestTimeout,
		ErrorLog: log.New(io.Discard, "", 0), // strangers must not write to the host's screen
		ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
			return context.WithValue(ctx, visitKey{}, conn)
		},
	}
	p.running.Go(func() {
		if err := p.server.Serve(&gatedListener{Listener: listener, refused: refused}); !errors.Is(err, http.ErrServerClosed) {
			failed(err)
		}
	})
	return p
}

func (p *tcpPort) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch {
	case r.ContentLength != 0:
		w.Header().Set("Connection", "close")
		http.Error(w, "this port takes no request body", http.StatusRequestEntityTooLarge)
	case r.URL.Path == "/"+tunnelPath:
		p.serveTunnel(w, r)
	default:
		p.pages.ServeHTTP(w, r)
	}
}

func (p *tcpPort) serveTunnel(w http.ResponseWriter, r *http.Request) {
	if !p.begin() {
		http.Error(w, shutdownReason, http.StatusServiceUnavailable)
		return
	}
	defer p.running.Done()
	// The origin is not checked: a page of another site has no secret to borrow, and proxies rewrite Host.
	socket, err := websocket.Accept(w, r, &websocket.AcceptOptions{InsecureSkipVerify: true})
	if err != nil {
		return // Accept has answered
	}
	v := r.Context().Value(visitKey{}).(*visit)
	v.deadline.Reset(admissionTimeout)
	t := newTunnel(p.open, socket, addrPortOf(v.RemoteAddr()))
	p.visits.Store(t, v)
	defer p.visits.Delete(t)
	t.carry(p.readQueue)
}

func (p *tcpPort) begin() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.open.Err() != nil {
		return false
	}
	p.running.Add(1)
	return true
}

// bind makes an admitted connection and its tunnel end together.
func (p *tcpPort) bind(t *tunnel, conn *Conn) {
	if v, ok := p.visits.Load(t); ok {
		v.(*visit).release()
	}
	context.AfterFunc(t.open, func() {
		if pause(conn.quic.Context(), lastPacketsTime) {
			conn.abort(codeTunnelClosed, "")
		}
	})
}

// Close cuts every socket, and waits for the tunnels' goroutines.
func (p *tcpPort) Close() error {
	p.mu.Lock()
	p.stop()
	p.mu.Unlock()
	err := p.server.Close()
	p.running.Wait()
	p.fail(net.ErrClosed)
	return err
}

// gatedListener bounds the sockets that have not been admitted, in number and in time.
type gatedListener struct {
	net.Listener
	visitors gate
	refused  func(net.Addr, error)
}

func (l *gatedListener) Accept() (net.Conn, error) {
	for {
		conn, err := l.Listener.Accept()
		if err != nil {
			return nil, err
		}
		leave, ok := l.visitors.enter(addrPortOf(conn.RemoteAddr()).Addr())
		if ok {
			// Whoever reads the socket then fails, and closes the visit.
			deadline := time.AfterFunc(visitTimeout, func() { _ = conn.Close() })
			return &visit{Conn: conn, deadline: deadline, leave: leave}, nil
		}
		l.refused(conn.RemoteAddr(), ErrBusy)
		_ = conn.Close()
	}
}

// visit is a socket that holds a place and has a deadline, until it is released.
type visit struct {
	net.Conn
	deadline *time.Timer
	leave    func()
}

func (v *visit) release() {
	v.deadline.Stop()
	v.leave()
}

func (v *visit) Close() error {
	v.release()
	return v.Conn.Close()
}
