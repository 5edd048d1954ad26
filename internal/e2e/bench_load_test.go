//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"
)

const (
	// lowestPriority is the nice value of the load generators, which would otherwise take the host's cores.
	lowestPriority = 19
	loadWarmUp     = 5 * time.Second
	playTime       = 10 * time.Second
)

// BenchmarkPlayerBesideLoad measures one player's connection on an idle host, and on hosts that are loaded to their limits.
func BenchmarkPlayerBesideLoad(b *testing.B) {
	smoke := func(args string) func(*daemon) {
		return func(host *daemon) {
			test := host.command("nice", append([]string{"-n", strconv.Itoa(lowestPriority), binary, "smoke", host.invite(), "--scenario=swarm", "--duration=20s"}, strings.Fields(args)...)...)
			must(host.t, test.Start())
			host.t.Cleanup(func() { _ = test.Wait() })
		}
	}
	for _, load := range []struct {
		name  string
		start func(*daemon)
	}{
		{"idle", func(*daemon) {}},
		{"3 bots among 9950", smoke("--entities=9950 --clients=3 --sync=classic")},
		{"512 bots", smoke("--clients=512")},
		{"64 guests", func(host *daemon) { joinGuests(host, 64) }},
	} {
		b.Run(load.name, func(b *testing.B) {
			for b.Loop() {
				host := newUser(b, "host").serve("--metrics", "127.0.0.1:0", "--ssh", "127.0.0.1:0", "--scenario", "swarm", "--log-level", "info")
				host.get("/healthz")
				load.start(host)
				go host.discardOutput()
				time.Sleep(loadWarmUp)
				reportPlayer(b, host)
			}
		})
	}
}

// discardOutput reads and drops the rest of the output. Do not call await for new lines afterwards.
func (d *daemon) discardOutput() {
	for d.lines.Scan() {
	}
}

// reportPlayer plays one headless game, and reports its network figures and the host's memory.
func reportPlayer(b *testing.B, host *daemon) {
	played := newUser(b, "ann").run("join", host.invite(), "--headless", "--bot", "--room", "den", "--json", "--duration", playTime.String())
	var report struct {
		Runs []struct{ Metrics map[string]float64 }
	}
	must(b, json.Unmarshal([]byte(played.stdout), &report))
	b.ReportMetric(0, "ns/op")
	for _, name := range []string{"update_rate_hz", "rtt_ms", "state_age_ms_p99"} {
		b.ReportMetric(report.Runs[0].Metrics[name], name)
	}
	_, metrics := host.get("/metrics")
	read := func(name string) float64 {
		value, err := strconv.ParseFloat(regexp.MustCompile(`(?m)^` + name + ` (.*)`).FindStringSubmatch(metrics)[1], 64)
		must(b, err)
		return value
	}
	b.ReportMetric(read("process_resident_memory_bytes")/1e6, "MB")
	b.ReportMetric(read("ghostfire_players"), "others")
}

// joinGuests opens SSH sessions with the largest window size, and discards their output.
func joinGuests(host *daemon, count int) {
	address, password := "127.0.0.1:"+host.await(`ssh -p (\d+)`)[1], strings.TrimSpace(host.read(stateDir+"ssh_password"))
	for i := range count {
		client, err := ssh.Dial("tcp", address, &ssh.ClientConfig{
			User: fmt.Sprint("guest", i), Auth: []ssh.AuthMethod{ssh.Password(password)}, HostKeyCallback: ssh.InsecureIgnoreHostKey(),
		})
		must(host.t, err)
		host.t.Cleanup(func() { _ = client.Close() })
		session, err := client.NewSession()
		must(host.t, err)
		session.Stdout = io.Discard
		_, err = session.StdinPipe()
		must(host.t, err)
		must(host.t, session.RequestPty("xterm-256color", 200, 500, nil))
		must(host.t, session.Shell())
	}
}
