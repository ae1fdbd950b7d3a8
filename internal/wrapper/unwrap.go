package wrapper

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
)

// Unwrap returns the text of a file without the wrappers that choose picks, and
// those entries. With keepLines, what remains stays on its line.
func Unwrap(file, text string, keepLines bool, choose func(*Entry) bool) (string, []*Entry, error) {
	if !strings.Contains(text, Marker) {
		return text, nil, nil
	}
	s, err := doc.Splice(file, text)
	if err != nil {
		return "", nil, err
	}
	chosen := slices.DeleteFunc(Find(s.Root), func(e *Entry) bool { return !choose(e) })
	for _, e := range chosen {
		if !e.Remote() {
			e.unwrapProgram(s)
		} else if err := e.unwrapRemote(s); err != nil {
			return "", nil, err
		}
	}
	text, err = s.Text(keepLines)
	if err != nil {
		err = diag.Pos{File: file}.Errorf("a wrapper must be taken out by hand: %v", err)
	}
	return text, chosen, err
}

// numbers returns the keys of a list's first items.
func numbers(count int) (keys []string) {
	for i := range count {
		keys = append(keys, strconv.Itoa(i))
	}
	return keys
}

func (e *Entry) unwrapProgram(s *doc.Splicer) {
	words := at(e.Path, e.listKey)
	if e.listKey == "command" {
		s.Remove(words, numbers(e.own)...)
		return
	}
	program := s.Raw(at(words, strconv.Itoa(e.own)))
	if e.was.args || len(e.Node.Get("args").Items) > e.own+1 {
		s.Replace(at(e.Path, "command"), program)
		s.Remove(words, numbers(e.own+1)...)
		return
	}
	s.Remove(e.Path, "command")
	s.Rename(words, "command")
	s.Replace(words, program)
}

// headers returns those whose values the entry's variables hold. It fails for a variable that is neither such a one nor the URL.
func (e *Entry) headers() (headers []header, err error) {
	key := e.was.envKey()
	env := cmp.Or(e.Node.Get(key), new(doc.Node))
	for pair := range slices.Chunk(e.remoteFlags, 2) {
		name, variable, _ := strings.Cut(pair[1], "=")
		known := slices.ContainsFunc(headers, func(h header) bool { return h.variable == variable })
		if pair[0] == "--header-env" && strings.HasPrefix(variable, headerPrefix) && env.Has(variable) && !known {
			headers = append(headers, header{name, variable})
		}
	}
	if !env.Has(urlVariable) {
		return nil, place(e.Node.Pos).Errorf("the wrapper of %q has lost its URL", e.Name).Hintf("put it under %s, as %s", key, urlVariable)
	}
	for _, m := range env.Members {
		if m.Key != urlVariable && !slices.ContainsFunc(headers, func(h header) bool { return h.variable == m.Key }) {
			return nil, place(m.Pos).Errorf("the wrapper of %q has the variable %s, which a remote server cannot keep", e.Name, m.Key).
				Hintf("take it out, and unwrap again")
		}
	}
	return headers, nil
}

// place leaves out a position's text, which may hold a secret.
func place(pos diag.Pos) diag.Pos { return diag.Pos{File: pos.File, Line: pos.Line} }

// reachFlags are the flags of record that say how a remote server is reached.
var reachFlags = []string{"--url", "--url-env", "--header", "--header-env", "--bearer-env", "--transport"}

// checkEdits fails for an edit of a remote server's wrapper that unwrapping would drop, or leave under a key that stands twice.
func (e *Entry) checkEdits(headers []header) error {
	n := e.Node
	refuse := func(at *doc.Node, what string) error {
		return place(at.Pos).Errorf("the wrapper of %q has %s, which unwrap cannot keep", e.Name, what).
			Hintf("take it out, unwrap again, and make the change in the entry itself")
	}
	flags, passed := remoteFlags(e.was, headers, n.Get(asidePrefix+headersFromKey), n.Get(asidePrefix+bearerKey))
	own := slices.Collect(slices.Chunk(flags, 2))
	for pair := range slices.Chunk(e.remoteFlags, 2) {
		_, variable, _ := strings.Cut(pair[1], "=")
		removed := pair[0] == "--header-env" && strings.HasPrefix(variable, headerPrefix)
		if slices.Contains(reachFlags, pair[0]) && !removed && !slices.ContainsFunc(own, func(p []string) bool { return slices.Equal(p, pair) }) {
			return refuse(n.Get(e.listKey), "a "+pair[0]+" that wrap did not write")
		}
	}
	for _, item := range cmp.Or(n.Get(passedKey), new(doc.Node)).Items {
		if !slices.Contains(passed, item.Text) {
			return refuse(item, item.Text+" in its "+passedKey)
		}
	}
	restored := slices.Clone(urlKeys)
	if e.was.headers != "" || headers != nil {
		restored = append(restored, headerKeys...)
	}
	for _, key := range asideKeys {
		if n.Has(asidePrefix+key) && key != e.listKey && key != e.was.envKey() && key != passedKey {
			restored = append(restored, key)
		}
	}
	if key := firstKey(n, restored); key != "" {
		return refuse(n.Get(key), "the key "+key)
	}
	return nil
}

func (e *Entry) unwrapRemote(s *doc.Splicer) error {
	headers, err := e.headers()
	if err == nil {
		err = e.checkEdits(headers)
	}
	if err != nil {
		return err
	}
	env, url, added := at(e.Path, e.was.envKey()), at(e.Path, e.listKey), []string{passedKey}
	if e.listKey != "command" {
		added = append(added, "command")
	}
	if e.was.headers == "" && headers == nil {
		url, added = env, append(added, e.listKey)
	} else {
		s.Rename(env, cmp.Or(e.was.headers, headerKeys[0]))
		s.Remove(env, urlVariable)
	}
	s.Rename(url, e.was.url)
	s.Replace(url, s.Raw(at(env, urlVariable)))
	for _, h := range headers {
		s.Rename(at(env, h.variable), h.name)
	}
	if e.was.kind == "" {
		added = append(added, "type") // a host that rewrites its file may have added it
	} else {
		s.ReplaceWord(at(e.Path, "type"), e.was.kind)
	}
	s.Remove(e.Path, added...)
	for _, key := range asideKeys {
		if e.Node.Has(asidePrefix + key) {
			s.Rename(at(e.Path, asidePrefix+key), key)
		}
	}
	return nil
}
