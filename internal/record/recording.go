package record

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"ghostfire/internal/engine/check"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/logging"
	"ghostfire/internal/text"
	"ghostfire/world"
)

const (
	// maxText bounds what the index keeps of a name or an event's text.
	maxText = 300
	// indexEntryBytes is the size of a chapter or an event in the index, without its text.
	indexEntryBytes = 128
)

var errNotARecording = errors.New("not a Ghostfire recording: its first line is not a recording's header")

// Recording is an open file. It and its tracks serve one goroutine at a time.
type Recording struct {
	Header Header
	// Tracks are those that have a frame, in the order of their first lines.
	Tracks []*Track
	// Notices are the events that belong to no track, such as gaps.
	Notices []Event
	// CutShort says that the file ends within a line, as one does whose writer was killed.
	CutShort bool

	path string
	file io.ReaderAt
	size int64
}

// Event is something that happened between frames. Its text may come from anyone.
type Event struct {
	Type    string     `json:"type"`
	Side    Side       `json:"side,omitempty"`
	Client  string     `json:"client,omitempty"`
	Tick    world.Tick `json:"tick"`
	Picture world.Tick `json:"picture,omitempty"` // the first of a client's frames that can show it
	Text    string     `json:"text"`
	Desync  bool       `json:"desync,omitempty"` // the simulator or a checksum found a difference

	// Peer is the connection that a host's event is about, or that a client was welcomed on. The first release gave none.
	Peer    protocol.PeerID `json:"peer,omitempty"`
	Finding *check.Finding  `json:"-"`
}

// Open indexes a recording, plain or gzipped whatever its name. Each error is one line that names the file.
func Open(ctx context.Context, path string) (*Recording, error) {
	// Opening a pipe would block.
	info, err := os.Stat(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, cmp.Or(errors.Unwrap(err), err))
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s: not a regular file, which a replay needs in order to seek", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	r := &Recording{path: path, file: file, size: info.Size()}
	r.unpack(ctx)
	if err := r.index(ctx); err != nil {
		r.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return r, nil
}

// Close releases the file.
func (r *Recording) Close() {
	if file, ok := r.file.(io.Closer); ok {
		_ = file.Close() // it was only read
	}
}

// Path returns the file's name.
func (r *Recording) Path() string { return r.path }

// indexer is the state of the one pass over a file.
type indexer struct {
	*Recording
	tracks map[trackID]*Track
	begun  map[findingID]*check.Finding
	bytes  int
	read   stretch
}

// findingID ties an outcome to the finding that it concludes.
type findingID struct {
	client, field string
	class         check.Class
	tick          world.Tick
	thing         check.Subject
}

func idOf(f *check.Finding) findingID {
	return findingID{f.Client, f.Field, f.Class, f.Tick, f.Subject}
}

func (r *Recording) index(ctx context.Context) error {
	in := newInput(r.file, r.size)
	if err := r.readHeader(in); err != nil {
		return err
	}
	x := indexer{Recording: r, tracks: map[trackID]*Track{}, begun: map[findingID]*check.Finding{}}
	for ctx.Err() == nil {
		line, at, err := in.next()
		r.CutShort = errors.Is(err, io.ErrUnexpectedEOF)
		if r.CutShort || errors.Is(err, io.EOF) {
			r.Tracks = slices.DeleteFunc(r.Tracks, func(t *Track) bool { return len(t.chapters) == 0 })
			return nil
		}
		if err == nil {
			err = cmp.Or(x.add(line, at), x.read.add(in, line))
		}
		if err != nil {
			return fmt.Errorf("line %d: %w", at.line, err)
		}
	}
	return ctx.Err()
}

func (r *Recording) readHeader(in *input) error {
	if r.size == 0 {
		return errors.New("the file is empty")
	}
	if in.seek(place{line: 1}) != nil {
		return errNotARecording
	}
	line, _, err := in.next()
	var header headerLine
	// The version comes first, since a newer header may have another shape.
	switch {
	case err != nil || json.Unmarshal(line, &header.versionLine) != nil || header.Format != formatName || header.Version < 1:
		return errNotARecording
	case header.Version > Version:
		return fmt.Errorf("the recording has format version %d, and this program reads up to %d: use a newer ghostfire", header.Version, Version)
	}
	if err := decode(line, &header); err != nil {
		return fmt.Errorf("line 1: %w", err)
	}
	r.Header = header.Header
	r.Header.Seed = header.seed()
	return nil
}

// decode explains a failure in the file's terms, where encoding/json would name this package's types.
func decode(line []byte, into any) error {
	err := json.Unmarshal(line, into)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if wrong.Field == "" {
			return errors.New("it is not a JSON object")
		}
		return fmt.Errorf("its field %.40q has a value of the wrong type or size", wrong.Field[strings.LastIndex(wrong.Field, ".")+1:])
	}
	if err != nil {
		return fmt.Errorf("it is not JSON: %w", err)
	}
	return nil
}

