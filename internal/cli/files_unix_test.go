//go:build unix

package cli

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"ghostfire/internal/server"
)

func TestADanglingSymlinkIsNotAMissingKey(t *testing.T) {
	for _, name := range keyFiles {
		for _, rotate := range []bool{false, true} {
			config := newConfig(t)
			config.Rotate = rotate
			check(t, os.Symlink(filepath.Join(t.TempDir(), "unmounted", "key"), config.Folder.Path(name)))
			if err := startError(config); err == nil || !strings.Contains(err.Error(), name) {
				t.Errorf("%s, rotate %v: got %v, want an error that names the file", name, rotate, err)
			}
			if _, err := os.Readlink(config.Folder.Path(name)); err != nil {
				t.Errorf("%s, rotate %v: the symlink was replaced", name, rotate)
			}
		}
	}
}

func TestRotationWritesThroughSymlinks(t *testing.T) {
	config := newConfig(t)
	before := secretsOf(t, config)
	volume := t.TempDir()
	for _, name := range keyFiles {
		check(t, os.Rename(config.Folder.Path(name), filepath.Join(volume, name)))
		check(t, os.Symlink(filepath.Join(volume, name), config.Folder.Path(name)))
	}
	rotation := config
	rotation.Rotate = true
	rotated := secretsOf(t, rotation)
	if rotated == before || secretsOf(t, config) != rotated {
		t.Error("the new keys were not saved")
	}
	for _, name := range keyFiles {
		if _, err := os.Readlink(config.Folder.Path(name)); err != nil {
			t.Errorf("%s: the symlink was replaced", name)
		}
	}
}

// A file size limit of zero stands in for a full disk. The limit applies to
// the whole process, so the test runs itself again in a child.
func TestRestartOnAFullDisk(t *testing.T) {
	const inChild = "TEST_FULL_DISK_CHILD"
	if os.Getenv(inChild) == "" {
		child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), inChild+"=1")
		if output, err := child.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		return
	}
	config := newConfig(t)
	config.Advertise = "127.0.0.1:7777" // keeps the invite the same on any port
	before := secretsOf(t, config)

	var limit syscall.Rlimit
	check(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit))
	check(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Max: limit.Max}))
	defer func() { check(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit)) }()
	if secretsOf(t, config) != before {
		t.Error("the keys changed")
	}
	config.Advertise = "127.0.0.1:7779"
	if err := startError(config); err == nil || errors.As(err, &server.InviteFileError{}) {
		t.Errorf("a changed invite got %#v, want an error that does not blame Config.InviteFile", err)
	}
}

func TestAnSSHHostKeyThatOthersCanReadIsRefused(t *testing.T) {
	config := newConfig(t)
	secretsOf(t, config)
	check(t, os.Chmod(config.Folder.Path("ssh_host_key"), 0o644))
	if err := startError(config); err == nil || !strings.Contains(err.Error(), "chmod 600") {
		t.Errorf("got %v, want advice to run chmod", err)
	}
}
