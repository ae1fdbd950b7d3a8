package config

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/ordered"
)

var quoted = regexp.MustCompile(`(?:server|of) ("(?:[^"\\]|\\.)*")`)

// Folded returns the findings with one for each that many servers share.
func (r *Report) Folded() (folded []diag.Finding) {
	const many = 3
	type key struct{ severity, message, file string }
	var keys []key
	groups, owners := map[key][]diag.Finding{}, map[key][]string{}
	for _, f := range r.Findings {
		name, message := r.serverIn(f.Message)
		k := key{f.Severity, message, f.File}
		if groups[k] == nil {
			keys = append(keys, k)
		}
		if name == "" {
			name = fmt.Sprint("line ", f.Line)
		}
		groups[k], owners[k] = append(groups[k], f), append(owners[k], name)
	}
	for _, k := range keys {
		names := ordered.Distinct(owners[k])
		if len(names) < many {
			folded = append(folded, groups[k]...)
			continue
		}
		first := groups[k][0]
		first.Message += "; the same goes for " + strings.Join(names[1:], ", ")
		folded = append(folded, first)
	}
	return folded
}

// serverIn returns the server that a message names, in its quotes, and the message without it.
func (r *Report) serverIn(message string) (name, rest string) {
	for _, at := range quoted.FindAllStringSubmatchIndex(message, -1) {
		name = message[at[2]:at[3]]
		if slices.ContainsFunc(r.Servers, func(s ServerReport) bool { return strconv.Quote(s.Name) == name }) {
			return name, message[:at[2]] + message[at[3]:]
		}
	}
	return "", message
}
