package record

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"ghostfire/internal/game"
	"ghostfire/internal/lab/narrate"
	"ghostfire/snapshot"
	"ghostfire/snapshot/audit"
	"ghostfire/snapshot/client"
	"ghostfire/snapshot/host"
	"ghostfire/world"
)

const (
	// The queue holds about queueBytes of frames: 15 s of a swarm with two clients. Beyond
	// that a new frame is dropped, unless Options.Wait is set, and the file gets a gap.
	// Frames fill half of its places at most, so events are the last to be dropped.
	queueBytes     = 32 << 20
	queueLength    = 1 << 14
	minFrameBytes  = 2 * queueBytes / queueLength
	bytesPerObject = 80

	// flushGap leaves most of the second that a killed process may lose to the queue.
	flushGap = 250 * time.Millisecond
)

// Options says how to record.
type Options struct {
	Overwrite bool
	// Wait makes the game wait for a slow disk, where otherwise frames are dropped. It is for virtual time.
	Wait bool
	// Failed is called once, on another goroutine, if the recording stops by itself. It must not call Close.
	Failed func(error)
}

// Recorder writes one recording. Its methods are safe from any goroutine, and
// do nothing once it has failed or been closed.
type Recorder struct {
	options Options
	queue   chan entry
	room    *semaphore.Weighted // bytes left in the queue
	spare   sync.Pool           // of *capture
	dropped atomic.Int64

	mu        sync.Mutex
	timely    map[int][world.Seats]bool // by room, for its next frame
	followers map[client.Who]*follower

	running context.Context
	stop    context.CancelFunc
	done    chan struct{}
	err     error // set before done is closed
}

// follower keeps what a client's next frame needs from its events.
type follower struct {
	receipts audit.Receipts
	drawnAt  time.Duration
}

// entry is a frame or an event on its way to the file.
type entry struct {
	capture *capture
	event   *eventLine
}

// capture is a copy of what one side had on one tick.
type capture struct {
	head   lineHead
	view   world.View
	synced snapshot.View           // on a client, the engine's part of that
	ships  [world.Seats]world.Ship // on the host
	timely [world.Seats]bool       // on the host
	viewer Viewer                  // on a client
}

func (c *capture) bytes() int64 {
	return int64(min(queueBytes, max(minFrameBytes, bytesPerObject*(len(c.view.Sprites)+len(c.view.Bullets)))))
}

// Create starts a recording, which is gzipped if the path ends in .gz.
func Create(path string, header Header, options Options) (*Recorder, error) {
	first, err := json.Marshal(headerLine{versionLine{typeHeader, formatName, Version}, header, world.TickRate})
	if err != nil {
		return nil, fmt.Errorf("cannot record these settings: %w", err)
	}
	existing := os.O_EXCL
	if options.Overwrite {
		existing = os.O_TRUNC
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|existing, 0o666)
	switch {
	case errors.Is(err, fs.ErrExist):
		return nil, fmt.Errorf("%s exists: choose another name, or give --overwrite to replace it", path)
	case err != nil:
		return nil, fmt.Errorf("cannot record: %w", err)
	}
	return start(file, strings.HasSuffix(strings.ToLower(path), ".gz"), first, options), nil
}

func start(file io.WriteCloser, compress bool, header []byte, options Options) *Recorder {
	r := &Recorder{
		options: options, queue: make(chan entry, queueLength), room: semaphore.NewWeighted(queueBytes),
		spare: sync.Pool{New: func() any { return new(capture) }}, done: make(chan struct{}),
		timely: map[int][world.Seats]bool{}, followers: map[client.Who]*follower{},
	}
	r.running, r.stop = context.WithCancel(context.Background())
	go func() {
		defer close(r.done)
		out := newOutput(file, compress)
		out.writeLine(header)
		r.drain(newWriter(out))
		byItself := r.running.Err() == nil
		r.stop()
		if err := cmp.Or(out.close(), file.Close()); byItself && options.Failed != nil {
			options.Failed(err)
		} else {
			r.err = err
		}
	}()
	return r
}

// Host takes one of the host's events.
func (r *Recorder) Host(who *host.Who, event snapshot.Event) {
	head := lineHead{Side: HostSide, Room: who.Room, Client: who.Name, Peer: who.Peer}
	switch e := event.(type) {
	case *snapshot.InputUsed:
		r.mu.Lock()
		defer r.mu.Unlock()
		timely := r.timely[who.Room]
		timely[who.Seat] = e.Stamp == e.Tick
		r.timely[who.Room] = timely
	case *snapshot.Stepped:
		r.mu.Lock()
		timely := r.timely[who.Room]
		delete(r.timely, who.Room)
		r.mu.Unlock()
		if c := r.newCapture(head, e.Frame.Tick); c != nil {
			frame := game.Truth(e.Frame)
			frame.View(world.NoSeat, &c.view)
			c.ships, c.timely = frame.Ships, timely
			r.addFrame(c)
		}
	default:
		r.addStory(head, narrate.Host(who, event, recorded))
	}
}

