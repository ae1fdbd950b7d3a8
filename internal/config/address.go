package config

import (
	"cmp"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// An address is where a reach leads, without the details in which two entries
// for one server tend to differ.
type address struct {
	url   string
	words []word
	// env counts, as it may be all that tells two databases apart.
	env map[string]word
}

// A word is part of a command line or a variable's value, and the file that it would name.
type word struct{ text, path string }

func (w word) matches(other word) bool {
	return w.text == other.text || w.path != "" && w.path == other.path
}

// addresses keeps each one, as every server is compared with every other.
type addresses map[*Reach]*address

// same reports whether r leads where other does, and sets all of its variables.
func (known addresses) same(r, other *Reach) bool {
	a, b := known.of(r), known.of(other)
	if a.url != "" || len(a.words) == 0 {
		return a.url != "" && a.url == b.url
	}
	if !slices.EqualFunc(a.words, b.words, word.matches) {
		return false
	}
	for name, value := range b.env {
		if own, set := a.env[name]; !set || !own.matches(value) {
			return false
		}
	}
	return true
}

func (known addresses) of(r *Reach) *address {
	if known[r] == nil {
		known[r] = r.address()
	}
	return known[r]
}

func (r *Reach) address() *address {
	// A variable stands for itself, in one spelling, so the answer is the same on every machine.
	x := &Expander{Lookup: func(name string) (string, bool) { return "${" + name + "}", true }}
	plain := func(t Text) string { return cmp.Or(x.Expand(t, r.Resolve), t.V) }
	if r.URL.Set() {
		return &address{url: plainURL(plain(r.URL))}
	}
	dir := cmp.Or(absolute(r.BaseDir, plain(r.Workdir)), r.BaseDir)
	in := func(dir, text string) word { return word{text, filepath.Clean(absolute(dir, text))} }
	a := &address{env: map[string]word{}}
	for _, v := range r.Env {
		value := plain(v.Value)
		if v.From != "" {
			value += "${" + v.From + "}"
		}
		a.env[v.Name] = in(dir, value)
	}

	command, args := r.withoutRecorder()
	given, by := r.runnerArgs()
	pkg, _ := r.fetched()
	switch {
	case r.Image.Set():
		a.words = []word{{text: withoutVersion(plain(pkg))}}
		if command.Set() {
			args = append([]Text{command}, args...)
		}
	case pkg.V != "":
		at := slices.IndexFunc(given, func(t Text) bool { return t.V == pkg.V || strings.HasSuffix(t.V, "="+pkg.V) })
		a.words, args = []word{in(dir, withoutVersion(plain(pkg)))}, given[at+1:]
		if by.switches != "" { // a container's mounts and variables choose its data
			isSwitch := func(t Text) bool { return slices.Contains(strings.Fields(by.switches), t.V) }
			args = append(slices.DeleteFunc(slices.Clone(given[:at]), isSwitch), args...)
		}
	case command.Set():
		base := dir
		if r.ownFormat {
			base = r.BaseDir
		}
		program := in(base, plain(command))
		if name := interpreter().FindStringSubmatch(programName(program.text)); name != nil {
			program = word{text: name[1]}
		}
		a.words = []word{program}
	}
	for _, arg := range args {
		text := plain(arg)
		if flag, value, ok := strings.Cut(text, "="); ok && strings.HasPrefix(flag, "-") {
			a.words, text = append(a.words, word{text: flag}), value
		}
		a.words = append(a.words, in(dir, text))
	}
	return a
}

// interpreter matches a program whose folder and version say nothing of the server that it runs.
var interpreter = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(python|node|bun|deno|uv|ruby|java|dotnet|php|bash|sh|mcpbench)[\d.]*$`)
})

// packageVersion matches what follows a name in NAME@1, NAME==1, NAME:1 and NAME@sha256:1.
var packageVersion = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(.+?)(?:[@:=<>]|~=)[^/\\]*$`) })

func withoutVersion(pkg string) string { return packageVersion().ReplaceAllString(pkg, "$1") }

// plainURL gives one spelling to the URLs of an endpoint.
func plainURL(text string) string {
	u, err := url.Parse(text)
	if err != nil {
		return strings.TrimSuffix(text, "/")
	}
	u.Host = strings.TrimSuffix(strings.ToLower(u.Host), map[string]string{"http": ":80", "https": ":443"}[u.Scheme])
	if u.Hostname() == "127.0.0.1" {
		u.Host = strings.Replace(u.Host, u.Hostname(), "localhost", 1)
	}
	u.Path, u.Fragment = strings.TrimSuffix(u.Path, "/"), ""
	return u.String()
}
