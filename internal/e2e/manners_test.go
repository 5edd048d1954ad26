//go:build unix

package e2e

import "testing"

func TestTwoPlayersStartPauseAndTalk(t *testing.T) {
	t.Parallel()
	ada, invite := newUser(t, "ada").host("--difficulty", "easy")
	bob := newUser(t, "bob").play("join", invite)
	bob.await(`(?s)Difficulty: easy.*ada +not ready.*Press Enter`)
	bob.Type("\r")
	bob.await("Waiting for ada")
	ada.await("bob +READY")
	ada.Type("\r")
	bob.await("GET READY")
	bob.await("Space stop")

	bob.Type("?")
	bob.await("RULES")
	ada.await("bob paused the game")
	ada.Type("t")
	ada.Type("\x1b[200~qy \x1b]0;title\a世界\x1b[201~\r")
	ada.await("ada: qy 世界")
	bob.Type("p")
	bob.await("(?s)GET READY.*ada: qy 世界")
}

func TestAHeadlessPlayerKeepsNobodyWaiting(t *testing.T) {
	t.Parallel()
	ada, invite := newUser(t, "ada").host()
	newUser(t, "bob").play("join", invite, "--headless")
	ada.await("bob +READY")
	ada.Type("\r")
	ada.await("GET READY")
}

func TestThePanelChangesTheLinkAndTheProfileInFlight(t *testing.T) {
	t.Parallel()
	ada := newUser(t, "ada").play("--scenario", "swarm", "--entities", "5")
	ada.await("Space stop")
	ada.Type("\t\t")
	ada.await("(?s)sync predictive.*link: none")
	ada.Type("gg")
	ada.await(`(?s)ping +1\d\d ms.*link: 4g`)
	ada.Type("o")
	ada.await("sync naive")
	ada.Type("\t\tm")
	ada.await("(?s)×.*marks: on")
	ada.Type("p") // the keys still reach the host
	ada.await("You paused the game")
	ada.Type("qy")
	ada.wantExit(0)
}