// headOf parses all of a line only if it is an event, or another tool has reordered it.
func headOf(line []byte) (head lineHead, err error) {
	if before, _, found := bytes.Cut(line, []byte(motionKey)); found {
		if json.Unmarshal(append(slices.Clip(before), '}'), &head) == nil && head.Type == typeFrame && head.Tick != 0 {
			return head, nil
		}
	}
	head = lineHead{}
	return head, decode(line, &head)
}

func (x *indexer) add(line []byte, at place) error {
	head, err := headOf(line)
	switch {
	case err != nil:
		return err
	case head.Type == "":
		return errors.New("it has no type")
	case head.Type == typeHeader:
		return errors.New("a second recording starts here: give the two as separate files")
	case head.Tick < -maxTick || head.Tick > maxTick:
		return fmt.Errorf("its tick is beyond %d", int64(maxTick))
	case len(head.Client) > maxText:
		return fmt.Errorf("its client's name is longer than %d bytes", maxText)
	case head.Type == logging.TypeLost || head.Type == logging.TypeDropped: // a bad link makes too many to index
		x.read.passOver(line)
		return nil
	case head.Type == typeFrame:
		err = x.addFrame(&head, line, at)
	default:
		err = x.addEvent(&head, line)
	}
	switch {
	case len(x.tracks) > maxTracks:
		return fmt.Errorf("the recording has more than %d rooms and clients", maxTracks)
	case x.bytes > maxIndexBytes:
		return fmt.Errorf("the index of key frames and events has outgrown %d MiB: filter the file with jq", maxIndexBytes>>20)
	}
	return err
}

func (x *indexer) track(head *lineHead) *Track {
	id := head.track()
	if x.tracks[id] == nil {
		x.tracks[id] = &Track{Side: id.side, Room: id.room, Client: id.client, Recording: x.Recording, welcomes: map[world.Tick]bool{}}
		x.Tracks = append(x.Tracks, x.tracks[id])
	}
	return x.tracks[id]
}

func (x *indexer) addFrame(head *lineHead, line []byte, at place) error {
	t := x.track(head)
	if head.Key {
		x.bytes += indexEntryBytes
	} else if len(t.chapters) == 0 {
		x.read.passOver(line) // a filter has cut off the key frame that it builds on
		return nil
	}
	return t.addFrame(head, at)
}

func (x *indexer) addEvent(head *lineHead, line []byte) error {
	var body struct {
		Picture world.Tick      `json:"picture"`
		Text    string          `json:"text"`
		Details json.RawMessage `json:"details"`
	}
	var details struct {
		Host     string          `json:"host"`
		Desync   bool            `json:"desync"`
		Peer     protocol.PeerID `json:"peer"`
		Sync     string          `json:"sync"`
		Settings map[string]any  `json:"settings"`
		Finding  *check.Finding  `json:"finding"`
	}
	err := decode(line, &body)
	if err == nil && body.Details != nil && slices.Contains([]string{logging.TypeWelcomed, logging.TypeRequested, TypeDesync, TypeFinding, typeOutcome}, head.Type) {
		err = decode(body.Details, &details)
	}
	if err != nil {
		return err
	}
	event := Event{
		Type: clip(head.Type), Side: Side(clip(string(head.Side))), Client: head.Client, Tick: head.Tick,
		Picture: max(-maxTick, min(body.Picture, maxTick)), Text: clip(body.Text), Desync: details.Desync || head.Type == TypeDesync,
		Peer: cmp.Or(head.Peer, details.Peer), Finding: details.Finding,
	}
	if details.Finding != nil || details.Settings != nil {
		x.bytes += len(body.Details)
	}
	if head.Type == typeOutcome {
		x.conclude(details.Finding)
		return nil
	}
	if f := details.Finding; f != nil {
		f.Healing = check.EndUnknown
		x.begun[idOf(f)] = f
	}
	x.bytes += indexEntryBytes + len(event.Type) + len(event.Side) + len(event.Client) + len(event.Text)
	if head.Side != ClientSide && head.Room == 0 {
		x.Notices = append(x.Notices, event)
		return nil
	}
	t := x.track(head)
	if head.Type == logging.TypeWelcomed {
		t.welcomes[event.Picture] = true
	}
	if details.Sync != "" {
		t.sync, t.settings = clip(details.Sync), details.Settings
	}
	t.Events, t.Host = append(t.Events, event), cmp.Or(t.Host, clip(details.Host))
	return nil
}

// conclude puts an outcome, which may be nil, in the place of its finding.
func (x *indexer) conclude(outcome *check.Finding) {
	if outcome == nil {
		return
	}
	if begun := x.begun[idOf(outcome)]; begun != nil {
		*begun = *outcome
	}
}

func clip(s string) string { return text.Cut(s, maxText) }
