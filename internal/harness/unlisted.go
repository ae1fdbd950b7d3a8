package harness

import (
	"encoding/json"
	"strings"
	"unicode"

	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// decideUnlisted decides on a name that is sent on purpose, though its server
// does not list it. A lenient server might take it for another spelling, so a
// rule that stops one of those stops it too. The caller holds the lock.
func (s *server) decideUnlisted(name string) trace.Decision {
	decide := func(name string) trace.Decision {
		return s.h.Policy.Decide(s.cfg.Name, trace.Tool{Name: name, Definition: json.RawMessage("{}")})
	}
	lower := strings.ToLower(strings.TrimSpace(name))
	others := []trace.Decision{decide(lower), decide(strings.ReplaceAll(lower, "-", "_")), decide(strings.ReplaceAll(lower, "_", "-"))}
	if s.catalog != nil {
		for _, tool := range s.catalog.Tools {
			if lettersOf(tool.Name) == lettersOf(name) {
				others = append(others, s.decisions[tool.Name])
			}
		}
	}
	d := decide(name)
	for _, other := range others {
		if d.Action != policy.Deny && other.Action == policy.Deny || d.Action == policy.Auto && other.Action == policy.Ask {
			d = other
		}
	}
	return d
}

// lettersOf leaves a name's letters and digits, in lower case.
func lettersOf(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}
