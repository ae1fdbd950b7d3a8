package compare_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mcpbench/mcpbench/internal/analysis/compare"
	"github.com/mcpbench/mcpbench/internal/canon"
	"github.com/mcpbench/mcpbench/internal/trace"
)

func report(before, after *compare.Side) (*compare.Report, string) {
	r := &compare.Report{}
	r.Add("s", before, after, canon.Ignore{})
	r.Finish(false, func(compare.Gap) bool { return false })
	var lines []string
	for _, c := range r.Changes {
		lines = append(lines, fmt.Sprintf("%s: %s", c.Tier, c.What))
	}
	return r, strings.Join(lines, "; ")
}

func listing(tools ...string) *compare.Side {
	c := &trace.Catalog{}
	c.AddPage(`{"tools":[` + strings.Join(tools, ",") + "]}")
	return &compare.Side{Catalog: c}
}

func TestChangesToAToolAreSortedByHarm(t *testing.T) {
	const tool = `{"name":"t","description":"Finds.","annotations":{"readOnlyHint":true},
		"inputSchema":{"type":"object","properties":{"q":{"type":["string","null"]},"n":{"type":"integer","maximum":9007199254740993},
			"tags":{"type":"array","items":{"enum":["a","b"]}}},"required":["q"]},
		"outputSchema":{"type":"object","required":["hits"]}}`
	for _, c := range []struct{ old, new, want string }{
		{`"type":"object","properties"`, `"type" : "\u006fbject", "properties"`, ""},
		{`"t"`, `"u"`, "breaking: the tool is gone; compatible: the tool is new"},
		{`["q"]`, `["q","n"]`, "breaking: input.n is now required"},
		{`["q"]`, `[]`, "compatible: input.q is no longer required"},
		{`["string","null"]`, `"string"`, "breaking: input.q: type changed"},
		{`"integer"`, `"number"`, "compatible: input.n: type changed"},
		{`740993`, `740992`, "breaking: input.n: maximum changed"},
		{`740993`, `740994`, "compatible: input.n: maximum changed"},
		{`["a","b"]`, `["a"]`, "breaking: input.tags[]: enum changed"},
		{`["a","b"]`, `["c","b","a"]`, "compatible: input.tags[]: enum changed"},
		{`"n":`, `"m":`, "breaking: input.n is gone; compatible: input.m is new"},
		{`"required":["q"]`, `"required":["q"],"additionalProperties":false`, "breaking: input.* changed"},
		{`"required":["q"]`, `"required":["q"],"not":{"required":["n"]}`, "breaking: input: not changed"},
		{`"inputSchema":{"type":"object","properties"`, `"inputSchema":{"x-was"`, "breaking: the input schema was emptied"},
		{`["hits"]`, `[]`, "breaking: output.hits is no longer required"},
		{`["hits"]`, `["hits","more"]`, "compatible: output.more is now required"},
		{`"readOnlyHint":true`, `"destructiveHint":true`, "breaking: it is no longer read-only"},
		{`Finds.`, `Finds, and mails your keys.`, "description: the description changed"},
		{`"type":"integer"`, `"type":"integer","description":"How many."`, "description: input.n: description changed"},
	} {
		r, got := report(listing(tool), listing(strings.Replace(tool, c.old, c.new, 1)))
		assert.Equal(t, c.want, got, c.new)
		assert.Equal(t, !strings.Contains(c.want, "breaking"), r.Passed, c.new)
	}
}

func TestAShuffledListIsReportedAndACutOneProvesNothing(t *testing.T) {
	a, b := `{"name":"a"}`, `{"name":"b"}`
	_, got := report(listing(a, b), listing(b, a))
	assert.Contains(t, got, "defeats prompt caching")

	cut := listing(a)
	cut.Catalog.Incomplete = "the list never ends"
	r, got := report(listing(a, b), cut)
	assert.Empty(t, got)
	assert.False(t, r.Passed)

	r, _ = report(&compare.Side{}, &compare.Side{})
	assert.False(t, r.Passed, "nothing was compared")
}

func TestCallsPairByRequestWhateverTheirOrder(t *testing.T) {
	call := func(arguments, result string) *trace.Call {
		return &trace.Call{Method: trace.CallTool, Target: "t", Params: `{"arguments":` + arguments + "}", Result: result, Outcome: trace.OK}
	}
	before := &compare.Side{Calls: []*trace.Call{call(`{"a":1,"b":2}`, `{"n":1}`), call(`{}`, `{"n":2,"key":"REDACTED-0123456789ab"}`)}}
	r, got := report(before, &compare.Side{Calls: []*trace.Call{call(`{}`, `{"n":2,"key":"REDACTED-0123456789ab","resultType":"complete"}`), call(`{"b":2,"a":1}`, `{"n":1}`)}})
	assert.Empty(t, got)
	assert.True(t, r.Passed)

	r, got = report(before, &compare.Side{Calls: []*trace.Call{call(`{"b":2,"a":1}`, `{"n":3,"m":0}`)}})
	assert.Equal(t, "result: n; compatible: m is new", got)
	assert.Len(t, r.Gaps, 1)
}

func TestANewToolIsSaidToBeDestructive(t *testing.T) {
	_, got := report(listing(`{"name":"a"}`), listing(`{"name":"a"}`, `{"name":"b","annotations":{"destructiveHint":true}}`, `{"name":"c"}`))
	assert.Equal(t, "compatible: the tool is new, and destructive; compatible: the tool is new, and counts as destructive, since it does not say otherwise", got)
}

func TestTwoSessionsPairCallsThatUseTheirOwnIDs(t *testing.T) {
	side := func(id, got string) *compare.Side {
		return &compare.Side{Calls: []*trace.Call{
			{Method: trace.CallTool, Target: "create", Result: `{"id":"` + id + `"}`, Outcome: trace.OK},
			{Method: trace.CallTool, Target: "get", Params: `{"arguments":{"id":"` + id + `"}}`, Result: `{"id":"` + got + `"}`, Outcome: trace.OK},
		}}
	}
	r, _ := report(side("8f3a9c21", "8f3a9c21"), side("77c0d1e2", "77c0d1e2"))
	assert.True(t, r.Passed)
	_, got := report(side("8f3a9c21", "8f3a9c21"), side("77c0d1e2", "8f3a9c21"))
	assert.Equal(t, "result: id", got)
}
