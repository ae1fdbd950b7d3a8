package replay

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/mcpbench/mcpbench/internal/canon"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// FromTraces makes a fixture of what one server said in the traces, which are
// already redacted and stand in the order of replay. It reads the server's
// side, so injected faults leave no mark. The server's name may be empty if the
// traces hold only one.
func FromTraces(traces []*trace.Trace, server string) (*Fixture, error) {
	var all []*transcript
	for _, t := range traces {
		if t.Summary {
			return nil, diag.Errorf("%s was recorded with --capture summary, so it holds no payloads to replay", sessionName(t)).
				Hintf("record it again without --capture summary")
		}
		all = append(all, transcribe(t)...)
	}
	all, server, err := chooseServer(all, server)
	if err != nil {
		return nil, err
	}
	f := &Fixture{header: header{Format: formatName, Server: server}}
	for _, t := range all {
		if t.cut {
			return nil, diag.Errorf("%s holds a message over the limit of %d MiB, which was not kept whole", sessionName(t.trace), wire.MaxMessage>>20)
		}
		f.Redacted = f.Redacted || t.trace.Redacted
		if t.trace.Incomplete != "" {
			// The cause may name a path of this machine.
			f.header.Incomplete = "the recording stopped before its session did"
		}
	}
	tidy(all)
	for _, t := range all {
		if slices.ContainsFunc(t.drafts, func(d *draft) bool { return !d.notify }) {
			s := session{entry: t.opening.entry, conn: t.conn}
			s.conn.Server = server
			if slices.ContainsFunc(t.drafts, func(d *draft) bool { return redact.HasPlaceholder(d.params) }) {
				s.key = redact.Builtin().Fingerprint()
			}
			f.sessions = append(f.sessions, s)
			for _, d := range t.drafts {
				f.add(d.entry)
			}
		}
	}
	if len(f.entries) == 0 {
		return nil, diag.Errorf("no request reached the server, so there is nothing to replay").
			Hintf("see what happened with mcpbench trace show")
	}
	return f, nil
}

func sessionName(t *trace.Trace) string {
	if t.ID == 0 {
		return "the session"
	}
	return fmt.Sprintf("session s%d", t.ID)
}

// chooseServer returns the transcripts of the one server that is meant, and its name.
func chooseServer(all []*transcript, wanted string) ([]*transcript, string, error) {
	// A connection that ended before the server said its name has that of
	// another to the same command or URL.
	byLaunch, named := map[string]string{}, map[string]bool{}
	for _, t := range all {
		if t.server != "" {
			byLaunch[t.launch], named[t.server] = t.server, true
		}
	}
	names := slices.Sorted(maps.Keys(named))
	nameless := false
	for _, t := range all {
		t.server = cmp.Or(t.server, byLaunch[t.launch])
		nameless = nameless || t.server == "" && slices.ContainsFunc(t.drafts, func(d *draft) bool { return d.result().Exists() })
	}
	switch {
	case len(names) == 0:
		return all, wanted, nil
	case wanted != "" && !named[wanted]:
		return nil, "", diag.Errorf("no server %q was recorded there", wanted).Suggest(wanted, names)
	case wanted == "" && (len(names) > 1 || nameless):
		return nil, "", diag.Errorf("a fixture holds one server, and several were recorded").
			Hintf("choose one with --server: %s", strings.Join(names, ", "))
	}
	wanted = cmp.Or(wanted, names[0])
	return slices.DeleteFunc(all, func(t *transcript) bool { return t.server != wanted }), wanted, nil
}

