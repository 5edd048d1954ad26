package scores

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"ghostfire/internal/statefile"
	"ghostfire/internal/text"
)

const (
	// FileName is the name of the score file in the state folder.
	FileName = "scores.json"
	format   = "ghostfire-scores"
	// version must rise with any new field, because an older program would drop the field when it saves.
	version = 1
)

// fileHeader is the part of the score file that is the same in every version.
type fileHeader struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
}

// file is the layout of the score file.
type file struct {
	fileHeader
	Runs Table `json:"runs"`
}

// Load reads the table in a folder. If there is no score file, the table is empty.
func Load(folder statefile.Folder) (Table, error) {
	content, err := statefile.Read(folder.Path(FileName))
	if err != nil {
		return nil, err
	}
	return decode(folder.Path(FileName), content)
}

// save adds entries to the score file, and returns the table that the
// file then holds. It never overwrites a file that it cannot read.
func save(folder statefile.Folder, entries Table) (saved Table, err error) {
	err = folder.Edit(FileName, func(content []byte) ([]byte, error) {
		table, err := decode(folder.Path(FileName), content)
		if err != nil {
			return nil, err
		}
		saved = table.with(entries...)
		return encode(saved)
	})
	return saved, err
}

// encode returns the content of a score file that holds the table.
func encode(table Table) ([]byte, error) {
	content, err := json.MarshalIndent(file{fileHeader{format, version}, table}, "", "  ")
	return append(content, '\n'), err
}

// decode parses the content of a score file; nil stands for a missing file. Path is used only in errors.
func decode(path string, content []byte) (Table, error) {
	if content == nil {
		return Table{}, nil
	}
	// Read the header first, so that a newer version's file is not reported as damaged.
	var stored file
	err := json.Unmarshal(content, &stored.fileHeader)
	if stored.Format == format && stored.Version > version {
		return nil, fmt.Errorf("%s has version %d, and this program reads version %d: upgrade ghostfire", path, stored.Version, version)
	}
	if err == nil {
		err = stored.decodeStrictly(content)
	}
	if err != nil {
		return nil, fmt.Errorf("%s is damaged (%s): repair it, or move it away to start a new file", path, text.Plain(err.Error()))
	}
	return stored.Runs.with(), nil // sorts and trims a table that was edited by hand
}

// decodeStrictly fills in a file whose header has been decoded. It
// rejects unknown fields and invalid entries, which saving would lose or alter.
func (f *file) decodeStrictly(content []byte) error {
	if f.Format != format || f.Version < 1 {
		return fmt.Errorf("it needs the format %q and a version", format)
	}
	decoder := json.NewDecoder(bytes.NewReader(content))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(f); err != nil {
		return err
	}
	seen := map[string]bool{}
	for i, entry := range f.Runs {
		if seen[entry.ID] {
			return fmt.Errorf("run %d has the id of an earlier run", i+1)
		}
		seen[entry.ID] = true
		if err := entry.validate(); err != nil {
			return fmt.Errorf("run %d: %w", i+1, err)
		}
	}
	return nil
}

// validate checks that an entry from the file is complete, safe to print, and can be saved again.
func (e Entry) validate() error {
	texts := []string{e.ID, e.Scenario, e.Difficulty}
	if slices.Contains(texts, "") {
		return errors.New("it needs an id, a scenario and a difficulty")
	}
	for _, s := range append(texts, e.names()) {
		if text.Plain(s) != s {
			return fmt.Errorf("%q is not printable text", s)
		}
	}
	if min(e.Score, e.Sector, e.Wave) < 0 || e.Seconds < 0 {
		return errors.New("it has a negative number")
	}
	_, err := e.Date.MarshalJSON() // package time parses some zones that it refuses to write
	return err
}
