package logging

import "os"

const noSurprises = 0

// makePrivate has nothing to do: on Windows a file takes its rights from its folder.
func makePrivate(*os.File) error { return nil }
