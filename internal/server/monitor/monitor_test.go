package monitor_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"ghostfire/internal/game"
	"ghostfire/internal/server/monitor"
	"ghostfire/snapshot"
	"ghostfire/snapshot/admission"
	"ghostfire/snapshot/client"
	"ghostfire/snapshot/host"
	"ghostfire/snapshot/live"
	"ghostfire/transport"
	"ghostfire/transport/transporttest"
)

// rig is a monitored host on an in-memory network, for use in a synctest bubble.
type rig struct {
	t       *testing.T
	clock   live.Clock
	network transporttest.Network
	host    *live.Host
	handler http.Handler
	stall   atomic.Int64 // the next tick takes this long
}

func newRig(t *testing.T) *rig {
	r, m := &rig{t: t, clock: live.NewClock()}, monitor.New()
	settings, err := game.Schema.Profile(snapshot.DefaultProfile)
	if err != nil {
		t.Fatal(err)
	}
	r.host, err = live.StartHost(live.HostConfig{
		Clock: r.clock, Listen: transport.ListenConfig{Socket: r.network.Socket("127.0.0.1:7777"), Identity: transport.NewIdentity()},
		Host: host.Config{Schema: game.Schema, Name: "host", Settings: settings, SeatHold: time.Minute, Limits: host.DefaultLimits(), Observe: m.Host},
		Ticked: func(work time.Duration) {
			m.Ticked(work)
			time.Sleep(time.Duration(r.stall.Swap(0)))
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(r.host.Close)
	r.handler = m.Handler(r.host.Stats, r.clock)
	return r
}

func (r *rig) join(name string) *live.Client {
	c := live.NewClient(live.ClientConfig{
		Invite: r.host.LocalInvite(), Clock: r.clock, Socket: r.network.ClientSocket,
		Client: client.Config{
			Schema:         game.Schema,
			Hello:          admission.Hello{Name: name, Room: "den", Token: "the secret token of " + name},
			ConnectTimeout: time.Minute, PeerTimeout: time.Minute, Observe: func(snapshot.Event) {},
		},
	})
	c.Start()
	r.t.Cleanup(func() { c.Close(true) })
	time.Sleep(time.Second)
	return c
}

func (r *rig) want(path string, status int, texts ...string) {
	r.t.Helper()
	response := httptest.NewRecorder()
	r.handler.ServeHTTP(response, httptest.NewRequest(http.MethodGet, path, nil))
	for _, text := range texts {
		if response.Code != status || !strings.Contains(response.Body.String(), text) {
			r.t.Fatalf("want %d and %q from %s, got %d and\n%s", status, text, path, response.Code, response.Body)
		}
	}
}

func TestHealthFailsOnlyWhileTicksStall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		time.Sleep(time.Hour)
		r.want("/healthz", http.StatusOK, "ok")
		r.join("a")
		r.want("/healthz", http.StatusOK, "ok")
		r.stall.Store(int64(3 * time.Second))
		time.Sleep(2 * time.Second)
		r.want("/healthz", http.StatusServiceUnavailable, "overdue")
		time.Sleep(2 * time.Second)
		r.want("/healthz", http.StatusOK, "ok")
		r.want("/metrics", http.StatusOK, "ghostfire_stalls_total 1\n")
	})
}

func TestMetricsFollowTheRooms(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		r.join("a")
		r.join("b").Close(false)
		r.join("one too many")
		r.want("/metrics", http.StatusOK, "ghostfire_rooms 1\n", "ghostfire_players 1\n", "ghostfire_held_seats 1\n", "ghostfire_refusals_total 1\n")
		r.join("b")
		r.want("/metrics", http.StatusOK, "ghostfire_players 2\n", "ghostfire_joins_total 2\n", "ghostfire_resumes_total 1\n", "ghostfire_snapshots_total 3\n")
	})
}
