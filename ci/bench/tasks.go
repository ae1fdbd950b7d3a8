package main

import (
	"fmt"

	"github.com/mcpbench/mcpbench/internal/modeltest"
)

// runTasks times the replay of 1,000 trials of 6 turns, in each of which the model looks for other things.
func runTasks(b *bench) []row {
	const turns = 6
	asked := 0
	model := modeltest.Start(func(r modeltest.Request) modeltest.Reply {
		asked++
		if r.Turn == turns-1 {
			return modeltest.Say("You have 25 days.")
		}
		return modeltest.Call("mcp__docs__search", fmt.Sprintf(`{"query":"q%d"}`, asked))
	})
	b.write("docs.yaml", benchFake)
	b.write("task.scenario.yaml", fmt.Sprintf(`servers: {docs: {fake: docs.yaml}}
model: {api: openai, name: script, url: %q}
task: Find the holiday allowance.
repeat: {times: 1000}
expect:
  task: {answer: {contains: 25 days}, calls: [{call: mcp.docs.search}], no_other_writes: true, max_turns: %d}
  budget: {total: 900}
`, model.URL, turns))
	b.run(mcpbench("run", "--update")...)
	model.Close()
	expect(asked == 1000*turns, "the model was asked %d times", asked)
	m := b.medians(b.saying("1000 of 1000", mcpbench("run")...))
	return []row{{work: "replay 1,000 task trials of 6 turns", unit: seconds, ours: m[0], against: "limit", theirs: 2, atMost: 1}}
}
