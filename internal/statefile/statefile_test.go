package statefile

import (
	"cmp"
	"os"
	"runtime"
	"testing"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// die unlocks a claim and leaves its files, as the death of its process would.
func (c *Claim) die(t *testing.T) { must(t, c.lock.Unlock()) }

func (f Folder) wantFiles(t *testing.T, subfolder string, want int) {
	t.Helper()
	if entries, _ := os.ReadDir(f.Path(subfolder)); len(entries) != want {
		t.Errorf("%q holds %v, want %d files", subfolder, entries, want)
	}
}

func TestWriteMakesPrivateFilesAndFolders(t *testing.T) {
	f := Folder(t.TempDir())
	must(t, os.WriteFile(f.Path("invite"), []byte("an older and longer text"), 0o644))
	must(t, Write(f.Path("invite"), []byte("new\n")))
	if text, err := os.ReadFile(f.Path("invite")); string(text) != "new\n" {
		t.Errorf("got %q, %v", text, err)
	}
	f.wantFiles(t, "", 1)

	must(t, Write(f.Path("deep", "key"), []byte("new\n")))
	for _, path := range []string{f.Path("invite"), f.Path("deep"), f.Path("deep", "key")} {
		info, err := os.Stat(path)
		must(t, err)
		if runtime.GOOS != "windows" && info.Mode()&0o077 != 0 {
			t.Errorf("%s has the mode %v", path, info.Mode())
		}
	}
	if Write(f.Path("deep"), []byte("new\n")) == nil {
		t.Error("a folder was replaced")
	}
}

func TestNewestHostSkipsStoppedAndKilledHosts(t *testing.T) {
	f := Folder(t.TempDir())
	want := func(invite string) {
		t.Helper()
		if got := f.NewestHost(); got != invite {
			t.Errorf("got %q, want %q", got, invite)
		}
	}
	want("")
	var claims []*Claim
	for _, invite := range []string{"first", "second", "third"} {
		c, err := f.Announce(invite)
		must(t, err)
		claims = append(claims, c)
		want(invite)
	}
	claims[2].die(t)
	want("second")
	claims[1].Release()
	want("first")
	claims[0].die(t)
	want("")
	f.wantFiles(t, "hosts", 0)
}

func (f Folder) seatToken(t *testing.T, words ...string) (string, *Claim) {
	t.Helper()
	key, c, err := f.SeatKey(words...)
	token := key.Token
	must(t, err)
	t.Cleanup(c.Release)
	return token, c
}

func TestATokenPassesOnlyFromADeadProcessInTheSameSeat(t *testing.T) {
	f := Folder(t.TempDir())
	first, released := f.seatToken(t, "host", "ada")
	second, killed := f.seatToken(t, "host", "ada")
	if first == second {
		t.Error("a live process's token was given out again")
	}
	released.Release()
	killed.die(t)
	if other, _ := f.seatToken(t, "host", "bob"); other == second {
		t.Error("another seat got the token")
	}
	if inherited, c := f.seatToken(t, "host", "ada"); inherited != second || !c.Inherited || killed.Inherited {
		t.Error("the dead process's token did not come back")
	}
	if next, _ := f.seatToken(t, "host", "ada"); next == first || next == second {
		t.Error("a token that was given up, or is in use, came back")
	}
}

func TestOldTokensAreDeletedUnlessInherited(t *testing.T) {
	f := Folder(t.TempDir())
	wanted, long := f.seatToken(t, "wanted")
	_, forgotten := f.seatToken(t, "forgotten")
	for _, c := range []*Claim{long, forgotten} {
		must(t, os.Chtimes(c.path, time.Time{}, time.Now().Add(-48*time.Hour)))
		c.die(t)
	}
	if got, _ := f.seatToken(t, "wanted"); got != wanted {
		t.Error("a long game lost its token")
	}
	f.wantFiles(t, "seats", 2) // the token and its lock
}

func TestADamagedTokenIsReplaced(t *testing.T) {
	f := Folder(t.TempDir())
	old, c := f.seatToken(t, "seat")
	must(t, os.Truncate(c.path, 5))
	c.die(t)
	if got, _ := f.seatToken(t, "seat"); len(got) != len(old) {
		t.Errorf("got %q", got)
	}
}

func TestAFolderThatCannotBeWrittenStillGivesAToken(t *testing.T) {
	f := Folder(Folder(t.TempDir()).Path("file"))
	must(t, os.WriteFile(f.Path(), nil, 0o600))
	key, c, err := f.SeatKey("seat")
	token := key.Token
	if token == "" || c != nil || err == nil {
		t.Errorf("got %q, %v, %v", token, c, err)
	}
	c.Release()
	if _, err := f.Announce("invite"); err == nil || f.NewestHost() != "" {
		t.Error("a host was announced")
	}
}

func TestAFailedUpdateRestoresTheFiles(t *testing.T) {
	f := Folder(t.TempDir())
	must(t, Write(f.Path("replaced"), []byte("old\n")))
	var u Update
	for _, name := range []string{"replaced", "created", "blocked"} {
		must(t, u.Add(f.Path(name), []byte("new")))
	}
	must(t, os.Mkdir(f.Path("blocked"), 0o700))
	if u.Commit() == nil {
		t.Fatal("a folder was replaced")
	}
	u.Discard()
	if text, err := os.ReadFile(f.Path("replaced")); string(text) != "old\n" {
		t.Errorf("the replaced file holds %q, %v", text, err)
	}
	f.wantFiles(t, "", 2)
}

func TestEachProcessThatInheritsATokenHasTheNextGeneration(t *testing.T) {
	f := Folder(t.TempDir())
	var first SeatKey
	for generation := 1; generation <= 3; generation++ {
		key, c, err := f.SeatKey("seat")
		first = cmp.Or(first, key)
		if err != nil || key != (SeatKey{first.Token, generation}) {
			t.Fatalf("got %+v and %v, want generation %d of %s", key, err, generation, first.Token)
		}
		c.Lend(true)
	}
}
