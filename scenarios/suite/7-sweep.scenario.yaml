# A sweep writes the faults for you: every one that fits, on each server in turn.
name: no fault on one server costs a call on the other
config: mcpbench.yaml
sweep: true
steps:
  - {call: mcp.docs.search, args: {query: pay}}
  - {call: mcp.tracker.list}
  - {call: mcp.docs.search, args: {query: holiday}}
expect:
  isolation: {fails_within: 6s, recovers_within: 3s}
