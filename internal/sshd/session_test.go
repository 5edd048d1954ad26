package sshd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"

	"ghostfire/render/term"
)

func TestTheTerminalStreamIsNotAltered(t *testing.T) {
	r := start(t, Config{Password: password})
	tty := openTerminal(r.client())
	if err := tty.Setenv("LANG", "C.UTF-8"); err != nil {
		t.Fatal(err)
	}
	tty.play(t)
	g := <-r.games
	if got := fmt.Sprint(g.Name, " ", g.Terminal.Term, g.Terminal.Env, g.Terminal.Size); got != "ada xterm-256color[LANG=C.UTF-8] {80 24}" {
		t.Errorf("the guest is %s", got)
	}
	const raw = "a\nb\r\r\n\x1b[H\x00\x03\xff"
	must(io.WriteString(tty.keys, raw))
	must(io.CopyN(g.Terminal.Stream, g.Terminal.Stream, int64(len(raw))))
	g.result <- nil
	if echo, err := string(must(io.ReadAll(tty.screen))), tty.Wait(); echo != raw || err != nil {
		t.Errorf("got %q, %v", echo, err)
	}
}

func TestOnlyTheNewestResizeIsKeptAndItIsClamped(t *testing.T) {
	r := start(t, Config{Password: password})
	tty := openTerminal(r.client()).play(t)
	g := <-r.games
	for columns := range uint32(100) {
		must(tty.SendRequest("window-change", true, ssh.Marshal(resizeRequest{Columns: columns + 1, Rows: 30})))
	}
	if size := <-g.Terminal.Resizes; size != (term.Size{Columns: 100, Rows: 30}) {
		t.Errorf("got %v", size)
	}
	if err := tty.WindowChange(1<<30, 1<<30); err != nil {
		t.Fatal(err)
	}
	if size := <-g.Terminal.Resizes; size != (term.Size{Columns: maxColumns, Rows: maxRows}) {
		t.Errorf("got %v", size)
	}
}

func TestNamesVariablesAndSizesAreBounded(t *testing.T) {
	r := start(t, Config{Password: password})
	config := r.clientConfig(ssh.Password(password))
	config.User = "\x1b[2J" + strings.Repeat("n", 1000)
	tty := openTerminal(must(r.dial(config)))
	if tty.Setenv("LONG", strings.Repeat("v", maxVariableBytes)) == nil {
		t.Error("a long variable was taken")
	}
	for i := range maxVariables + 1 {
		if err := tty.Setenv(fmt.Sprint("V", i), "1"); (err == nil) != (i < maxVariables) {
			t.Errorf("variable %d: %v", i, err)
		}
	}
	if must(tty.SendRequest("pty-req", true, []byte{0xff, 0xff, 0xff, 0xff, 0})) {
		t.Error("a broken request for a terminal was granted")
	}
	if err := errors.Join(tty.RequestPty(strings.Repeat("t", 1000), 9999, 9999, nil), tty.Shell()); err != nil {
		t.Fatal(err)
	}
	g := <-r.games
	if g.Name != "\ufffd[2J"+strings.Repeat("n", maxNameBytes-6) || len(g.Terminal.Term) != maxNameBytes ||
		g.Terminal.Size != (term.Size{Columns: maxColumns, Rows: maxRows}) {
		t.Errorf("got %+v", g.Guest)
	}
}

func TestCommandsSubsystemsAndForwardingAreRefused(t *testing.T) {
	r := start(t, Config{Password: password})

	command := openTerminal(r.client())
	if err := errors.Join(command.RequestPty("xterm", 24, 80, nil), command.Start("true")); err != nil {
		t.Fatal(err)
	}
	command.wantFailure(t, "no commands")

	pipe := openTerminal(r.client())
	if err := pipe.Shell(); err != nil {
		t.Fatal(err)
	}
	pipe.wantFailure(t, "ssh -t")

	transfer := must(r.client().NewSession())
	stderr := must(transfer.StderrPipe())
	_ = transfer.RequestSubsystem("sftp")
	if text := string(must(io.ReadAll(stderr))); !strings.Contains(text, "no file transfer") {
		t.Errorf("a subsystem got %q", text)
	}

	client := r.client()
	if _, err := client.Dial("tcp", r.Addr().String()); err == nil || !strings.Contains(err.Error(), "forwards nothing") {
		t.Errorf("local forwarding got %v", err)
	}
	if _, err := client.Listen("tcp", "127.0.0.1:0"); err == nil {
		t.Error("remote forwarding was granted")
	}
	tty := openTerminal(client)
	for _, request := range []string{"auth-agent-req@openssh.com", "x11-req"} {
		if must(tty.SendRequest(request, true, nil)) {
			t.Errorf("%s was granted", request)
		}
	}
	if _, err := client.NewSession(); err == nil || !strings.Contains(err.Error(), "one game") {
		t.Errorf("a second session got %v", err)
	}
	if len(r.games) != 0 {
		t.Error("a game was started")
	}
}

func TestAnErrorReachesTheGuestAsOneSafeLine(t *testing.T) {
	r := start(t, Config{Password: password})
	tty := openTerminal(r.client()).play(t)
	(<-r.games).result <- errors.New("room \x1b]0;x\a\u009b\nis full")
	tty.wantFailure(t, "ghostfire: room \ufffd]0;x\ufffd\ufffd is full\r\n")
}

func TestAPanicEndsOneGuestOnly(t *testing.T) {
	r := start(t, Config{Password: password, Play: func(_ context.Context, guest Guest) (string, error) {
		key := make([]byte, 1)
		if must(guest.Terminal.Stream.Read(key)); key[0] == 'p' {
			panic("a private detail")
		}
		return "", nil
	}})
	other, crashing := openTerminal(r.client()).play(t), openTerminal(r.client()).play(t)
	must(io.WriteString(crashing.keys, "p"))
	crashing.wantFailure(t, errPanicked.Error())
	must(io.WriteString(other.keys, "q"))
	if err := other.Wait(); err != nil {
		t.Error(err)
	}
}