// Client takes an event of a client. One client's must not come at the same time.
func (r *Recorder) Client(who client.Who, event snapshot.Event) {
	head := lineHead{Side: ClientSide, Client: who.Name}
	f := r.follow(who)
	f.receipts.Take(event)
	switch e := event.(type) {
	case *snapshot.Drawn:
		f.drawnAt = e.Now
	case *snapshot.Ticked:
		var signed audit.Picture
		f.receipts.Sign(&signed)
		if c := r.newCapture(head, e.Tick); c != nil {
			c.takePicture(e, &signed, cmp.Or(f.drawnAt, e.Now))
			r.addFrame(c)
		}
	default:
		r.addStory(head, narrate.Client(event, recorded))
	}
}

// Found takes one of the run's own findings.
func (r *Recorder) Found(f *audit.Finding) {
	difference := snapshot.Difference{Entity: f.Entity, Field: f.Field, Host: f.Host, Client: f.Shown}
	line := &eventLine{
		lineHead: lineHead{Type: TypeFinding, Side: ClientSide, Client: f.Client, Tick: f.Tick}, Text: fmt.Sprint(f),
		Details: narrate.Details{"difference": difference, "lost_spawn": f.Lost, "finding": new(f.Clone())},
	}
	if f.Desync || f.Lost {
		line.Type = TypeDesync
	}
	if f.Picture != 0 {
		line.Picture = f.Picture + 1 // the frame that is recorded of a tick comes before those that are drawn in it
	}
	r.enqueue(entry{event: line})
}

func (r *Recorder) follow(who client.Who) *follower {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.followers[who] == nil {
		r.followers[who] = &follower{}
	}
	return r.followers[who]
}

func (c *capture) takePicture(e *snapshot.Ticked, signed *audit.Picture, drawnAt time.Duration) {
	replica, a := e.Replica, &signed.Arrived
	onTick := e.Now - world.Clock.MomentTime(replica.Moment(e.Now)-world.Moment(e.Tick))
	c.synced.Scene = &c.view
	replica.View(onTick, &c.synced)
	if own := c.view.ShipSprite(c.view.Seat); own != nil && replica.Welcome().Settings.Prediction {
		own.Sampled = signed.Newest // it is confirmed by each update, and not by samples
	}
	c.timely = [world.Seats]bool{}
	c.viewer = Viewer{
		Seat: c.view.Seat, Newest: signed.Newest, Stream: signed.Stream,
		Delay:       rounded(float64(c.view.Moment-replica.SpriteMoment(onTick)), 100),
		RoundTripMS: tenths(replica.Network().RoundTrip.Seconds() * 1000),
		Move:        directionNames.of(c.view.Controls.Move), Lock: c.view.Controls.Lock,
		FrameMS: tenths(drawnAt.Seconds() * 1000), Reissued: signed.Reissued,
		Arrived: Arrived{a.Snapshots, a.Avatars, a.Events, a.Motion, a.Overtaken},
	}
}

// Close writes what is queued, and closes the file. It returns an error that
// Options.Failed has not been told of, and may be called again.
func (r *Recorder) Close() error {
	r.stop()
	<-r.done
	return r.err
}

func (r *Recorder) newCapture(head lineHead, tick world.Tick) *capture {
	if r.running.Err() != nil {
		return nil
	}
	c, _ := r.spare.Get().(*capture)
	head.Type, head.Tick = typeFrame, tick
	c.head = head
	return c
}

func (r *Recorder) addFrame(c *capture) {
	bytes := c.bytes()
	switch {
	case r.options.Wait && r.room.Acquire(r.running, bytes) != nil:
	case !r.options.Wait && !r.room.TryAcquire(bytes):
		r.dropped.Add(1)
		r.spare.Put(c)
	case !r.enqueue(entry{capture: c}):
		r.room.Release(bytes)
	}
}

func recorded(topic narrate.Topic, _ *snapshot.Message) bool { return topic.Type != "" }

// addStory leaves a tick of 0 for the writer, which gives it the latest.
func (r *Recorder) addStory(head lineHead, story *narrate.Story) {
	if story == nil || story.Type == "" {
		return
	}
	head.Type, head.Tick = story.Type, story.Tick
	details := narrate.Details{}
	maps.Copy(details, story.Details)
	maps.Copy(details, story.Recorded)
	r.enqueue(entry{event: &eventLine{lineHead: head, Text: story.Text, Details: details}})
}

func (r *Recorder) enqueue(e entry) bool {
	if r.running.Err() != nil {
		return false
	}
	if r.options.Wait {
		select {
		case r.queue <- e:
			return true
		case <-r.running.Done():
			return false
		}
	}
	select {
	case r.queue <- e:
		return true
	default:
		r.dropped.Add(1)
		return false
	}
}

// drain writes until the output fails, or the recorder is closed and its queue is empty.
func (r *Recorder) drain(w *writer) {
	flushes := time.NewTicker(flushGap)
	defer flushes.Stop()
	for w.out.flush(); w.out.err == nil; {
		select {
		case e := <-r.queue:
			r.write(w, e)
		case <-flushes.C:
			w.gap(r.dropped.Swap(0))
			w.out.flush()
		case <-r.running.Done():
			for range len(r.queue) {
				r.write(w, <-r.queue)
			}
			w.gap(r.dropped.Swap(0))
			return
		}
	}
}

func (r *Recorder) write(w *writer, e entry) {
	if e.event != nil {
		w.event(e.event)
		return
	}
	w.frame(e.capture)
	r.room.Release(e.capture.bytes())
	r.spare.Put(e.capture)
}
