package recorder

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"

	"github.com/dustin/go-humanize"
)

// mostShrunk is how much may remain of a store that is pruned in memory.
const mostShrunk = 512 << 20

// shrink deletes sessions on a full disk, where SQLite cannot: it would need
// room for the WAL, and then to move the WAL into the file. So shrink copies
// what remains into memory, and writes that over the file.
func (s *Store) shrink(doomed []*Session, remaining int64) error {
	if remaining > mostShrunk {
		return s.wrap(fmt.Errorf("the disk is full, so at most %s can be kept\n  hint: free some space, or prune more",
			humanize.IBytes(mostShrunk)))
	}
	if err := s.disconnect(); err != nil {
		return err
	}
	// Closing it drops this process's locks, so it is closed after SQLite.
	file, err := os.OpenFile(s.file, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	err = new(lockWait).retry(always, func() error {
		return withImage(s.file, doomed, func(r remains) error { return overwrite(file, r) })
	})
	if isBusy(err) {
		err = errors.New("the disk is full, and another program has the database open\n  hint: end that program, or free some space")
	}
	return s.wrap(err)
}

// remains is a database without some of its sessions.
type remains struct {
	image    []byte
	keepsAny bool
	// unneeded returns ranges of the old file that can be lost with no harm to any other session.
	unneeded func() ([]byteRange, error)
}

// withImage gives use what remains of a database, while no other process can open the file.
func withImage(file string, doomed []*Session, use func(remains) error) error {
	ctx := context.Background()
	db, err := sql.Open("sqlite", ":memory:")
	if err != nil {
		return err
	}
	defer db.Close()
	conn, err := db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	// In exclusive mode SQLite keeps the WAL's index in memory too.
	_, err = conn.ExecContext(ctx, fmt.Sprintf(`PRAGMA page_size = %d; PRAGMA trusted_schema = off;
		PRAGMA temp_store = memory; PRAGMA locking_mode = exclusive`, pageBytes))
	if err != nil {
		return err
	}
	if _, err := conn.ExecContext(ctx, `ATTACH ? AS old`, fileURI(file, url.Values{"mode": {"rw"}})); err != nil {
		return err
	}
	statements, err := copyStatements(conn, doomed)
	if err != nil {
		return err
	}
	for _, statement := range statements {
		if _, err := conn.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	r := remains{unneeded: func() ([]byteRange, error) { return unneededRanges(conn, doomed) }}
	if err := conn.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM main.session)`).Scan(&r.keepsAny); err != nil {
		return err
	}
	err = conn.Raw(func(driver any) (err error) {
		r.image, err = driver.(interface{ Serialize() ([]byte, error) }).Serialize()
		return err
	})
	if err != nil {
		return err
	}
	r.image[18], r.image[19] = 2, 2 // the header's way to say journal_mode = wal
	return use(r)
}

// copyStatements copy the schema as it is, whatever its format, and the rows that remain.
func copyStatements(conn *sql.Conn, doomed []*Session) ([]string, error) {
	ctx := context.Background()
	var format int
	if err := conn.QueryRowContext(ctx, `PRAGMA old.user_version`).Scan(&format); err != nil {
		return nil, err
	}
	kept := " NOT IN " + idsOf(doomed)
	rows, err := conn.QueryContext(ctx, `SELECT type, name, format('"%w"', name), sql FROM old.sqlite_schema
		WHERE name NOT GLOB 'sqlite_*' ORDER BY type != 'table', rowid`)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var statements []string
	for rows.Next() {
		var kind, name, quoted, create string
		if err := rows.Scan(&kind, &name, &quoted, &create); err != nil {
			return nil, err
		}
		statements = append(statements, create)
		if kind == "table" {
			insert := "INSERT INTO main." + quoted + " SELECT * FROM old." + quoted
			if column := sessionColumns[name]; column != "" {
				insert += " WHERE " + column + kept
			} else if name == "member" {
				insert += " WHERE session" + kept
			}
			statements = append(statements, insert)
		}
	}
	return append(statements, fmt.Sprintf(retireIDs, "old"), formatPragmas(format)), rows.Err()
}

// idsOf returns a list in SQL.
func idsOf(sessions []*Session) string {
	ids := []int64{}
	for _, session := range sessions {
		ids = append(ids, session.ID)
	}
	return fmt.Sprintf(`(SELECT value FROM json_each('%s'))`, marshal(ids))
}
