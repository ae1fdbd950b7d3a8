package replay

import (
	"encoding/base64"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// fields are the members of a line: the one that gives its kind, and the options.
type fields struct {
	kind, when, before, after          string
	value                              gjson.Result
	ms                                 float64
	modern, base64, partial, cancelled bool
	origin                             origin
}

var (
	lineKinds   = []string{"request", "reply", "send", "notify", "answer", "stray", "stderr", "http", "hangup", "hang", "exit", "session"}
	lineOptions = []string{"ms", "modern", "when", "before", "after", "base64", "partial", "cancelled", "scenario", "cell", "reach", "key"}
)

func (r *reader) fields(object gjson.Result) (l fields, err error) {
	const longest = 365 * 24 * time.Hour
	object.ForEach(func(key, value gjson.Result) bool {
		fits, want := value.IsBool(), "true or false"
		switch key.Str {
		case "ms":
			l.ms = value.Num
			fits, want = value.Type == gjson.Number && l.ms >= 0 && l.ms <= float64(longest.Milliseconds()), "milliseconds, from 0 to a year"
		case "when":
			l.when, fits, want = value.Raw, value.IsObject(), "an object"
		case "before":
			l.before, fits, want = value.Str, value.Type == gjson.String && isPadding(value.Str), "white space"
		case "after":
			l.after, fits, want = value.Str, value.Type == gjson.String && isPadding(value.Str), "white space"
		case "scenario":
			l.origin.File, fits, want = value.Str, value.Type == gjson.String, "text"
		case "cell":
			l.origin.Cell, fits, want = value.Str, value.Type == gjson.String, "text"
		case "key":
			l.origin.key, fits, want = value.Str, value.Type == gjson.String, "text"
		case "reach":
			l.origin.reach, fits, want = value.Str, value.Type == gjson.String, "text"
		case "modern":
			l.modern = value.Bool()
		case "base64":
			l.base64 = value.Bool()
		case "partial":
			l.partial = value.Bool()
		case "cancelled":
			l.cancelled = value.Bool()
		default:
			if !slices.Contains(lineKinds, key.Str) {
				err = r.pos.Errorf("unknown key %q", key.Str).Suggest(key.Str, slices.Concat(lineKinds, lineOptions))
			} else if l.kind != "" {
				err = r.pos.Errorf("the line has both %q and %q", l.kind, key.Str).Hintf("give each a line of its own")
			}
			l.kind, l.value, fits = key.Str, value, true
		}
		if !fits {
			err = r.pos.Errorf("%q has the wrong kind of value", key.Str).Hintf("it takes %s", want)
		}
		return err == nil
	})
	switch {
	case err != nil:
	case l.kind == "":
		err = r.pos.Errorf("the line does not say what it holds").Suggest("", lineKinds)
	case l.origin == origin{}:
	case l.kind != "session":
		err = r.pos.Errorf("only a session has a scenario, a cell, a reach or a key").Hintf(`put them on a line such as {"session":1,"scenario":"a.scenario.yaml"}`)
	case r.Version < originVersion:
		err = r.pos.Errorf("a session of version %d has no scenario, cell, reach or key", r.Version).Hintf(`write "version":%d in the header`, originVersion)
	case l.origin.File == "" && l.origin.Cell != "":
		err = r.pos.Errorf("the session has a cell and no scenario")
	}
	return l, err
}

func isPadding(s string) bool {
	return !strings.Contains(s, "\n") && strings.TrimSpace(strings.TrimPrefix(s, wire.BOM)) == ""
}

// text returns a line's value as bytes: decoded if it is a string.
func (r *reader) text(l *fields) (string, error) {
	if l.value.Type != gjson.String {
		return l.value.Raw, nil
	}
	if !l.base64 {
		return l.value.Str, nil
	}
	data, err := base64.StdEncoding.DecodeString(l.value.Str)
	if err != nil {
		return "", r.pos.Errorf("%q is not base64", l.kind).Hintf(`remove "base64" if it is plain text`)
	}
	return string(data), nil
}

func (r *reader) openSession() {
	r.current = &entry{notify: true}
	r.sessions = append(r.sessions, session{entry: r.current})
}

func (r *reader) readEntry(l *fields) error {
	text, err := r.text(l)
	if err != nil {
		return err
	}
	e := &entry{notify: l.kind == "notify", modern: l.modern, when: l.when, line: r.pos.Line}
	message := gjson.Parse(text)
	if message.IsObject() && (l.value.IsObject() || wire.Valid([]byte(text))) {
		message.ForEach(func(key, value gjson.Result) bool {
			switch key.Str {
			case "method":
				e.method = value.Str
			case "params":
				e.params = value.Raw
			case "jsonrpc", "id": // as in a message pasted from a log
			default:
				err = r.pos.Errorf("unknown key %q in the %s", key.Str, l.kind).Suggest(key.Str, []string{"method", "params"})
			}
			return err == nil
		})
	}
	if err == nil && e.method == "" {
		err = r.pos.Errorf("the %s has no method", l.kind).Hintf(`write {%q:{"method":"...","params":{...}}}`, l.kind)
	}
	r.add(e)
	r.current, r.began = e, r.pos
	return err
}

// closeEntry checks that a request has an end, so that a lost line is not
// taken for a server that hangs.
func (r *reader) closeEntry() error {
	if e := r.current; e.notify || e.method == methodListen || slices.ContainsFunc(e.steps, func(s step) bool { return s.ends() }) {
		return nil
	}
	return r.began.Errorf("the request has no reply").
		Hintf(`follow it with {"reply":{"result":{...}}}, or with {"hang":true} if the server never answers`)
}

// ends reports whether a step settles its request.
func (s *step) ends() bool {
	return s.kind == stepReply || s.kind == stepHTTP || s.kind == stepHangUp || s.kind == stepHang || s.kind == stepExit
}

func (r *reader) readStep(l *fields) error {
	text, err := r.text(l)
	if err != nil {
		return err
	}
	s, problem := newStep(stepKind(l.kind), text)
	e := r.current
	switch {
	case problem != "":
		return r.pos.Errorf("this %q is not valid", l.kind).Hintf("it takes %s", problem)
	case s.ends() && s.kind != stepExit && e.notify:
		return r.pos.Errorf("this %q follows no request", l.kind).Hintf(`put a "request" line before it`)
	case s.kind == stepReply && e.first(stepReply).kind != "":
		return r.pos.Errorf("the request at line %d already has a reply", e.line).Hintf("repeat the request before each reply")
	}
	s.at = time.Duration(l.ms*1000+0.5) * time.Microsecond
	s.before, s.after, s.partial, s.cancelled = l.before, l.after, l.partial, l.cancelled
	e.steps = append(e.steps, s)
	return nil
}

// newStep returns a step, or else what its text should have been.
func newStep(kind stepKind, text string) (s step, problem string) {
	s = step{kind: kind, text: text}
	switch kind {
	case stepReply, stepSend, stepAnswer:
		return messageStep(kind, text)
	case stepHTTP:
		var facts wire.HTTP
		if json.Unmarshal([]byte(text), &facts, json.RejectUnknownMembers(true)) != nil || facts.Status < 400 || facts.Status > 599 {
			problem = `a status from 400 to 599, as in {"status":429,"header":{"Retry-After":["1"]}}`
		}
	case stepExit:
		var exit wire.Exit
		if json.Unmarshal([]byte(text), &exit, json.RejectUnknownMembers(true)) != nil {
			problem = `an object such as {"code":137,"signal":"SIGKILL"}`
		}
	case stepHang, stepHangUp:
		if text != "true" {
			problem = "the value true"
		}
	}
	return s, problem
}

func messageStep(kind stepKind, text string) (s step, problem string) {
	m := parse(text)
	// A message written by hand may leave out what is always the same.
	if m.ID == "" && (m.Method != "" || m.Result.Exists() || m.Error.Exists()) && strings.HasPrefix(text, "{") {
		if kind != stepSend {
			m = parse(wire.Merge(wire.Object("id", anyID), m.Raw))
		}
		if !gjson.Get(text, "jsonrpc").Exists() {
			m = parse(wire.Merge(`{"jsonrpc":"2.0"}`, m.Raw))
		}
	}
	switch whole := strings.HasPrefix(text, "{") && !strings.Contains(text, "\n"); {
	case kind == stepSend && (!whole || m.Method == ""):
		return s, `a notification or request, such as {"method":"notifications/message","params":{...}}`
	case kind != stepSend && (!whole || m.Type != wire.Response):
		return s, `a response, such as {"result":{...}} or {"error":{"code":-32602,"message":"..."}}`
	case kind == stepReply:
		return replyStep(m), ""
	}
	return step{kind: kind, text: m.Raw}, ""
}
