package main

import (
	"fmt"

	"github.com/mcpbench/mcpbench/ci/rig"
)

// runReused times 40 scenario files on one Node server, beside mcp-assert.
func runReused(b *bench) []row {
	const files = 40
	server := fmt.Sprintf("{command: node, args: [%q]}", rig.Module("@modelcontextprotocol/server-everything/dist/index.js"))
	for i := range files {
		b.write(fmt.Sprintf("suite/%d.scenario.yaml", i), fmt.Sprintf(
			"servers: {everything: %s}\nsteps: [{call: echo, args: {message: hello %d}, expect: {contains: hello %[2]d}}]\n", server, i))
		b.write(fmt.Sprintf("cases/%d.yaml", i), fmt.Sprintf(
			"name: case %d\nserver: %s\nassert: {tool: echo, args: {message: hello %[1]d}, expect: {not_error: true, contains: [hello %[1]d]}}\n", i, server))
	}
	m := b.medians(
		b.saying("40 passed", mcpbench("run", "--reuse-servers", "suite")...),
		b.saying("40 passed", mcpAssert(), "run", "--reuse-server", "--suite", "cases"))
	return []row{{work: "run 40 files on one Node server", unit: seconds, ours: m[0], against: "mcp-assert", theirs: m[1], atMost: 1.1}}
}
