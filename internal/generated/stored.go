package generated

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/trace"
)

// A stored id or time has the shape of a generated one. So a value that may be either is
// Unsure, and another may take its place only if that other is not stored itself.

// Stored holds the words that a server gave before a session, on a connection
// and if possible a process of their own. The session has made none of them.
type Stored map[string]bool

// Add notes the words of a call's answer.
func (s Stored) Add(c *trace.Call) { s.AddAnswer(Answer(c)) }

// AddAnswer notes the words of an answer, which may be masked.
func (s Stored) AddAnswer(answer string) {
	rewrite(gjson.Parse(answer), place{}, func(_ place, leaf gjson.Result) string {
		noteWords(leaf.String(), func(word string) { s[word] = true })
		return leaf.Raw
	})
}

// IsID reports whether a mask stands for an id.
func IsID(mask string) bool {
	masks, _ := split(mask)
	return len(masks) == 1 && !isTime(masks[0].kind)
}

// mayBeStored reports whether an id in the answer may be older than the session.
func (s *session) mayBeStored(kind, text string, l label) bool {
	const shortest = 6 // a shorter one is in another answer by chance
	made := s.writes && l.isOwn(s.tool) && !s.tool.has(changingVerbs)
	return kind != kindName && kind != kindSecret && len(text) >= shortest && !made && !among("request trace span correlation", l.noun)
}

// Recall tells the matcher what the mask of an Unsure value stood for.
func (m *Matcher) Recall(masked, text string) {
	if m.recalled == nil {
		m.recalled = map[mask]string{}
	}
	if masks, _ := split(masked); len(masks) == 1 {
		m.recalled[masks[0].identity()] = text
	}
}

// mayReplace reports whether a text of the right form may take the place of what a mask stood for.
func (m *Matcher) mayReplace(k mask, text string) bool {
	switch was, unsure := m.recalled[k.identity()]; {
	case text == was:
		return true
	case isTime(k.kind):
		return m.call.During.explains(text) && m.keepsDistance(k, was, text) || m.movedOn(was, text) || !unsure && m.call.During.follows(text)
	default:
		return !unsure || !m.call.Stored[text]
	}
}

// Unmatched returns a masked answer, after Match, with each Unsure value that nothing could replace as it was.
func (m *Matcher) Unmatched(masked string) string {
	if len(m.recalled) == 0 {
		return masked
	}
	return rewrite(gjson.Parse(masked), place{}, func(_ place, v gjson.Result) string {
		masks, between := split(v.Str)
		var out strings.Builder
		for i, k := range masks {
			was, unsure := m.recalled[k.identity()]
			if _, bound := m.values[k.identity()]; bound || !unsure {
				was = k.String()
			} else if k.number {
				return was
			}
			out.WriteString(between[i] + was)
		}
		return requote(v, out.String()+between[len(masks)])
	})
}
