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
	// queueBytes bounds the memory of queued frames: about 15 s of a swarm with two clients.
	queueBytes = 32 << 20
	// Frames and events have separate limits, so that a backlog of frames drops no events.
	maxQueuedFrames, maxQueuedEvents = 1 << 13, 1 << 14
	// minFrameBytes is the least that a frame counts toward queueBytes, which enforces maxQueuedFrames.
	minFrameBytes = queueBytes / maxQueuedFrames
	// bytesPerObject is roughly the size of a queued sprite or bullet.
	bytesPerObject = 80

	// flushInterval bounds what a killed process loses, unless the queue is backed up.
	flushInterval = 250 * time.Millisecond
	// stallTimeout is how long Close waits for a disk that accepts nothing.
	stallTimeout = 2 * time.Second
)

// ErrLimit is passed to Options.Failed when the recording stops at Options.Limit. The file is complete up to there.
var ErrLimit = errors.New("the recordings have reached their size limit")

var errStalled = errors.New("the disk, or the pipe's reader, has stalled")

// Options says how to record. Its functions are called on the recorder's goroutine, and must not call Close.
type Options struct {
	// Overwrite allows an existing file to be replaced, and a pipe or a device to be written to.
	Overwrite bool
	// Rotate keeps an earlier recording under a numbered name, even with Overwrite.
	Rotate bool
	// Limit, unless 0, is the most bytes that this recording and the rotated recordings may take together.
	Limit int64
	// PlayOnly leaves out smoke tests, and the frames of a game that nobody is playing.
	PlayOnly bool
	// Wait blocks the game when the disk is slow, instead of dropping frames. It is for runs in virtual time.
	Wait bool
	// TraceID, if set, returns an entity's id in the trace that is being played.
	TraceID func(world.EntityID) string
	// Began is called once the header is written, with the new name of the rotated recording, or "".
	Began func(earlier string)
	// Failed is called once if the recording stops before Close.
	Failed func(error)
}

// Recorder writes one recording. Its methods are safe for concurrent use, and do nothing once it has failed or been closed.
//
// It has its own queue, and not a logging.AsyncWriter, so that frames are encoded off the game's goroutine.
type Recorder struct {
	options Options
	header  []byte
	open    func() (*output, error)

	queue      chan func(*writer)
	frameSpace *semaphore.Weighted // the part of queueBytes that is free
	eventSpace *semaphore.Weighted // the part of maxQueuedEvents that is free
	captures   sync.Pool           // of *capture
	dropped    atomic.Int64        // frames and events that did not fit the queue
	failures   atomic.Int64

	mu      sync.Mutex
	pending map[trackID]*pendingFrame

	start   sync.Once
	ctx     context.Context // the context of Create
	running context.Context // ends when the recorder fails or is closed
	stop    context.CancelFunc
	done    chan struct{}
	err     error // set before done is closed
}

// pendingFrame collects, from the events between two frames of a track, what the next frame needs.
type pendingFrame struct {
	onTime     []world.Seat         // on the host
	arrivals   check.ArrivalTracker // on a client
	renderedAt time.Duration        // on a client
}

// capture is a copy of what one side had on one tick.
type capture struct {
	head       lineHead
	view       world.View
	engineView protocol.View           // on a client
	ships      [world.Seats]world.Ship // on the host
	onTime     []world.Seat            // on the host
	viewer     *Viewer                 // on a client
}

