package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"ghostfire/internal/engine/check"
	"ghostfire/internal/record"
	"ghostfire/world"
)

// ErrSuspects is the result of a check that has listed one or more.
var ErrSuspects = errors.New("the recording has suspects")

const (
	// maxSuspects bounds the memory of a recording that is wrong all the time. Later ones are only counted.
	maxSuspects = 100_000
	// sameFinding is how far apart a run's own finding and the replay's may begin, and be one.
	sameFinding = world.Second
)

// listing is what --check prints.
type listing struct {
	OK       bool             `json:"ok"`
	Error    *string          `json:"error"`
	Clients  []string         `json:"clients"`
	Count    int              `json:"count"`
	Suspects []*check.Finding `json:"suspects"`

	tracks []*record.Track // of the clients
}

func listSuspects(ctx context.Context, out io.Writer, pairs []*pair, asJSON bool) error {
	l := &listing{Suspects: []*check.Finding{}}
	for _, p := range pairs {
		if p.room == nil || p.client == nil {
			return errors.New(p.lacks())
		}
		if err := l.add(ctx, p); err != nil {
			return fmt.Errorf("cannot check %q: %w", p.client.Client, err)
		}
	}
	slices.SortStableFunc(l.Suspects, func(a, b *check.Finding) int { return cmp.Compare(a.Tick, b.Tick) })
	l.OK = l.Count == 0
	err := write(out, l, asJSON)
	if err == nil && !l.OK {
		return ErrSuspects
	}
	return err
}

// add lists what the checker finds in a pair's frames, and what the run itself found with its messages and clocks.
func (l *listing) add(ctx context.Context, p *pair) error {
	var recorded []*check.Finding
	if !slices.Contains(l.tracks, p.client) {
		l.tracks = append(l.tracks, p.client)
		l.Clients = append(l.Clients, p.client.Client)
		for i := range p.client.Events {
			if f := p.client.Events[i].Finding; f != nil {
				recorded = append(recorded, f)
			}
		}
	}
	keep := func(f *check.Finding) {
		if f.Class != check.InjectedLoss {
			l.Count++
		}
		if len(l.Suspects) < maxSuspects {
			l.Suspects = append(l.Suspects, f)
		}
	}
	err := p.suspects(ctx, func(f *check.Finding) {
		i := slices.IndexFunc(recorded, func(r *check.Finding) bool {
			return r.Subject == f.Subject && r.Field == f.Field && max(r.ViewTick-f.ViewTick, f.ViewTick-r.ViewTick) <= sameFinding
		})
		if i >= 0 {
			f = reconcile(f, recorded[i])
			recorded = slices.Delete(recorded, i, i+1)
		}
		keep(f)
	})
	for _, f := range recorded {
		keep(f)
	}
	return err
}

// reconcile tells a finding as the run did, which knew the host's ticks. Only the replay knows the end of one whose run was killed.
func reconcile(replayed, own *check.Finding) *check.Finding {
	if own.Healing == check.EndUnknown {
		replayed.Class = own.Class
		replayed.Before = own.Before
		return replayed
	}
	if replayed.ViewTick != own.ViewTick {
		own.Frame = replayed.ViewTick
	}
	return own
}

func (l *listing) text() string {
	var lines []string
	for _, f := range l.Suspects {
		lines = append(lines, strings.Split(f.Explain(world.Clock), "\n")...)
	}
	clients := strings.Join(l.Clients, ", ")
	if l.OK {
		return visibleLines(append(lines, "PASS: no suspect in the pictures of "+clients))
	}
	return visibleLines(append(lines, fmt.Sprintf("FAIL: suspects in the pictures of %s: %d", clients, l.Count)))
}
