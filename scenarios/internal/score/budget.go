package score

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/analysis/budget"
	"github.com/mcpbench/mcpbench/internal/analysis/tokens"
	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// claudeResultCap is where Claude Code cuts a result.
const claudeResultCap = 25_000

// cost is what a session cost in tokens.
type cost struct {
	// definitions are those of the dearest moment, heaviest first, and sum to defined.
	definitions []result.Cost
	defined     int
	// largest is the dearest single definition at any moment.
	largest result.Cost
	// results are by call, and traffic is all arguments and results.
	results []int
	traffic int
	remarks []string
}

func (j *judge) costs() *cost {
	if j.cost != nil {
		return j.cost
	}
	j.cost = &cost{results: make([]int, len(j.calls))}
	j.eachStage(func(catalogs map[string]*trace.Catalog) {
		items, sum := j.definitionCosts(catalogs)
		if sum > j.cost.defined {
			j.cost.definitions, j.cost.defined = items, sum
		}
		if len(items) > 0 && items[0].Tokens > j.cost.largest.Tokens {
			j.cost.largest = items[0]
		}
	})
	for i, c := range j.calls {
		counted := tokens.O200k.Result(j.Host.Model, c.Result)
		j.cost.results[i] = counted.Total + tokens.O200k.Text(errorText(c))
		if remark := "a result of " + c.Name() + " holds base64 as text"; counted.Base64 && !slices.Contains(j.cost.remarks, remark) {
			j.cost.remarks = append(j.cost.remarks, remark)
		}
		if j.inFirstRound(c) {
			j.cost.traffic += tokens.O200k.JSON(c.Arguments()) + j.cost.results[i]
		}
	}
	if i := j.dearestResult(); i >= 0 && j.cost.results[i] > claudeResultCap {
		j.cost.remarks = append(j.cost.remarks, fmt.Sprintf("a result of %s costs %d tokens, and Claude Code cuts results at %d",
			j.calls[i].Name(), j.cost.results[i], claudeResultCap))
	}
	if j.Trace.Redacted {
		j.cost.remarks = append(j.cost.remarks, "tokens were counted after redaction, so they may differ a little from the live session's")
	}
	return j.cost
}

// errorText is what a model is told of a protocol error.
func errorText(c *call) string {
	if c.Error == "" {
		return ""
	}
	return text(c.Call)
}

// inFirstRound leaves repeats out of the total: they sample time, and are no
// part of the conversation.
func (j *judge) inFirstRound(c *call) bool { return j.plan.Rounds <= 1 || c.Step <= len(j.plan.Steps) }

// eachStage visits each set of catalogs that the model had before it. After a
// change of profile the offers come one by one, and their mixture is no stage.
func (s *session) eachStage(visit func(map[string]*trace.Catalog)) {
	current, fresh := map[string]*trace.Catalog{}, map[string]bool{}
	flush := func() {
		visit(current)
		clear(fresh)
	}
	offer := func(c *trace.Catalog) {
		if fresh[c.Server] {
			flush()
		}
		current[c.Server], fresh[c.Server] = c, true
	}
	if s.recorded() {
		for _, c := range s.catalogs {
			offer(c)
		}
	}
	for _, n := range s.notesOf(trace.Offered, trace.Switched) {
		if n.Kind == trace.Offered {
			offer(n.Catalog)
		} else {
			flush()
		}
	}
	flush()
}

// latest returns each server's last listing.
func (s *session) latest() []*trace.Catalog {
	last := map[string]*trace.Catalog{}
	for _, c := range s.catalogs {
		last[c.Server] = c
	}
	return byServer(last)
}

func byServer(catalogs map[string]*trace.Catalog) []*trace.Catalog {
	return slices.SortedFunc(maps.Values(catalogs), func(a, b *trace.Catalog) int { return strings.Compare(a.Server, b.Server) })
}