// tidy settles what depends on the recording as a whole: which refusals came
// of a request's envelope, and which entries say nothing about the server.
func tidy(all []*transcript) {
	accepted, modern := map[string]bool{}, false
	refusals := map[string]bool{}
	for d := range drafts(all) {
		if d.refused() || d.turnedAway() {
			refusals[d.key()] = true
		}
		modern = modern || d.provesModern()
	}
	for d := range drafts(all) {
		if len(refusals) > 0 && refusals[d.key()] && !d.refused() && !d.turnedAway() {
			accepted[d.key()], accepted[d.key()+d.request.envelope(true)] = true, true
		}
	}
	for d := range drafts(all) {
		if d.refused() && !accepted[d.key()+d.request.envelope(true)] {
			// These are about the body, whichever transport carries it.
			code := d.errorCode()
			inBody := code == mcp.MISSING_REQUIRED_CLIENT_CAPABILITY ||
				(code == mcp.UNSUPPORTED_PROTOCOL_VERSION || d.lackedMeta()) && d.request.Meta.Exists()
			d.when = d.request.envelope(!inBody)
		}
	}
	alike := alwaysAlike(all)
	for _, t := range all {
		seen := map[string]bool{}
		t.drafts = slices.DeleteFunc(t.drafts, func(d *draft) bool {
			switch {
			case d.dropped, d.notify && len(d.steps) == 0 && alike[d.key()], d.turnedAway() && accepted[d.key()]:
				return true
			case d.method == methodDiscover && !d.result().Exists():
				// However an old server took the probe, its replay turns it down.
				return !modern || d.when == ""
			case d.repeatable() && d.when == "" && alike[d.key()]:
				again := seen[d.key()]
				seen[d.key()] = true
				return again
			}
			return false
		})
	}
}

func drafts(all []*transcript) iter.Seq[*draft] {
	return func(yield func(*draft) bool) {
		for _, t := range all {
			for _, d := range t.drafts {
				if !d.dropped && !yield(d) {
					return
				}
			}
		}
	}
}

// alwaysAlike returns the housekeeping requests whose answer never changed.
func alwaysAlike(all []*transcript) map[string]bool {
	first, alike := map[string]string{}, map[string]bool{}
	for d := range drafts(all) {
		if !d.repeatable() || d.when != "" {
			continue
		}
		var texts strings.Builder
		for _, s := range d.steps {
			texts.WriteString(string(s.kind) + s.before + s.text + s.after)
		}
		if earlier, ok := first[d.key()]; !ok {
			first[d.key()], alike[d.key()] = texts.String(), true
		} else if earlier != texts.String() {
			alike[d.key()] = false
		}
	}
	return alike
}

func (d *draft) key() string {
	if d.cachedKey == "" {
		params, name := matchable(d.method, d.params)
		d.cachedKey = keyOf(d.method, name, params, canon.Ignore{})
	}
	return d.cachedKey
}

// refused reports whether the server may have objected to the request's envelope.
func (d *draft) refused() bool {
	return isEnvelopeError(d.code) || d.lackedMeta() || d.status == http.StatusBadRequest ||
		d.status == http.StatusNotFound && d.code == mcp.METHOD_NOT_FOUND
}

// lackedMeta reports whether the request failed, and lacked what a modern one must have.
func (d *draft) lackedMeta() bool {
	if d.code == 0 || !d.modern {
		return false
	}
	problem := d.request.Problem()
	return problem != nil && problem.Code == mcp.INVALID_PARAMS
}

func isEnvelopeError(code int64) bool {
	return code == mcp.HEADER_MISMATCH || code == mcp.MISSING_REQUIRED_CLIENT_CAPABILITY || code == mcp.UNSUPPORTED_PROTOCOL_VERSION
}

// turnedAway reports whether the request failed on a header that a fixture does
// not keep, such as a credential.
func (d *draft) turnedAway() bool {
	return slices.Contains([]int{
		http.StatusUnauthorized, http.StatusForbidden, http.StatusNotAcceptable, http.StatusUnsupportedMediaType,
	}, d.status)
}

// provesModern reports whether the entry shows that the server speaks 2026-07-28 or later.
func (e *entry) provesModern() bool {
	if e.method == methodDiscover {
		return e.result().Get("supportedVersions").Exists()
	}
	return e.modern && e.result().Get("resultType").Exists()
}

// transcribe returns a transcript of each connection of a trace.
func transcribe(t *trace.Trace) []*transcript {
	var all []*transcript
	var ended []*trace.Call
	conns := map[int]*transcript{}
	pairer := trace.NewPairer(trace.ServerSide, func(c *trace.Call) { ended = append(ended, c) })
	for i := range t.Events {
		e := &t.Events[i]
		ended = ended[:0]
		pairer.Add(e)
		switch c := conns[e.Conn]; {
		case e.Open != nil:
			conns[e.Conn] = newTranscript(t, e)
			all = append(all, conns[e.Conn])
		case c == nil || !e.IsFrame():
		case e.Side&trace.ServerSide != 0:
			c.add(i, e, ended)
		case e.Frame.Kind == wire.End && e.Frame.Fault != "":
			c.faulted = true
		}
	}
	for _, c := range all {
		c.finish()
	}
	return all
}
