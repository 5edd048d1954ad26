//go:build !js

package web

import (
	"bytes"
	"compress/gzip"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"
)

func serve(page *Page, method, target string, header ...string) *httptest.ResponseRecorder {
	request := httptest.NewRequest(method, target, nil)
	if len(header) > 0 {
		request.Header.Set(header[0], header[1])
	}
	response := httptest.NewRecorder()
	page.ServeHTTP(response, request)
	return response
}

func TestOnlyThePagesOwnFilesAreServed(t *testing.T) {
	page := New(fstest.MapFS{"index.html": {Data: []byte("page")}, "notes.txt": {Data: []byte("stray")}}, false)
	for _, target := range []string{"/notes.txt", "/page/", "/../web.go", "/%2e%2e/web.go", "//", "/index.html/"} {
		if response := serve(page, http.MethodGet, target); response.Code != http.StatusNotFound {
			t.Errorf("%s got %d", target, response.Code)
		}
	}
	if response := serve(page, http.MethodDelete, "/"); response.Code != http.StatusMethodNotAllowed {
		t.Errorf("DELETE got %d", response.Code)
	}
	response := serve(page, http.MethodGet, "/", "Range", "bytes=0-0,1-1")
	if response.Body.String() != "page" || !strings.HasPrefix(response.Header().Get("Content-Security-Policy"), "default-src 'none'") {
		t.Errorf("got %q with %v", response.Body, response.Header())
	}
}

func TestEveryFileOfThePageHasARouteAndNamesNoOtherSite(t *testing.T) {
	page := New(Files(), false)
	names, _ := fs.Glob(page.files, "*")
	ownFile := regexp.MustCompile(`^[a-z]+\.(js|css)$`)
	for _, name := range names {
		if !ownFile.MatchString(name) {
			continue
		}
		response := serve(page, http.MethodGet, "/"+name)
		if response.Code != http.StatusOK || strings.Contains(response.Body.String(), "://") {
			t.Errorf("%s got %d, or has an address in it", name, response.Code)
		}
	}
}

func TestTheModuleIsCompressedAndCacheable(t *testing.T) {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, _ = writer.Write(make([]byte, 70000))
	_ = writer.Close()
	page := New(fstest.MapFS{ModuleFile: {Data: packed.Bytes()}}, false)
	response := serve(page, http.MethodGet, "/ghostfire.wasm")
	header := response.Header()
	if !page.HasModule() || response.Body.Len() != packed.Len() || header.Get("Content-Encoding") != "gzip" || header.Get("Unpacked-Length") != "70000" {
		t.Errorf("got %d bytes with %v", response.Body.Len(), header)
	}
	if again := serve(page, http.MethodGet, "/ghostfire.wasm", "If-None-Match", header.Get("ETag")); again.Code != http.StatusNotModified {
		t.Errorf("a browser that has it got %d", again.Code)
	}
}

func TestABuildWithoutTheModuleSaysHowToMakeIt(t *testing.T) {
	page := New(fstest.MapFS{}, false)
	response := serve(page, http.MethodGet, "/ghostfire.wasm")
	if page.HasModule() || response.Code != http.StatusNotImplemented || !strings.Contains(response.Body.String(), "make build") {
		t.Errorf("got %d and %q", response.Code, response.Body)
	}
}

func TestOnlyAHostWithRoomsOffersThem(t *testing.T) {
	for _, oneRoom := range []bool{false, true} {
		page := serve(New(Files(), oneRoom), http.MethodGet, "/").Body.String()
		if hidden := strings.Contains(page, `id="rooms" hidden`); hidden != oneRoom {
			t.Errorf("one room: %v; the offer is hidden: %v", oneRoom, hidden)
		}
	}
}
