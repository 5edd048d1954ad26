package record

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strings"

	"ghostfire/internal/engine/check"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/logging"
	"ghostfire/internal/text"
	"ghostfire/world"
)

const mebibyte = 1 << 20

// A reader refuses a file beyond these limits. Each is well above what the largest game writes.
const (
	maxLineBytes  = 8 * mebibyte
	maxIndexBytes = 128 * mebibyte
	maxTick       = 1 << 50 // a world.FracTick holds it exactly
	// A gzipped file may unpack to maxUnpackRatio times its size, plus maxUnpackExtra bytes, so that a small file cannot
	// fill the disk. The ratio is twice that of the most repetitive recording, a trace in which nothing moves.
	maxUnpackRatio = 200
	maxUnpackExtra = 16 * mebibyte
)

const (
	// maxText bounds what the index keeps of a name, or of an event's text.
	maxText = 300
	// The approximate memory of a key frame or an event in the index, without its text, and of a track.
	indexEntryBytes = 128
	trackBytes      = 512
)

var errNotARecording = errors.New("not a Ghostfire recording: its first line is not a recording's header")

// Recording is an open file. Neither it nor its tracks are safe for concurrent use; see Track.Clone.
type Recording struct {
	Path   string
	Header Header
	// Seed is the run's seed, for display. A tool that filtered the file may have rounded it.
	Seed string
	// Tracks are the rooms and clients that have a frame, in the order of their first lines.
	Tracks []*Track
	// Events are the events that belong to no track, such as gaps.
	Events []Event
	// Truncated says that the file ends abruptly, as it does when its writer was killed.
	Truncated bool

	text     *os.File // the file itself, or an unpacked temporary copy
	leftover string   // the copy's name, if Close must remove it
}

// Event is something that happened between frames. Its strings are untrusted.
type Event struct {
	Type     string     `json:"type"`
	Side     Side       `json:"side,omitempty"`
	Client   string     `json:"client,omitempty"`
	Tick     world.Tick `json:"tick"`
	ViewTick world.Tick `json:"picture,omitempty"` // the first of a client's frames that can show the event
	Text     string     `json:"text"`
	Desync   bool       `json:"desync,omitempty"` // the simulator or a checksum found a difference

	// Peer is the connection that a host's event is about, or on which a client was welcomed. It is 0 in recordings of the first release.
	Peer    protocol.PeerID `json:"peer,omitempty"`
	Finding *check.Finding  `json:"-"`
}

