package server

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/live"
	"ghostfire/internal/engine/measure"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/shooter"
	"ghostfire/snapshot/model"
	"ghostfire/transport"
	"ghostfire/transport/link"
	"ghostfire/transport/transporttest"
)

// testHost is a host with metrics on an in-memory network, for use in a synctest bubble.
type testHost struct {
	t       *testing.T
	clock   live.Clock
	network transporttest.Network
	host    *live.Host
	handler http.Handler
	stall   atomic.Int64 // the next tick takes this long
}

func newTestHost(t *testing.T) *testHost {
	r, m := &testHost{t: t, clock: live.NewClock()}, newMetrics("ghostfire", "v1.2.3")
	settings, err := shooter.Schema.Profile(protocol.DefaultProfile)
	if err != nil {
		t.Fatal(err)
	}
	limits := host.DefaultLimits()
	limits.Players.Clients = 3
	r.host, err = live.StartHost(live.HostConfig{
		Clock: r.clock, Listen: transport.ListenConfig{Socket: r.network.Socket("127.0.0.1:7777"), Identity: transport.NewIdentity()},
		Host: host.Config{
			Schema: shooter.Schema, Name: "host", Settings: settings, SeatHold: time.Minute, Limits: limits,
			Observe: func(source *host.Source, event protocol.Event) {
				m.observe(source, event)
				if _, ok := event.(*host.TickTimed); ok {
					time.Sleep(time.Duration(r.stall.Swap(0)))
				}
			},
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(r.host.Close)
	m.registerHostGauges(r.host.Stats)
	r.handler = m.handler(r.host.Stats)
	return r
}

func (r *testHost) join(name string, adjust ...func(*live.ClientConfig)) *live.Client {
	config := live.ClientConfig{
		Invite: r.host.LocalInvite(), Clock: r.clock, Socket: r.network.ClientSocket,
		Client: client.Config{
			Schema:         shooter.Schema,
			Hello:          protocol.Hello{Name: name, Room: "den", Token: "the secret token of " + name},
			ConnectTimeout: time.Minute, PeerTimeout: time.Minute, Observe: func(protocol.Event) {},
		},
	}
	for _, f := range adjust {
		f(&config)
	}
	c := live.NewClient(config)
	c.Start()
	r.t.Cleanup(func() { c.Close(true) })
	time.Sleep(time.Second)
	return c
}

func (r *testHost) want(path string, status int, texts ...string) {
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
		r := newTestHost(t)
		time.Sleep(time.Hour)
		r.want("/healthz", http.StatusOK, "ok")
		r.join("a")
		r.want("/healthz", http.StatusOK, "ok")
		r.stall.Store(int64(3 * time.Second))
		time.Sleep(2 * time.Second)
		r.want("/healthz", http.StatusServiceUnavailable, "overdue")
		r.want("/readyz", http.StatusServiceUnavailable, "overdue")
		time.Sleep(2 * time.Second)
		r.want("/healthz", http.StatusOK, "ok")
		r.want("/metrics", http.StatusOK, "ghostfire_stalls_total 1\n")
	})
}

func TestMetricsFollowTheRooms(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newTestHost(t)
		r.join("a")
		r.join("b").Close(false)
		r.join("one too many")
		r.want("/metrics", http.StatusOK, "ghostfire_rooms 1\n", "ghostfire_players 1\n", "ghostfire_held_seats 1\n", "ghostfire_refusals_total 1\n",
			`ghostfire_refusals_by_reason_total{reason="room_full"} 1`, `ghostfire_build_info{version="v1.2.3"} 1`,
			`ghostfire_limit{limit="clients"} 3`, `ghostfire_limit_used{limit="clients"} 2`, `ghostfire_limit_used{limit="test_clients"} 0`)
		r.join("b")
		r.want("/metrics", http.StatusOK, "ghostfire_players 2\n", "ghostfire_joins_total 2\n", "ghostfire_resumes_total 1\n", "ghostfire_snapshots_total 3\n")
	})
}

func TestReadinessFailsWhileANewPlayerWouldBeRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newTestHost(t)
		r.join("a")
		r.join("b")
		r.want("/readyz", http.StatusOK, "ok")
		last := r.join("c", func(c *live.ClientConfig) { c.Client.Hello.Room = "attic" })
		r.want("/readyz", http.StatusServiceUnavailable, "limit of 3 clients")
		r.want("/healthz", http.StatusOK, "ok")
		last.Close(true)
		time.Sleep(time.Second)
		r.want("/readyz", http.StatusOK, "ok")
		r.host.Drain()
		r.want("/readyz", http.StatusServiceUnavailable, "shutting down")
		r.want("/healthz", http.StatusOK, "ok")
		r.want("/metrics", http.StatusOK, "ghostfire_draining 1\n")
	})
}

func TestASilentPlayerCountsAsAHeldSeat(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newTestHost(t)
		var cut atomic.Bool
		r.join("a", func(c *live.ClientConfig) { c.Emulation = &transport.Emulation{Outage: cut.Load} })
		r.want("/metrics", http.StatusOK, "ghostfire_players 1\n", "ghostfire_held_seats 0\n")
		cut.Store(true)
		time.Sleep(2 * protocol.SilenceLimit)
		r.want("/metrics", http.StatusOK, "ghostfire_players 0\n", "ghostfire_held_seats 1\n")
	})
}

func TestSmokeTestsHaveTheirOwnAlertMetrics(t *testing.T) {
	for prefix, trial := range map[string]*protocol.SmokeTest{"": nil, "smoke_": {Setup: model.Setup{Scenario: "swarm", Entities: 20}}} {
		synctest.Test(t, func(t *testing.T) {
			r := newTestHost(t)
			r.join("a", func(c *live.ClientConfig) {
				c.Client.Hello.SmokeTest = trial
				c.Faults = measure.FaultPlan{{Kind: measure.FaultCorrupt, At: 3 * time.Second}}
				c.Emulation = &transport.Emulation{Down: link.Spec{Delay: 30 * time.Millisecond}}
			})
			time.Sleep(5500 * time.Millisecond)
			other := map[string]string{"": "smoke_", "smoke_": ""}[prefix]
			r.want("/metrics", http.StatusOK, "ghostfire_"+prefix+"desyncs_total 1\n", "ghostfire_"+other+"desyncs_total 0\n",
				"ghostfire_"+prefix+`round_trip_seconds_bucket{le="0.02"} 0`, "ghostfire_"+prefix+`round_trip_seconds_bucket{le="0.04"} 6`,
				"ghostfire_"+other+"round_trip_seconds_count 0\n")
		})
	}
}
