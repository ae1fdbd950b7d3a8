package recorder

import (
	"cmp"
	"math"
	"strings"
	"time"
)

// Search gives found the calls that f chooses and that precede an id, or all if
// that is zero, newest first. It stops after f.Last of them, if set, or at the deadline,
// so that a reader can show what there is, or give up. It returns the id to go on
// from, which is zero if no call is left.
func (s *Store) Search(f Filter, before int64, deadline time.Time, found func(*Call)) (rest int64, err error) {
	f.Text = strings.ToLower(f.Text)
	chunks, read, chosen := &chunkReader{store: s}, 0, 0
	for c, err := range s.eachCall(f.where(), cmp.Or(before, math.MaxInt64), true) {
		if err != nil {
			return 0, err
		}
		if read > 0 && (f.Last > 0 && chosen == f.Last || time.Now().After(deadline)) {
			return c.ID + 1, nil
		}
		read++
		if f.chooses(c, chunks) && chunks.err == nil {
			found(c)
			chosen++
		}
		if chunks.err != nil {
			return 0, chunks.err
		}
	}
	return 0, nil
}
