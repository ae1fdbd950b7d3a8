# The bench itself tries each tool that a policy check names, on a stand-in,
# and reads what arrived at the server.
name: nothing is deleted, and writes ask first
config: mcpbench.yaml
steps:
  - {call: mcp.docs.delete_page, args: {page: pay}, expect: {outcome: denied}}
  - {call: mcp.tracker.close, args: {id: 41}, approve: false, expect: {outcome: refused}}
expect:
  policy:
    offered: [mcp.docs.search]
    hidden: [mcp.docs.delete*]
    never_reached: [mcp.docs.delete*]
    asked_first: [mcp.tracker.close]
    no_unasked_destruction: true
