package statefile

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// The subfolders of claimed files.
const (
	hostsFolder = "hosts" // an invite for each running host
	seatsFolder = "seats" // a SeatKey for each client
)

// seatKeyLifetime is how long a dead process's seat key is kept. It is far longer than a host holds a seat.
const seatKeyLifetime = 24 * time.Hour

// ErrClaimed means that another running process has claimed a file.
var ErrClaimed = errors.New("the file is in use by another process")

// Claim marks a file as belonging to this process. It holds a lock, so other
// processes can tell when the owner has died. The methods of a nil Claim do nothing.
type Claim struct {
	// Inherited reports whether the file was left by a process that has died.
	Inherited bool

	path string
	lock *flock.Flock
}

// claim locks the file at path for this process, or returns ErrClaimed if another process has the lock. The file need not exist.
func claim(path string) (*Claim, error) {
	lock := newLock(path)
	locked, err := lock.TryLock()
	if !locked {
		return nil, cmp.Or(err, ErrClaimed)
	}
	return &Claim{path: path, lock: lock}, nil
}

// Lend unlocks the file without deleting it if lent is true, so that another process can take it over as if
// this process had died. Otherwise it locks the file again, unless another process has done so.
func (c *Claim) Lend(lent bool) {
	switch {
	case c == nil:
	case lent:
		_ = c.lock.Unlock()
	default:
		_, _ = c.lock.TryLock()
	}
}

// Release deletes the file and its lock file. It does nothing if this process does not hold the lock, as after Lend(true).
func (c *Claim) Release() {
	if c != nil && c.lock.Locked() {
		// If a file cannot be deleted now, a later process deletes it.
		_ = os.Remove(c.path)
		_ = c.lock.Unlock()
		_ = os.Remove(c.lock.Path())
	}
}

// Reserve takes a lock that stands for the file at path, which may be in any folder, or returns ErrClaimed if another process
// has that lock. The lock file is in the state folder, and releasing it does not delete the file at path.
func (f Folder) Reserve(path string) (*Claim, error) {
	return claim(f.Path(".file-" + shortHash(Resolve(path))))
}

// shortHash returns 16 hex digits that stand for a text in a file name.
func shortHash(text string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(text))) }

// timestampName returns a unique file name that sorts after the names returned earlier.
func timestampName() string { return fmt.Sprintf("%020d-%.8s", time.Now().UnixNano(), rand.Text()) }

// listNewestFirst returns the paths of the files in a subfolder whose names
// start with prefix. It leaves out locks and temporary files.
func (f Folder) listNewestFirst(subfolder, prefix string) (paths []string) {
	entries, _ := os.ReadDir(f.Path(subfolder)) // a missing folder has no files
	for _, entry := range slices.Backward(entries) {
		name := entry.Name()
		if strings.HasPrefix(name, prefix) && !strings.HasPrefix(name, ".") && !strings.HasSuffix(name, lockSuffix) {
			paths = append(paths, f.Path(subfolder, name))
		}
	}
	return paths
}

// removeAbandoned deletes the files in a subfolder that no running process has locked and
// that are at least minAge old. It returns the paths of the locked files, newest first.
func (f Folder) removeAbandoned(subfolder string, minAge time.Duration) (inUse []string) {
	for _, path := range f.listNewestFirst(subfolder, "") {
		// Taking the lock succeeds only if no process holds it.
		abandoned, err := claim(path)
		if errors.Is(err, ErrClaimed) {
			inUse = append(inUse, path)
		} else if info, err := os.Stat(path); err == nil && time.Since(info.ModTime()) < minAge {
			abandoned.Lend(true) // unlock the file, and keep it
		} else {
			abandoned.Release() // delete the file
		}
	}
	return inUse
}

// Announce saves a running host's invite where NewestHost finds it. The file stays locked, which shows that the
// host is alive, until the returned Claim is released. Announce also deletes the invites of hosts that have died.
func (f Folder) Announce(invite string) (*Claim, error) {
	f.removeAbandoned(hostsFolder, 0)
	c, err := claim(f.Path(hostsFolder, timestampName()))
	if err != nil {
		return nil, err
	}
	return c, Write(c.path, []byte(invite+"\n"))
}

// NewestHost returns the invite of the newest host that is still running, or "".
func (f Folder) NewestHost() string {
	for _, path := range f.removeAbandoned(hostsFolder, 0) {
		if invite, err := os.ReadFile(path); err == nil {
			return strings.TrimSpace(string(invite))
		}
	}
	return ""
}

// SeatKey is what a client needs to take over its seat from an earlier process.
type SeatKey struct {
	Token      string
	Generation int // counts the processes that have used the token
}

// SeatKey returns the saved token with which a client gets its seat back after a crash. The identifiers, such as the host,
// the room and the player's name, say which seat. If a process that had that seat has died, the key has its token and the next
// generation; otherwise the token is new. The Claim locks the key's file. The key is valid even if saving it fails.
func (f Folder) SeatKey(identifiers ...string) (SeatKey, *Claim, error) {
	defer f.removeAbandoned(seatsFolder, seatKeyLifetime) // afterwards, so that an old key can still be inherited
	// All key files for this seat share a prefix. Inherit the newest whose process has died.
	prefix := shortHash(strings.Join(identifiers, "\n")) + "-"
	for _, path := range f.listNewestFirst(seatsFolder, prefix) {
		lock, err := claim(path)
		if err != nil {
			continue // its process is still running
		}
		var key SeatKey
		saved, _ := os.ReadFile(path) // an unreadable file fails to scan
		if _, err := fmt.Sscan(string(saved), &key.Token, &key.Generation); err == nil {
			lock.Inherited = true
			key.Generation++
			return key, lock, key.save(path)
		}
		lock.Release() // deletes the damaged file
	}
	// There is nothing to inherit, so make a new key.
	key := SeatKey{Token: rand.Text(), Generation: 1}
	lock, err := claim(f.Path(seatsFolder, prefix+timestampName()))
	if err != nil {
		return key, nil, err
	}
	return key, lock, key.save(lock.path)
}

// save writes the token and the generation to a file, as one line.
func (k SeatKey) save(path string) error {
	return Write(path, fmt.Appendln(nil, k.Token, k.Generation))
}
