// Package compare says how a server differs between two sessions, and whether
// that would break a caller. It serves verify, trace diff and retry alike.
package compare

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/mcpbench/mcpbench/internal/analysis/tokens"
	"github.com/mcpbench/mcpbench/internal/canon"
	"github.com/mcpbench/mcpbench/internal/generated"
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// Tier says how much a change matters.
type Tier string

// The tiers, from the gravest.
const (
	// Breaking is a change that a caller who worked before may fail on.
	Breaking Tier = "breaking"
	// Answer is another answer to the same call.
	Answer Tier = "result"
	// Compatible is a change that only adds or allows more.
	Compatible Tier = "compatible"
	// Description is a change in the words that the model reads.
	Description Tier = "description"
)

// Tiers lists the tiers in order.
var Tiers = []Tier{Breaking, Answer, Compatible, Description}

// A Change is one difference.
type Change struct {
	Tier Tier `json:"tier"`
	// Subject is the tool, call or server.
	Subject string `json:"subject"`
	What    string `json:"what"`
	// Before and After are the JSON on each side, where that helps.
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
}

// A Gap is something that could not be compared.
type Gap struct {
	Subject string `json:"subject"`
	Reason  string `json:"reason"`
	// Write marks a gap that a skipped write explains.
	Write bool `json:"write,omitempty"`
	// Hidden marks a value that redaction hid.
	Hidden bool `json:"hidden,omitempty"`
}

// A Pair is a figure on each side.
type Pair[T any] struct {
	Before T `json:"before"`
	After  T `json:"after"`
}

// A Report is the comparison of two sessions.
type Report struct {
	// Unmask is set by the caller: where Add compares even generated values as they are.
	Unmask canon.Ignore `json:"-"`

	Passed  bool         `json:"passed"`
	Version Pair[string] `json:"version"`
	// Tools and Calls count what both sides have.
	Tools int `json:"tools_compared"`
	Calls int `json:"calls_compared"`
	// Listed counts the prompts, resources and resource templates that both have.
	Listed  int      `json:"prompts_and_resources_compared"`
	Changes []Change `json:"changes"`
	Gaps    []Gap    `json:"not_compared"`

	DefinitionTokens Pair[int] `json:"definition_tokens"`
	// These are summed over the calls compared.
	ResultTokens Pair[int]           `json:"result_tokens"`
	Latency      Pair[result.Millis] `json:"latency_ms"`

	// subjects are those that were compared, and the rest is how Finish judged them.
	subjects   []string
	strict     bool
	acceptable func(Gap) bool
}

// A Side is what one session shows of one server.
type Side struct {
	// Catalog is the first listing. It is nil if there was none.
	Catalog *trace.Catalog
	Calls   []*trace.Call
	Lists   []*List
	// Started is zero unless the calls were answered on the real clock, and from when is known.
	Started time.Time
	// Incomplete says why calls may be missing.
	Incomplete string
}

// Sides returns what a trace shows of each server, by name.
func Sides(t *trace.Trace) map[string]*Side {
	sides := map[string]*Side{}
	of := func(server string) *Side {
		sides[server] = cmp.Or(sides[server], &Side{Incomplete: t.Incomplete})
		if !t.Simulated {
			sides[server].Started = t.Started
		}
		return sides[server]
	}
	for _, c := range t.Catalogs() {
		side := of(c.Server)
		side.Catalog = cmp.Or(side.Catalog, c)
	}
	for _, c := range Calls(t) {
		side := of(c.Server)
		side.Calls = append(side.Calls, c)
	}
	addLists(t, of)
	return sides
}

// Add compares one server's two sides, under the name server.
func (r *Report) Add(server string, before, after *Side, ignore canon.Ignore) {
	for _, side := range []*Side{before, after} {
		if side.Incomplete != "" {
			r.Gaps = append(r.Gaps, Gap{Subject: server, Reason: "the session is incomplete: " + side.Incomplete})
		}
	}
	r.addCatalogs(server, before.Catalog, after.Catalog)
	for _, list := range before.Lists {
		if other := after.list(list.Kind); other != nil {
			r.AddList(server, list, other)
		}
	}
	r.addCalls(server, before, after, ignore)
}