// Open indexes a recording, which may be gzipped whatever its name. Each error is one line that names the file.
func Open(ctx context.Context, path string) (*Recording, error) {
	r := &Recording{Path: path}
	if err := r.open(ctx); err != nil {
		r.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return r, nil
}

// open opens and indexes the file. A gzipped file cannot seek, so it is unpacked to a temporary file in the same pass.
func (r *Recording) open(ctx context.Context) error {
	info, err := os.Stat(r.Path) // first, because opening a pipe would block
	switch {
	case err != nil:
		return cmp.Or(errors.Unwrap(err), err)
	case !info.Mode().IsRegular():
		return errors.New("not a regular file, which a replay needs in order to seek")
	case info.Size() == 0:
		return errors.New("the file is empty")
	}
	if r.text, err = os.Open(r.Path); err != nil {
		return errors.Unwrap(err)
	}
	file := r.text
	unpacked, err := gzip.NewReader(io.NewSectionReader(file, 0, info.Size()))
	if err != nil {
		return r.index(ctx, file, math.MaxInt64) // it is not gzipped
	}
	defer file.Close()
	if r.text, err = os.CreateTemp("", "ghostfire-replay-"); err != nil {
		return unpackError(err)
	}
	// Removing the copy now means that not even a killed process leaves it behind. Windows cannot remove an open file.
	if os.Remove(r.text.Name()) != nil {
		r.leftover = r.text.Name()
	}
	err = r.index(ctx, io.TeeReader(unpacked, r.text), maxUnpackExtra+maxUnpackRatio*info.Size())
	if failed, ok := errors.AsType[*os.PathError](err); ok && failed.Path == r.text.Name() {
		return unpackError(failed)
	}
	return err
}

// unpackError adds advice to a failure to write the temporary copy of a gzipped recording.
func unpackError(err error) error {
	return fmt.Errorf("cannot unpack it: %w; set TMPDIR to a folder with more space, or unpack it with gunzip", err)
}

// Close releases the file.
func (r *Recording) Close() {
	_ = r.text.Close() // nothing in it needs to be kept
	if r.leftover != "" {
		_ = os.Remove(r.leftover)
	}
}

// linePosition is where a line starts.
type linePosition struct {
	offset int64 // in the unpacked text
	line   int   // from 1
}

// lineScanner reads lines and tracks their positions.
type lineScanner struct {
	*bufio.Scanner
	current, next linePosition // of the line that was scanned last, and of the line after it
	terminated    bool         // the current line has a line end
}

// newLineScanner returns a scanner for text that starts at the given position.
// The scanner tracks the byte offset and the number of the current and the next line, and whether the current line has a line end.
func newLineScanner(text io.Reader, start linePosition) *lineScanner {
	s := &lineScanner{Scanner: bufio.NewScanner(text), next: start}
	s.Buffer(make([]byte, bufferBytes), maxLineBytes)
	s.Split(func(data []byte, atEOF bool) (size int, line []byte, err error) {
		size, line, err = bufio.ScanLines(data, atEOF)
		if size > 0 {
			s.current = s.next
			s.next = linePosition{s.next.offset + int64(size), s.next.line + 1}
			s.terminated = size > len(line)
		}
		return size, line, err
	})
	return s
}

// index reads all of the text once, and builds the list of rooms and clients that have frames. It fails if the text is longer
// than maxBytes. An incomplete last line or an unfinished gzip stream is not an error, and only sets Truncated.
func (r *Recording) index(ctx context.Context, text io.Reader, maxBytes int64) error {
	lines := newLineScanner(text, linePosition{line: 1})
	lines.Scan()
	if err := r.readHeader(lines.Bytes()); err != nil {
		return err
	}
	builder := indexer{Recording: r, tracks: map[trackID]*Track{}, findings: map[findingID]*check.Finding{}}
	for ctx.Err() == nil && lines.Scan() {
		if lines.next.offset > maxBytes {
			return fmt.Errorf("it unpacks to more than %d times its size, which no game does: unpack it with gunzip if you trust it", maxUnpackRatio)
		}
		if !lines.terminated && !json.Valid(lines.Bytes()) {
			r.Truncated = true
			break
		}
		if err := builder.addLine(lines.Bytes(), lines.current); err != nil {
			return fmt.Errorf("line %d: %w", lines.current.line, err)
		}
	}
	r.Tracks = slices.DeleteFunc(r.Tracks, func(t *Track) bool { return len(t.groups) == 0 })
	switch err := lines.Err(); {
	case errors.Is(err, io.ErrUnexpectedEOF): // the gzip stream was not finished
		r.Truncated = true
	case errors.Is(err, bufio.ErrTooLong):
		return fmt.Errorf("line %d: it is longer than %d MiB", lines.next.line, maxLineBytes/mebibyte)
	case err != nil:
		return fmt.Errorf("line %d: %w", lines.current.line, err)
	}
	return ctx.Err()
}

// readHeader parses the file's first line, and stores the header and the seed. It refuses other formats and newer versions.
func (r *Recording) readHeader(line []byte) error {
	var header headerLine
	// The version is checked first, because a newer header may have other types of field.
	switch {
	case json.Unmarshal(line, &header.versionFields) != nil || header.Format != formatName || header.Version < 1:
		return errNotARecording
	case header.Version > formatVersion:
		return fmt.Errorf("the recording has format version %d, and this program reads up to %d: use a newer ghostfire", header.Version, formatVersion)
	}
	if err := unmarshal(line, &header); err != nil {
		return fmt.Errorf("line 1: %w", err)
	}
	r.Header = header.Header
	r.Seed = cmp.Or(header.SeedText, header.SeedNumber.String(), "0")
	return nil
}

// unmarshal is json.Unmarshal, with errors that name the file's fields instead of this package's types.
func unmarshal(line []byte, value any) error {
	err := json.Unmarshal(line, value)
	typeErr, isTypeErr := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case err == nil:
		return nil
	case !isTypeErr:
		return fmt.Errorf("it is not JSON: %w", err)
	case typeErr.Field == "":
		return errors.New("it is not a JSON object")
	}
	field := typeErr.Field[strings.LastIndex(typeErr.Field, ".")+1:]
	return fmt.Errorf("its field %.40q has a value of the wrong type or size", field)
}

// parseHead returns the fields that every line starts with, such as its type and tick. For speed it parses a frame only up to
// its "motion" field. If that gives no frame with a tick, as when another tool has reordered the fields, it parses the whole line.
func parseHead(line []byte) (head lineHead, err error) {
	if start, _, found := bytes.Cut(line, []byte(motionKey)); found {
		if json.Unmarshal(append(slices.Clip(start), '}'), &head) == nil && head.Type == typeFrame && head.Tick != 0 {
			return head, nil
		}
	}
	head = lineHead{}
	err = unmarshal(line, &head)
	return head, err
}

// indexer is the state of the first pass over a file.
type indexer struct {
	*Recording
	tracks   map[trackID]*Track
	findings map[findingID]*check.Finding // so that an outcome can update its finding
	bytes    int                          // the approximate memory of the index
}

// findingID matches an outcome to its finding.
type findingID struct {
	client, field string
	class         check.Class
	tick          world.Tick
	subject       check.Subject
}

