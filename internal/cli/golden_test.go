package cli

import (
	"flag"
	"io"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/rs/zerolog"

	"ghostfire/internal/server"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// The names, types, labels and buckets of the metrics are a promise to operators.
func TestMetricsOfAnIdleHost(t *testing.T) {
	var log strings.Builder
	config := newConfig(t)
	config.Log = zerolog.New(&log)
	config.Metrics = "127.0.0.1:0"
	config.SSH.MaxGuests = 5
	count := func(n int64) func() int64 { return func() int64 { return n } }
	config.Outputs = []server.Output{{Name: "log", Failures: count(3), Dropped: count(2)}, {Name: "recording", Failures: count(1), Dropped: count(4)}}
	s, err := startTestServer(config)
	check(t, err)
	defer s.Close()
	address := regexp.MustCompile(`"address":"(127[^"]+)"`).FindStringSubmatch(log.String())[1]
	response, err := http.Get("http://" + address + "/metrics")
	check(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	check(t, err)

	got := strings.Join(regexp.MustCompile(`(?m)^(# TYPE )?ghostfire_.*\n`).FindAllString(string(body), -1), "")
	const golden = "testdata/metrics.txt"
	if *update {
		check(t, os.WriteFile(golden, []byte(got), 0o644))
	}
	want, err := os.ReadFile(golden)
	check(t, err)
	if got != string(want) {
		t.Errorf("the metrics differ from %s:\n%s", golden, got)
	}
}
