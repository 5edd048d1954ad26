package logging

import "os"

const noFollowFlags = 0

// makePrivate does nothing, because a file on Windows inherits its permissions from its folder.
func makePrivate(*os.File) error { return nil }
