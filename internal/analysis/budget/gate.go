package budget

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/words"
)

// A Gate holds the limits that every profile must keep.
type Gate struct {
	// Max is the most tokens that a profile may cost, if it is not nil.
	Max *int `json:"max,omitempty"`
	// Baseline, if it is not nil, is what a profile may exceed by Growth at most.
	Baseline *Baseline `json:"-"`
	Growth   Growth    `json:"growth,omitzero"`
	// Whole marks a report of every profile, which must then have all of the baseline's.
	Whole bool `json:"-"`
	// Strict makes every finding a failure.
	Strict bool `json:"strict,omitempty"`
	// Comparisons are filled in, one for each profile that the baseline has.
	Comparisons []Comparison `json:"comparisons,omitempty"`
}

// A Failure is a reason why a report did not pass.
type Failure struct {
	// Profile is empty for a failure that is not one profile's.
	Profile string `json:"profile,omitempty"`
	Message string `json:"message"`
	// Changes are what grew or went missing, the largest first.
	Changes []Change `json:"changes,omitempty"`
	// Heaviest are the fewest tools that make up the excess over a maximum.
	Heaviest []Tool `json:"heaviest,omitempty"`
	Hint     string `json:"hint,omitempty"`
}

// String gives the message and the largest tools in one line.
func (f Failure) String() string {
	const most = 5
	var parts []string
	for _, c := range f.Changes {
		parts = append(parts, fmt.Sprintf("%s %+d", c.Name, c.After-c.Before))
	}
	for _, t := range f.Heaviest {
		parts = append(parts, fmt.Sprintf("%s %d", t.Name, t.Tokens))
	}
	if more := len(parts) - most; more > 0 {
		parts = append(parts[:most], fmt.Sprintf("%d more", more))
	}
	return strings.TrimSuffix(f.Message+": "+strings.Join(parts, ", "), ": ")
}

// A Change is what a tool or some instructions cost in the baseline and now.
type Change struct {
	Name   string `json:"name"`
	Before int    `json:"before"`
	After  int    `json:"after"`
}

func sortChanges(changes []Change) {
	size := func(c Change) int { return max(c.After-c.Before, c.Before-c.After) }
	slices.SortFunc(changes, func(a, b Change) int { return cmp.Or(size(b)-size(a), cmp.Compare(a.Name, b.Name)) })
}

// judge fills in the failures. A count that lacks a server fails with no gate at all.
func (r *Report) judge() {
	seen := map[[2]string]bool{}
	for _, p := range r.Profiles {
		for _, s := range p.Servers {
			if key := [2]string{s.Name, s.Incomplete}; s.Incomplete != "" && !seen[key] {
				seen[key] = true
				r.Failures = append(r.Failures, Failure{Message: fmt.Sprintf("the count of %s is incomplete: %s", s.Name, s.Incomplete)})
			}
		}
	}
	if g := r.Gate; g != nil {
		for _, f := range r.Findings {
			if g.Strict || f.Fatal {
				r.Failures = append(r.Failures, Failure{Message: f.String()})
			}
		}
		for _, p := range r.Profiles {
			r.Failures = append(r.Failures, g.judge(p)...)
		}
		if g.Baseline != nil && g.Whole {
			r.Failures = append(r.Failures, g.Baseline.absent(r.Profiles)...)
		}
	}
	r.Passed = len(r.Failures) == 0
}

func (g *Gate) judge(p *Profile) []Failure {
	var failures []Failure
	if g.Max != nil && p.Tokens > *g.Max {
		f := Failure{Profile: p.Name, Message: fmt.Sprintf("%s tokens is %s above the maximum of %s",
			words.Commas(p.Tokens), words.Commas(p.Tokens-*g.Max), words.Commas(*g.Max))}
		for excess := p.Tokens - *g.Max; excess > 0 && len(f.Heaviest) < len(p.Tools); {
			next := p.Tools[len(f.Heaviest)]
			f.Heaviest, excess = append(f.Heaviest, next), excess-next.Tokens
		}
		failures = append(failures, f)
	}
	if g.Baseline != nil {
		comparison, failed := g.Baseline.Compare(p, g.Growth)
		if comparison != nil {
			g.Comparisons = append(g.Comparisons, *comparison)
		}
		failures = append(failures, failed...)
	}
	return failures
}
