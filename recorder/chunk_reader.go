package recorder

import (
	"cmp"
	"database/sql"
	"slices"
)

// A chunkReader keeps the chunks that it read last, and its first error.
type chunkReader struct {
	store *Store
	cache []sessionChunk
	err   error
}

type sessionChunk struct {
	session int64
	chunk
}

// read returns the chunk that holds an event.
func (r *chunkReader) read(session int64, event int) chunk {
	const cached = 4
	for i, c := range r.cache {
		if c.session == session && c.first == event {
			r.cache = append(slices.Delete(r.cache, i, i+1), c)
			return c.chunk
		}
	}
	c := sessionChunk{session: session}
	r.err = cmp.Or(r.err, r.store.query(func(rows *sql.Rows) error { return rows.Scan(&c.first, &c.heads, &c.data) },
		`SELECT first, heads, data FROM chunk WHERE session = ? AND first <= ? ORDER BY first DESC LIMIT 1`, session, event))
	r.cache = append(slices.Delete(r.cache, 0, max(0, len(r.cache)+1-cached)), c)
	return c.chunk
}

func (r *chunkReader) payload(session int64, at span) []byte {
	offset, size := at[1], at[2]
	if size == 0 {
		return nil
	}
	c := r.read(session, at[0])
	if c.first != at[0] || offset < 0 || size < 0 || offset > len(c.data)-size {
		r.err = cmp.Or(r.err, r.store.wrap(errDamaged))
		return nil
	}
	return c.data[offset : offset+size : offset+size]
}
