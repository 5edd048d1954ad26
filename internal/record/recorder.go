package record

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"ghostfire/internal/engine/check"
	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/logging"
	"ghostfire/internal/shooter"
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
	// stallLimit is how long Close waits for a disk that takes nothing at all.
	stallLimit = 2 * time.Second
)

// ErrLimit is passed to Options.Failed when the recording stops at Options.Limit. The file is complete up to there.
var ErrLimit = errors.New("the recordings have reached their size limit")

var errStalled = errors.New("the disk, or the pipe's reader, has stalled")

// Options says how to record. Its functions are called on another goroutine, and must not call Close.
type Options struct {
	// Overwrite allows an earlier recording to be replaced, and a pipe or a device to be written to.
	Overwrite bool
	// Rotate keeps an earlier recording under a numbered name, even with Overwrite.
	Rotate bool
	// Limit, unless 0, is the most bytes that this recording and the rotated ones may take together.
	Limit int64
	// PlayOnly leaves out smoke tests, and the frames of a game that nobody is playing.
	PlayOnly bool
	// Wait makes the game wait for a slow disk, where otherwise frames are dropped. It is for virtual time.
	Wait bool
	// TraceID, if set, returns what a trace calls an entity.
	TraceID func(world.EntityID) string
	// Began is called once the file has its header, with the new name of a file that was set aside, or "".
	Began func(earlier string)
	// Failed is called once if the recording stops by itself.
	Failed func(error)
}

// Recorder writes one recording. Its methods are safe from any goroutine, and
// do nothing once it has failed or been closed.
type Recorder struct {
	options Options
	queue   chan entry
	room    *semaphore.Weighted // bytes left in the queue
	spare   sync.Pool           // of *capture

	dropped, written atomic.Int64 // lines
	inGaps           int64        // the dropped lines that the file tells of
	failed           atomic.Bool

	mu        sync.Mutex
	timely    map[int][world.Seats]bool // by room, for its next frame
	followers map[client.Source]*follower

	begun    chan struct{}
	begin    func()
	patience context.Context // while it lasts, Close outwaits a stall
	running  context.Context
	stop     context.CancelFunc
	done     chan struct{}
	err      error // set before done is closed
}

// follower keeps what a client's next frame needs from its events.
type follower struct {
	receipts check.ArrivalTracker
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
	synced protocol.View           // on a client, the engine's part of that
	ships  [world.Seats]world.Ship // on the host
	timely [world.Seats]bool       // on the host
	viewer Viewer                  // on a client
}

func (c *capture) bytes() int64 {
	return int64(min(queueBytes, max(minFrameBytes, bytesPerObject*(len(c.view.Sprites)+len(c.view.Bullets)))))
}

// Create checks that a recording can be made, which is gzipped if the path ends in .gz. It queues what
// it is given, and leaves the disk alone until Begin. The end of ctx ends a recording with Options.Wait.
func Create(ctx context.Context, path string, header Header, options Options) (*Recorder, error) {
	first, err := json.Marshal(headerLine{versionLine{typeHeader, formatName, Version}, header, seedFieldsOf(header.Seed), world.TickRate})
	if err != nil {
		return nil, fmt.Errorf("cannot record these settings: %w", err)
	}
	to := target{path, options}
	if err := to.check(); err != nil {
		return nil, err
	}
	return start(ctx, to, first, options), nil
}

// destination is a target, or a test's disk.
type destination interface {
	open() (openedFile, error)
	compressed() bool
}

