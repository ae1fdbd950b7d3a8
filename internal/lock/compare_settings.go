package lock

import (
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/ordered"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/words"
)

func (c *comparison) limits(was, now *Profile) {
	under := "under " + profileText(now.Name)
	for _, rate := range was.Limits.Rates {
		samePattern := func(other policy.Rate) bool { return other.Pattern.String() == rate.Pattern.String() }
		holds := func(other policy.Rate) bool {
			periods := int((rate.Per + other.Per - 1) / other.Per)
			return samePattern(other) && other.Calls*periods <= rate.Calls
		}
		switch i := slices.IndexFunc(now.Limits.Rates, samePattern); {
		case slices.ContainsFunc(now.Limits.Rates, holds):
		case i >= 0:
			other := now.Limits.Rates[i]
			c.add("rule", false, other.Pos, "%s the rate limit is %s, and was %s", under, rateText(other), rateText(rate))
		default:
			c.add("rule", false, c.now.pos, "%s the rate limit %s is gone", under, rateText(rate))
		}
	}
	for _, rate := range now.Limits.Rates {
		if !slices.ContainsFunc(was.Limits.Rates, func(other policy.Rate) bool { return rateText(other) == rateText(rate) }) {
			c.add("rule", true, rate.Pos, "%s there is a new rate limit: %s", under, rateText(rate))
		}
	}
	for _, limit := range []struct {
		of       string
		was, now int
		given    func(*policy.Layer) doc.At[int]
	}{
		{"a result", was.Limits.ResultTokens, now.Limits.ResultTokens, func(l *policy.Layer) doc.At[int] { return l.Tokens.Result }},
		{"a session", was.Limits.SessionTokens, now.Limits.SessionTokens, func(l *policy.Layer) doc.At[int] { return l.Tokens.Session }},
	} {
		pos := c.now.pos
		for i := range now.policy.Layers {
			if given := limit.given(&now.policy.Layers[i]); given.Set() && given.V == limit.now {
				pos = given.Pos
			}
		}
		if limit.was != limit.now {
			c.add("rule", isLower(limit.now, limit.was), pos, "%s %s may cost %s, and could cost %s", under, limit.of, tokenLimitText(limit.now), tokenLimitText(limit.was))
		}
	}
}

func tokenLimitText(limit int) string {
	if limit == 0 {
		return "any number of tokens"
	}
	return words.Count(limit, "token")
}

func (c *comparison) redaction() {
	for _, rule := range ordered.Distinct(c.locked.Redact, c.now.Redact) {
		had, has := slices.Contains(c.locked.Redact, rule), slices.Contains(c.now.Redact, rule)
		hidesMore := has != strings.HasPrefix(rule, "keep: ")
		if had != has {
			c.add("rule", hidesMore, c.now.pos, "redaction %s the rule `%s`", map[bool]string{true: "gains", false: "loses"}[has], rule)
		}
	}
}

// settings fails for a restriction that is gone, and for a permission that is new, unless it is part of a new restriction.
func (c *comparison) settings() {
	lacking := func(of, in []config.Setting) []config.Setting {
		return slices.DeleteFunc(slices.Clone(of), func(s config.Setting) bool {
			return slices.ContainsFunc(in, func(other config.Setting) bool { return other.Text == s.Text && other.Restricts == s.Restricts })
		})
	}
	gained := lacking(c.now.Settings, c.locked.Settings)
	for _, s := range gained {
		holds := func(list config.Setting) bool { return list.Restricts && strings.HasPrefix(s.Text, list.Text+" ") }
		c.add("rule", s.Restricts || slices.ContainsFunc(gained, holds), s.Pos, "%s gains the setting `%s`", c.now.Host.Title, s.Text)
	}
	for _, s := range lacking(c.locked.Settings, c.now.Settings) {
		c.add("rule", !s.Restricts, s.Pos, "%s loses the setting `%s`", c.now.Host.Title, s.Text)
	}
}
