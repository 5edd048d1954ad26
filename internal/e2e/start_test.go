//go:build unix

package e2e

import (
	"maps"
	"net"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/crypto/ssh"
)

// acceptsPassword reports whether the host's SSH port accepts a password.
func (d *daemon) acceptsPassword(password string) bool {
	client, err := ssh.Dial("tcp", "127.0.0.1:"+d.await(`ssh -p (\d+)`)[1], &ssh.ClientConfig{
		User: "bob", Auth: []ssh.AuthMethod{ssh.Password(strings.TrimSpace(password))}, HostKeyCallback: ssh.InsecureIgnoreHostKey(),
	})
	if err == nil {
		_ = client.Close()
	}
	return err == nil
}

// wantFiles expects the user's home to hold exactly the wanted files. After names the action for the error message.
func (u *user) wantFiles(want map[string]string, after any) {
	u.t.Helper()
	if got := u.files(); !maps.Equal(got, want) {
		u.t.Errorf("%v changed a file: there were %q, and there are %q", after, slices.Sorted(maps.Keys(want)), slices.Sorted(maps.Keys(got)))
	}
}

func TestDeletingTheIdentityReplacesTheSSHPassword(t *testing.T) {
	t.Parallel()
	for name, between := range map[string]func(*user){
		"at once":                   func(*user) {},
		"after a start without SSH": func(u *user) { u.serve().terminate() },
	} {
		ada := newUser(t, "ada")
		ada.serve("--ssh", "127.0.0.1:0").terminate()
		old := ada.read(stateDir + "ssh_password")
		must(t, os.Remove(ada.path(stateDir+"identity")))
		between(ada)
		host := ada.serve("--ssh", "127.0.0.1:0")
		if host.acceptsPassword(old) || !host.acceptsPassword(ada.read(stateDir+"ssh_password")) {
			t.Errorf("%s: the old password gets in, or the new one does not", name)
		}
	}
}

func TestTheKeysOfTheFirstVersionKeepWorking(t *testing.T) {
	t.Parallel()
	const password = "k3vqa-7mzde-wy2tb\n"
	identity := `{"format":1,"key":"` + strings.Repeat("A", 43) + `=","secret":"` + strings.Repeat("A", 14) + `=="}` + "\n"
	ada := newUser(t, "ada")
	must(t, os.MkdirAll(ada.path(stateDir), 0o700))
	must(t, os.WriteFile(ada.path(stateDir+"identity"), []byte(identity), 0o600))
	must(t, os.WriteFile(ada.path(stateDir+"ssh_password"), []byte(password), 0o600))
	if !ada.serve("--ssh", "127.0.0.1:0").acceptsPassword(password) || ada.read(stateDir+"identity") != identity {
		t.Error("a key was replaced")
	}
}

func TestAStartThatFailsChangesNothing(t *testing.T) {
	t.Parallel()
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer taken.Close()
	everything := serveArgs("--rotate", "--ssh", "127.0.0.1:0", "--record", "game.jsonl", "--overwrite", "--log-file", "host.log")
	firstStart := newUser(t, "ada")
	startedBefore := newUser(t, "bob")
	startedBefore.run(append(everything, "--duration", "1ms")...).wantOK(t)
	for _, u := range []*user{firstStart, startedBefore} {
		before := u.files()
		for _, badFlags := range [][]string{
			{"--listen", silentSocket(t)}, {"--ssh", taken.Addr().String()}, {"--metrics", taken.Addr().String()}, {"--advertise", "a b"},
			{"--invite-file", "."}, {"--invite-file", os.DevNull + "/invite"}, {"--invite-file", stateDir + "identity"},
			{"--authorized-keys", "missing"}, {"--record", "missing/game.jsonl"}, {"--log-file", "missing/host.log"},
		} {
			if got := u.run(slices.Concat(everything, badFlags, []string{"--duration", "1ms"})...); got.code < 2 {
				t.Errorf("%v: got %+v", badFlags, got)
			}
			u.wantFiles(before, badFlags)
		}
	}
}

