package replay

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/google/renameio/v2/maybe"
	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/canon"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/ordered"
	"github.com/mcpbench/mcpbench/internal/redact"
)

// Save writes the fixture to path, atomically. Over another fixture it keeps
// that one's ignore paths, repeat setting and comments, and leaves the file untouched if
// the two would replay alike. It refuses to replace a newer fixture, or a file
// of another kind.
func (f *Fixture) Save(path string) (changed bool, err error) {
	old, whole := &Fixture{}, false
	switch info, err := os.Stat(path); {
	case err != nil:
	case !info.Mode().IsRegular():
		return false, diag.Pos{File: path}.Errorf("this is not a file").Hintf("name a file, such as docs.jsonl")
	case info.Size() > 0:
		// A fixture that is broken past its header is there to be replaced.
		old, err = load(path)
		if old.Format == "" {
			if d, ok := errors.AsType[*diag.Diagnostic](err); ok {
				d.Hint = "it was left as it is; remove it first, or choose another file"
			}
			return false, err
		}
		whole = err == nil
	}
	h := f.header
	h.Ignore, h.Repeat = ordered.Distinct(old.Ignore, f.Ignore), old.Repeat || f.Repeat
	ig, _ := canon.ParseIgnore(h.Ignore) // each fixture has checked its own
	if whole && len(h.Ignore) == len(ordered.Distinct(old.Ignore)) && h.Repeat == old.Repeat && h.Server == old.header.Server &&
		maps.EqualFunc(f.Parts(), old.Parts(), func(part, was *Fixture) bool { return part.replaysLike(was, ig) }) {
		return false, nil
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	err = os.MkdirAll(filepath.Dir(path), 0o777)
	if err == nil {
		err = maybe.WriteFile(path, f.encode(h, old.commentsFor(f, ig)), 0o666)
	}
	if err != nil {
		return false, fmt.Errorf("write the fixture %s: %w", path, err)
	}
	return true, nil
}

func marshal(v any) string {
	text, _ := json.Marshal(v) // our own types always encode
	return string(text)
}

func (f *Fixture) encode(h header, comments comments) []byte {
	h.Version = f.version()
	b := []byte(comments.top + marshal(h) + "\n")
	session := -1
	for _, e := range f.entries {
		at := comments.at[e.number]
		b = append(b, at.session...)
		if e.session != session {
			s := f.sessions[e.session]
			if session >= 0 || s.origin != (origin{}) {
				b = append(b, marshal(struct {
					Session  int    `json:"session"`
					Scenario string `json:"scenario,omitempty"`
					Cell     string `json:"cell,omitempty"`
					Reach    string `json:"reach,omitempty"`
					Key      string `json:"key,omitempty"`
				}{e.session + 1, s.File, s.Cell, s.reach, s.key})+"\n"...)
			}
			session = e.session
			b = appendSteps(b, s.steps)
		}
		b = append(b, at.before...)
		kind, params := "request", e.params
		for key := range gjson.Get(params, "inputResponses").Map() {
			params = withoutRoots(params, "inputResponses."+gjson.Escape(key))
		}
		if e.notify {
			kind = "notify"
		}
		if params == "{}" {
			params = ""
		}
		b = appendFlag(appendValue(b, kind, wire.Object("method", wire.Quote(e.method), "params", params), true), "modern", e.modern)
		if e.when != "" {
			b = append(append(b, `,"when":`...), strings.ToValidUTF8(e.when, "\ufffd")...)
		}
		b = appendSteps(append(b, "}\n"+at.inside...), e.steps)
	}
	return append(b, comments.end...)
}

func appendSteps(b []byte, steps []step) []byte {
	for i := range steps {
		s := &steps[i]
		b = appendValue(b, string(s.kind), s.text, s.kind != stepStray && s.kind != stepStderr)
		b = appendFlag(appendFlag(b, "partial", s.partial), "cancelled", s.cancelled)
		if s.before != "" {
			b = append(b, `,"before":`+strings.ReplaceAll(wire.Quote(s.before), wire.BOM, `\ufeff`)...)
		}
		if s.after != "" {
			b = append(b, `,"after":`+wire.Quote(s.after)...)
		}
		if micros := s.at.Microseconds(); micros > 0 {
			b = strconv.AppendFloat(append(b, `,"ms":`...), float64(micros)/1000, 'f', -1, 64)
		}
		b = append(b, "}\n"...)
	}
	return b
}

// appendValue opens a line. Bytes that are not UTF-8 would not survive an editor.
func appendValue(b []byte, key, text string, isJSON bool) []byte {
	b = append(append(append(b, `{"`...), key...), `":`...)
	switch {
	case !utf8.ValidString(text):
		return append(base64.StdEncoding.AppendEncode(append(b, '"'), []byte(text)), `","base64":true`...)
	case isJSON && !tooDeep(text):
		return append(b, text...)
	}
	return append(b, wire.Quote(text)...)
}

// tooDeep reports whether a message might pass the parser's limit on nesting
// once it stands inside a line.
func tooDeep(text string) bool {
	const limit = 10_000
	return len(text) >= 2*limit && strings.Count(text, "[")+strings.Count(text, "{") >= limit && !wire.Valid([]byte("["+text+"]"))
}

func appendFlag(b []byte, name string, set bool) []byte {
	if !set {
		return b
	}
	return append(b, `,"`+name+`":true`...)
}

// ReplaysLike reports whether f has old's digests, and a client could not tell the two
// apart but by ids, timing, the values that old ignores, the digits of
// placeholders and the order of concurrent calls or of tools. A secret that the
// client is known to have changed does count.
func (f *Fixture) ReplaysLike(old *Fixture) bool {
	ig, _ := canon.ParseIgnore(old.Ignore) // it has checked them
	return f.replaysLike(old, ig)
}

func (f *Fixture) replaysLike(old *Fixture, ig canon.Ignore) bool {
	if f.Incomplete() != old.Incomplete() || !slices.Equal(f.Reaches(), old.Reaches()) || f.sendsOtherSecrets(old, ig) {
		return false
	}
	mine, overlapped := f.answers(ig)
	theirs, _ := old.answers(ig)
	for key := range overlapped {
		slices.Sort(mine[key])
		slices.Sort(theirs[key])
	}
	return maps.EqualFunc(mine, theirs, slices.Equal)
}

// answers returns the gist of what follows each request, by the request's key,
// and the keys whose order of answers may be chance.
func (f *Fixture) answers(ig canon.Ignore) (gists map[string][]string, overlapped map[string]bool) {
	gists, overlapped = map[string][]string{}, map[string]bool{}
	inParams := paramsIgnore(ig)
	// Another user's key gives the same secrets other digits.
	numbers := map[string]int{}
	number := func(digest string) int {
		if numbers[digest] == 0 {
			numbers[digest] = len(numbers) + 1
		}
		return numbers[digest]
	}
	for _, e := range f.all() {
		params, name := matchable(e.method, e.params)
		key := redact.Renumber(keyOf(e.method, name, params, inParams)+e.when, number)
		gist := redact.Renumber(e.gist(ig), number)
		earlier := gists[key]
		if len(earlier) > 0 && e.repeatable() && earlier[len(earlier)-1] == gist {
			continue
		}
		if e.overlapped {
			overlapped[key] = true
		}
		if e.method != methodPing || e.result().Raw != "{}" || len(e.steps) > 1 {
			gists[key] = append(earlier, gist)
		}
	}
	return gists, overlapped
}

// gist returns the entry's steps without their ids and times.
func (e *entry) gist(ig canon.Ignore) string {
	var b []byte
	for i := range e.steps {
		s := &e.steps[i]
		b = append(append(append(append(b, 0), s.kind...), s.before...), s.after...)
		switch s.kind {
		case stepStderr: // it holds times and addresses
		case stepAnswer:
			b = append(b, verdict(gjson.Parse(s.text))...)
		case stepSend:
			b = canon.Append(b, remove(remove(s.text, "id"), "params.requestId"), ig)
		case stepReply:
			b = canon.Append(b, withSortedTools(e.method, s.text), ig)
		default:
			b = append(b, s.text...)
		}
	}
	return string(b)
}

func withSortedTools(method, reply string) string {
	if method != "tools/list" {
		return reply
	}
	tools := gjson.Get(reply, "result.tools").Array()
	slices.SortStableFunc(tools, func(a, b gjson.Result) int { return strings.Compare(a.Get("name").Str, b.Get("name").Str) })
	var texts []string
	for _, tool := range tools {
		texts = append(texts, tool.Raw)
	}
	if len(texts) == 0 {
		return reply
	}
	return set(reply, "result.tools", wire.Array(texts...))
}