// Create checks that a recording can be written to path, and gzips it if path ends in .gz. The recorder queues
// what it is given, and does not touch the disk until Begin. With Options.Wait, recording stops when ctx ends.
func Create(ctx context.Context, path string, header Header, options Options) (*Recorder, error) {
	seed := fmt.Sprint(header.Seed)
	line := headerLine{versionFields{typeHeader, formatName, formatVersion}, header, json.Number(seed), "", world.TickRate}
	// Many JSON readers round large numbers, so a large seed is also written as a string.
	if header.Seed > maxExactNumber {
		line.SeedText = seed
	}
	encoded, err := json.Marshal(line)
	file := destination{path, options}
	if err := cmp.Or(err, file.check()); err != nil {
		return nil, fmt.Errorf("cannot record: %w", err)
	}
	// Two semaphores bound the queue: frames by their size in bytes, and events by their number.
	r := &Recorder{
		options: options, header: encoded, open: file.open,
		queue:      make(chan func(*writer), maxQueuedFrames+maxQueuedEvents),
		frameSpace: semaphore.NewWeighted(queueBytes), eventSpace: semaphore.NewWeighted(maxQueuedEvents),
		pending: map[trackID]*pendingFrame{}, ctx: ctx, done: make(chan struct{}),
	}
	if !options.Wait {
		ctx = context.WithoutCancel(ctx) // a host that is shutting down still has events to record
	}
	r.running, r.stop = context.WithCancel(ctx)
	return r, nil
}

// Begin creates the file in the background, once the run has started successfully. Later calls do nothing.
func (r *Recorder) Begin() {
	r.start.Do(func() { go r.run() })
}

// run is the recorder's goroutine. It writes the file and keeps the error for Close; reaching the size limit does not
// count as an error there. If writing stops before Close is called, it tells Options.Failed why.
func (r *Recorder) run() {
	defer close(r.done)
	err := r.writeFile()
	if err != nil {
		r.failures.Store(1)
	}
	if !errors.Is(err, ErrLimit) {
		r.err = err
	}
	stoppedEarly := r.running.Err() == nil
	r.stop()
	if stoppedEarly && r.options.Failed != nil {
		r.options.Failed(err)
	}
}

