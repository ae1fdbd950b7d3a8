# Every tool on offer costs tokens in every conversation, whether it is called or not.
name: the review profile stays small
config: mcpbench.yaml
profile: review
steps:
  - {call: mcp.docs.search, args: {query: holiday}}
  - {call: mcp.tracker.list}
expect:
  budget: {definitions: 90, tool: 60, result: 50, total: 150}
