# Faults break a server on purpose. The hang takes 5 s of simulated time and none of yours.
name: a failing docs server leaves the tracker alone
config: mcpbench.yaml
faults:
  - {server: docs, tool: search, call: 1, do: crash}
  - {server: docs, tool: search, call: 3, do: hang}
steps:
  - {call: mcp.docs.search, args: {query: pay}, expect: {outcome: unavailable}}
  - {call: mcp.tracker.list}
  - {wait: 2s}
  - {call: mcp.docs.search, args: {query: pay}}
  - parallel:
      - {call: mcp.docs.search, args: {query: pay}, expect: {outcome: timeout}}
      - {call: mcp.tracker.list}
  - {call: mcp.docs.search, args: {query: pay}}
expect:
  isolation: {unaffected: [tracker], fails_within: 6s, recovers_within: 3s, max_restarts: 1}
