package doc

import (
	"cmp"
	"errors"
	"slices"
	"strings"
)

// ErrLayout is the failure of a Splicer that cannot find the bytes of a value.
var ErrLayout = errors.New("it is laid out in a way that cannot be edited in place")

// A Splicer gathers edits to a JSON, TOML or YAML text, each of which another can
// undo to the byte. Values are given and taken as they are written. Every path
// is one of the text as it was, and names an item of a list by its number.
type Splicer struct {
	// Root is the text as it was.
	Root *Node

	text   string
	toml   bool
	pieces *piece
	edits  []splice
	err    error
}

type splice struct {
	span
	text string
}

// Splice reads the text of a file, whose name gives its language.
func Splice(file, text string) (*Splicer, error) {
	root, err := parseByName(file, text)
	if err != nil {
		return nil, err
	}
	s := &Splicer{Root: root, text: text, toml: isTOML(file)}
	switch {
	case s.toml:
		s.pieces = tomlPieces(text)
	case isYAML(file):
		s.pieces = yamlPieces{newOffsets(file, text)}.piece(text, root)
	default:
		s.pieces = jsonPieces(text)
	}
	return s, nil
}

func (s *Splicer) find(path []string) *piece {
	p := s.pieces
	for _, key := range path {
		p = p.child(key)
		if p == nil {
			s.err = ErrLayout
			return new(piece)
		}
	}
	return p
}

// written notes a failure if at is no place in the text.
func (s *Splicer) written(at span) span {
	if at.start >= at.end {
		s.err = ErrLayout
		return span{}
	}
	return at
}

func (s *Splicer) edit(at span, text string) { s.edits = append(s.edits, splice{at, text}) }

// Raw returns a value as it is written.
func (s *Splicer) Raw(path []string) string {
	at := s.written(s.find(path).value)
	return s.text[at.start:at.end]
}

// Replace puts raw in place of a value.
func (s *Splicer) Replace(path []string, raw string) { s.edit(s.written(s.find(path).value), raw) }

// ReplaceWord puts a word in place of a value, in the same quotes.
func (s *Splicer) ReplaceWord(path []string, word string) { s.requote(s.find(path).value, word) }

// Rename gives a member another key, in the same quotes.
func (s *Splicer) Rename(path []string, key string) {
	for _, at := range s.find(path).keys {
		s.requote(at, key)
	}
}

func (s *Splicer) requote(at span, word string) {
	at = s.written(at)
	old := s.text[at.start:at.end]
	quote := old[:len(old)-len(strings.TrimLeft(old, `"'`))]
	if dottedKey([]string{word}) != word && (quote == "" || Quote(word) != `"`+word+`"` || strings.Contains(word, quote)) {
		quote, word = "", Quote(word)
	}
	s.edit(at, quote+word+quote)
}

// Member writes a key, which needs no escapes, and its value.
func (s *Splicer) Member(key, raw string) string {
	if s.toml {
		return bareKeyTOML(key) + raw
	}
	return Quote(key) + ": " + raw
}

// InsertBefore adds a member in front of another, and lays it out like that one.
// Any key on the path must have been renamed first.
func (s *Splicer) InsertBefore(path []string, key, raw string) {
	next := s.find(path)
	s.written(next.value)
	if s.err != nil {
		return
	}
	s.edit(span{next.start, next.start}, s.dottedParts(next)+s.Member(key, raw)+s.separator(path))
}

// dottedParts returns what stands before the last part of a member's key, as it has been renamed.
func (s *Splicer) dottedParts(p *piece) string {
	part := span{p.start, p.keys[0].start}
	if part.start == part.end {
		return ""
	}
	outside := func(e splice) bool { return e.start < part.start || e.end > part.end || e.start == e.end }
	return s.spliced(part, slices.DeleteFunc(slices.Clone(s.edits), outside), false)
}

// InsertFirst adds a member at the start of a mapping.
func (s *Splicer) InsertFirst(path []string, key, raw string) {
	switch p := s.find(path); {
	case len(p.children) > 0:
		s.InsertBefore(append(slices.Clip(path), p.children[0].key), key, raw)
	case p.header != span{}:
		end := p.header.end + strings.IndexAny(s.text[p.header.end:]+"\n", "\r\n")
		s.edit(span{end, end}, s.newlineBefore(end)+s.Member(key, raw))
	default:
		inside := s.written(p.value).start + 1
		s.edit(span{inside, inside}, s.Member(key, raw))
	}
}

// Prepend adds items at the start of a list.
func (s *Splicer) Prepend(path []string, raws ...string) {
	list := s.find(path)
	if len(list.children) == 0 {
		inside := s.written(list.value).start + 1
		s.edit(span{inside, inside}, strings.Join(raws, ", "))
		return
	}
	first, after := list.children[0].start, s.separator(append(slices.Clip(path), "0"))
	if list.commas {
		s.edit(span{first, first}, strings.Join(raws, ", ")+after)
	} else {
		s.edit(span{first, first}, "- "+strings.Join(raws, after+"- ")+after)
	}
}

