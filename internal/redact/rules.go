package redact

import (
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/doc"
)

// Rules add to the built-in rules. They are the redact key of mcpbench.yaml.
type Rules struct {
	Keys     []doc.At[string] `key:"keys" help:"More names whose values are secret: JSON keys, headers, flags and variables. Globs, in any case."`
	Patterns []doc.At[string] `key:"patterns" help:"Regular expressions that match secrets. If one has a group, only the first group is replaced."`
	Keep     []doc.At[string] `key:"keep" help:"Keys that look secret and are not. Exact names, in any case."`
}

// Merge returns the rules of both.
func (r Rules) Merge(more Rules) Rules {
	return Rules{
		Keys:     slices.Concat(r.Keys, more.Keys),
		Patterns: slices.Concat(r.Patterns, more.Patterns),
		Keep:     slices.Concat(r.Keep, more.Keep),
	}
}

// UnmarshalNode implements doc.Unmarshaler, and refuses a malformed rule.
func (r *Rules) UnmarshalNode(n *doc.Node) error {
	type plain Rules
	if err := doc.Decode(n, (*plain)(r)); err != nil {
		return err
	}
	_, err := r.compile()
	return err
}

type compiled struct {
	keys, keep []string
	patterns   []*regexp.Regexp
}

func (r Rules) compile() (*compiled, error) {
	c := &compiled{}
	var errs []error
	for _, key := range r.Keys {
		if _, err := path.Match(key.V, ""); err != nil || key.V == "" {
			errs = append(errs, key.Pos.Errorf("the key %q can never match", key.V).
				Hintf("give a name or a glob, such as ssn or *_pin"))
		}
		c.keys = append(c.keys, strings.ToLower(key.V))
	}
	for _, key := range r.Keep {
		c.keep = append(c.keep, key.V)
	}
	for _, pattern := range r.Patterns {
		re, err := regexp.Compile(pattern.V)
		switch {
		case err != nil:
			errs = append(errs, pattern.Pos.Errorf("%v", err).Hintf("patterns have RE2 syntax, without look-around"))
		case re.MatchString(""):
			errs = append(errs, pattern.Pos.Errorf("the pattern %q matches empty text", pattern.V).
				Hintf("use + in place of *"))
		}
		c.patterns = append(c.patterns, re)
	}
	return c, errors.Join(errs...)
}

// kind classes a key by the user's rules, and then by the built-in ones.
func (c *compiled) kind(name string) kind { return c.classify(name, isVariable(name)) }

func (c *compiled) classify(name string, variable bool) kind {
	return c.override(name, classify(name, variable))
}

// override applies the user's rules to a name of kind k.
func (c *compiled) override(name string, k kind) kind {
	switch {
	case len(c.keys) > 0 && c.added(name):
		return declared
	case k.secret() && c.kept(name):
		return ordinary
	}
	return k
}

func (c *compiled) kept(name string) bool { return equalsAnyFold(name, c.keep...) }

func (c *compiled) added(name string) bool {
	return slices.ContainsFunc(c.keys, func(glob string) bool {
		ok, _ := path.Match(glob, strings.ToLower(name))
		return ok
	})
}

// patterns applies the user's patterns to the parts of s[from:to] between placeholders.
func (sc *scanner) patterns(s string, from, to int) {
	for len(sc.rules.patterns) > 0 && from < to {
		p := nextPlaceholder(s[:to], from)
		for _, re := range sc.rules.patterns {
			for _, m := range re.FindAllStringSubmatchIndex(s[from:p.start], -1) {
				if len(m) > 2 && m[2] >= 0 {
					m = m[2:]
				}
				sc.add(s, from+m[0], from+m[1], true)
			}
		}
		from = p.end
	}
}
