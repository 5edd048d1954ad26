package cli

import (
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/rs/zerolog"

	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/scores"
	"ghostfire/internal/server"
	"ghostfire/internal/shooter"
	"ghostfire/internal/sshd"
	"ghostfire/internal/web"
	"ghostfire/transport"
	"ghostfire/world"
)

// pageFiles is a variable so that tests can imitate a build without the browser client.
var pageFiles = web.Files()

// gameServer is a host with what the shooter adds: the score table, the browser's page and SSH guests.
type gameServer struct {
	// These are set before start is called.
	startMode world.StartMode // how the first run in a players' room starts
	webURL    string          // the URL of a reverse proxy in front of the TCP port, from parseWebURL; optional
	sshConfig sshConfig

	*server.Server
	Scores  *scores.Keeper
	SSH     sshAccess // zero without an SSH port
	page    *web.Page
	sshd    *sshd.Server // nil without an SSH port
	tickets ticketTable
	logins  atomic.Int64 // SSH guests admitted so far
}

// start is [server.Start] with the shooter's additions.
func (s *gameServer) start(config server.Config) (*server.Server, error) {
	config.KeyFiles = []string{passwordFile, hostKeyFile}
	config.BeforeListen, config.AfterListen = s.beforeListen, s.afterListen
	started, err := server.Start(config)
	if err == nil && s.sshd != nil {
		s.RunInBackground(s.sshd.Serve)
	}
	return started, err
}

// beforeListen opens the score table, has the game's TCP port serve the browser's page, and loads the SSH password.
func (s *gameServer) beforeListen(starting *server.Server) error {
	s.Server = starting
	config := &s.Config
	s.Scores = scores.Open(config.Folder, config.Log)
	s.OnClose(s.Scores.Close)
	config.Outputs = append(config.Outputs, server.Output{Name: "scores", Failures: s.Scores.Failures})
	config.Host.Schema = shooter.NewSchema(s.startMode, s.Scores.Best)
	config.Host.Observe = observeBoth(config.Host.Observe, s.Scores.Observe)
	s.page = web.New(pageFiles, config.Host.OneRoom)
	config.Listen.HTTPHandler = s.page
	s.YieldTCPPort(s.sshConfig.Address, "SSH")
	return s.loadPassword()
}

// observeBoth returns an observer that passes each of a host's events to two observers.
func observeBoth(first, second func(*host.Source, protocol.Event)) func(*host.Source, protocol.Event) {
	return func(source *host.Source, event protocol.Event) {
		first(source, event)
		second(source, event)
	}
}

// afterListen opens the SSH port. It first fails the start if --web-url promises a browser game that the host cannot serve.
func (s *gameServer) afterListen(*server.Server) error {
	switch {
	case s.webURL == "":
	case s.NoTCP != nil:
		return server.NewPortError(fmt.Errorf("--web-url needs the TCP port: %w", s.NoTCP))
	case !s.page.HasModule():
		return errors.New("--web-url needs the browser client, which this build lacks: build with `make build`")
	}
	err := s.listenSSH()
	s.registerSSHMetrics()
	return err
}

// access appends the lines with which serve says how to join by SSH and in a browser. Without showSecrets it gives the
// path of the password's file, and leaves out the browser's URL. If there is no such URL, the advice says how to get one.
func (s *gameServer) access(lines []string, showSecrets bool, logLine *zerolog.Event) ([]string, string) {
	logLine.Str("web_url", s.webURL)
	if s.SSH.Command != "" {
		lines = append(lines, s.SSH.Command, "host key: "+s.SSH.Fingerprint)
	}
	if s.SSH.Password != "" && showSecrets {
		lines = append(lines, "password: "+s.SSH.Password)
	} else if s.SSH.Password != "" {
		lines = append(lines, "password file: "+s.SSH.PasswordFile)
	}
	url, advice := s.browserURL()
	if url != "" && showSecrets {
		lines = append(lines, "browser: "+url)
	}
	return lines, advice
}

// lobbyText returns the lines with which the lobby tells a partner how to join.
func (s *gameServer) lobbyText(command string) []string {
	lines := []string{"ghostfire join " + s.Invite.Reveal()}
	paragraph := func(text ...string) {
		lines = append(lines, "")
		lines = append(lines, text...)
	}
	if url, advice := s.browserURL(); url != "" {
		paragraph("Or in a browser:", url)
	} else if advice != "" {
		paragraph(advice)
	}
	switch {
	case command == "play":
		reach := "That works on this machine only."
		if s.Findable {
			reach += " As the same user, `ghostfire join` is enough."
		}
		paragraph(reach, "For a partner elsewhere, start with `ghostfire host`.")
	case s.Config.Advertise == "" && s.Addr().Addr().IsLoopback():
		paragraph("That works on this machine only, for any of its users.")
	case s.Private:
		paragraph("That address is private. For a partner on another network, host with", "--advertise and your public address, or have them join with --address.")
	}
	if s.NoTCP != nil {
		paragraph("The TCP port is in use, so players can join only over UDP.")
	} else if s.webURL != "" {
		paragraph("Where UDP is blocked, add: --address " + s.webURL)
	}
	if s.SSH.Command != "" {
		credentials := "with a key from --authorized-keys"
		if s.SSH.Password != "" {
			credentials = "password: " + s.SSH.Password
		}
		paragraph("Or: "+s.SSH.Command+"   "+credentials, "Host key: "+s.SSH.Fingerprint)
	}
	return lines
}

// browserURL returns the URL at which a browser joins. It is as secret as the invite.
// If there is no such URL, advice says how to get one. Without a TCP port both are empty.
func (s *gameServer) browserURL() (url, advice string) {
	switch {
	case !s.TCP:
		return "", ""
	case !s.page.HasModule():
		return "", web.NoModule
	}
	return urlFor(s.Invite, s.webURL)
}

// urlFor puts the invite's code in the URL's fragment, which a browser does not send to any
// server. Without webURL it uses plain http, which is safe enough only on a private network.
func urlFor(invite transport.Invite, webURL string) (url, advice string) {
	_, code, _ := strings.Cut(invite.Reveal(), "/")
	switch {
	case webURL != "":
		return webURL + "#" + code, ""
	case transport.IsPrivate(invite.Address):
		return "http://" + invite.Address + "/#" + code, ""
	}
	return "", "A browser link to a public address needs --web-url https://..."
}

// parseWebURL checks and normalizes the public URL of a reverse proxy. It must be
// https, because anyone who can alter a plain http page can steal the invite's code.
func parseWebURL(text string) (string, error) {
	if !strings.HasPrefix(text, "https://") {
		return "", errors.New("must start with https://")
	}
	url, err := transport.ParseURL(text)
	if err != nil {
		return "", err
	}
	return url.String(), nil
}
