// Package generated finds the values that a server makes up, such as ids and
// times. It masks them in a session's answers, matches another session against
// those masks, and follows a value from the answer that gave it to the requests
// that use it. What the caller sent first is never taken for generated.
package generated

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// A Call is a redacted call, with what is known of it.
type Call struct {
	*trace.Call
	Rules
	ReadOnly bool
	// Tools are those of its server, and During is when it was made, if they are known.
	Tools  []trace.Tool
	During Span
	// Stored is nil unless the server was asked beforehand.
	Stored Stored
	// Local is nil unless the call was answered on this machine, in this run.
	Local Local
}

// Masked is a call with masks in place of its generated values.
type Masked struct {
	// Request and Answer are as the functions of those names give them.
	Request, Answer string
	// Uses are the values of earlier answers that the request holds.
	Uses []*Value
	// Doubtful are those of them whose number may as well be the id of another thing.
	Doubtful []*Value
	// Gives are the values that the answer is the first to hold.
	Gives []*Value
}

// A Value is one that a server generated.
type Value struct {
	mask
	text string
	// Call is the index of the call that first gave it.
	Call int
	// thing is the kind of thing that it is the id of, if that is known.
	thing string
	// Made marks one that a write gave on its own, as against one that was read or is among others in a list.
	Made bool
	// Unsure marks one that may as well be stored.
	Unsure bool
	// It stood at the place, from start on in the text there.
	at    place
	start int
	whole string
}

// Mask masks the calls of a session, which are in their order.
func Mask(calls []Call) []Masked {
	s := &session{
		calls: calls, sent: map[string]bool{}, lastSent: map[string]int{}, serials: map[string]int{},
		byHead: map[string][]*Value{}, counters: map[string][]*Value{}, times: map[string]*Value{}, fixed: map[string][]string{},
		handles: map[string][]handle{}, present: map[string]bool{},
	}
	for i, c := range calls {
		s.noteLater(i, c)
	}
	masked := make([]Masked, len(calls))
	for i, c := range calls {
		s.call, s.index, s.tool, s.uses, s.doubtful, s.gives = c, i, nameOf(c.Target), nil, nil, nil
		s.inferring = false
		if c.Method != trace.CallTool {
			s.tool = nil
		}
		s.writes = c.Method == trace.CallTool && !c.ReadOnly && !s.tool.onlyReads()
		masked[i].Request = rewrite(gjson.Parse(Request(c.Call)), place{}, s.maskRequest)
		answer, top := gjson.Parse(Answer(c.Call)), place{Rules: c.Rules}
		// A value is masked even where it comes before the place that gives it away.
		rewrite(answer, top, s.discover)
		s.inferring = s.writes && !s.tool.has(changingVerbs) && len(s.handles) > 0
		if s.inferring {
			rewrite(answer, top, s.discover)
		}
		masked[i].Answer = rewrite(answer, top, s.maskAnswer)
		masked[i].Uses, masked[i].Gives = s.uses, s.gives
		masked[i].Doubtful = slices.DeleteFunc(s.doubtful, func(v *Value) bool { return s.answerIsAbout(v, answer) })
	}
	return masked
}

// A session is what the calls so far have shown.
type session struct {
	calls []Call
	// sent holds the words and times that the caller has sent of its own accord.
	sent map[string]bool
	// lastSent gives the last call of all whose request holds a word or, after a #, a number as an id.
	lastSent map[string]int
	// handles holds by their first part the ids that any call sends.
	handles map[string][]handle
	serials map[string]int
	// byHead holds by their first part the values that can be told wherever they
	// stand, and counters those that are plain numbers.
	byHead, counters map[string][]*Value
	// times holds by their text those that are sent later, and by owner, key and text those that must not change.
	times map[string]*Value
	// present holds the times that were the present of some call.
	present map[string]bool
	// fixed gives the things that had a number as their id before any call made them.
	fixed map[string][]string

	call   Call
	index  int
	tool   name
	writes bool
	// inferring is set once the answer's own words have shown all that they can, if later calls may show more.
	inferring bool
	// These are as in Masked.
	uses, doubtful, gives []*Value
}

func (s *session) noteLater(i int, c Call) {
	rewrite(gjson.Parse(Request(c.Call)), place{}, func(at place, v gjson.Result) string {
		text := wire.Text(v)
		l := keyLabel(at)
		if l.id || l.handle {
			s.noteHandle(i, text, l)
		}
		if !at.isKey && (l.id || l.handle || v.Type == gjson.String && !only(text, digits)) {
			for _, part := range parts(text) {
				s.lastSent["#"+part] = i
			}
		}
		noteWords(text, func(word string) { s.lastSent[word] = i })
		return v.Raw
	})
}

func (s *session) sentLater(text string) bool { return s.lastSent[text] > s.index }

// wasSent reports whether a value is the caller's own, or made of the caller's words.
func (s *session) wasSent(text string) bool {
	return !slices.ContainsFunc(parts(strings.ToLower(text)), func(part string) bool { return !s.sent[part] })
}

func (s *session) newValue(kind string, at place, whole string, start, end int) *Value {
	s.serials[kind]++
	v := &Value{mask: mask{kind: kind, serial: s.serials[kind]}, text: whole[start:end], Call: s.index, at: at, start: start, whole: whole}
	v.Made = s.writes && !strings.Contains(strings.TrimPrefix(at.path, inBlock().FindString(at.path)), "[")
	s.gives = append(s.gives, v)
	return v
}

