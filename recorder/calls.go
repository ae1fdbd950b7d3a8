package recorder

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/internal/words"
)

// Running is the outcome of a call in flight in a live session.
const Running trace.Outcome = "running"

// A Call is a stored tool call, resource read or prompt request.
type Call struct {
	trace.Call
	Session int64
	// Time is when it started. On a simulated clock it is when its session did.
	Time time.Time
	// Redacted and Summary are those of its session.
	Redacted, Summary bool
	// FirstEvent and LastEvent number the events that it spans in its session.
	FirstEvent, LastEvent int

	spans    [3]span
	inFlight bool
}

// Failed reports whether the call has ended, and not well.
func (c *Call) Failed() bool { return c.Outcome != trace.OK && c.Outcome != Running }

// A Filter chooses calls. Its zero value chooses all, oldest first.
type Filter struct {
	Failed  bool
	Session int64
	Server  string
	// Tool, if set, chooses the tool calls for which it returns true.
	Tool func(server, tool string) bool
	// Since is the earliest start, and Slower the least latency.
	Since  time.Time
	Slower time.Duration
	// Text must occur, in any letter case, in the name, reason, params, result or error.
	Text string

	// Last, unless it is zero, keeps only so many of the newest.
	Last int
	// Newest reverses the order.
	Newest bool
	// Brief leaves Params, Result and Error empty, which is faster.
	Brief bool
}

// Calls yields the calls that f chooses. It holds few in memory at once.
func (s *Store) Calls(f Filter) iter.Seq2[*Call, error] {
	return func(yield func(*Call, error) bool) {
		f := f
		f.Text = strings.ToLower(f.Text)
		where, args := f.sql()
		chunks := &chunkReader{store: s}
		after, err := s.start(f)
		if err != nil {
			yield(nil, err)
			return
		}
		for n := 0; ; {
			page, err := s.calls(where, append(args, after)...)
			if err != nil {
				yield(nil, err)
				return
			}
			for _, c := range page {
				after = c.ID
				chosen := f.chooses(c, chunks)
				if chunks.err != nil {
					yield(nil, chunks.err)
					return
				}
				if n += int(bit(chosen)); chosen && (!yield(c, nil) || n == f.Last) {
					return
				}
			}
			if len(page) < pageSize {
				return
			}
		}
	}
}

// start returns the id that the first page follows.
func (s *Store) start(f Filter) (after int64, err error) {
	if f.Newest {
		return math.MaxInt64, nil
	}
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
	page, err := s.calls(`c.id = ?`, id)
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

// sql returns the condition and order of a page. The last parameter, the id
// that the page follows, is left to the caller.
func (f *Filter) sql() (string, []any) {
	var where string
	var args []any
	add := func(wanted bool, condition string, values ...any) {
		if wanted {
			where, args = where+condition+" AND ", append(args, values...)
		}
	}
	add(f.Failed, `failure IS NOT NULL`)
	add(f.Session != 0, `session = ?`, f.Session)
	add(f.Server != "", `server = ?`, f.Server)
	add(f.Tool != nil, `method IS NULL`)
	add(!f.Since.IsZero(), `started + start * (NOT simulated) >= ?`, f.Since.UnixNano())
	add(f.Slower > 0, `(latency IS NULL OR latency >= ?)`, int64(f.Slower))
	if f.Newest {
		return where + `c.id < ? ORDER BY c.id DESC`, slices.Clip(args)
	}
	return where + `c.id > ? ORDER BY c.id`, slices.Clip(args)
}

// chooses applies what SQL cannot, and loads the payloads if they are needed.
func (f *Filter) chooses(c *Call, chunks *chunkReader) bool {
	if f.Failed && !c.Failed() || f.Slower > 0 && c.Latency() < f.Slower || f.Tool != nil && !f.Tool(c.Server, c.Target) {
		return false
	}
	if !f.Brief || f.Text != "" {
		c.load(chunks)
	}
	return f.Text == "" || f.occursIn(c.Name()) || f.occursIn(c.Reason) ||
		f.occursInJSON(c.Params) || f.occursInJSON(c.Result) || f.occursInJSON(c.Error)
}

func (f *Filter) occursIn(text string) bool { return strings.Contains(strings.ToLower(text), f.Text) }

// occursInJSON also looks at the strings as they read without their escapes.
func (f *Filter) occursInJSON(raw string) bool {
	if found := f.occursIn(raw); found || !strings.Contains(raw, `\`) {
		return found
	}
	for {
		_, rest, found := strings.Cut(raw, `"`)
		if !found {
			return false
		}
		text := gjson.Parse(raw[len(raw)-len(rest)-1:])
		if f.occursIn(text.Str) {
			return true
		}
		raw = rest[len(text.Raw)-1:]
	}
}

func (c *Call) load(chunks *chunkReader) {
	setPayloads(&c.Call, c.spans, func(at span) []byte { return chunks.payload(c.Session, at) })
}

func (s *Store) calls(where string, args ...any) ([]*Call, error) {
	var page []*Call
	err := s.query(func(rows *sql.Rows) error {
		c, err := scanCall(rows)
		page = append(page, c)
		return err
	}, fmt.Sprintf(`SELECT c.id, session, server, coalesce(version, ''), coalesce(method, 'tools/call'), target,
		coalesce(request_id, ''), start, coalesce(latency, duration - start), coalesce(failure, 'ok'), coalesce(reason, ''),
		result_size, places, details, started + start * (NOT simulated), redacted, summary, events
		FROM call AS c CROSS JOIN session AS s ON s.id = session WHERE %s LIMIT %d`, where, pageSize), args...)
	for _, c := range page {
		if err == nil && c.inFlight {
			if c.inFlight, err = s.wasLive(c.Session); c.inFlight {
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
		&started, &c.Redacted, &c.Summary, &events)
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
	if c.FirstEvent = c.RequestEvent; c.FirstEvent == 0 {
		c.FirstEvent = c.LastEvent
		if c.spans[0][2] > 0 {
			c.FirstEvent = c.spans[0][0]
		}
	}
	return &c, nil
}
