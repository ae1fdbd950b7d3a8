package recorder

import (
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// A Filter chooses calls. Its zero value chooses all, oldest first.
type Filter struct {
	Failed bool
	// Unexpected leaves out the calls that failed as they were meant to.
	Unexpected            bool
	Session, Conversation int64
	// After and Before, unless they are zero, bound the ids. Ids grow as calls are stored.
	After, Before int64
	Server        string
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

// where returns the part of the filter that SQL can apply. It lets through the
// calls in flight that may yet be chosen.
func (f *Filter) where() where {
	var w where
	add := func(wanted bool, condition string, args ...any) {
		if wanted {
			w = w.and(condition, args...)
		}
	}
	add(f.Failed, `failure IS NOT NULL`)
	add(f.Unexpected, `json_extract(details, '$.expected') IS NULL`)
	add(f.Session != 0, `session = ?`, f.Session)
	if f.Conversation != 0 {
		w = w.inConversations(f.Conversation)
	}
	// The bound at which reading starts is left to the pages, so that the index serves theirs.
	add(f.After != 0 && f.Newest, `c.id > ?`, f.After)
	add(f.Before != 0 && !f.Newest, `c.id < ?`, f.Before)
	add(f.Server != "", `server = ?`, f.Server)
	add(f.Tool != nil, `method IS NULL`)
	add(!f.Since.IsZero(), `started + start * (NOT simulated) >= ?`, f.Since.UnixNano())
	add(f.Slower > 0, `(latency IS NULL OR latency >= ?)`, int64(f.Slower))
	return w
}

// chooses applies the rest of the filter, whose Text must be in lower case. It
// loads the payloads if they are needed.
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
