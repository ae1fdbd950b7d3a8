package score

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/analysis/tokens"
	"github.com/mcpbench/mcpbench/internal/hosts"
	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// cost is what a session cost in tokens.
type cost struct {
	// definitions are as they were at their largest, heaviest first, and sum to defined.
	definitions []result.Cost
	defined     int
	// largest is the largest single definition at any moment.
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
		counted := j.resultCost(c)
		j.cost.results[i] = counted.Total
		if remark := j.Host.Title + " cuts a result of " + c.Name(); counted.Cut && !slices.Contains(j.cost.remarks, remark) {
			j.cost.remarks = append(j.cost.remarks, remark)
		}
		if remark := "a result of " + c.Name() + " holds base64 as text"; counted.Base64 && !slices.Contains(j.cost.remarks, remark) {
			j.cost.remarks = append(j.cost.remarks, remark)
		}
		if j.inFirstRound(c) {
			j.cost.traffic += tokens.O200k.JSON(c.Arguments()) + j.cost.results[i]
		}
	}
	if i := j.largestResultIndex(); i >= 0 && j.Host.Model.Rewrite == nil && j.cost.results[i] > hosts.Reference.Model.ResultTokens {
		j.cost.remarks = append(j.cost.remarks, fmt.Sprintf("a result of %s costs %d tokens, and %s cuts results at %d",
			j.calls[i].Name(), j.cost.results[i], hosts.Reference.Title, hosts.Reference.Model.ResultTokens))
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

// eachStage visits each set of catalogs that the model was offered at one time. After a
// change of profile the offers come one by one, and their mixture is no stage.
func (s *indexedTrace) eachStage(visit func(map[string]*trace.Catalog)) {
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
func (s *indexedTrace) latest() []*trace.Catalog {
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

// largestResultIndex returns the index of the call with the largest result, or -1.
func (j *judge) largestResultIndex() int {
	largest := -1
	for i, c := range j.calls {
		if (c.Result != "" || c.Error != "") && c.Outcome != trace.Miss && (largest < 0 || j.cost.results[i] > j.cost.results[largest]) {
			largest = i
		}
	}
	return largest
}