// hasCommas reports whether commas part the children at a path. Dotted keys are parted as the table around them is.
func (s *Splicer) hasCommas(path []string) bool {
	p := s.find(path)
	if s.toml && p.value == (span{}) && len(path) > 0 {
		return s.hasCommas(path[:len(path)-1])
	}
	return p.commas
}

// separator returns what must follow a piece that goes in front of the one at path.
func (s *Splicer) separator(path []string) string {
	start := s.find(path).start
	before := s.text[strings.LastIndex(s.text[:start], "\n")+1 : start]
	switch {
	case !s.hasCommas(path[:len(path)-1]):
		return s.newlineBefore(start) + strings.ReplaceAll(before, "-", " ")
	case strings.TrimSpace(before) == "":
		return "," + s.newlineBefore(start) + before
	}
	return ", "
}

// newlineBefore returns the line end that was last used before an offset, or else the first after it.
func (s *Splicer) newlineBefore(offset int) string {
	i := strings.LastIndex(s.text[:offset], "\n")
	if i < 0 {
		i = strings.Index(s.text, "\n")
	}
	if i > 0 && s.text[i-1] == '\r' {
		return "\r\n"
	}
	return "\n"
}

// Remove takes members out of a mapping, or items out of a list. Comments stay.
func (s *Splicer) Remove(path []string, keys ...string) {
	all, commas := s.find(path).children, s.hasCommas(path)
	if s.toml && !commas { // a table below has a header of its own
		all = slices.DeleteFunc(slices.Clone(all), func(p *piece) bool { return p.value == span{} && !slices.Contains(keys, p.key) })
	}
	lastKept := len(all) - 1
	for lastKept >= 0 && slices.Contains(keys, all[lastKept].key) {
		lastKept--
	}
	for i, p := range all {
		if !slices.Contains(keys, p.key) {
			continue
		}
		at := span{p.start, s.written(p.value).end}
		switch {
		case s.err != nil:
			return
		case commas:
			s.removeComma(at.end, i < len(all)-1)
			if i > 0 && i == lastKept+1 {
				at.start = s.takeSpace(s.commaAfter(all[lastKept].value.end)+1, at.start)
			}
		case i < lastKept:
			at.end = s.skipSpace(at.end)
		default:
			at.start = max(0, strings.LastIndex(s.text[:at.start], s.newlineBefore(at.start)))
		}
		s.edit(at, "")
	}
	if commas && lastKept >= 0 && lastKept < len(all)-1 && s.commaAfter(all[len(all)-1].value.end) < 0 {
		s.removeComma(all[lastKept].value.end, false)
	}
}

func (s *Splicer) removeComma(after int, withSpace bool) {
	at := span{start: s.commaAfter(after)}
	at.end = at.start + 1
	if withSpace {
		at.end = s.skipSpace(at.end)
	}
	if at.start >= 0 {
		s.edit(at, "")
	}
}

// takeSpace returns from if there is only space between it and to, and otherwise to.
func (s *Splicer) takeSpace(from, to int) int {
	if s.skipSpace(from) == to {
		return from
	}
	return to
}

func (s *Splicer) skipSpace(offset int) int {
	return len(s.text) - len(strings.TrimLeft(s.text[offset:], " \t\r\n"))
}

// commaAfter returns the offset of the comma that follows a value past any comments, or -1.
func (s *Splicer) commaAfter(offset int) int {
	for rest := s.text[offset:]; ; {
		rest = strings.TrimLeft(rest, " \t\r\n")
		switch {
		case strings.HasPrefix(rest, ","):
			return len(s.text) - len(rest)
		case strings.HasPrefix(rest, "/*"):
			_, rest, _ = strings.Cut(rest[2:], "*/")
		case strings.HasPrefix(rest, "//"), strings.HasPrefix(rest, "#"):
			_, rest, _ = strings.Cut(rest, "\n")
		default:
			return -1
		}
	}
}

// Text returns the text with the edits. With keepLines, what remains stays on its line.
func (s *Splicer) Text(keepLines bool) (string, error) {
	return s.spliced(span{0, len(s.text)}, s.edits, keepLines), s.err
}

// spliced returns part of the text with its edits. One that lies within another is dropped.
func (s *Splicer) spliced(part span, edits []splice, keepLines bool) string {
	// Of those that start together, what is inserted comes first, and then the longest.
	slices.SortStableFunc(edits, func(a, b splice) int {
		return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(min(a.end-a.start, 1), min(b.end-b.start, 1)), cmp.Compare(b.end, a.end))
	})
	var out strings.Builder
	done := part.start
	for _, e := range edits {
		if e.start < done {
			continue
		}
		out.WriteString(s.text[done:e.start] + e.text)
		old := s.text[e.start:e.end]
		if lost := strings.Count(old, "\n") - strings.Count(e.text, "\n"); keepLines && lost > 0 {
			out.WriteString(strings.Repeat("\n", lost) + old[len(strings.TrimRight(old, " \t")):])
		}
		done = e.end
	}
	return out.String() + s.text[done:part.end]
}
