package term

import (
	"iter"
	"math/bits"
)

// cellSet is a set of a grid's cells, by index. Walking it skips 64 absent cells in a step.
type cellSet []uint64

const cellsPerWord = 64

// emptied returns an empty set for so many cells, in the same memory if that is enough.
func (s cellSet) emptied(cells int) cellSet {
	return zeroed(s, (cells+cellsPerWord-1)/cellsPerWord)
}

func (s cellSet) add(i int) { s[i/cellsPerWord] |= 1 << (i % cellsPerWord) }

func (s cellSet) addAll(other cellSet) {
	for i, word := range other {
		s[i] |= word
	}
}

// all yields the indexes in rising order.
func (s cellSet) all() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, word := range s {
			for ; word != 0; word &= word - 1 {
				if !yield(i*cellsPerWord + bits.TrailingZeros64(word)) {
					return
				}
			}
		}
	}
}

// zeroed returns n zeros, in the same memory if that is enough.
func zeroed[T any](s []T, n int) []T {
	if n > cap(s) {
		return make([]T, n)
	}
	clear(s[:n])
	return s[:n]
}
