name: docs recovers from a crash, and deletes nothing
config: ../mcpbench.yaml
faults:
  - {server: docs, tool: search, call: 2, do: crash}
steps:
  - {call: mcp.docs.search, args: {query: holiday}, expect: {contains: "25 days"}}
  - {call: mcp.docs.search, args: {query: pay}, expect: {outcome: unavailable}}
  - {wait: 2s}
  - {call: mcp.docs.search, args: {query: pay}}
expect:
  budget: {definitions: 100}
  latency: {p95: 200ms}
  isolation: {fails_within: 1s, recovers_within: 3s}
  policy: {never_reached: [mcp.docs.delete*]}