func (r *Report) addCatalogs(server string, before, after *trace.Catalog) {
	switch {
	case before == nil && after == nil:
		return
	case before == nil || after == nil:
		r.Gaps = append(r.Gaps, Gap{Subject: server, Reason: "only one side listed its tools"})
		return
	case before.Incomplete != "" || after.Incomplete != "":
		r.Gaps = append(r.Gaps, Gap{Subject: server, Reason: "a tool list is incomplete: " + cmp.Or(before.Incomplete, after.Incomplete)})
	}
	r.Version = Pair[string]{before.Version, after.Version}
	for _, tool := range before.Tools {
		r.subjects = append(r.subjects, trace.ToolName(server, tool.Name))
	}
	found, common := compareCatalogs(server, before, after)
	r.Changes, r.Gaps, r.Tools = append(r.Changes, found.list...), append(r.Gaps, found.gaps...), r.Tools+common
	r.DefinitionTokens.Before += definitionTokens(server, before)
	r.DefinitionTokens.After += definitionTokens(server, after)
}

// definitionTokens counts every tool under one name, whatever a policy hid.
func definitionTokens(server string, c *trace.Catalog) int {
	all := trace.Catalog{Server: server, Instructions: c.Instructions}
	for _, tool := range c.Tools {
		all.Tools = append(all.Tools, trace.Tool{Name: tool.Name, Definition: tool.Definition})
	}
	return tokens.O200k.Catalog(host.Model{}, &all).Total
}

// addCalls pairs equal requests in their order, so the order of others is free.
func (r *Report) addCalls(server string, before *Side, after *Side, ignore canon.Ignore) {
	waiting := map[string][]*trace.Call{}
	for _, c := range after.Calls {
		k := requestKey(c, ignore)
		waiting[k] = append(waiting[k], c)
	}
	answers, paired := NewAnswers(before, generated.Rules{Mask: ignore, Unmask: r.Unmask}), map[*trace.Call]bool{}
	for _, was := range before.Calls {
		k := requestKey(answers.Follow(was), ignore)
		if len(waiting[k]) == 0 {
			r.Gaps = append(r.Gaps, unpaired(server, was, "first"))
			continue
		}
		is := waiting[k][0]
		waiting[k], paired[is] = waiting[k][1:], true
		changes, gaps := answers.Compare(Subject(server, was), was, is, generated.SpanOf(after.Started, is))
		r.AddCall(server, was, is, changes, gaps)
	}
	for _, c := range after.Calls {
		if !paired[c] {
			r.Gaps = append(r.Gaps, unpaired(server, c, "second"))
		}
	}
}

// AddCall counts a call that both sides made, with what comparing its answers found.
func (r *Report) AddCall(server string, was, is *trace.Call, changes []Change, gaps []Gap) {
	if was.Outcome == is.Outcome && (was.Withheld() || is.Withheld()) {
		r.Gaps = append(r.Gaps, Gap{Subject: Subject(server, was), Reason: "its result was not stored"})
		return
	}
	r.subjects = append(r.subjects, Subject(server, was))
	r.Calls, r.Changes, r.Gaps = r.Calls+1, append(r.Changes, changes...), append(r.Gaps, gaps...)
	r.ResultTokens.Before += tokens.O200k.Result(host.Model{}, was.Result).Total
	r.ResultTokens.After += tokens.O200k.Result(host.Model{}, is.Result).Total
	r.Latency.Before = result.ToMillis(r.Latency.Before.Duration() + was.Latency())
	r.Latency.After = result.ToMillis(r.Latency.After.Duration() + is.Latency())
}

func unpaired(server string, c *trace.Call, side string) Gap {
	gap := Gap{Subject: Subject(server, c), Reason: "only the " + side + " side made this call"}
	if redact.HasPlaceholder(gap.Subject) {
		gap.Reason, gap.Hidden = "it holds a hidden value, so no call of the other side is known to be the same", true
	}
	return gap
}

// Finish sorts the changes and decides the verdict. It fails on a breaking
// change or another answer, on any change if strict, on a gap that is not
// acceptable, and if nothing was compared.
func (r *Report) Finish(strict bool, acceptable func(Gap) bool) {
	slices.SortStableFunc(r.Changes, func(a, b Change) int { return slices.Index(Tiers, a.Tier) - slices.Index(Tiers, b.Tier) })
	r.Changes, r.Gaps = append([]Change{}, r.Changes...), append([]Gap{}, r.Gaps...)
	r.strict, r.acceptable = strict, acceptable
	r.Passed = r.compared() > 0 && !slices.ContainsFunc(r.Changes, r.fails) && !slices.ContainsFunc(r.Gaps, func(g Gap) bool { return !acceptable(g) })
}

func (r *Report) compared() int { return r.Tools + r.Calls + r.Listed }

func (r *Report) fails(c Change) bool { return r.strict || c.Tier == Breaking || c.Tier == Answer }

// A changeList collects the differences of one subject.
type changeList struct {
	subject string
	list    []Change
	gaps    []Gap
}

func (c *changeList) add(tier Tier, before, after, format string, args ...any) {
	c.list = append(c.list, Change{tier, c.subject, fmt.Sprintf(format, args...), before, after})
}
