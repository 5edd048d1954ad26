// Package statefile holds what outlives a process, in files that only their owner can read:
// a server's keys and scores, the invites of running hosts, and the tokens of seats.
package statefile

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/adrg/xdg"
	"github.com/gofrs/flock"

	"ghostfire/transport/secretfile"
)

// Folder is where the files are.
type Folder string

const homeVariable = "XDG_STATE_HOME"

// DefaultFolder is ghostfire under XDG_STATE_HOME. A relative path is an error: the standard
// would have it ignored, which leads to the folder of another host.
func DefaultFolder() (Folder, error) {
	home := os.Getenv(homeVariable)
	expanded := slices.ContainsFunc([]string{"~", "$HOME", "%USERPROFILE%"}, func(prefix string) bool { return strings.HasPrefix(home, prefix) })
	if home != "" && !expanded && !filepath.IsAbs(home) {
		return "", fmt.Errorf("%s is %q: it must be an absolute path", homeVariable, home)
	}
	return Folder(filepath.Join(xdg.StateHome, "ghostfire")), nil
}

// FolderForKeys is DefaultFolder, but an empty XDG_STATE_HOME is an error too: a script's
// missing value must not lead it to share or replace the keys of another host.
func FolderForKeys() (Folder, error) {
	if home, set := os.LookupEnv(homeVariable); set && home == "" {
		return "", fmt.Errorf("%s is empty: give it an absolute path, or unset it", homeVariable)
	}
	return DefaultFolder()
}

// Path returns the path of a file in the folder.
func (f Folder) Path(names ...string) string {
	return filepath.Join(append([]string{string(f)}, names...)...)
}

// writeSecret replaces a file in one step, with one that only its owner can read.
func writeSecret(path, text string) error { return secretfile.Write(path, []byte(text+"\n")) }

// Claim is a file that belongs to this process. A lock shows that the process is alive, however it ends.
type Claim struct {
	// Inherited says that a process that has died left the file.
	Inherited bool

	path string
	lock *flock.Flock
}

const lockSuffix = ".lock"

// tokenLife is how long a dead process's token is kept: far longer than a host usually holds a seat.
const tokenLife = 24 * time.Hour

// claim returns nil if another process has the file.
func claim(path string) (*Claim, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(path+lockSuffix, flock.SetPermissions(0o600))
	if locked, err := lock.TryLock(); !locked {
		return nil, err
	}
	return &Claim{path: path, lock: lock}, nil
}

// Lend lets another process take the file, as if this one had died. With false it takes the file back, if none has.
func (c *Claim) Lend(lent bool) {
	switch {
	case c == nil:
	case lent:
		_ = c.lock.Unlock()
	default:
		_, _ = c.lock.TryLock()
	}
}

// Release deletes the file, unless it is lent. A nil claim has none.
func (c *Claim) Release() {
	if c != nil && c.lock.Locked() {
		// What cannot be deleted now is swept up by a later process.
		_ = os.Remove(c.path)
		_ = c.lock.Unlock()
		_ = os.Remove(c.path + lockSuffix)
	}
}

// list returns the files in a subfolder by name, without locks and unfinished writes.
func (f Folder) list(subfolder string) []os.DirEntry {
	entries, _ := os.ReadDir(f.Path(subfolder)) // a folder that is not there holds nothing
	return slices.DeleteFunc(entries, func(entry os.DirEntry) bool {
		return strings.HasSuffix(entry.Name(), lockSuffix) || strings.HasPrefix(entry.Name(), ".")
	})
}

// sweep deletes the files in a subfolder that no process has, once they have reached an age.
// It returns those that are in use, oldest first.
func (f Folder) sweep(subfolder string, age time.Duration) (inUse []string) {
	for _, entry := range f.list(subfolder) {
		info, err := entry.Info()
		if err != nil {
			continue
		}
		path := f.Path(subfolder, entry.Name())
		abandoned, err := claim(path)
		switch {
		case err != nil:
		case abandoned == nil:
			inUse = append(inUse, path)
		case time.Since(info.ModTime()) >= age:
			abandoned.Release()
		default:
			_ = abandoned.lock.Unlock()
		}
	}
	return inUse
}

// newestName returns a name of its own that sorts after those made earlier.
func newestName() string { return fmt.Sprintf("%020d-%.8s", time.Now().UnixNano(), rand.Text()) }

// Announce leaves a running host's invite where NewestHost finds it.
func (f Folder) Announce(invite string) (*Claim, error) {
	f.sweep("hosts", 0)
	c, err := claim(f.Path("hosts", newestName()))
	if c == nil {
		return nil, err
	}
	return c, writeSecret(c.path, invite)
}

// NewestHost returns the invite of the newest host that is still running, or "".
func (f Folder) NewestHost() string {
	for _, path := range slices.Backward(f.sweep("hosts", 0)) {
		if invite, err := os.ReadFile(path); err == nil {
			return strings.TrimSpace(string(invite))
		}
	}
	return ""
}

// SeatKey is what a client needs to take its seat over from an earlier process.
type SeatKey struct {
	Token      string
	Generation int // counts the processes that have used the token
}

// SeatKey returns the key for the seat that the words describe. If a process that sat there has died, the key
// has that process's token and the next generation. If the key cannot be saved, it is still valid and the error says why.
func (f Folder) SeatKey(words ...string) (SeatKey, *Claim, error) {
	defer f.sweep("seats", tokenLife) // last, or a game that long would lose its token
	digest := sha256.Sum256([]byte(strings.Join(words, "\n")))
	prefix := fmt.Sprintf("%x-", digest[:8])
	for _, entry := range slices.Backward(f.list("seats")) {
		if !strings.HasPrefix(entry.Name(), prefix) {
			continue
		}
		c, _ := claim(f.Path("seats", entry.Name()))
		if c == nil {
			continue
		}
		var key SeatKey
		saved, _ := os.ReadFile(c.path) // an unreadable file fails to scan
		if _, err := fmt.Sscan(string(saved), &key.Token, &key.Generation); err == nil {
			c.Inherited = true
			key.Generation++
			return key, c, key.save(c)
		}
		c.Release()
	}
	key := SeatKey{Token: rand.Text(), Generation: 1}
	c, err := claim(f.Path("seats", prefix+newestName()))
	if c == nil {
		return key, nil, err
	}
	return key, c, key.save(c)
}

func (k SeatKey) save(c *Claim) error {
	return writeSecret(c.path, fmt.Sprintf("%s %d", k.Token, k.Generation))
}
