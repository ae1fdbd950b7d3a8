package recorder

import "database/sql"

// A Revision changes whenever what has been stored may have been taken back: by a
// secret that was learnt late, a scrub or a prune. New sessions and calls leave it as it is.
type Revision struct{ compactions, rewrites int64 }

// Revision returns the store's.
func (s *Store) Revision() (r Revision, err error) {
	// A VACUUM counts as a change of the schema.
	err = s.query(func(rows *sql.Rows) error { return rows.Scan(&r.compactions, &r.rewrites) },
		`SELECT schema_version, (SELECT rowid FROM pruned) FROM pragma_schema_version`)
	return r, err
}

// revise changes the Revision. The count is the rowid of the one row in pruned, so it needs no newer format.
func (t *tx) revise() { t.exec(`UPDATE pruned SET rowid = rowid + 1`) }
