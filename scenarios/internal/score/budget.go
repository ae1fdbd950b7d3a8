package score

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mcpbench/mcpbench/internal/analysis/budget"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// budgetCheck starts a verdict on a token limit, and reports whether the
// tokens can be trusted. What is missing would otherwise count as a saving.
func (j *judge) budgetCheck(most int) (*verdict, bool) {
	v := j.check("", j.limit.pos, fmt.Sprintf("≤ %d tokens", most))
	if gap := j.catalogGap(func(string) bool { return true }); gap != "" {
		v.lacks("%s", gap).hint("a budget is counted only when every server has listed all its tools")
		return v, false
	}
	for _, finding := range j.refusals() {
		if finding.Fatal {
			v.lacks("%s", finding).hint("a tool that the model cannot use is no saving")
			return v, false
		}
	}
	return v, true
}

// refusals are what the host, or the model APIs, would refuse among the tools
// at any moment.
func (j *judge) refusals() (all []diag.Finding) {
	j.eachStage(func(catalogs map[string]*trace.Catalog) {
		all = append(all, budget.Accept(j.Host, j.withDropped(byServer(catalogs)))...)
	})
	return all
}

// withDropped exposes again the tools that the host dropped and no rule denies.
func (j *judge) withDropped(catalogs []*trace.Catalog) []*trace.Catalog {
	for i, c := range catalogs {
		own := *c
		own.Tools, catalogs[i] = slices.Clone(c.Tools), &own
		offered := map[string]bool{}
		for _, t := range c.Tools {
			if !t.Hidden {
				offered[j.Host.Model.FullName(c.Server, t.Name)] = true
			}
		}
		for n, t := range c.Tools {
			if t.Hidden && j.Policy != nil && j.Policy.Decide(c.Server, t).Action != policy.Deny {
				name, kept := j.Host.Model.ToolName(c.Server, t.Name)
				kept = kept && (!j.Host.Model.Rewrites().DropsDuplicates || !offered[name] || host.AppOnly(t.Get("_meta")))
				own.Tools[n].Hidden = kept && !j.Host.Model.DropsForSchema(t)
			}
		}
	}
	return catalogs
}

func accepted(j *judge) {
	v := j.check("", j.limit.pos, "the host and its model take every tool")
	if gap := j.catalogGap(func(string) bool { return true }); gap != "" {
		v.lacks("%s", gap)
		return
	}
	for _, finding := range j.refusals() {
		if finding.Kind != budget.CutText {
			v.fail("%s", finding).hint("mcpbench budget lists every such finding")
			return
		}
	}
	if j.hasDefinitions(v) {
		v.pass("all are taken")
	}
}

// catalogGap says why the tools of some chosen server are not all known.
func (s *indexedTrace) catalogGap(chosen func(server string) bool) string {
	switch abort, aborted := s.aborted(); {
	case aborted:
		return abort.Text
	case s.trace.Summary:
		return "the session was recorded without its payloads"
	}
	for _, server := range s.servers() {
		if chosen(server) && !slices.ContainsFunc(s.catalogs, func(c *trace.Catalog) bool { return c.Server == server }) {
			if s.recorded() {
				return "the tools of " + server + " were never listed"
			}
			return s.startFailure(server)
		}
	}
	for _, c := range s.catalogs {
		if chosen(c.Server) && c.Incomplete != "" {
			return fmt.Sprintf("the tool list of %s is incomplete: %s", c.Server, c.Incomplete)
		}
	}
	return ""
}

func (c *cost) heaviest() string {
	var names []string
	for _, item := range c.definitions {
		names = append(names, fmt.Sprintf("%s (%d)", item.Name, item.Tokens))
	}
	return firstFew(names)
}

// hasDefinitions fails the verdict if no tool was offered at all.
func (j *judge) hasDefinitions(v *verdict) bool {
	if len(j.costs().definitions) == 0 {
		v.lacks("no tool is exposed").hint("mcpbench check --explain TOOL says which rule hides a tool")
	}
	return len(j.cost.definitions) > 0
}

// hasResults fails the verdict if the session did not keep some result.
func (s *indexedTrace) hasResults(v *verdict) bool {
	i := slices.IndexFunc(s.calls, func(c *call) bool { return c.Withheld() })
	if i >= 0 {
		v.lacks("the result of %s was not stored", s.calls[i].Name()).hint("store the session with --capture full")
	}
	return i < 0
}

// countable fails the verdict if a part of some call is hidden, as a placeholder
// may stand for any number of tokens.
func (j *judge) countable(v *verdict, part func(*call) string) bool {
	i := slices.IndexFunc(j.calls, func(c *call) bool { return redact.HasPlaceholder(part(c)) })
	if i >= 0 {
		v.hidden("the count for %s", j.calls[i].Name())
	}
	return i < 0
}

// storedArguments returns those that redaction may have changed. In a run they
// are as the scenario wrote them, or come from a reply.
func (j *judge) storedArguments(c *call) string {
	if !j.Trace.Redacted {
		return ""
	}
	return c.Arguments()
}

func (c *call) reply() string { return cmp.Or(c.Result, c.Error) }

func definitions(j *judge, most int) {
	if v, ok := j.budgetCheck(most); ok && j.hasDefinitions(v) {
		v.decide(j.cost.defined <= most, "%d tokens", j.cost.defined).
			hint("if the growth is meant, raise this limit; or hide or shorten the heaviest: %s", j.cost.heaviest())
	}
}

func largestTool(j *judge, most int) {
	if v, ok := j.budgetCheck(most); ok && j.hasDefinitions(v) {
		item := j.cost.largest
		v.decide(item.Tokens <= most, "%d tokens (%s)", item.Tokens, item.Name).
			hint("shorten its description or schema, or hide it")
	}
}

func largestResult(j *judge, most int) {
	v, ok := j.budgetCheck(most)
	if !ok || !j.hasResults(v) || !j.countable(v, (*call).reply) {
		return
	}
	results := j.costs().results
	i := j.largestResultIndex()
	if i < 0 {
		v.lacks("no call returned a result").hint("add a step that calls a tool")
		return
	}
	v.decide(results[i] <= most, "%d tokens (%s)", results[i], j.calls[i].Name()).
		hint("ask the tool for less, or bound results with policy.token_limits")
	j.mayExceed(v, most, 0, false)
}

func total(j *judge, most int) {
	if v, ok := j.budgetCheck(most); ok && j.hasResults(v) && j.hasDefinitions(v) && j.countable(v, (*call).reply) && j.countable(v, j.storedArguments) {
		sum := j.cost.defined + j.cost.traffic
		v.decide(sum <= most, "%d tokens", sum).
			hint("definitions cost %d, and arguments and results %d", j.cost.defined, j.cost.traffic)
		j.mayExceed(v, most, sum, true)
	}
}
