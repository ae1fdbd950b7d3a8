package generated

import (
	"slices"
	"strings"
)

// Whatever its shape and the words around it, what a write on orders gives,
// and a later call sends as the id of an order, is that order's id.

// A handle is an argument that is an id.
type handle struct {
	text, thing string
	call        int
}

func (s *session) noteHandle(call int, text string, l label) {
	if words := parts(text); len(words) > 0 && fits(kindName, text) {
		h := handle{text, l.thing(nameOf(s.calls[call].Target)), call}
		same := func(other handle) bool { return other.text == h.text && other.thing == h.thing }
		s.handles[words[0]] = append(slices.DeleteFunc(s.handles[words[0]], same), h)
	}
}

// handedBack returns the id that starts at text[i] in a write's answer, if a later call sends one back.
func (s *session) handedBack(at place, text string, i int) string {
	if !s.inferring {
		return ""
	}
	for _, h := range s.handles[text[i:span(text, i, isAlnum)]] {
		end := i + len(h.text)
		// If the call has given its own id, this one is of another record that it mentions.
		another := func(v *Value) bool { return v.Made && v.thing == h.thing && !strings.Contains(h.text, v.text) }
		if h.call > s.index && s.tool.mentions(h.thing) && strings.HasPrefix(text[i:], h.text) && (end == len(text) || !inWord(text[end])) &&
			!s.wasSent(h.text) && s.mayBeID(at, text, i, end) && !slices.ContainsFunc(s.gives, another) {
			return h.text
		}
	}
	return ""
}

// mayBeID reports whether the key, or the words around it, leave room for text[i:end] to be an id.
func (s *session) mayBeID(at place, text string, i, end int) bool {
	l, id := s.labelOf(at, text, i, end), text[i:end]
	named := l.id || l.handle || s.tool.mentions(l.last(0))
	plainWord := !strings.ContainsAny(id, digits+"-_")
	switch {
	case id == text:
		return named || at.key == "text" || !plainWord && len(id) >= shortestHandle && !l.has(amountWords)
	case plainWord:
		return len(id) >= shortestHandle && (named || l.made || l.has(makingVerbs))
	case only(id, digits): // of two equal numbers, only the words can tell which is the id
		same := slices.DeleteFunc(parts(text), func(part string) bool { return part != id })
		return len(same) == 1 && !among(amountWords, l.noun) && !hasUnit(text, end)
	}
	return true
}

// answerLabel is labelOf for an answer, whose word may be shown to be an id by a later call.
func (s *session) answerLabel(at place, text string, start, end int) label {
	const longestPrefix = 16
	i := start
	for i > max(0, start-longestPrefix) && inWord(text[i-1]) {
		i--
	}
	if i+len(s.handedBack(at, text, i)) == end {
		return label{name: name{"id"}, id: true, made: true}
	}
	return s.labelOf(at, text, start, end)
}

// discoverHandles learns the ids that are neither a number nor of a telling shape, such as A17 or gid://shop/Order/7.
func (s *session) discoverHandles(at place, text string) {
	for i := 0; i < len(text) && s.inferring; i = span(text, i, inWord) + 1 {
		if id := s.handedBack(at, text, i); id != "" && !only(id[prefixEnd(id):], digits) && momentAt(id, 0) == "" && !s.endsKnown(id) {
			s.learn(kindName, at, text, i, i+len(id), label{})
		}
	}
}

// endsKnown reports whether an id ends in a value that has been learned, as one with a prefix does.
func (s *session) endsKnown(id string) bool {
	return slices.ContainsFunc(parts(id), func(part string) bool {
		return slices.ContainsFunc(s.byHead[part], func(v *Value) bool { return strings.HasSuffix(id, v.text) })
	})
}
