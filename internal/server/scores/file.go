package scores

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"ghostfire/internal/server/statefile"
	"ghostfire/internal/text"
)

const (
	// FileName is that of the table in the state folder.
	FileName = "scores.json"
	format   = "ghostfire-scores"
	// version rises with any new field, since a program that did not know the field would drop it.
	version = 1
)

type heading struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
}

type file struct {
	heading
	Runs Table `json:"runs"`
}

// Load returns the table in a folder, which is empty if there is no file.
func Load(folder statefile.Folder) (Table, error) {
	content, err := folder.Read(FileName)
	if err != nil {
		return nil, err
	}
	return decode(folder.Path(FileName), content)
}

// save adds entries to the file, and returns all that it then holds. It leaves alone a file that it cannot read.
func save(folder statefile.Folder, entries Table) (saved Table, err error) {
	err = folder.Edit(FileName, func(before []byte) ([]byte, error) {
		table, err := decode(folder.Path(FileName), before)
		if err != nil {
			return nil, err
		}
		saved = table.With(entries...)
		return encode(saved)
	})
	return saved, err
}

func encode(table Table) ([]byte, error) {
	content, err := json.MarshalIndent(file{heading{format, version}, table}, "", "  ")
	return append(content, '\n'), err
}

// decode takes nil for no file. The path is for its errors.
func decode(path string, content []byte) (Table, error) {
	if content == nil {
		return Table{}, nil
	}
	var head heading
	err := json.Unmarshal(content, &head)
	switch {
	case err != nil:
		return nil, damaged(path, err)
	case head.Format != format || head.Version < 1:
		return nil, damaged(path, fmt.Errorf("it needs the format %q and a version", format))
	case head.Version > version:
		return nil, fmt.Errorf("%s is of version %d, and this program knows version %d: upgrade ghostfire", path, head.Version, version)
	}
	table, err := decodeRuns(content)
	if err != nil {
		return nil, damaged(path, err)
	}
	return table, nil
}

func damaged(path string, cause error) error {
	return fmt.Errorf("%s is damaged (%s): mend it, or move it away to start a new one", path, text.Plain(cause.Error()))
}

func decodeRuns(content []byte) (Table, error) {
	var stored file
	decoder := json.NewDecoder(bytes.NewReader(content))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&stored); err != nil {
		return nil, err
	}
	ids := map[string]bool{}
	for i, entry := range stored.Runs {
		if ids[entry.ID] {
			return nil, fmt.Errorf("run %d has the id of an earlier one", i+1)
		}
		ids[entry.ID] = true
		if err := entry.check(); err != nil {
			return nil, fmt.Errorf("run %d: %w", i+1, err)
		}
	}
	return stored.Runs.With(), nil
}

func (e Entry) check() error {
	words := []string{e.ID, e.Scenario, e.Difficulty}
	if slices.Contains(words, "") {
		return errors.New("it needs an id, a scenario and a difficulty")
	}
	for _, pilot := range e.Pilots {
		words = append(words, pilot.Name)
	}
	for _, word := range words {
		if text.Plain(word) != word {
			return fmt.Errorf("%q holds something that is not text", word)
		}
	}
	if min(e.Score, e.Sector, e.Wave) < 0 || e.Seconds < 0 {
		return errors.New("it has a negative number")
	}
	_, err := e.Date.MarshalJSON() // Go reads some time zones that it will not write
	return err
}
