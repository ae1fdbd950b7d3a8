package recorder

import (
	"context"
	"database/sql"
	"iter"
	"slices"
	"strings"
)

// query calls row for each row of the result, until it returns an error.
func (s *Store) query(row func(*sql.Rows) error, query string, args ...any) error {
	var rows *sql.Rows
	err := new(lockWait).retry(always, func() error {
		db, err := s.connect(false)
		if err == nil {
			rows, err = db.QueryContext(context.Background(), query, args...) //nolint:sqlclosecheck // it is, below
		}
		return err
	})
	if err != nil {
		return s.wrap(err)
	}
	defer rows.Close()
	for rows.Next() {
		if err := row(rows); err != nil {
			return s.wrap(err)
		}
	}
	return s.wrap(rows.Err())
}

// pageSize is how many rows are read at once. A slow reader then holds no
// transaction open, which would make the WAL grow.
const pageSize = 256

// paged yields the rows that follow an id. Read returns the page after an id.
func paged[T any](after int64, id func(T) int64, read func(after int64) ([]T, error)) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for after := after; ; {
			page, err := read(after)
			if err != nil {
				var none T
				yield(none, err)
				return
			}
			for _, row := range page {
				after = id(row)
				if !yield(row, nil) {
					return
				}
			}
			if len(page) < pageSize {
				return
			}
		}
	}
}

// A where is a list of SQL conditions that must all hold.
type where struct {
	conditions []string
	args       []any
	// bySession says that the conditions leave few sessions, so calls are best found through those.
	bySession bool
}

func (w where) and(condition string, args ...any) where {
	return where{append(slices.Clip(w.conditions), condition), slices.Concat(w.args, args), w.bySession}
}

func (w where) String() string { return strings.Join(w.conditions, " AND ") }
