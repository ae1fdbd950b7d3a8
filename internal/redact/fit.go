package redact

import (
	"slices"
	"strings"
)

// Evidence says which texts are secrets, so that Fit can tell where one ends.
type Evidence struct {
	// Known reports whether a value is known to stand for some placeholder.
	Known func(value string) bool
	// Whole reports whether a value is known to be one secret, whatever it holds.
	Whole func(value string) bool
}

// Fit is Capture for a replay, which must not take more than a secret for one.
// Inside longer text, a value may run past where a secret would end only on the
// evidence. Of the ways to split live, it takes that with the most known values.
func Fit(recorded, live string, e Evidence) (values []Value, ok bool) {
	sites := sitesOf(recorded)
	if len(sites) == 0 {
		return nil, false
	}
	f := fitter{Evidence: e, live: live, sites: sites, splits: map[[2]int]*split{}, spare: spareTries}
	done := 0
	for _, at := range sites {
		start, end := extent(recorded, at.found)
		f.literals, done = append(f.literals, recorded[done:max(done, start)]), end
	}
	f.literals = append(f.literals, recorded[done:])
	if !strings.HasPrefix(live, f.literals[0]) {
		return nil, false
	}
	for s := f.best(0, len(f.literals[0])); s != nil; s = s.rest {
		values = append(values, s.value)
	}
	return values, len(values) > 0
}

// These bound the search: how many ends are tried for one value, and how many in
// all beyond the first of each.
const mostEnds, spareTries = 64, 1024

type fitter struct {
	Evidence
	live  string
	sites []site
	// literals are the texts before each site, and after the last.
	literals []string
	// splits holds what best returned, by its arguments.
	splits map[[2]int]*split
	spare  int
}

// A split is the values of the sites from one on, and how many of them are known.
type split struct {
	value Value
	rest  *split
	known int
}

// best returns the best split of live, from start on, among the sites from i on, or nil.
func (f *fitter) best(i, start int) *split {
	after := f.literals[i+1]
	if i == len(f.sites)-1 {
		raw, ok := strings.CutSuffix(f.live[start:], after)
		if !ok {
			return nil
		}
		return f.take(f.sites[i], raw)
	}
	best, seen := f.splits[[2]int{i, start}]
	if seen {
		return best
	}
	for tries, end := 0, start; tries < mostEnds && end <= len(f.live); tries, end = tries+1, end+1 {
		n := strings.Index(f.live[end:], after)
		if n < 0 || best != nil && best.known == len(f.sites)-i || tries > 0 && f.spare == 0 {
			break
		}
		f.spare -= min(tries, 1)
		end += n
		s := f.take(f.sites[i], f.live[start:end])
		if s == nil {
			continue
		}
		s.rest = f.best(i+1, end+len(after))
		if s.rest != nil && (best == nil || s.known+s.rest.known > best.known) {
			s.known += s.rest.known
			best = s
		}
	}
	f.splits[[2]int{i, start}] = best
	return best
}

// take returns the value that raw gives a site, or nil if it cannot be one secret.
func (f *fitter) take(at site, raw string) *split {
	if at.variable == numberName && len(f.literals[0]) > 0 {
		raw = strings.Trim(raw, `\"`) // it may be sent as a string
	}
	text, ok := unescapeJSON(raw, at.depth)
	if !ok {
		return nil
	}
	forms := []string{text}
	if at.escaped {
		forms = unescapedForms(text)
	}
	if i := slices.IndexFunc(forms, f.Known); i >= 0 {
		return &split{value: Value{Text: forms[i]}, known: 1}
	}
	if f.overruns(at, text, forms) {
		return nil
	}
	return &split{value: Value{Text: text, Escaped: at.escaped}}
}

// unescapedForms returns text, and what it is without each layer of escapes in turn.
func unescapedForms(text string) []string {
	forms := []string{text}
	for _, percent := range []bool{false, true} {
		for last := text; len(forms) < maxLayers; {
			plain, _ := new(scanner).unescape(last, percent)
			if plain == last {
				break
			}
			forms, last = append(forms, plain), plain
		}
	}
	return forms
}

// overruns reports whether text, which is not known, holds more than a secret at a site.
func (f *fitter) overruns(at site, text string, forms []string) bool {
	if at.alone() {
		return false
	}
	if closer := at.after[:min(skip(at.after, 0, backslash)+1, len(at.after))]; some(closer, quote) && strings.HasSuffix(at.before, closer) {
		closes := stringEnd(text, 0, closer[0]) < len(text)
		if len(closer) > 1 {
			closes = strings.Contains(text, closer)
		}
		return closes && !slices.ContainsFunc(forms, f.Whole)
	}
	return f.continuesKnown(text) || at.endsIn(text) && !slices.ContainsFunc(forms, f.Whole)
}

// continuesKnown reports whether text is a known value, a separator and more.
func (f *fitter) continuesKnown(text string) bool {
	text = text[:min(len(text), longestLearnt)]
	for tries, end := 0, 1; tries < mostEnds && end < len(text); tries, end = tries+1, end+1 {
		n := strings.IndexAny(text[end:], " \t\r\n&;,|#?/:")
		if n < 0 {
			break
		}
		end += n
		if f.Known(text[:end]) {
			return true
		}
	}
	return false
}

// endsIn reports whether a secret without quotes would end inside text, were that at the site.
func (at site) endsIn(text string) bool {
	word := at.before[max(0, len(at.before)-maxValue):]
	word = word[strings.LastIndexAny(word, " \t\r\n")+1:]
	p := pair{query: strings.HasSuffix(word, "=") && strings.ContainsAny(word, "?&")}
	inPath := !p.query && strings.Contains(word, "://") && !strings.HasPrefix(at.after, "@")
	for i := range len(text) {
		if text[i] <= ' ' || p.endsWord(text, i) || inPath && strings.IndexByte("/?#", text[i]) >= 0 {
			return true
		}
	}
	return false
}