// writeFile writes queued lines until the output fails, or until the recorder is closed and the queue is empty.
// It returns a panic as an error, so that a bug here ends the recording and not the game.
func (r *Recorder) writeFile() (err error) {
	out, err := r.open()
	if err != nil {
		return fmt.Errorf("cannot record: %w", err)
	}
	defer func() {
		if cause := recover(); cause != nil {
			out.err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
		err = out.close()
	}()
	out.writeLine(r.header)
	out.flush()
	if out.err == nil && r.options.Began != nil {
		r.options.Began(out.rotatedTo)
	}
	w := &writer{out: out, options: r.options, encoders: map[trackID]*encoder{}}
	flushes := time.Tick(flushInterval)
	for out.err == nil {
		select {
		case write := <-r.queue:
			write(w)
		case <-flushes:
			// Note in the file how many lines were dropped because the queue was full.
			w.writeGap(r.Dropped())
			out.flush()
		case <-r.running.Done():
			// The recorder was closed: write what is still queued.
			for range len(r.queue) {
				write := <-r.queue
				write(w)
			}
			w.writeGap(r.Dropped())
			return nil
		}
	}
	return nil
}

// Close writes what is queued, closes the file, and returns an error if the recording is incomplete. It gives up if the
// queue has not shrunk for stallTimeout, except with Options.Wait while Create's context lasts. It may be called more than once.
func (r *Recorder) Close() error {
	r.stop()
	r.start.Do(func() { close(r.done) }) // if Begin was never called, there is nothing to wait for
	for {
		queued := len(r.queue)
		select {
		case <-r.done:
			return r.err
		case <-time.After(stallTimeout):
		}
		waits := r.options.Wait && r.ctx.Err() == nil
		if !waits && len(r.queue) == queued {
			return errStalled
		}
	}
}

// Dropped returns how many frames and events were left out because the disk was too slow.
func (r *Recorder) Dropped() int64 { return r.dropped.Load() }

// Failures returns 1 if an error or Options.Limit has stopped the recording, and otherwise 0.
func (r *Recorder) Failures() int64 { return r.failures.Load() }

// Host records an event of the host. A step becomes a frame, which also lists the seats whose input arrived in time
// for it. Other events become event lines. The events of one room must not be passed concurrently.
func (r *Recorder) Host(source *host.Source, event protocol.Event) {
	if r.running.Err() != nil || source.SmokeTest && r.options.PlayOnly {
		return
	}
	head := lineHead{Side: HostSide, Room: source.Room, Client: source.Name, Peer: source.Peer}
	switch e := event.(type) {
	case *host.InputUsed:
		if e.Stamp == e.Tick { // the input was made for this tick, and is not a repeat of an older input
			next := r.pendingFrame(&head)
			next.onTime = append(next.onTime, source.Seat)
		}
	case *host.Stepped:
		captured := r.newCapture(head, e.Frame.Tick)
		frame := shooter.WorldFrame(e.Frame)
		frame.View(world.NoSeat, &captured.view)
		captured.ships = frame.Ships
		captured.onTime = r.pendingFrame(&head).onTime
		r.clearPendingFrame(&head)
		r.enqueueFrame(captured)
	default:
		r.enqueueEntry(head, logging.DescribeHostEvent(source, event, isRecorded))
	}
}

// Client records an event of a client. A tick becomes a frame, which also says what has arrived since the previous
// frame. Other events become event lines. The events of one client must not be passed concurrently.
func (r *Recorder) Client(source client.Source, event protocol.Event) {
	if r.running.Err() != nil {
		return
	}
	head := lineHead{Side: ClientSide, Client: source.Name}
	// Until the next tick, collect what arrives and when the client last rendered.
	next := r.pendingFrame(&head)
	next.arrivals.Observe(event)
	switch e := event.(type) {
	case *client.Rendered:
		next.renderedAt = e.Now
	case *client.Ticked:
		captured := r.newCapture(head, e.Tick)
		captured.copyClientView(e, next)
		r.enqueueFrame(captured)
	default:
		r.enqueueEntry(head, logging.DescribeClientEvent(shooter.Schema, event, isRecorded))
	}
}

// isRecorded is the logging.Filter of recordings. It accepts the topics that have a type of line in the file.
func isRecorded(topic logging.Topic, _ *protocol.Message) bool { return topic.Type != "" }

// Found records a finding (a difference that the run's own checker cannot explain) when the finding begins.
// Its line has the type "desync" if the client's state is wrong or lacks an entity, and otherwise "finding".
func (r *Recorder) Found(finding *check.Finding) {
	line := findingLine(TypeFinding, finding)
	line.Details["difference"] = protocol.Difference{Entity: finding.Entity, Field: finding.Field, Host: finding.Host, Client: finding.Shown}
	line.Details["lost_spawn"] = finding.LostSpawn
	if finding.Desync || finding.LostSpawn {
		line.Type = TypeDesync
	}
	if line.ViewTick != 0 {
		line.ViewTick++ // a tick's frame is recorded before anything is rendered during that tick
	}
	r.enqueueEvent(line)
}

// Concluded records a finding again at the end of the run, when its outcome is known.
func (r *Recorder) Concluded(finding *check.Finding) {
	r.enqueueEvent(findingLine(typeOutcome, finding))
}

// findingLine returns an event line of the given type, with a copy of the finding in its details.
func findingLine(lineType string, finding *check.Finding) *eventLine {
	head := lineHead{Type: lineType, Side: ClientSide, Client: finding.Client, Tick: finding.Tick}
	return &eventLine{head, finding.ViewTick, fmt.Sprint(finding), logging.Details{"finding": new(finding.Clone())}}
}

// pendingFrame returns what has been collected for the next frame of the room or client that head names.
// It creates an empty collection if there is none.
func (r *Recorder) pendingFrame(head *lineHead) *pendingFrame {
	id := head.trackID()
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.pending[id] == nil {
		r.pending[id] = &pendingFrame{}
	}
	return r.pending[id]
}

// clearPendingFrame forgets what was collected for a track, so that a closed room leaves nothing behind.
func (r *Recorder) clearPendingFrame(head *lineHead) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.pending, head.trackID())
}

// newCapture returns a capture for the frame of a tick, reusing the memory of a frame that has been written.
func (r *Recorder) newCapture(head lineHead, tick world.Tick) *capture {
	c, reused := r.captures.Get().(*capture)
	if !reused {
		c = &capture{}
	}
	head.Type, head.Tick = typeFrame, tick
	c.head, c.onTime, c.viewer = head, nil, nil
	return c
}

