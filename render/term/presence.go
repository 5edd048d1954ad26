package term

import "time"

// awayAfter, beyond the bare round trip, is how long a terminal may owe a reply before it counts as away.
// It is longer than a lost TCP segment takes to be sent again.
const awayAfter = 700 * time.Millisecond

// presence tells when a terminal that has answered before stops doing so, and when it is back.
type presence struct {
	tell  func(away bool) // may be nil
	timer *time.Timer     // fires when the answer may have changed
	heard time.Time       // the last reply or key
	away  bool
}

func (p *presence) update(pacer *pacer, now time.Time) {
	p.timer.Stop()
	away := false
	if pacer.window > 0 && len(pacer.unanswered) > 0 {
		owed := min(now.Sub(pacer.unanswered[0].at), now.Sub(p.heard))
		left := awayAfter + pacer.baseRoundTrip - owed
		away = left <= 0
		if !away {
			p.timer.Reset(left)
		}
	}
	if away != p.away && p.tell != nil {
		p.tell(away)
	}
	p.away = away
}
