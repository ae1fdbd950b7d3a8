package recorder

import (
	"crypto/hmac"
	"database/sql"
	"encoding/json"
	"fmt"
	"iter"
	"math"
	"time"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/internal/words"
)

// A Session is a stored session and its totals.
type Session struct {
	trace.Session
	// Live marks a session that is still being written. It is also Incomplete.
	Live                  bool
	Events, Calls, Failed int
	// Bytes is the size of its events.
	Bytes int64
}

// A Connection is one connection of a stored session.
type Connection struct {
	trace.Conn
	Number int
	// Name is the configured name of the server, or else the one it reported.
	Name, Version string
	// Exit is nil if the connection has not ended, or its end was not recorded.
	Exit *wire.Exit
	// Own reports that this user, on this machine, recorded this very command
	// or URL into the database at this path. Run or contact no other unasked.
	Own bool
}

// Sessions yields the newest limit sessions, oldest first, or all if limit is zero.
func (s *Store) Sessions(limit int) iter.Seq2[*Session, error] {
	return func(yield func(*Session, error) bool) {
		var after int64
		if limit > 0 {
			err := s.query(func(rows *sql.Rows) error { return rows.Scan(&after) },
				`SELECT id FROM session ORDER BY id DESC LIMIT 1 OFFSET ?`, limit)
			if err != nil {
				yield(nil, err)
				return
			}
		}
		for {
			page, err := s.sessions(after+1, math.MaxInt64)
			if err != nil {
				yield(nil, err)
			}
			for _, session := range page {
				if after = session.ID; !yield(session, nil) {
					return
				}
			}
			if len(page) < pageSize {
				return
			}
		}
	}
}

// pageSize is how many rows are read at once. A slow reader then holds no
// transaction open, which would make the WAL grow.
const pageSize = 256

// Session returns one session.
func (s *Store) Session(id int64) (*Session, error) {
	page, err := s.sessions(id, id)
	if err != nil {
		return nil, err
	}
	if len(page) == 0 {
		return nil, s.wrap(fmt.Errorf("session %s %w", words.SessionID(id), ErrNotFound))
	}
	return page[0], nil
}

func (s *Store) sessions(from, to int64) ([]*Session, error) {
	var page []*Session
	var inFlight []int
	err := s.query(func(rows *sql.Rows) error {
		var row Session
		var started int64
		var running int
		err := rows.Scan(&row.ID, &row.Origin, &row.Name, &started, &row.Duration, &row.Simulated, &row.Live,
			&row.Incomplete, &row.Redacted, &row.Summary, &row.Events, &row.Calls, &row.Failed, &running, &row.Bytes)
		row.Started = time.Unix(0, started)
		page, inFlight = append(page, &row), append(inFlight, running)
		return err
	}, `SELECT * FROM session WHERE id BETWEEN ? AND ? ORDER BY id LIMIT ?`, from, to, pageSize)
	for i, row := range page {
		if row.Live && err == nil {
			row.Live, err = s.wasLive(row.ID)
		}
		if row.Live {
			row.Incomplete, row.Failed = "the session is still being recorded", row.Failed-inFlight[i]
		}
	}
	if err != nil {
		return nil, err
	}
	return page, nil
}

// Connections returns a session's connections, in order.
func (s *Store) Connections(session int64) ([]*Connection, error) {
	return s.connections(session, 0, math.MaxInt64)
}

// Connection returns the connection that a call was made on, or nil if it never reached one.
func (s *Store) Connection(c *Call) (*Connection, error) {
	conns, err := s.connections(c.Session, int64(c.Conn), int64(c.Conn))
	if len(conns) == 0 {
		return nil, err
	}
	return conns[0], err
}

func (s *Store) connections(session, from, to int64) ([]*Connection, error) {
	var conns []*Connection
	err := s.query(func(rows *sql.Rows) error {
		var c Connection
		var info, exit, seal []byte
		if err := rows.Scan(&c.Number, &c.Name, &c.Version, &info, &exit, &seal); err != nil {
			return err
		}
		if json.Unmarshal(info, &c.Conn) != nil || len(exit) > 0 && json.Unmarshal(exit, &c.Exit) != nil {
			return errDamaged
		}
		c.Own = len(seal) > 0 && hmac.Equal(seal, []byte(s.seal(&c.Conn, string(info))))
		conns = append(conns, &c)
		return nil
	}, `SELECT conn, server, version, info, exit, seal FROM connection
		WHERE session = ? AND conn BETWEEN ? AND ? ORDER BY conn`, session, from, to)
	return conns, err
}
