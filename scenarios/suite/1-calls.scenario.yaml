# A scenario is what an agent does. A call is expected to end ok unless it says otherwise.
name: calls get the answers we expect
config: mcpbench.yaml
steps:
  - {call: mcp.docs.search, args: {query: holiday}, expect: {contains: "25 days"}}

  # A value from one result can go into a later call.
  - call: mcp.tracker.list
    expect: {json: {"$.structuredContent.tickets[*].id": [41, 42]}}
    capture: {ticket: "$.structuredContent.tickets[0].id"}
  - {call: mcp.tracker.close, args: {id: "{{ticket}}"}, expect: {equals: closed 41}}
  - {call: mcp.tracker.close, args: {id: 7}, expect: {outcome: tool_error}}

  - parallel:
      - {read: "handbook://welcome", server: docs, expect: {matches: "^Welcome"}}
      - {prompt: mcp.docs.summarise, expect: {contains: three lines}}
