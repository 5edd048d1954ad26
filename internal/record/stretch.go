package record

import "errors"

var errFiller = errors.New("the text here is packed far tighter than any game's: unpack the file with gunzip if you trust it")

// stretch is the text that has been read in order since an offset of the file.
type stretch struct {
	from       int64
	text, idle int64 // bytes of all lines, and of those that were passed over
}

// add counts a line, and fails if that completes a stretch of filler.
func (s *stretch) add(in *input, line []byte) error {
	s.text += int64(len(line))
	if in.compressed == nil || s.text < stretchBytes {
		return nil
	}
	packed := in.offset() - s.from
	if s.text > maxShrinkage*packed || s.idle > maxIdleShrinkage*packed {
		return errFiller
	}
	*s = stretch{from: in.offset()}
	return nil
}

func (s *stretch) passOver(line []byte) { s.idle += int64(len(line)) }
