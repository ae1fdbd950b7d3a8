package budget

import (
	"fmt"
	"slices"

	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/internal/words"
)

// A Comparison sets one profile beside its baseline.
type Comparison struct {
	Profile string `json:"profile"`
	// Before leaves out what has gone missing, so that the loss hides no growth.
	Before int `json:"before"`
	After  int `json:"after"`
	// Limit is Before plus the allowed growth.
	Limit int `json:"limit"`
	// Changes are the largest first.
	Changes []Change `json:"changes,omitempty"`
}

// Compare judges a profile against the baseline's of the same key and host,
// and returns a nil Comparison, with a failure, if there is none. A tool that
// the policy now hides is a saving; one that is gone from its server, or has
// lost all its parameters, is a failure.
func (b *Baseline) Compare(p *Profile, growth Growth) (*Comparison, []Failure) {
	i := slices.IndexFunc(b.file.Profiles, func(old baselineProfile) bool { return old.is(p) })
	if i < 0 {
		return nil, []Failure{b.failure(p.Name, fmt.Sprintf("the baseline has no profile %s under the host %s", p.Profile, p.Host), nil)}
	}
	before, missing, emptied := comparableCosts(b.file.Profiles[i], p)
	c := &Comparison{Profile: p.Name, After: p.Tokens}
	for _, cost := range before {
		c.Before += cost
	}
	c.Limit = c.Before + growth.over(c.Before)
	for name, cost := range p.items() {
		if cost != before[name] {
			c.Changes = append(c.Changes, Change{name, before[name], cost})
		}
		delete(before, name)
	}
	for name, cost := range before {
		c.Changes = append(c.Changes, Change{name, cost, 0})
	}
	sortChanges(c.Changes)

	var failures []Failure
	if c.After > c.Limit {
		grown := slices.DeleteFunc(slices.Clone(c.Changes), func(c Change) bool { return c.After < c.Before })
		failures = append(failures, b.failure(p.Name, fmt.Sprintf("grew by %s tokens, from %s to %s, and may grow by %s",
			words.Commas(c.After-c.Before), words.Commas(c.Before), words.Commas(c.After), words.Commas(c.Limit-c.Before)), grown))
	}
	if len(missing) > 0 {
		failures = append(failures, b.failure(p.Name, "tools of the baseline are missing, and no rule hides them", missing))
	}
	if len(emptied) > 0 {
		failures = append(failures, b.failure(p.Name, "input schemas have become empty", emptied))
	}
	return c, failures
}

// comparableCosts returns the baseline's costs by name, less what was lost by accident.
func comparableCosts(old baselineProfile, p *Profile) (before map[string]int, missing, emptied []Change) {
	hidden := map[string]bool{}
	for _, c := range p.setup.Catalogs {
		for _, t := range c.Tools {
			hidden[trace.ToolName(c.Server, t.Name)] = t.Hidden
		}
	}
	before, now := map[string]int{}, snapshot(p)
	for server, was := range old.Servers {
		withheld := slices.Contains(p.setup.Withheld, server)
		anyCompared := false
		for tool, cost := range was.Tools {
			name := trace.ToolName(server, tool)
			is, offered := now.Servers[server].Tools[tool]
			switch {
			case !offered && !withheld && !hidden[name]:
				missing = append(missing, Change{name, cost.Tokens, 0})
				continue
			case offered && cost.Parameters > 0 && is.Parameters == 0:
				emptied = append(emptied, Change{name, cost.Tokens, is.Tokens})
				cost = is
			}
			before[name], anyCompared = cost.Tokens, true
		}
		if anyCompared && was.Instructions > 0 {
			before[instructionsName(server)] = was.Instructions
		}
	}
	return before, missing, emptied
}

// absent reports the baseline's profiles that a whole report lacks.
func (b *Baseline) absent(profiles []*Profile) []Failure {
	var failures []Failure
	for _, old := range b.file.Profiles {
		if old.absentFrom(profiles) {
			failures = append(failures, b.failure(old.Profile, "the baseline has this profile, and the configuration does not", nil))
		}
	}
	return failures
}

func (b *Baseline) failure(profile, message string, changes []Change) Failure {
	sortChanges(changes)
	return Failure{Profile: profile, Message: message, Changes: changes, Hint: "if this is meant, accept it with --save-baseline " + b.path}
}
