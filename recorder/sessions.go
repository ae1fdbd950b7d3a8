package recorder

import (
	"database/sql"
	"fmt"
	"iter"
	"time"

	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/internal/words"
)

// A Session is a stored session and its totals.
type Session struct {
	trace.Session
	// Conversation is the id of the conversation that it is part of.
	Conversation int64
	// Live marks a session that is still being written. It is also Incomplete.
	Live                  bool
	Events, Calls, Failed int
	// Bytes is the size of its events.
	Bytes int64

	inFlight int
	// client and hostRun are set for the member of a conversation.
	client, hostRun string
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
		s.eachSession(where{}, after)(yield)
	}
}

// Session returns one session.
func (s *Store) Session(id int64) (*Session, error) {
	page, err := s.sessionPage(where{}.and(`id = ?`, id))
	if err != nil {
		return nil, err
	}
	if len(page) == 0 {
		return nil, s.wrap(fmt.Errorf("session %s %w", words.SessionID(id), ErrNotFound))
	}
	return page[0], nil
}

// eachSession yields the sessions that meet w and follow an id.
func (s *Store) eachSession(w where, after int64) iter.Seq2[*Session, error] {
	return paged(after, func(row *Session) int64 { return row.ID }, func(after int64) ([]*Session, error) {
		return s.sessionPage(w.and(`id > ?`, after))
	})
}

func (s *Store) sessionPage(w where) ([]*Session, error) {
	var page []*Session
	err := s.queryWithMembers(func(rows *sql.Rows) error {
		var row Session
		var started int64
		err := rows.Scan(&row.ID, &row.Origin, &row.Name, &started, &row.Duration, &row.Simulated, &row.Live,
			&row.Incomplete, &row.Redacted, &row.Summary, &row.Events, &row.Calls, &row.Failed, &row.inFlight, &row.Bytes,
			&row.Conversation, &row.client, &row.hostRun)
		row.Started = time.Unix(0, started)
		page = append(page, &row)
		return err
	}, fmt.Sprintf(`SELECT s.*, %s, coalesce((SELECT client FROM member WHERE member.session = s.id), ''),
		coalesce((SELECT host_run FROM member WHERE member.session = s.id), '')
		FROM session AS s WHERE %s ORDER BY id LIMIT %d`, conversationOf, w, pageSize), w.args...)
	for _, row := range page {
		if row.Live && err == nil {
			row.Live, err = s.wasLive(row.ID)
		}
		if row.Live {
			row.Incomplete, row.Failed = "the session is still being recorded", row.Failed-row.inFlight
		}
	}
	if err != nil {
		return nil, err
	}
	return page, nil
}