// addLine checks a line after the header, and adds it to the index.
func (x *indexer) addLine(line []byte, at linePosition) error {
	head, err := parseHead(line)
	switch {
	case err != nil:
		return err
	case head.Type == "":
		return errors.New("it has no type")
	case head.Type == typeHeader:
		return errors.New("a second recording starts here: give the two as separate files")
	case outOfRange(head.Tick):
		return fmt.Errorf("its tick is beyond %d", int64(maxTick))
	case len(head.Client) > maxText:
		return fmt.Errorf("its client's name is longer than %d bytes", maxText)
	case x.bytes > maxIndexBytes:
		return fmt.Errorf("the index of key frames and events has outgrown %d MiB: filter the file with jq", maxIndexBytes/mebibyte)
	case isPerMessage(head.Type): // too many to index
		return nil
	case head.Type != typeFrame:
		return x.addEvent(&head, line)
	case head.Key:
		x.bytes += indexEntryBytes
	}
	return x.track(&head).indexFrame(&head, at)
}

// outOfRange reports whether a number from a file is so large that arithmetic on it could overflow.
func outOfRange[T world.Tick | float64](value T) bool { return value < -maxTick || value > maxTick }

// track returns the track of a line, and creates the track if the line is its first.
func (x *indexer) track(head *lineHead) *Track {
	id := head.trackID()
	if x.tracks[id] == nil {
		x.bytes += trackBytes
		x.tracks[id] = &Track{trackID: id, Recording: x.Recording, welcomeTicks: map[world.Tick]bool{}, peers: map[protocol.PeerID]bool{}}
		x.Tracks = append(x.Tracks, x.tracks[id])
	}
	return x.tracks[id]
}

// typesWithDetails are the types of event whose details a reader uses. Other types may give the same names other meanings.
var typesWithDetails = []string{logging.TypeWelcomed, logging.TypeRequested, TypeDesync, TypeFinding, typeOutcome}

// addEvent parses an event's line, and adds the event to its client or room, or to the recording if it names neither.
// A "welcomed" event also tells how the client was connected. An "outcome" is not listed: it only updates an earlier finding.
func (x *indexer) addEvent(head *lineHead, line []byte) error {
	var body struct {
		Event
		Details json.RawMessage
	}
	var details struct {
		Host, Sync string
		Desync     bool
		Peer       protocol.PeerID
		Settings   map[string]any
		Finding    *check.Finding
	}
	err := unmarshal(line, &body)
	if err == nil && body.Details != nil && slices.Contains(typesWithDetails, head.Type) {
		x.bytes += len(body.Details)
		err = unmarshal(body.Details, &details)
	}
	if err != nil {
		return err
	}
	// A finding is a difference between host and client that the recorded run's checker could not explain.
	if details.Finding != nil {
		x.addFinding(details.Finding, head.Type == typeOutcome)
	}
	if head.Type == typeOutcome {
		return nil
	}
	// The file is untrusted, so bound its strings and ticks, and count the event towards the index's memory limit.
	event := body.Event
	event.Type, event.Side = shorten(event.Type), Side(shorten(string(event.Side)))
	event.Text = shorten(event.Text)
	event.ViewTick = max(-maxTick, min(event.ViewTick, maxTick))
	event.Desync = details.Desync || event.Type == TypeDesync
	event.Peer = cmp.Or(event.Peer, details.Peer)
	event.Finding = details.Finding
	x.bytes += indexEntryBytes + len(event.Type) + len(event.Side) + len(event.Client) + len(event.Text)
	if head.Side != ClientSide && head.Room == 0 {
		x.Events = append(x.Events, event)
		return nil
	}
	track := x.track(head)
	track.Events = append(track.Events, event)
	// Keep the connection's id, the tick, the host's name and the sync settings, for pairing the client with its room
	// and for checking its frames.
	if head.Type == logging.TypeWelcomed {
		if event.Peer != 0 {
			track.peers[event.Peer] = true
		}
		track.welcomeTicks[event.ViewTick] = true
		track.Host = cmp.Or(track.Host, shorten(details.Host))
		track.profile, track.settings = shorten(details.Sync), details.Settings
	}
	return nil
}

// addFinding handles the two lines that a run writes about a finding. The first line says that the finding has begun, and its end is
// unknown. The outcome line, which a killed run lacks, has the final version and overwrites the first.
func (x *indexer) addFinding(finding *check.Finding, isOutcome bool) {
	id := findingID{finding.Client, finding.Field, finding.Class, finding.Tick, finding.Subject}
	if !isOutcome {
		finding.HealedBy = check.EndUnknown
		x.findings[id] = finding
	} else if begun := x.findings[id]; begun != nil {
		*begun = *finding
	}
}

// shorten cuts a string from the file to maxText.
func shorten(s string) string { return text.Cut(s, maxText) }