// learn notes a value that can be told wherever it stands.
func (s *session) learn(kind string, at place, whole string, start, end int, l label) {
	text := whole[start:end]
	unsure := s.mayBeStored(kind, text, l)
	if !fits(kind, text) || s.wasSent(text) || unsure && s.call.Stored[text] && !at.masked {
		return
	}
	head := parts(text)[0]
	if !slices.ContainsFunc(s.byHead[head], func(v *Value) bool { return v.text == text }) {
		v := s.newValue(kind, at, whole, start, end)
		v.thing, s.byHead[head] = l.thing(s.tool), append(s.byHead[head], v)
		v.Unsure = unsure && s.call.Stored == nil && !at.masked
	}
}

// known returns the longest value whose first part is text[i:end], and where it starts.
func (s *session) known(text string, i, end int) (longest *Value, start int) {
	for _, v := range s.byHead[text[i:end]] {
		from := i - strings.Index(v.text, text[i:end])
		to := from + len(v.text)
		if from >= 0 && strings.HasPrefix(text[from:], v.text) && (to == len(text) || !isAlnum(text[to])) && (longest == nil || len(v.text) > len(longest.text)) {
			longest, start = v, from
		}
	}
	return longest, start
}

// A finder returns the mask for a value whose first part is text[i:end], and where that value ends.
type finder func(text string, i, end int) (m mask, to int)

// maskText masks the known and local values in a scalar, and those that find gives.
func (s *session) maskText(v gjson.Result, used func(v *Value, text string, i, end int), find finder) string {
	if v.Type != gjson.String && v.Type != gjson.Number {
		return v.Raw
	}
	text := escape(wire.Text(v))
	var out strings.Builder
	done := 0
	for i := 0; i < len(text); i++ {
		end := span(text, i, isAlnum)
		m, to := s.call.Local.at(text, i, v.Type == gjson.Number)
		if value, start := s.known(text, i, end); to == 0 && value != nil && start >= done {
			m, i, to = value.mask, start, start+len(value.text)
			used(value, text, i, to)
		} else if to == 0 && end > i {
			m, to = find(text, i, end)
		}
		if v.Type == gjson.Number {
			if m.kind == "" || to < len(text) {
				return v.Raw
			}
			m.number = true
		}
		if m.kind != "" {
			out.WriteString(text[done:i] + m.String())
			done, end = to, span(text, to, isAlnum) // no value starts in the middle of a word
		}
		i = max(i, max(end, to)-1)
	}
	return requote(v, out.String()+text[done:])
}

// labelOf returns the key's label for a value that is all of a scalar, and otherwise that of the words before it.
func (s *session) labelOf(at place, text string, i, end int) label {
	if end < len(text) || i > 0 && i != prefixEnd(text) {
		return textLabel(text, i, end)
	}
	l := keyLabel(at)
	if i > 0 && only(text[i:], digits) {
		l.noun, l.made = nameOf(text[:i]).last(0), l.id && l.isOwn(s.tool)
	}
	return l
}

func (s *session) maskRequest(at place, v gjson.Result) string {
	used := func(value *Value, text string, i, end int) {
		if only(value.text, digits) && !value.IsTime() && s.mayNameAnother(value, s.labelOf(at, text, i, end)) {
			s.doubtful = append(s.doubtful, value)
		}
		if !slices.Contains(s.uses, value) {
			s.uses = append(s.uses, value)
		}
	}
	return s.maskText(v, used, func(text string, i, end int) (mask, int) {
		moment := momentAt(text, i)
		value, to := s.times[moment], i+len(moment)
		if value == nil && isWholeNumber(text, i, end) {
			value, to = s.counterInRequest(text[i:end], s.labelOf(at, text, i, end), i == 0 && end == len(text)), end
		}
		if value != nil {
			used(value, text, i, to)
			return value.mask, to
		}
		if moment != "" {
			s.sent[instant(moment)], s.sent[inAnyZone(moment)] = true, true
		}
		s.sent[strings.ToLower(text[i:end])] = true
		return mask{}, 0
	})
}

func (s *session) maskAnswer(at place, v gjson.Result) string {
	if at.masked && !s.isFollowed(at, v) {
		return wire.Quote(mask{kind: "any " + typeOf(v)}.String())
	}
	return s.maskText(v, func(*Value, string, int, int) {}, func(text string, i, end int) (mask, int) {
		if m, to := s.timeAt(at, text, i); to > 0 || !isWholeNumber(text, i, end) {
			return m, to
		}
		if value := cmp.Or(s.counterInAnswer(text[i:end], s.answerLabel(at, text, i, end)), s.counterInText(text, i, end)); value != nil {
			return value.mask, end
		}
		return mask{}, 0
	})
}

// isFollowed reports whether a value at a masked path is one that a later request uses.
func (s *session) isFollowed(at place, v gjson.Result) bool {
	text, l := wire.Text(v), keyLabel(at)
	if isWholeNumber(text, 0, len(text)) {
		return s.sentLater("#"+text) && s.counterInAnswer(text, l) != nil
	}
	return v.Type == gjson.String && len(text) >= shortestHandle && s.sentLater(text) && !s.wasSent(text) && fits(kindName, text)
}

// Shape returns a text with masks, without their numbers, in place of the values that are plainly generated.
func Shape(text string) string {
	masked := Mask([]Call{{Call: &trace.Call{Result: wire.Quote(text)}}})
	masks, between := split(gjson.Parse(masked[0].Answer).Str)
	var out strings.Builder
	for i, m := range masks {
		out.WriteString(between[i] + mask{kind: m.kind}.String())
	}
	return out.String() + between[len(masks)]
}
