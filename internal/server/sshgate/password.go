package sshgate

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"net/netip"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// NewPassword returns 75 random bits in the form "k3vqa-7mzde-wy2tb". It has no 0 or 1 to mistake for a letter.
func NewPassword() string {
	text := strings.ToLower(rand.Text())
	return text[:5] + "-" + text[5:10] + "-" + text[10:15]
}

var (
	errWrongPassword  = errors.New("wrong password")
	errTooManyGuesses = errors.New("too many wrong passwords; try again in a moment")
)

// passwordCheck judges passwords, and limits the rate of wrong ones. It is safe for concurrent use.
type passwordCheck struct {
	digest [sha256.Size]byte          // digests are compared, so that the time does not even tell the length
	isOwn  func(password string) bool // may be nil

	mu       sync.Mutex
	guessers map[netip.Prefix]*rate.Limiter
}

func newPasswordCheck(password string) *passwordCheck {
	return &passwordCheck{digest: sha256.Sum256([]byte(password)), guessers: map[netip.Prefix]*rate.Limiter{}}
}

// judge refuses even the right password from an origin that is over its rate, or guessing could go on.
func (p *passwordCheck) judge(attempt string, origin netip.Prefix, now time.Time) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	guesses := p.guessers[origin]
	if guesses != nil && guesses.TokensAt(now) < 1 {
		return errTooManyGuesses
	}
	if p.isShared(attempt) || p.isOwn != nil && p.isOwn(attempt) {
		return nil
	}
	if guesses == nil {
		p.makeRoom(now)
		guesses = rate.NewLimiter(rate.Every(guessInterval), guessBurst)
		p.guessers[origin] = guesses
	}
	guesses.AllowN(now, 1)
	return errWrongPassword
}

func (p *passwordCheck) isShared(attempt string) bool {
	digest := sha256.Sum256([]byte(attempt))
	return subtle.ConstantTimeCompare(digest[:], p.digest[:]) == 1
}

// makeRoom forgets the origin that has guessed least of late, if the table is full.
func (p *passwordCheck) makeRoom(now time.Time) {
	if len(p.guessers) < maxGuessers {
		return
	}
	mildest, most := netip.Prefix{}, -1.0
	for origin, guesses := range p.guessers {
		left := guesses.TokensAt(now)
		if left > most {
			mildest, most = origin, left
		}
	}
	delete(p.guessers, mildest)
}