func (j *judge) definitionCosts(catalogs map[string]*trace.Catalog) (items []result.Cost, sum int) {
	for server, c := range catalogs {
		counted := tokens.O200k.Catalog(j.Host.Model, c)
		for i, tool := range c.Tools {
			if !tool.Hidden {
				items = append(items, result.Cost{
					Name: trace.ToolName(server, tool.Name), Tokens: counted.Tools[i].Total,
					Parameters: len(tool.Get("inputSchema.properties").Map()),
				})
			}
		}
		if counted.Instructions > 0 {
			items = append(items, result.Cost{Name: server + " instructions", Tokens: counted.Instructions})
		}
		sum += counted.Total
	}
	slices.SortFunc(items, func(a, b result.Cost) int { return cmp.Or(b.Tokens-a.Tokens, strings.Compare(a.Name, b.Name)) })
	return items, sum
}

// dearestResult returns the index of the call with the largest result, or -1.
func (j *judge) dearestResult() int {
	dearest := -1
	for i, c := range j.calls {
		if (c.Result != "" || c.Error != "") && c.Outcome != trace.Miss && (dearest < 0 || j.cost.results[i] > j.cost.results[dearest]) {
			dearest = i
		}
	}
	return dearest
}

// budgetCheck starts a verdict on a token limit, and reports whether the
// tokens can be trusted. What is missing would otherwise count as a saving.
func (j *judge) budgetCheck(most int) (*verdict, bool) {
	v := j.check("", j.limit.pos, fmt.Sprintf("≤ %d tokens", most))
	if gap := j.catalogGap(func(string) bool { return true }); gap != "" {
		v.lacks("%s", gap).hint("a budget is counted only when every server has listed all its tools")
		return v, false
	}
	for _, finding := range j.refusals() {
		if finding.Lowers() {
			v.lacks("%s", finding).hint("a tool that the model cannot use is no saving")
			return v, false
		}
	}
	return v, true
}

// refusals are what the host, or the model APIs, would refuse among the tools
// at any moment.
func (j *judge) refusals() (all []budget.Finding) {
	j.eachStage(func(catalogs map[string]*trace.Catalog) {
		all = append(all, budget.Accept(j.Host, byServer(catalogs))...)
	})
	return all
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
func (s *session) catalogGap(chosen func(server string) bool) string {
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
	return some(names)
}

// hasDefinitions fails the verdict if no tool was offered at all.
func (j *judge) hasDefinitions(v *verdict) bool {
	if len(j.costs().definitions) == 0 {
		v.lacks("no tool is exposed").hint("mcpbench check --explain TOOL says which rule hides a tool")
	}
	return len(j.cost.definitions) > 0
}

// hasResults fails the verdict if the session did not keep some result.
func (s *session) hasResults(v *verdict) bool {
	i := slices.IndexFunc(s.calls, func(c *call) bool { return c.Withheld() })
	if i >= 0 {
		v.lacks("the result of %s was not stored", s.calls[i].Name()).hint("store the session with --capture full")
	}
	return i < 0
}

func definitions(j *judge, most int) {
	if v, ok := j.budgetCheck(most); ok && j.hasDefinitions(v) {
		v.decide(j.cost.defined <= most, "%d tokens", j.cost.defined).
			hint("hide or shorten the heaviest: %s", j.cost.heaviest())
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
	if !ok || !j.hasResults(v) {
		return
	}
	results := j.costs().results
	i := j.dearestResult()
	if i < 0 {
		v.lacks("no call returned a result").hint("add a step that calls a tool")
		return
	}
	v.decide(results[i] <= most, "%d tokens (%s)", results[i], j.calls[i].Name()).
		hint("ask the tool for less, or bound results with policy.token_limits")
}

func total(j *judge, most int) {
	if v, ok := j.budgetCheck(most); ok && j.hasResults(v) && j.hasDefinitions(v) {
		sum := j.cost.defined + j.cost.traffic
		v.decide(sum <= most, "%d tokens", sum).
			hint("definitions cost %d, and arguments and results %d", j.cost.defined, j.cost.traffic)
	}
}
