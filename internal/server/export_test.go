package server

import (
	"testing"
	"testing/fstest"
)

// RemoveBrowserClient makes servers behave as in a build without the browser client, until the test ends.
func RemoveBrowserClient(t *testing.T) {
	embedded := pageFiles
	pageFiles = fstest.MapFS{}
	t.Cleanup(func() { pageFiles = embedded })
}
