package recorder

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// Until a session or a call ends, its row says what will be true if the writer
// dies. So no repair is needed afterwards.
const (
	unfinishedSession = "the recorder stopped before the session ended"
	unfinishedCall    = "the recording stopped during the call"
)

const nextIDs = `SELECT
	1 + max(session, coalesce((SELECT max(id) FROM session), 0)),
	1 + max(call, coalesce((SELECT max(id) FROM call), 0)) FROM pruned`

// A batch holds the rows of one commit. It shares nothing that its encoder will
// change, so the next batch can be encoded while this one is written.
type batch struct {
	session Session
	// open marks a session that goes on.
	open   bool
	chunks []chunk
	conns  []connRow
	// The first replaced of the calls were in flight in an earlier batch. Only
	// their ids may be touched; the rest is in columns.
	calls    []*callRow
	replaced int
	columns  []any
}

// callColumns is the number of columns in the call table.
const callColumns = 14

// take returns the rows that have gathered since it was last called.
func (enc *encoder) take(open bool) *batch {
	enc.packer.closeChunk()
	s := &enc.session
	s.Events, s.inFlight = enc.packer.events, len(enc.inFlight)+len(enc.begun)
	for _, c := range enc.packer.full {
		s.Bytes += int64(len(c.heads) + len(c.data))
		s.Redacted = s.Redacted || redact.HasPlaceholder(wire.View(c.data)) || redact.HasPlaceholder(wire.View(c.heads))
	}
	b := &batch{
		session: *s, open: open, chunks: enc.packer.full,
		calls: append(enc.endedCalls, enc.newCalls...), replaced: len(enc.endedCalls),
	}
	b.columns = make([]any, 0, len(b.calls)*callColumns)
	for _, row := range b.calls {
		b.columns, row.taken = row.appendColumns(b.columns), true
	}
	for _, c := range enc.changedConns {
		c.changed = false
		b.conns = append(b.conns, *c)
	}
	enc.packer.full, enc.newCalls, enc.endedCalls, enc.changedConns, enc.raw = nil, nil, nil, nil, nil
	return b
}

// write stores the batch in a session, or a new one if id is zero, and returns
// that session's id. It gives ids to the calls that have none.
func (b *batch) write(tx *tx, id int64) int64 {
	var nextSession, nextCall int64
	tx.scan(nextIDs, &nextSession, &nextCall)
	if tx.err != nil {
		return 0
	}
	id = cmp.Or(id, nextSession)
	s := &b.session
	if b.open {
		s.Incomplete = unfinishedSession
	}
	tx.exec(`INSERT OR REPLACE INTO session VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)`,
		id, string(s.Origin), s.Name, s.Started.UnixNano(), int64(s.Duration), s.Simulated, b.open, s.Incomplete,
		s.Redacted, s.Summary, s.Events, s.Calls, s.Failed+s.inFlight, s.inFlight, s.Bytes)
	for _, c := range b.chunks {
		if c.data == nil {
			c.data = []byte{}
		}
		tx.exec(`INSERT INTO chunk VALUES (?,?,?,?)`, id, c.first, wire.View(c.heads), c.data)
		if c.first < 0 { // a seal
			tx.revise()
		}
	}
	for _, c := range b.conns {
		info, exit, signature := string(marshal(c.Conn)), "", ""
		if c.Exit != nil {
			exit = string(marshal(c.Exit))
		}
		if !c.foreign {
			signature = tx.store.sign(&c.Conn, info)
		}
		tx.exec(`INSERT OR REPLACE INTO connection VALUES (?,?,?,?,?,?,?)`, id, c.Number, c.Name, c.Version, info, exit, signature)
	}
	var session any = id
	for i, row := range b.calls {
		if i < b.replaced {
			tx.exec(`DELETE FROM call WHERE id = ?`, row.id)
		} else if row.id == 0 {
			row.id = nextCall
			nextCall++
		}
		b.columns[i*callColumns], b.columns[i*callColumns+1] = row.id, session
	}
	// Several rows in a statement share its cost.
	for columns := range slices.Chunk(b.columns, 32*callColumns) {
		rows := strings.Repeat(",(?,?,?,?,?,?,?,?,?,?,?,?,?,?)", len(columns)/callColumns)
		tx.exec("INSERT OR FAIL INTO call VALUES "+rows[1:], columns...)
	}
	return id
}

// appendColumns leaves the first two, the ids, for the transaction to fill in.
func (row *callRow) appendColumns(args []any) []any {
	var latency, details any = int64(row.Latency()), nil
	outcome, reason := row.Outcome, row.Reason
	if row.last < 0 {
		latency, outcome, reason = nil, trace.Unavailable, unfinishedCall
	}
	var failure any
	if row.last < 0 || failed(row.Call) {
		failure = string(outcome)
	}
	expected := row.Expected || row.provoked && failure != nil
	if row.Fault != "" || row.Step != 0 || row.Waited != 0 || row.Decision != nil || row.Oddities != nil || expected {
		details = wire.View(marshal(&trace.Call{
			Fault: row.Fault, Step: row.Step, Waited: row.Waited, Decision: row.Decision, Oddities: row.Oddities, Expected: expected,
		}))
	}
	places := append(make([]byte, 0, 64), '[')
	places = appendInts(places, int64(row.Conn), int64(row.RequestEvent), int64(row.ReplyEvent), int64(row.last))
	for _, s := range row.spans {
		places = appendInts(append(places, ','), int64(s[0]), int64(s[1]), int64(s[2]))
	}
	if row.serial != 0 {
		places = appendInts(append(places, ','), int64(row.began), int64(row.serial))
	}
	return append(args, nil, nil, row.Server, nullIf(row.ServerVersion, ""), nullIf(row.Method, trace.CallTool),
		row.Target, nullIf(row.RequestID, ""), int64(row.Start), latency, failure,
		nullIf(reason, ""), int64(cmp.Or(row.size, row.ResultSize)), wire.View(append(places, ']')), details)
}

// nullIf returns NULL in place of a column's usual value, which is far cheaper to store.
func nullIf(value, usual string) any {
	if value == usual {
		return nil
	}
	return value
}