func start(ctx context.Context, to destination, header []byte, options Options) *Recorder {
	r := &Recorder{
		options: options, queue: make(chan entry, queueLength), room: semaphore.NewWeighted(queueBytes),
		spare: sync.Pool{New: func() any { return new(capture) }}, begun: make(chan struct{}), done: make(chan struct{}),
		timely: map[int][world.Seats]bool{}, followers: map[client.Source]*follower{}, patience: ctx,
	}
	r.begin = sync.OnceFunc(func() { close(r.begun) })
	if !options.Wait {
		ctx = context.WithoutCancel(ctx) // a host that is stopping still has events to record
	}
	r.running, r.stop = context.WithCancel(ctx)
	go func() {
		defer close(r.done)
		if !r.awaitBegin() {
			return
		}
		r.err = r.record(to, header)
		r.failed.Store(r.err != nil)
		byItself := r.running.Err() == nil
		r.stop()
		if byItself && options.Failed != nil {
			options.Failed(r.err)
		}
	}()
	return r
}

// Begin has the file made, now that the run has started. It does not wait, and may be called again.
func (r *Recorder) Begin() { r.begin() }

// awaitBegin returns false if the recorder is closed without having begun.
func (r *Recorder) awaitBegin() bool {
	select {
	case <-r.begun:
	case <-r.running.Done():
	}
	select {
	case <-r.begun:
		return true
	default:
		return false
	}
}

// record turns a panic into an error, so that it costs the recording and not the game.
func (r *Recorder) record(to destination, header []byte) (err error) {
	file, err := to.open()
	if err != nil {
		return err
	}
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
		err = cmp.Or(err, file.Close())
	}()
	out := newOutput(file, file.space, to.compressed())
	out.writeLine(header)
	out.flush()
	if out.err == nil && r.options.Began != nil {
		r.options.Began(file.earlier)
	}
	r.drain(newWriter(out, r.options))
	return out.close()
}

// Dropped returns how many frames and events were left out because the disk was too slow.
func (r *Recorder) Dropped() int64 { return r.dropped.Load() }

// Failed reports whether an error has ended the recording.
func (r *Recorder) Failed() bool { return r.failed.Load() }

// Host takes one of the host's events.
func (r *Recorder) Host(who *host.Source, event protocol.Event) {
	if who.SmokeTest && r.options.PlayOnly {
		return
	}
	head := lineHead{Side: HostSide, Room: who.Room, Client: who.Name, Peer: who.Peer}
	switch e := event.(type) {
	case *host.InputUsed:
		r.mu.Lock()
		defer r.mu.Unlock()
		timely := r.timely[who.Room]
		timely[who.Seat] = e.Stamp == e.Tick
		r.timely[who.Room] = timely
	case *host.Stepped:
		r.mu.Lock()
		timely := r.timely[who.Room]
		delete(r.timely, who.Room)
		r.mu.Unlock()
		if c := r.newCapture(head, e.Frame.Tick); c != nil {
			frame := shooter.Truth(e.Frame)
			frame.View(world.NoSeat, &c.view)
			c.ships, c.timely = frame.Ships, timely
			r.addFrame(c)
		}
	default:
		r.addStory(head, logging.DescribeHostEvent(who, event, recorded))
	}
}

// Client takes an event of a client. One client's must not come at the same time.
func (r *Recorder) Client(who client.Source, event protocol.Event) {
	head := lineHead{Side: ClientSide, Client: who.Name}
	f := r.follow(who)
	f.receipts.Observe(event)
	switch e := event.(type) {
	case *client.Rendered:
		f.drawnAt = e.Now
	case *client.Ticked:
		var signed check.RenderedFrame
		f.receipts.Fill(&signed)
		if c := r.newCapture(head, e.Tick); c != nil {
			c.takePicture(e, &signed, cmp.Or(f.drawnAt, e.Now))
			r.addFrame(c)
		}
	default:
		r.addStory(head, logging.DescribeClientEvent(event, recorded))
	}
}

// Found takes one of the run's own findings.
func (r *Recorder) Found(f *check.Finding) {
	difference := protocol.Difference{Entity: f.Entity, Field: f.Field, Host: f.Host, Client: f.Shown}
	line := &eventLine{
		lineHead: lineHead{Type: TypeFinding, Side: ClientSide, Client: f.Client, Tick: f.Tick}, Text: fmt.Sprint(f),
		Details: logging.Details{"difference": difference, "lost_spawn": f.Lost, "finding": new(f.Clone())},
	}
	if f.Desync || f.Lost {
		line.Type = TypeDesync
	}
	if f.ViewTick != 0 {
		line.Picture = f.ViewTick + 1 // the frame that is recorded of a tick comes before those that are drawn in it
	}
	r.enqueue(entry{event: line})
}

