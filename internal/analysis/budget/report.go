// Package budget says what a setup's tools cost in tokens, whether a host will
// accept them, and what could be cut. It works on catalogs and traces, and
// counts through package tokens.
package budget

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/mcpbench/mcpbench/internal/analysis/tokens"
	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// A Report is all that the budget command shows, in any format.
type Report struct {
	// Passed is false if there are Failures.
	Passed bool `json:"passed"`
	// Encoding and Rendering say how every measured number was counted.
	Encoding  string `json:"encoding"`
	Rendering string `json:"rendering"`
	// Window is the size of the context window that shares are of.
	Window int `json:"window"`
	// Profiles are in the order asked for. There is at least one.
	Profiles []*Profile `json:"profiles"`
	// Differences are the tools and instructions that do not cost the same in
	// all profiles, the widest gap first.
	Differences []Difference   `json:"differences,omitempty"`
	Findings    []diag.Finding `json:"findings"`
	Use         *Use           `json:"use,omitempty"`
	Suggestion  *Suggestion    `json:"suggestion,omitempty"`
	// Gate is nil if no limit was set.
	Gate     *Gate     `json:"gate,omitempty"`
	Failures []Failure `json:"failures"`
}

// A Difference is what one thing costs in each profile of the report, in their
// order. It is zero in a profile that does not offer it.
type Difference struct {
	Name   string `json:"name"`
	Tokens []int  `json:"tokens"`
}

// A Setup is what a model is offered under one configuration, host, profile
// and agent.
type Setup struct {
	Key
	Host *host.Host
	// Policy, if set, is the one that hid the tools. Its patterns are checked against them.
	Policy *policy.Policy
	// Catalogs has an entry for each server that the setup needs, with the
	// tools that it does not offer marked as hidden.
	Catalogs []*trace.Catalog
	// Withheld names the configured servers that the setup does not need.
	Withheld []string
	// AlwaysLoaded names the servers that the host is told not to defer.
	AlwaysLoaded []string
	// Dir is the project's folder, if there is a project.
	Dir string
	// Enforcement, if set, says which of the policy's rules a real host never sees.
	Enforcement *config.Enforcement
}

// Options say what a report is to hold. Those from APIs on may be left out.
type Options struct {
	Counter *tokens.Counter
	Window  int
	// APIs are the model APIs that must accept the tools, in place of each host's own.
	APIs []API
	// Listings are the traces of listing the servers, and Sessions those of real use.
	Listings, Sessions []*trace.Trace
	Gate               *Gate
}

// New measures and judges the setups, of which there must be at least one.
func New(setups []Setup, opts Options) *Report {
	r := &Report{
		Encoding: opts.Counter.Name(), Window: opts.Window, Gate: opts.Gate,
		Rendering: `compact JSON of each tool's name, description and input_schema, plus server instructions`,
		Findings:  []diag.Finding{}, Failures: []Failure{},
	}
	for _, s := range setups {
		var p *Profile
		var counting sync.WaitGroup // checking the schemas takes about as long
		counting.Go(func() { p = measure(opts.Counter, s) })
		r.Findings = append(r.Findings, Accept(s.Host, s.Catalogs, opts.APIs...)...)
		counting.Wait()
		p.Share = float64(p.Tokens) / float64(opts.Window)
		r.Profiles = append(r.Profiles, p)
		r.Findings = append(r.Findings, slices.Concat(unreadPages(s, opts.Listings), unmatched(s), noTools(s), unenforced(s))...)
	}
	nameProfiles(r.Profiles)
	r.Findings = sortedDistinct(append(r.Findings, listingFindings(slices.Concat(opts.Listings, opts.Sessions))...))
	r.Differences = differences(r.Profiles)
	if len(opts.Sessions) > 0 {
		r.Use = measureUse(opts.Counter, r.Profiles, opts.Sessions)
	}
	r.judge()
	return r
}

// Heaviest returns the first of the profiles that cost the most.
func (r *Report) Heaviest() *Profile { return heaviest(r.Profiles) }

func heaviest(profiles []*Profile) *Profile {
	return slices.MaxFunc(profiles, func(a, b *Profile) int { return a.Tokens - b.Tokens })
}

// nameProfiles names each profile by what sets it apart from the others.
func nameProfiles(profiles []*Profile) {
	parts := func(p *Profile) [4]string { return [4]string{p.Config, p.Host, p.Profile, cmp.Or(p.Agent, "default")} }
	var varies [4]bool
	for _, p := range profiles {
		for i, part := range parts(p) {
			varies[i] = varies[i] || part != parts(profiles[0])[i]
		}
	}
	for _, p := range profiles {
		var name []string
		for i, part := range parts(p) {
			if varies[i] {
				name = append(name, part)
			}
		}
		p.Name = cmp.Or(strings.Join(name, "/"), p.Name)
	}
}

func differences(profiles []*Profile) []Difference {
	var all []Difference
	index := map[string]int{}
	for i, p := range profiles {
		for name, cost := range p.items() {
			if _, known := index[name]; !known {
				index[name] = len(all)
				all = append(all, Difference{name, make([]int, len(profiles))})
			}
			all[index[name]].Tokens[i] = cost
		}
	}
	gap := func(d Difference) int { return slices.Max(d.Tokens) - slices.Min(d.Tokens) }
	all = slices.DeleteFunc(all, func(d Difference) bool { return gap(d) == 0 })
	slices.SortFunc(all, func(a, b Difference) int { return cmp.Or(gap(b)-gap(a), cmp.Compare(a.Name, b.Name)) })
	return all
}
