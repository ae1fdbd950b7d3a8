# With only fakes and replays, time is simulated: these limits hold on any machine.
name: answers come quickly
config: mcpbench.yaml
steps:
  - {call: mcp.docs.search, args: {query: holiday}}
  - {call: mcp.docs.search, args: {query: pay}}
  - {call: mcp.tracker.list}
expect:
  latency:
    p95: 200ms
    startup: 2s
    tools: {mcp.tracker.list: {max: 50ms}}