// Concluded takes a finding again, once the run knows how it has ended.
func (r *Recorder) Concluded(f *check.Finding) {
	r.enqueue(entry{event: &eventLine{
		lineHead: lineHead{Type: typeOutcome, Side: ClientSide, Client: f.Client, Tick: f.Tick}, Text: fmt.Sprint(f),
		Picture: f.ViewTick, Details: logging.Details{"finding": new(f.Clone())},
	}})
}

func (r *Recorder) follow(who client.Source) *follower {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.followers[who] == nil {
		r.followers[who] = &follower{}
	}
	return r.followers[who]
}

func (c *capture) takePicture(e *client.Ticked, signed *check.RenderedFrame, drawnAt time.Duration) {
	replica, a := e.Replica, &signed.Arrived
	onTick := e.Now - world.Clock.FracTime(replica.ViewTime(e.Now)-world.FracTick(e.Tick))
	c.synced.Scene = &c.view
	replica.View(onTick, &c.synced)
	if own := c.view.ShipSprite(c.view.Seat); own != nil && replica.Welcome().Settings.Prediction {
		own.SampleTick = signed.Newest // it is confirmed by each update, and not by samples
	}
	c.timely = [world.Seats]bool{}
	c.viewer = Viewer{
		Seat: c.view.Seat, Newest: signed.Newest, Stream: signed.Stream,
		Delay:       rounded(float64(c.view.Time-replica.SpriteTime(onTick)), 100),
		RoundTripMS: tenths(replica.Network().RoundTrip.Seconds() * 1000),
		Move:        directionNames.of(c.view.Controls.Move), Lock: c.view.Controls.Lock,
		FrameMS: tenths(drawnAt.Seconds() * 1000), Reissued: signed.Reissued,
		Arrived: Arrived{a.Snapshots, a.Avatars, a.Events, a.Motion, a.Overtaken},
	}
}

// Close writes what is queued, closes the file, and returns what kept it from being complete.
// It gives up on a stalled disk, unless Options.Wait holds. It may be called again.
func (r *Recorder) Close() error {
	r.stop()
	for {
		written := r.written.Load()
		select {
		case <-r.done:
			if errors.Is(r.err, ErrLimit) {
				return nil
			}
			return r.err
		case <-time.After(stallLimit):
		}
		waits := r.options.Wait && r.patience.Err() == nil
		if !waits && r.written.Load() == written {
			return errStalled
		}
	}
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

func recorded(topic logging.Topic, _ *protocol.Message) bool { return topic.Type != "" }

// addStory leaves a tick of 0 for the writer, which gives it the latest.
func (r *Recorder) addStory(head lineHead, story *logging.Entry) {
	if story == nil || story.Type == "" {
		return
	}
	head.Type, head.Tick = story.Type, story.Tick
	details := logging.Details{}
	maps.Copy(details, story.Details)
	maps.Copy(details, story.RecordOnly)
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
	for w.out.err == nil {
		select {
		case e := <-r.queue:
			r.write(w, e)
		case <-flushes.C:
			r.markGap(w)
			w.out.flush()
		case <-r.running.Done():
			for range len(r.queue) {
				r.write(w, <-r.queue)
			}
			r.markGap(w)
			return
		}
	}
}

func (r *Recorder) markGap(w *writer) {
	dropped := r.dropped.Load()
	w.gap(dropped - r.inGaps)
	r.inGaps = dropped
}

func (r *Recorder) write(w *writer, e entry) {
	defer r.written.Add(1)
	if e.event != nil {
		w.event(e.event)
		return
	}
	w.frame(e.capture)
	r.room.Release(e.capture.bytes())
	r.spare.Put(e.capture)
}
