// Package web serves the page on which a browser plays.
//
// The page's own files are in page. Command pack adds the module, which is command wasm
// compiled, and the toolchain's loader for it. Those two are not committed.
package web

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/binary"
	"fmt"
	"io/fs"
	"net/http"
	"strconv"
	"sync"
	"time"
)

// The files that pack makes.
const (
	ModuleFile = "ghostfire.wasm.gz"
	LoaderFile = "wasm_exec.js"
)

// NoModule is what the lobby and the page say in a build without those.
const NoModule = "This build has no browser client: `make build` makes one that has."

// policy lets the page load and reach its own host, and nothing else.
const policy = "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; style-src 'self'; img-src 'self'; " +
	"connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

//go:embed page
var embedded embed.FS

const indexFile = "index.html"

const script = "text/javascript; charset=utf-8"

// routes is all that is served, by path.
var routes = map[string]struct{ file, contentType string }{
	"/":               {indexFile, "text/html; charset=utf-8"},
	"/page.css":       {"page.css", "text/css; charset=utf-8"},
	"/icon.svg":       {"icon.svg", "image/svg+xml"},
	"/page.js":        {"page.js", script},
	"/input.js":       {"input.js", script},
	"/load.js":        {"load.js", script},
	"/screen.js":      {"screen.js", script},
	"/" + LoaderFile:  {LoaderFile, script},
	"/ghostfire.wasm": {ModuleFile, "application/wasm"},
}

// Page is an HTTP handler for the page's files. It is safe for concurrent use.
type Page struct {
	files   fs.FS
	oneRoom bool
	answers map[string]func() (answer, error) // by path; each is read when it is first asked for
}

type answer struct {
	header http.Header
	body   []byte
}

// Files returns the page's files that are embedded in this program.
func Files() fs.FS {
	files, _ := fs.Sub(embedded, "page") // the name is valid
	return files
}

// New returns a handler for the page's files. With oneRoom, the page hides its field for a room name.
func New(files fs.FS, oneRoom bool) *Page {
	p := &Page{files: files, oneRoom: oneRoom, answers: map[string]func() (answer, error){}}
	for path, route := range routes {
		p.answers[path] = sync.OnceValues(func() (answer, error) { return p.read(route.file, route.contentType) })
	}
	return p
}

// HasModule reports whether a browser can play.
func (p *Page) HasModule() bool {
	_, err := fs.Stat(p.files, ModuleFile)
	return err == nil
}

func (p *Page) read(file, contentType string) (answer, error) {
	body, err := fs.ReadFile(p.files, file)
	if err != nil {
		return answer{}, err
	}
	if p.oneRoom && file == indexFile {
		body = bytes.Replace(body, []byte(`id="rooms"`), []byte(`id="rooms" hidden`), 1)
	}
	header := http.Header{}
	header.Set("Content-Type", contentType)
	header.Set("ETag", fmt.Sprintf(`"%x"`, sha256.Sum256(body)))
	if file == ModuleFile {
		// Every browser takes gzip. The page counts unpacked bytes, and gzip ends with their number.
		unpacked := binary.LittleEndian.Uint32(body[len(body)-4:])
		header.Set("Content-Encoding", "gzip")
		header.Set("Unpacked-Length", strconv.Itoa(int(unpacked)))
	}
	return answer{header, body}, nil
}

func (p *Page) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Security-Policy", policy)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("Cache-Control", "no-cache") // a kept copy is checked, so an upgraded host's is never stale
	find, known := p.answers[r.URL.Path]
	if !known {
		http.NotFound(w, r)
		return
	}
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		header.Set("Allow", "GET, HEAD")
		http.Error(w, "the page can only be read", http.StatusMethodNotAllowed)
		return
	}
	found, err := find()
	if err != nil {
		http.Error(w, NoModule, http.StatusNotImplemented) // only pack's files can be missing
		return
	}
	for name := range found.header {
		header.Set(name, found.header.Get(name))
	}
	r.Header.Del("Range") // the page asks for none, and a long list of them is costly
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(found.body))
}
