package motion

// scores holds four running means of how far guesses have missed, as log2 in
// 16ths above scoreZero. They share a word, 16 bits each, to be updated at once.
type scores uint64

const (
	eachScore scores = 0x0001_0001_0001_0001
	// scoreZero keeps a score positive when the horizon's log is taken from it.
	scoreZero = 144
)

func scoresOf(a, b, c, d uint32) scores {
	return scores(a) | scores(b)<<16 | scores(c)<<32 | scores(d)<<48
}

// learn moves each mean toward a new value, by 5/32. One bounce must not undo
// what many samples taught, so a value counts as four times the mean at most.
func (s scores) learn(values scores) scores {
	const top = eachScore << 15
	ceiling := s + 32*eachScore
	over := ((values | top) - ceiling) & top
	over -= over >> 15 // a mask of the scores whose value is above the ceiling
	values ^= (values ^ ceiling) & over
	return (27*s + 5*values) >> 5 & (0x7ff * eachScore)
}

// best returns the lowest score times 8, plus its place counted from first. It has no branch to mispredict.
func (s scores) best(first uint64) uint64 {
	keys := uint64(s<<3+scoresOf(0, 1, 2, 3)) + first*uint64(eachScore)
	return min(keys&0xffff, keys>>16&0xffff, keys>>32&0xffff, keys>>48)
}
