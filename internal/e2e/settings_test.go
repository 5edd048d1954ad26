package e2e

import (
	"encoding/json"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"ghostfire/internal/engine/host"
	"ghostfire/snapshot/model"
	"ghostfire/transport"
)

const exampleConfig = "[network]\nupdate_rate = 15\nsnapshot_size = 256\ninterp_buffer = 3\nmax_rewind = 5\n"

func shortSimArgs(args ...string) []string {
	return append([]string{"sim", "--duration", "1s"}, args...)
}

// wantSettings expects a JSON report whose run has at least these settings.
func (o result) wantSettings(t *testing.T, want map[string]any) {
	t.Helper()
	o.wantOK(t)
	var report struct {
		Runs [1]struct{ Settings map[string]any }
	}
	must(t, json.Unmarshal([]byte(o.stdout), &report))
	for name, value := range want {
		if got := report.Runs[0].Settings[name]; got != value {
			t.Errorf("%s is %v, want %v", name, got, value)
		}
	}
}

func TestAConfigIsReadHoweverItWasSaved(t *testing.T) {
	t.Parallel()
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(exampleConfig)
	must(t, err)
	for name, text := range map[string]string{
		"plain":            exampleConfig,
		"BOM and CRLF":     "\ufeff" + strings.ReplaceAll(exampleConfig, "\n", "\r\n"),
		"UTF-16":           utf16,
		"no final newline": strings.TrimSpace(exampleConfig),
	} {
		t.Run(name, func(t *testing.T) {
			runInProcess(shortSimArgs("--json", "--config", writeFile(t, text))...).wantSettings(t, map[string]any{
				"update_rate": 15.0, "snapshot_size": 256.0, "interp_buffer": 3.0, "max_rewind": 5.0, "smoothing": "interpolate",
			})
		})
	}
}

func TestAConfigErrorNamesItsCause(t *testing.T) {
	t.Parallel()
	for text, phrase := range map[string]string{
		"[network]\nupdate_rat = 15":                    `unknown setting "update_rat"`,
		"[network]\nupdate_rate = 500":                  "from 2 to 45",
		"[network]\nupdate_rate = 1.5":                  "whole number",
		"[network]\nchase_rate = 9":                     "chase_rate has no effect",
		"[network]\nprediction = 7":                     "true or false",
		"[network]\nupdate_rate = 15\nupdate_rate = 20": "update_rate",
		"[network]\nupdate_rate 15":                     "line 2",
		"[netwrk]\nupdate_rate = 15":                    "netwrk",
		"update_rate = 15":                              "[network]",
	} {
		wantFailure(t, shortSimArgs("--config", writeFile(t, text)), 2, phrase)
	}
	wantFailure(t, shortSimArgs("--config", "missing.toml"), 2, "missing.toml")
}

func TestAFlagBeatsTheEnvironmentWhichBeatsTheConfig(t *testing.T) {
	t.Parallel()
	ada := newUser(t, "ada", "GHOSTFIRE_JSON=1", "GHOSTFIRE_CONFIG="+writeFile(t, exampleConfig), "GHOSTFIRE_UPDATE_RATE=20", "GHOSTFIRE_MAX_REWIND=6")
	ada.run(shortSimArgs("--max-rewind", "7")...).wantSettings(t, map[string]any{"snapshot_size": 256.0, "update_rate": 20.0, "max_rewind": 7.0})
}

func TestABadVariableIsNamed(t *testing.T) {
	t.Parallel()
	newUser(t, "ada", "GHOSTFIRE_SEED=many").run("sim").wantError(t, 2, "GHOSTFIRE_SEED")
	newUser(t, "ada", "GHOSTFIRE_INVITE=").run("smoke").wantError(t, 2, "GHOSTFIRE_INVITE is empty")
	newUser(t, "ada", "GHOSTFIRE_LOG_LEVEL=loud").run("sim").wantError(t, 2, "loud", "debug")
}

func TestAnInviteComesFromAFileOrTheEnvironment(t *testing.T) {
	t.Parallel()
	invite := startHost(t, model.Setup{Entities: 1}, host.DefaultLimits())
	moved, err := invite.WithAddress(silentSocket(t))
	must(t, err)
	stale := "GHOSTFIRE_INVITE=" + transport.NewIdentity().Invite(invite.Address).Reveal()
	watch := func(variable string, args ...string) {
		t.Helper()
		got := newUser(t, "ada", variable).run(append([]string{"join", "--watch", "--headless", "--duration", "50ms", "--json", "--log-level", "trace"}, args...)...)
		got.wantOK(t, invite.Address)
		if _, code, _ := strings.Cut(invite.Reveal(), "/"); strings.Contains(got.stdout+got.stderr, code) {
			t.Error("the secret is in the report or the log")
		}
	}
	watch("GHOSTFIRE_INVITE=" + invite.Reveal())
	watch(stale, "--invite-file", writeFile(t, "\ufeff"+invite.Reveal()+"\r\n"))
	watch(stale, moved.Reveal(), "--address", invite.Address)
}
