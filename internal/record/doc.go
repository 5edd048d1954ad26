// Package record writes and reads recordings: JSON Lines of what a host had and
// what its clients showed on each tick, and of the events in between.
// docs/recordings.md states the format, and format.go holds its types.
//
// A line is written in three stages:
//
//  1. [Recorder.Host] and [Recorder.Client] copy a view or an event into a bounded queue.
//  2. On the recorder's goroutine, a track's encoder leaves out what its last frames have said.
//  3. The output buffers it, compresses it, and flushes a few times a second.
//
// [Open] reads a file once and keeps an index of its chapters: a key frame, and
// the frames that build on it. [Track.At] decodes one chapter, so a seek costs
// the same anywhere in a recording of any length.
package record
