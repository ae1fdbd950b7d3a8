package recorder

import (
	"cmp"
	"strings"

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

// seal readies the encoder's rows for a commit, so that the write lock is held
// for no more than the writing.
func (enc *encoder) seal() {
	enc.packer.seal()
	s := &enc.session
	s.Events = enc.packer.events
	for _, c := range enc.packer.full {
		s.Bytes += int64(len(c.heads) + len(c.data))
		s.Redacted = s.Redacted || redact.HasPlaceholder(view(c.data)) || redact.HasPlaceholder(view(c.heads))
	}
}

// write stores the sealed rows, giving ids to those that have none.
func (enc *encoder) write(tx *tx, open bool) {
	var sessionID, callID int64
	tx.scan(nextIDs, &sessionID, &callID)
	if tx.err != nil {
		return
	}
	s := &enc.session
	s.ID = cmp.Or(s.ID, sessionID)
	incomplete := s.Incomplete
	if open {
		incomplete = unfinishedSession
	}
	tx.exec(`INSERT OR REPLACE INTO session VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)`,
		s.ID, string(s.Origin), s.Name, s.Started.UnixNano(), int64(s.Duration), s.Simulated, open, incomplete,
		s.Redacted, s.Summary, s.Events, s.Calls, s.Failed+len(enc.inFlight), len(enc.inFlight), s.Bytes)
	for _, c := range enc.packer.full {
		if c.data == nil {
			c.data = []byte{}
		}
		tx.exec(`INSERT INTO chunk VALUES (?,?,?,?)`, s.ID, c.first, view(c.heads), c.data)
	}
	for _, c := range enc.changedConns {
		info, exit, seal := string(marshal(c.Conn)), "", ""
		if c.Exit != nil {
			exit = string(marshal(c.Exit))
		}
		if !c.foreign {
			seal = tx.store.seal(&c.Conn, info)
		}
		tx.exec(`INSERT OR REPLACE INTO connection VALUES (?,?,?,?,?,?,?)`, s.ID, c.Number, c.Name, c.Version, info, exit, seal)
	}
	for _, row := range enc.newCalls {
		if row.id == 0 {
			row.id = callID
			callID++
		}
	}
	for _, row := range enc.endedCalls {
		tx.exec(`DELETE FROM call WHERE id = ?`, row.id)
	}
	insertCalls(tx, s.ID, enc.endedCalls)
	insertCalls(tx, s.ID, enc.newCalls)
}

// committed forgets the rows that are now in the database.
func (enc *encoder) committed() {
	for _, c := range enc.changedConns {
		c.changed = false
	}
	enc.packer.full, enc.newCalls, enc.endedCalls, enc.changedConns = nil, nil, nil, nil
	enc.raw = nil
}

// insertCalls puts up to 32 rows in a statement, which shares out its cost.
func insertCalls(tx *tx, session int64, rows []*callRow) {
	const values = ",(?,?,?,?,?,?,?,?,?,?,?,?,?,?)"
	var args []any
	for len(rows) > 0 {
		n := min(len(rows), 32)
		args = args[:0]
		for _, row := range rows[:n] {
			args = row.appendColumns(args, session)
		}
		tx.exec("INSERT OR FAIL INTO call VALUES "+strings.Repeat(values, n)[1:], args...)
		rows = rows[n:]
	}
}

func (row *callRow) appendColumns(args []any, session int64) []any {
	var latency, details any = int64(row.Latency()), nil
	outcome, reason := row.Outcome, row.Reason
	if row.last < 0 {
		latency, outcome, reason = nil, trace.Unavailable, unfinishedCall
	}
	if row.Fault != "" || row.Step != 0 || row.Waited != 0 || row.Decision != nil || row.Oddities != nil {
		details = view(marshal(&trace.Call{
			Fault: row.Fault, Step: row.Step, Waited: row.Waited, Decision: row.Decision, Oddities: row.Oddities,
		}))
	}
	places := append(make([]byte, 0, 80), '[')
	places = appendInts(places, int64(row.Conn), int64(row.RequestEvent), int64(row.ReplyEvent), int64(row.last))
	for _, s := range row.spans {
		places = appendInts(append(places, ','), int64(s[0]), int64(s[1]), int64(s[2]))
	}
	return append(args, row.id, session, row.Server, unless(row.ServerVersion, ""), unless(row.Method, trace.CallTool),
		row.Target, unless(row.RequestID, ""), int64(row.Start), latency, unless(string(outcome), string(trace.OK)),
		unless(reason, ""), int64(row.ResultSize), view(append(places, ']')), details)
}

// unless returns NULL in place of a column's usual value, which is far cheaper to store.
func unless(value, usual string) any {
	if value == usual {
		return nil
	}
	return value
}

// Save stores a finished trace, and sets its ID and those of its Call events.
// It changes nothing else in t. Several goroutines may save at once, and then
// share the work of redaction.
func (s *Store) Save(t *trace.Trace, opts Options) error {
	enc, err := encodeWhole(t.Session, opts, func(enc *encoder) error {
		for i := range t.Events {
			enc.add(&t.Events[i])
		}
		return nil
	})
	if err != nil {
		return err
	}
	if err := s.transact(func(tx *tx) { enc.write(tx, false) }); err != nil {
		return err
	}
	t.ID = enc.session.ID
	ids := make([]int64, len(enc.newCalls))
	for i, row := range enc.newCalls {
		ids[i] = row.id
	}
	setCallIDs(t, ids)
	return nil
}

func setCallIDs(t *trace.Trace, ids []int64) {
	for i := range t.Events {
		if c := t.Events[i].Call; c != nil && len(ids) > 0 && t.Origin != trace.Recorded {
			c.ID, ids = ids[0], ids[1:]
		}
	}
}
