package recorder

import (
	"cmp"
	"crypto/rand"
	"database/sql"
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/internal/words"
)

// A Conversation is the sessions that one run of a host started. Any other
// session, such as a scenario's, is a conversation by itself.
//
// Its calls are those of a [Filter] with its ID.
type Conversation struct {
	// ID is that of its first session, even once that is pruned.
	ID int64
	// Client is the name that the host gave itself, or empty.
	Client string
	// Sessions has at least one, and the oldest comes first.
	Sessions []*Session
	// Names are those of the sessions, each once.
	Names    []string
	Started  time.Time
	Duration time.Duration
	// Live and Incomplete hold if they do for any session.
	Live, Incomplete bool
	Calls, Failed    int
}

const ownRunPrefix = "own:"

// OwnRun returns a new HostRun for sessions whose calls mcpbench itself makes.
func OwnRun() string { return ownRunPrefix + rand.Text() }

// OfAgent reports whether an agent at work made the calls, and not a scenario or a command of mcpbench.
func (c *Conversation) OfAgent() bool {
	first := c.Sessions[0]
	return first.Origin != trace.Run && first.Origin != trace.Driven && !strings.HasPrefix(first.hostRun, ownRunPrefix)
}

// Conversations yields the conversations that began before the one with an id,
// or all if that is zero, newest first. It reads only as far as it is ranged over.
func (s *Store) Conversations(before int64) iter.Seq2[*Conversation, error] {
	return paged(cmp.Or(before, math.MaxInt64), func(c *Conversation) int64 { return c.ID }, func(before int64) ([]*Conversation, error) {
		var ids []int64
		err := s.queryWithMembers(func(rows *sql.Rows) error {
			ids = append(ids, 0)
			return rows.Scan(&ids[len(ids)-1])
		}, `SELECT * FROM (SELECT DISTINCT conversation FROM member WHERE conversation < ?1 ORDER BY 1 DESC LIMIT ?2) UNION
			SELECT * FROM (SELECT id FROM session AS s WHERE id < ?1 AND NOT EXISTS (SELECT 1 FROM member WHERE session = s.id)
				ORDER BY 1 DESC LIMIT ?2)
			ORDER BY 1 DESC LIMIT ?2`, before, pageSize)
		if err != nil {
			return nil, err
		}
		return s.readConversations(ids)
	})
}

// Conversation returns one conversation.
func (s *Store) Conversation(id int64) (*Conversation, error) {
	found, err := s.readConversations([]int64{id})
	if err != nil {
		return nil, err
	}
	if len(found) == 0 {
		return nil, s.wrap(fmt.Errorf("conversation %s %w", words.ConversationID(id), ErrNotFound))
	}
	return found[0], nil
}

// readConversations returns those of the conversations that exist, in the order given.
func (s *Store) readConversations(ids []int64) ([]*Conversation, error) {
	byID := map[int64]*Conversation{}
	for session, err := range s.eachSession(where{}.inConversations(ids...), 0) {
		if err != nil {
			return nil, err
		}
		if byID[session.Conversation] == nil {
			byID[session.Conversation] = &Conversation{ID: session.Conversation, Started: session.Started}
		}
		byID[session.Conversation].add(session)
	}
	var found []*Conversation
	for _, id := range ids {
		if c := byID[id]; c != nil {
			found = append(found, c)
		}
	}
	return found, nil
}

func (c *Conversation) add(s *Session) {
	c.Sessions, c.Client = append(c.Sessions, s), cmp.Or(c.Client, s.client)
	if s.Name != "" && !slices.Contains(c.Names, s.Name) {
		c.Names = append(c.Names, s.Name)
	}
	if early := c.Started.Sub(s.Started); early > 0 {
		c.Started, c.Duration = s.Started, c.Duration+early
	}
	c.Duration = max(c.Duration, s.Started.Sub(c.Started)+s.Duration)
	c.Live, c.Incomplete = c.Live || s.Live, c.Incomplete || s.Incomplete != ""
	c.Calls, c.Failed = c.Calls+s.Calls, c.Failed+s.Failed
}

// conversationOf is the conversation of the session s.
const conversationOf = `coalesce((SELECT conversation FROM member WHERE member.session = s.id), s.id)`

// inConversations keeps the sessions s of some conversations.
func (w where) inConversations(ids ...int64) where {
	list := string(marshal(ids))
	w.bySession = true
	return w.and(`s.id IN (SELECT session FROM member WHERE conversation IN (SELECT value FROM json_each(?))
		UNION SELECT value FROM json_each(?) WHERE NOT EXISTS (SELECT 1 FROM member WHERE session = value))`, list, list)
}

// queryWithMembers is query for a SELECT that reads the member table, which an older format lacks.
func (s *Store) queryWithMembers(row func(*sql.Rows) error, query string, args ...any) error {
	has, err := s.hasMembers()
	if err != nil {
		return err
	}
	if !has {
		query = `WITH member (session, conversation, client, host_run) AS (SELECT 0, 0, '', '' WHERE 0) ` + query
	}
	return s.query(row, query, args...)
}

// hasMembers asks until the answer is yes, since another process may upgrade the file.
func (s *Store) hasMembers() (bool, error) {
	if s.members.Load() {
		return true, nil
	}
	err := s.query(func(*sql.Rows) error {
		s.members.Store(true)
		return nil
	}, `SELECT 1 FROM pragma_user_version WHERE user_version >= 3`)
	return s.members.Load(), err
}

// join puts a new session into the conversation of a host's run.
func (t *tx) join(session int64, hostRun string) {
	t.upgrade()
	t.exec(`INSERT OR REPLACE INTO member VALUES (?1, coalesce((SELECT conversation FROM member WHERE host_run = ?2), ?1), ?2, '')`,
		session, hostRun)
}

func (t *tx) nameClient(session int64, client string) {
	t.exec(`UPDATE member SET client = ? WHERE session = ?`, client, session)
}

// ifMembers does work that an older format has no need of.
func (t *tx) ifMembers(work func()) {
	has, err := t.store.hasMembers()
	t.fail(err)
	if has {
		work()
	}
}