// copyClientView fills the capture with what a client would render exactly at the start of a tick, so that the frame can be
// compared with the host's frame of that tick. It adds the client's controls, its round trip, and the updates that have arrived.
func (c *capture) copyClientView(ticked *client.Ticked, pending *pendingFrame) {
	var updates check.RenderedFrame
	pending.arrivals.Fill(&updates)
	replica := ticked.Replica
	// The event comes a fraction of a tick late, so go back by that fraction.
	tickStart := ticked.Now - world.Clock.FracTime(replica.ViewTime(ticked.Now)-world.FracTick(ticked.Tick))
	c.engineView.Scene = &c.view
	replica.View(tickStart, &c.engineView)
	if own := c.view.ShipSprite(c.view.Seat); own != nil && replica.Welcome().Settings.Prediction {
		own.SampleTick = updates.UpdateTick // a predicted ship is confirmed by every update, and has no samples
	}
	arrived := &updates.Arrived
	// Newest is the host's tick in the newest update, and Stream the tick that the reliable stream has reached.
	// Delay is the interpolation delay in ticks.
	c.viewer = &Viewer{
		Seat: c.view.Seat, Newest: updates.UpdateTick, Stream: updates.StreamTick,
		Delay:       roundToHundredths(float64(c.view.Time - replica.SpriteTime(tickStart))),
		RoundTripMS: milliseconds(replica.Network().RoundTrip),
		Move:        directionNames.name(c.view.Controls.Move), Lock: c.view.Controls.Lock,
		FrameMS: milliseconds(cmp.Or(pending.renderedAt, ticked.Now)), Reissued: updates.Reissued,
		Arrived: Arrived{arrived.Snapshots, arrived.Avatars, arrived.Events, arrived.Motion, arrived.Late},
	}
}

// milliseconds returns a duration in milliseconds, rounded to one decimal.
func milliseconds(d time.Duration) float64 { return roundToTenths(d.Seconds() * 1000) }

// enqueueFrame queues a captured frame, which counts toward queueBytes with its estimated size.
func (r *Recorder) enqueueFrame(captured *capture) {
	objects := len(captured.view.Sprites) + len(captured.view.Bullets)
	size := min(queueBytes, max(minFrameBytes, bytesPerObject*objects))
	r.enqueue(r.frameSpace, int64(size), func(w *writer) {
		w.writeFrame(captured)
		r.captures.Put(captured)
	})
}

// enqueueEntry queues a line for an event that package logging has described. It skips an entry
// that is nil or has no type, which means that the event is not recorded.
func (r *Recorder) enqueueEntry(head lineHead, entry *logging.Entry) {
	if entry == nil || entry.Type == "" {
		return
	}
	head.Type, head.Tick = entry.Type, entry.Tick
	details := logging.Details{}
	maps.Copy(details, entry.Details)
	maps.Copy(details, entry.RecordOnly)
	r.enqueueEvent(&eventLine{lineHead: head, Text: entry.Text, Details: details})
}

// enqueueEvent queues the line of an event.
func (r *Recorder) enqueueEvent(line *eventLine) {
	r.enqueue(r.eventSpace, 1, func(w *writer) { w.writeEvent(line) })
}

// enqueue passes a write to the recorder's goroutine, and holds size units of the semaphore until the write is done.
// If the semaphore is exhausted, it drops and counts the write, or with Options.Wait blocks until there is space.
func (r *Recorder) enqueue(space *semaphore.Weighted, size int64, write func(*writer)) {
	if !r.options.Wait && !space.TryAcquire(size) {
		r.dropped.Add(1)
		return
	}
	if r.options.Wait && space.Acquire(r.running, size) != nil {
		return // the recorder has stopped
	}
	r.queue <- func(w *writer) { // cannot block, because the channel holds all that the semaphores admit
		write(w)
		space.Release(size)
	}
}
