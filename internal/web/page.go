//go:build !js

package web

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/binary"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"sync"
	"time"
)

// The names of the files that command pack generates.
const (
	ModuleFile = "ghostfire.wasm.gz"
	LoaderFile = "wasm_exec.js"
)

// NoModule is the message for players in a build without the generated files.
const NoModule = "This build has no browser client: build with `make build` to include it."

// securityPolicy lets the page load from its own host and connect to it, and nothing else.
const securityPolicy = "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; style-src 'self'; img-src 'self'; " +
	"connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

const (
	indexFile  = "index.html"
	scriptType = "text/javascript; charset=utf-8"
)

//go:embed page
var embedded embed.FS

// route is a file that is served.
type route struct{ file, contentType string }

// routes lists everything that is served, by URL path.
var routes = map[string]route{
	"/":               {indexFile, "text/html; charset=utf-8"},
	"/page.css":       {"page.css", "text/css; charset=utf-8"},
	"/icon.svg":       {"icon.svg", "image/svg+xml"},
	"/page.js":        {"page.js", scriptType},
	"/input.js":       {"input.js", scriptType},
	"/load.js":        {"load.js", scriptType},
	"/screen.js":      {"screen.js", scriptType},
	"/" + LoaderFile:  {LoaderFile, scriptType},
	"/ghostfire.wasm": {ModuleFile, "application/wasm"},
}

// Page is an HTTP handler for the page's files. It is safe for concurrent use.
type Page struct {
	files fs.FS
	// responses has a function for each URL path, which reads and hashes the file on its first call.
	responses map[string]func() (http.Header, []byte)
}

// Files returns the page's files that are embedded in this program.
func Files() fs.FS {
	files, _ := fs.Sub(embedded, "page") // the name is valid
	return files
}

// New returns a handler for the page's files. With oneRoom, the page hides its field for a room name.
func New(files fs.FS, oneRoom bool) *Page {
	p := &Page{files: files, responses: map[string]func() (http.Header, []byte){}}
	for path, route := range routes {
		p.responses[path] = sync.OnceValues(func() (http.Header, []byte) { return route.load(files, oneRoom) })
	}
	return p
}

// HasModule reports whether the page has the WebAssembly module, without which a browser cannot play.
func (p *Page) HasModule() bool {
	_, err := fs.Stat(p.files, ModuleFile)
	return err == nil
}

// load returns the headers and the body of the route's response. Both are nil if the file is missing.
func (r route) load(files fs.FS, oneRoom bool) (http.Header, []byte) {
	body, err := fs.ReadFile(files, r.file)
	if err != nil {
		return nil, nil
	}
	if oneRoom && r.file == indexFile {
		body = bytes.Replace(body, []byte(`id="rooms"`), []byte(`id="rooms" hidden`), 1)
	}
	header := http.Header{}
	header.Set("Content-Type", r.contentType)
	header.Set("ETag", fmt.Sprintf(`"%x"`, sha256.Sum256(body)))
	if r.file == ModuleFile {
		header.Set("Content-Encoding", "gzip") // every browser accepts it
		const sizeFieldBytes = 4
		// The page's progress bar counts uncompressed bytes. A gzip file ends with their number.
		header.Set("Unpacked-Length", fmt.Sprint(binary.LittleEndian.Uint32(body[len(body)-sizeFieldBytes:])))
	}
	return header, body
}

// ServeHTTP answers GET and HEAD requests for the paths in routes.
func (p *Page) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Security-Policy", securityPolicy)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("Cache-Control", "no-cache") // browsers revalidate, so they never run a stale page after an upgrade
	response, known := p.responses[r.URL.Path]
	if !known {
		http.NotFound(w, r)
		return
	}
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		header.Set("Allow", "GET, HEAD")
		http.Error(w, "the page can only be read", http.StatusMethodNotAllowed)
		return
	}
	fileHeader, body := response()
	if fileHeader == nil {
		http.Error(w, NoModule, http.StatusNotImplemented) // only generated files can be missing
		return
	}
	maps.Copy(header, fileHeader.Clone())
	r.Header.Del("Range") // the page asks for no ranges, and a long list of ranges is costly to serve
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(body))
}