func TestARunThatNeverBeginsLeavesTheOldRecording(t *testing.T) {
	t.Parallel()
	ada := newUser(t, "ada")
	ada.serve().terminate()
	const old = `{"type":"header","format":"ghostfire-recording","version":1}`
	must(t, os.WriteFile(ada.path("game.jsonl"), []byte(old), 0o600))
	for command, code := range map[string]int{
		"join --headless --invite-file " + stateDir + "invite": 3, "smoke --invite-file " + stateDir + "invite": 3, "sim --plot missing/a.svg": 2,
	} {
		got := ada.run(strings.Fields(command + " --connect-timeout 100ms --record game.jsonl --overwrite")...)
		if got.code != code || ada.read("game.jsonl") != old {
			t.Errorf("%s: got %+v, and the file holds %.40q", command, got, ada.read("game.jsonl"))
		}
	}
}

func TestAnUnusableStateFolderIsAnErrorAndNotAFallback(t *testing.T) {
	t.Parallel()
	ada := newUser(t, "ada")
	for _, value := range []string{"b", ""} {
		ada.env = append(ada.env, "XDG_STATE_HOME="+value)
		ada.run(serveArgs("--rotate", "--duration", "1ms")...).wantError(t, 2, "XDG_STATE_HOME", "absolute")
		ada.wantFiles(map[string]string{"": ""}, value)
	}
	newUser(t, "bob", "XDG_STATE_HOME=b").run("join", "--headless").wantError(t, 2, "XDG_STATE_HOME")
	newUser(t, "bob", "XDG_STATE_HOME=~/b").run(serveArgs("--duration", "1ms")...).wantOK(t, "/b/ghostfire/invite")
}

func TestASecondHostLeavesTheFirstOnesFilesAlone(t *testing.T) {
	t.Parallel()
	ada := newUser(t, "ada")
	first := ada.serve()
	before := ada.files()
	ada.run(serveArgs("--duration", "1ms", "--rotate")...).wantError(t, 2, "another host is running")
	ada.run(serveArgs("--duration", "1ms", "--invite-file", stateDir+"invite")...).wantError(t, 2, "a host that is running")
	ada.wantFiles(before, "a host that was refused")

	own := ada.serve().await(`(?m)^/.*/(invite.*)$`)[1]
	if own == "invite" || ada.read(stateDir+"invite") != before["/"+stateDir+"invite"] {
		t.Fatal("the first host's invite was replaced")
	}
	ada.playBriefly(ada.read(stateDir + own))
	first.terminate()
	ada.run(serveArgs("--duration", "1ms", "--rotate")...).wantError(t, 2, "another host is running")
}

func TestAnEmptyValueIsAnErrorAndNotTheDefault(t *testing.T) {
	t.Parallel()
	const serve = "serve --duration 1ms --ssh 127.0.0.1:0"
	for flag, command := range map[string]string{
		"authorized-keys": serve, "invite-file": serve, "advertise": serve, "listen": "serve --duration -1s",
		"room": "join --headless", "address": "smoke", "config": "sim", "trace": "sim", "require": "sim", "remote": "smoke",
	} {
		args := strings.Fields(command)
		if command == serve {
			args = append(args, "--listen", "127.0.0.1:0")
		}
		newUser(t, "ada").run(append(args, "--"+flag+"=")...).wantError(t, 2, flag)
		variable := "GHOSTFIRE_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
		newUser(t, "ada", variable+"=").run(args...).wantError(t, 2, variable+" is empty")
	}
}

func TestALiveRecordingIsNeverTouched(t *testing.T) {
	t.Parallel()
	ada := newUser(t, "ada")
	first := ada.serve("--record", "b.jsonl", "--overwrite")
	ada.playBriefly(ada.read(stateDir + "invite"))
	for _, overwrite := range []string{"--overwrite", "--overwrite=false"} {
		newUser(t, "bob").run(serveArgs("--duration", "1ms", "--record", ada.path("b.jsonl"), overwrite)...).wantError(t, 2, "another process is recording")
	}
	first.terminate()
	wantText(t, ada.read("b.jsonl"), `"type":"header"`, `"type":"joined"`, `"type":"frame"`)
}

func TestASupervisorCanRestartARecordingHost(t *testing.T) {
	t.Parallel()
	ada := newUser(t, "ada")
	ada.run("serve", "--listen", silentSocket(t), "--record", "b.jsonl").wantError(t, 3, "in use")
	crashed := ada.serve("--record", "b.jsonl")
	crashed.await(`"message":"recording"`)
	crashed.signal(syscall.SIGKILL)
	crashed.wantExit(-1)
	left := ada.read("b.jsonl")
	ada.serve("--record", "b.jsonl").terminate()
	if left == "" || ada.read("b.1.jsonl") != left || ada.read("b.jsonl") == left {
		t.Error("the crash's recording is lost, or there is no new one")
	}
}
