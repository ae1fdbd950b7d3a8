package main

import (
	"fmt"
	"runtime"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/mcpbench/mcpbench/ci/rig"
)

// runLive times live calls, with one assertion each, beside mcp-assert.
func runLive(b *bench) []row {
	echo := b.floor("echo")
	beside := func(calls int, atMost float64) row {
		file, cases := fmt.Sprint(calls, ".scenario.yaml"), fmt.Sprint("cases-", calls)
		var steps strings.Builder
		for i := range calls {
			fmt.Fprintf(&steps, "  - {call: mcp.echo.echo, args: {message: hello %d}, expect: {contains: hello %[1]d}}\n", i)
			b.write(fmt.Sprintf("%s/%d.yaml", cases, i), fmt.Sprintf(
				"name: case %d\nserver: {command: %s}\nassert: {tool: echo, args: {message: hello %[1]d}, expect: {not_error: true, contains: [hello %[1]d]}}\n", i, echo))
		}
		b.write(file, "servers: {echo: {command: "+echo+"}}\nsteps:\n"+steps.String())
		m := b.medians(
			b.saying(fmt.Sprint(calls, " of ", calls), mcpbench("run", file)...),
			b.saying(fmt.Sprint(calls, " passed"), mcpAssert(), "run", "--reuse-server", "--suite", cases))
		work := "run " + humanize.Comma(int64(calls)) + " live calls"
		return row{work: work, unit: seconds, ours: m[0], against: "mcp-assert", theirs: m[1], atMost: atMost}
	}
	return []row{beside(1000, 0.5), beside(10_000, 0.4)}
}

func mcpAssert() string {
	arch := strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
	return rig.Module("@blackwell-systems/mcp-assert-" + runtime.GOOS + "-" + arch + "/bin/mcp-assert")
}

// saying times a command, whose output must hold text.
func (b *bench) saying(text string, argv ...string) func() float64 {
	return func() float64 {
		var out string
		took := timed(func() { out = b.run(argv...) })
		expect(strings.Contains(strings.ReplaceAll(out, ",", ""), text), "%s did not say %q", argv[0], text)
		return took
	}
}

const benchFake = `tools:
  - name: search
    description: Search the handbook.
    input_schema: {type: object, properties: {query: {type: string}}}
    annotations: {readOnlyHint: true}
    replies: [{when: {query: holiday}, text: 25 days, after: 120ms}, {text: no match, after: 20ms}]
  - {name: delete_page, input_schema: {type: object, properties: {}}, replies: [{text: gone}]}
`

// runSimulated times 1,000 scenarios of 10 steps with a fault each.
func runSimulated(b *bench) []row {
	b.write("docs.yaml", benchFake)
	for i := range 1000 {
		b.write(fmt.Sprintf("suite/%d.scenario.yaml", i), fmt.Sprintf(`servers: {a: {fake: ../docs.yaml, call_timeout: 30s}, b: {fake: ../docs.yaml}}
faults: [{server: a, call: 2, do: %s}]
steps:
  - {call: mcp.a.search, args: {query: holiday}, expect: {contains: 25 days}}
  - {call: mcp.a.search, args: {query: q%d}, expect: {outcome: %s}}
  - {wait: 2s}
%sexpect:
  budget: {total: 900}
  latency: {p50: 1s}
  isolation: {unaffected: [b], fails_within: 30s, recovers_within: 3s}
`, []string{"crash", "hang"}[i%2], i, []string{"unavailable", "timeout"}[i%2], searches(7, func(n int) string { return "ab"[n%2:][:1] })))
	}
	argv := mcpbench("run", "suite")
	m := b.medians(b.saying("1000 passed", argv...))
	return []row{
		{work: "run 1,000 simulated scenarios", unit: seconds, ours: m[0], against: "limit", theirs: 2, atMost: 1},
		{work: "run 1,000 simulated scenarios, memory", unit: mebibytes, ours: b.peakOf(argv...), against: "limit", theirs: 200 << 20, atMost: 1},
	}
}

func searches(n int, server func(int) string) string {
	var steps strings.Builder
	for i := range n {
		fmt.Fprintf(&steps, "  - {call: mcp.%s.search, args: {query: q%d}}\n", server(i), i)
	}
	return steps.String()
}

// sweep times every fault on each of 10 servers, over 20 steps.
func sweep(b *bench) []row {
	b.write("docs.yaml", benchFake)
	var servers strings.Builder
	for i := range 10 {
		fmt.Fprintf(&servers, "  s%d: {fake: docs.yaml}\n", i)
	}
	b.write("sweep.scenario.yaml", "servers:\n"+servers.String()+"steps:\n"+searches(20, func(n int) string { return fmt.Sprint("s", n%10) }))
	outputs := map[string]bool{}
	m := b.medians(func() float64 {
		return timed(func() { outputs[b.run(mcpbench("run", "--sweep", "--json")...)] = true })
	})
	expect(len(outputs) == 1, "the sweeps gave %d different results", len(outputs))
	return []row{{work: "sweep 10 servers over 20 steps", unit: seconds, ours: m[0], against: "limit", theirs: 2, atMost: 1}}
}
