package recorder

import (
	"cmp"
	"database/sql"
	"encoding/json"
	"fmt"
	"iter"
	"math"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/internal/words"
)

// Running is the outcome of a call in flight in a live session.
const Running trace.Outcome = "running"

// A Call is a stored tool call, resource read or prompt request.
type Call struct {
	trace.Call
	Session, Conversation int64
	// Time is when it started. On a simulated clock it is when its session did.
	Time time.Time
	// Redacted and Summary are those of its session.
	Redacted, Summary bool
	// FirstEvent and LastEvent number the events that it spans in its session.
	FirstEvent, LastEvent int

	spans    [3]span
	inFlight bool
	// sealed marks a call whose session has yet to be swept of the secrets in late.
	sealed bool
	late   *redact.Late
}

// Failed reports whether the call has ended, and not well. If its outcome is ok
// all the same, its Reason says how the result breaks the protocol or its schema.
func (c *Call) Failed() bool { return failed(&c.Call) && c.Outcome != Running }

func failed(c *trace.Call) bool { return c.Outcome != trace.OK || c.Reason != "" }

// Calls yields the calls that f chooses. It holds few in memory at once.
func (s *Store) Calls(f Filter) iter.Seq2[*Call, error] {
	return func(yield func(*Call, error) bool) {
		f := f
		f.Text = strings.ToLower(f.Text)
		after, err := s.start(f)
		if err != nil {
			yield(nil, err)
			return
		}
		chunks, n := &chunkReader{store: s}, 0
		for c, err := range s.eachCall(f.where(), after, f.Newest) {
			chosen := err == nil && f.chooses(c, chunks)
			if err := cmp.Or(err, chunks.err); err != nil {
				yield(nil, err)
				return
			}
			if !chosen {
				continue
			}
			n++
			if !yield(c, nil) || n == f.Last {
				return
			}
		}
	}
}

// start returns the id that the first page follows.
func (s *Store) start(f Filter) (after int64, err error) {
	if f.Newest {
		return cmp.Or(f.Before, math.MaxInt64), nil
	}
	after = f.After
	if f.Last > 0 {
		after, f.Newest, f.Brief = math.MaxInt64, true, true
		for c, err := range s.Calls(f) {
			if err != nil {
				return 0, err
			}
			after = c.ID - 1
		}
	}
	return after, nil
}

// Call returns one call.
func (s *Store) Call(id int64) (*Call, error) {
	page, err := s.callPage(where{}.and(`c.id = ?`, id), "ASC")
	if err != nil {
		return nil, err
	}
	if len(page) == 0 {
		return nil, s.wrap(fmt.Errorf("call %s %w", words.CallID(id), ErrNotFound))
	}
	chunks := &chunkReader{store: s}
	page[0].load(chunks)
	return page[0], chunks.err
}

func (c *Call) load(chunks *chunkReader) {
	setPayloads(&c.Call, c.spans, func(at span) []byte { return chunks.payload(c.Session, at) })
	c.hideLate()
}

func (c *Call) hideLate() {
	if c.late != nil {
		e, _ := c.late.Hide(trace.Event{Call: &c.Call})
		c.Call = *e.Call
	}
}

// eachCall yields, without their payloads, the calls that meet w and follow an id.
func (s *Store) eachCall(w where, after int64, newestFirst bool) iter.Seq2[*Call, error] {
	follows, order := `c.id > ?`, "ASC"
	if newestFirst {
		follows, order = `c.id < ?`, "DESC"
	}
	return paged(after, func(c *Call) int64 { return c.ID }, func(after int64) ([]*Call, error) {
		return s.callPage(w.and(follows, after), order)
	})
}

func (s *Store) callPage(w where, order string) ([]*Call, error) {
	if w.bySession { // each session may offer a page, so only ids are sorted
		w = where{}.and(fmt.Sprintf(`c.id IN (SELECT c.id FROM session AS s CROSS JOIN call AS c ON s.id = session
			WHERE %s ORDER BY c.id %s LIMIT %d)`, w, order, pageSize), w.args...)
	}
	var page []*Call
	err := s.queryWithMembers(func(rows *sql.Rows) error {
		c, err := scanCall(rows)
		page = append(page, c)
		return err
	}, fmt.Sprintf(`SELECT c.id, session, server, coalesce(version, ''), coalesce(method, 'tools/call'), target,
		coalesce(request_id, ''), start, coalesce(latency, duration - start), coalesce(failure, 'ok'), coalesce(reason, ''),
		result_size, places, details, started + start * (NOT simulated), redacted, summary, events, %s < 0, %s
		FROM call AS c CROSS JOIN session AS s ON s.id = session WHERE %s ORDER BY c.id %s LIMIT %d`, lastSeal, conversationOf, w, order, pageSize), w.args...)
	for _, c := range page {
		if err == nil && c.sealed {
			c.late, err = s.toHide(c.Session)
			c.hideLate()
		}
		if err == nil && c.inFlight {
			c.inFlight, err = s.wasLive(c.Session)
			if c.inFlight {
				c.Outcome, c.Reason, c.End = Running, "", c.Start+time.Since(c.Time)
			}
		}
	}
	if err != nil {
		return nil, err
	}
	return page, nil
}

func scanCall(rows *sql.Rows) (*Call, error) {
	var c Call
	var latency, started, events int64
	var places, outcome string
	var details []byte
	err := rows.Scan(&c.ID, &c.Session, &c.Server, &c.ServerVersion, &c.Method, &c.Target, &c.RequestID,
		(*int64)(&c.Start), &latency, &outcome, &c.Reason, &c.ResultSize, &places, &details,
		&started, &c.Redacted, &c.Summary, &events, &c.sealed, &c.Conversation)
	if err != nil {
		return nil, err
	}
	if details != nil && json.Unmarshal(details, &c.Call) != nil {
		return nil, errDamaged
	}
	var n [13]int64
	readInts(gjson.Parse(places), n[:])
	c.Conn, c.RequestEvent, c.ReplyEvent, c.LastEvent = int(n[0]), int(n[1]), int(n[2]), int(n[3])
	for i := range c.spans {
		c.spans[i] = span{int(n[4+3*i]), int(n[5+3*i]), int(n[6+3*i])}
	}
	c.Outcome, c.End, c.Time = trace.Outcome(outcome), c.Start+time.Duration(latency), time.Unix(0, started)
	if c.LastEvent < 0 {
		c.LastEvent, c.inFlight = int(events)-1, true
	}
	// A harness's call does not number its request, but its params lie in that frame's chunk.
	c.FirstEvent = c.RequestEvent
	if c.FirstEvent == 0 {
		c.FirstEvent = c.LastEvent
		if c.spans[0][2] > 0 {
			c.FirstEvent = c.spans[0][0]
		}
	}
	return &c, nil
}
