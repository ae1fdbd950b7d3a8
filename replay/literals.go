package replay

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/canon"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/ordered"
	"github.com/mcpbench/mcpbench/internal/redact"
)

// A placeholder's digits mean nothing without the key of whoever recorded it. So
// a scenario's session also has a check of each secret that the scenario itself
// spells out, by which any machine can tell that a step has been given another.

// issued is the check of a secret that the server gave out, which no literal fits.
const issued = "issued"

// checkOf is too short to confirm a guess, should the value leave the scenario.
func checkOf(secret string) string {
	sum := sha256.Sum256([]byte("mcpbench literal\x00" + secret))
	return hex.EncodeToString(sum[:2])
}

// WithLiterals returns a fixture that was just recorded from a scenario's steps,
// with a check of each secret in their inputs. These are JSON or URIs, and r redacted the recording.
func (f *Fixture) WithLiterals(inputs []string, r *redact.Redactor) *Fixture {
	sent, own, checks := map[string]bool{}, f.clientSecrets(canon.Ignore{}), map[string]string{}
	for _, e := range f.entries {
		params, _ := matchable(e.method, e.params)
		for _, digest := range redact.Digests(params) {
			sent[digest] = true
			if !own[digest] {
				checks[digest] = issued
			}
		}
	}
	if len(sent) == 0 {
		return f
	}
	for _, input := range inputs {
		for _, value := range ordered.Distinct(appendTexts(r.Secrets(input), gjson.Parse(input))) {
			if digest := r.Digest(value); sent[digest] {
				checks[digest] = checkOf(value)
			}
		}
	}
	g := &Fixture{header: f.header, path: f.path, sessions: slices.Clone(f.sessions), entries: f.entries}
	if len(checks) > 0 {
		g.sessions[0].literals = marshal(checks)
	}
	return g
}

// appendTexts adds each value in some JSON and each word of one, since a secret
// that has its name elsewhere may stand bare in longer text.
func appendTexts(all []string, value gjson.Result) []string {
	if value.Type != gjson.JSON {
		text := wire.Text(value)
		for _, separators := range []string{"", " \t\r\n", " \t\r\n\"'`,;()[]{}<>&?#", " \t\r\n\"'`,;()[]{}<>&?#=/:@."} {
			all = append(all, strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(separators, r) })...)
		}
		return all
	}
	for _, member := range value.ForEach {
		all = appendTexts(all, member)
	}
	return all
}

// literals holds the checks of a fixture's sessions.
type literals struct {
	byDigest map[string]string
	byCheck  map[string][]string
	// sorted is all the checks.
	sorted []string
}

func (f *Fixture) readLiterals() literals {
	l := literals{byDigest: map[string]string{}, byCheck: map[string][]string{}}
	for _, s := range f.sessions {
		for digest, check := range gjson.Parse(s.literals).ForEach {
			if l.byDigest[digest.Str] == "" {
				l.byDigest[digest.Str], l.byCheck[check.Str] = check.Str, append(l.byCheck[check.Str], digest.Str)
				l.sorted = append(l.sorted, check.Str)
			}
		}
	}
	slices.Sort(l.sorted)
	return l
}

// checkFor returns the check of a value that a scenario sent, or nothing if it cannot be held to one.
func (s *Server) checkFor(v redact.Value) string {
	if s.opts.Scenario.File == "" || len(s.literals().sorted) == 0 || v.Escaped || redact.DigestOf(v.Text) != "" {
		return ""
	}
	return checkOf(v.Text)
}

// fit reports whether values with these checks could be the secrets with these digits.
func (l literals) fit(digests, checks []string) bool {
	for i, check := range checks {
		if want := l.byDigest[digests[i]]; check != "" && want != "" && check != want {
			return false
		}
	}
	return true
}
