//go:build unix

package e2e

import (
	"bufio"
	"encoding/json"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"
)

// fields is a JSON object.
type fields = map[string]any

// chromium is a headless browser that takes DevTools' commands on a pipe, so that it opens no port.
type chromium struct {
	t        testing.TB
	commands *os.File
	answers  *os.File
	reader   *bufio.Reader
	sent     int
}

func (u *user) chromium() *chromium {
	program, err := exec.LookPath("chromium")
	if err != nil {
		u.t.Skip("there is no chromium on the PATH")
	}
	process := u.command(program, "--headless", "--remote-debugging-pipe", "--user-data-dir="+u.path("chromium"),
		"--disable-gpu", "--disable-quic", "--disable-dev-shm-usage", "--no-first-run", "--no-proxy-server",
		"--disable-background-networking", "--disable-component-update", "--disable-sync",
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
	if os.Geteuid() == 0 {
		process.Args = append(process.Args, "--no-sandbox") // it does not start as root otherwise
	}
	theirCommands, commands := u.pipe()
	answers, theirAnswers := u.pipe()
	process.ExtraFiles = []*os.File{theirCommands, theirAnswers}
	// Its helpers must end with it, or they would write to a home that is being removed.
	process.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	process.Cancel = func() error { return syscall.Kill(-process.Process.Pid, syscall.SIGKILL) }
	must(u.t, process.Start())
	_ = theirAnswers.Close()
	u.t.Cleanup(func() {
		_ = process.Wait()
		_ = commands.Close()
	})
	return &chromium{t: u.t, commands: commands, answers: answers, reader: bufio.NewReader(answers)}
}

// try sends a command to a tab's session, or with none to the browser. It returns the browser's complaint, if any.
func (c *chromium) try(session, method string, params fields, result any) (complaint string) {
	c.t.Helper()
	c.sent++
	command, err := json.Marshal(fields{"id": c.sent, "sessionId": session, "method": method, "params": params})
	must(c.t, err)
	_, err = c.commands.Write(append(command, 0))
	must(c.t, err)
	must(c.t, c.answers.SetReadDeadline(time.Now().Add(patience)))
	for {
		message, err := c.reader.ReadBytes(0)
		must(c.t, err)
		var answer struct {
			ID     int
			Result json.RawMessage
			Error  struct{ Message string }
		}
		must(c.t, json.Unmarshal(message[:len(message)-1], &answer))
		if answer.ID != c.sent {
			continue // an event
		}
		if result != nil && answer.Result != nil {
			must(c.t, json.Unmarshal(answer.Result, result))
		}
		return answer.Error.Message
	}
}

func (c *chromium) call(session, method string, params fields, result any) {
	c.t.Helper()
	if complaint := c.try(session, method, params, result); complaint != "" {
		c.t.Fatalf("%s: %s", method, complaint)
	}
}
