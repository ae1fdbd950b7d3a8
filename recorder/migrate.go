package recorder

import (
	"context"
	"database/sql"
	_ "embed"
	"errors"
	"fmt"
)

//go:embed migrations/1.sql
var format1 string

//go:embed migrations/2.sql
var format2 string

//go:embed migrations/3.sql
var format3 string

// migrations[n] turns format n into format n+1. A released one never changes.
var migrations = []string{format1, format2, format3}

// applicationID is "MCPB". It tells our databases from other programs'.
const applicationID = 0x4d435042

// pageBytes is SQLite's page size. Larger pages make large messages cheaper to
// write, and small commits slower.
const pageBytes = 16 << 10

// prepareFile makes a database of an empty file, and refuses one that is newer
// or not ours. It writes to no other: every format can be read, recorded into
// and pruned as it is.
func prepareFile(db *sql.DB) error {
	ctx := context.Background()
	conn, err := db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	if format, err := readFormat(conn); err != nil || format > 0 {
		return err
	}
	start := fmt.Sprintf(`PRAGMA page_size = %d; PRAGMA journal_mode = wal; BEGIN IMMEDIATE`, pageBytes)
	if _, err := conn.ExecContext(ctx, start); err != nil {
		return err
	}
	err = migrate(conn)
	if err == nil {
		_, err = conn.ExecContext(ctx, `COMMIT`)
	}
	if err != nil {
		_, _ = conn.ExecContext(ctx, `ROLLBACK`) // it fails if SQLite has rolled back already
	}
	return err
}

// upgrade brings the database to the newest format, as part of the transaction.
func (t *tx) upgrade() {
	if t.err == nil && !t.store.upgraded.Load() {
		t.err, t.upgraded = migrate(t.store.writer), true
	}
}

// migrate needs the write lock, so that no other process does the same.
func migrate(conn *sql.Conn) error {
	format, err := readFormat(conn)
	for ; err == nil && format < len(migrations); format++ {
		_, err = conn.ExecContext(context.Background(), migrations[format]+"; "+formatPragmas(format+1))
	}
	return err
}

func formatPragmas(format int) string {
	return fmt.Sprintf("PRAGMA application_id = %d; PRAGMA user_version = %d", applicationID, format)
}

func readFormat(conn *sql.Conn) (int, error) {
	var id, format, tables int
	err := conn.QueryRowContext(context.Background(), `SELECT application_id, user_version,
		(SELECT count(*) FROM sqlite_schema) FROM pragma_application_id, pragma_user_version`).Scan(&id, &format, &tables)
	switch {
	case err != nil:
		return 0, err
	case format < 0, id != applicationID && (id != 0 || format != 0 || tables != 0):
		return 0, errors.New("this database belongs to another program\n  hint: name another file with --db")
	case format > len(migrations):
		return 0, fmt.Errorf("a newer mcpbench wrote this database (format %d; this one reads up to %d)"+
			"\n  hint: upgrade mcpbench, or name another file with --db", format, len(migrations))
	}
	return format, nil
}
