# The fixture is a recording of the official memory server. The same search has
# two answers in it, one before the write and one after.
name: a recorded server remembers what it was told
config: memory.yaml
servers:
  memory: {replay: fixtures/memory.jsonl}
steps:
  - {call: mcp.memory.search_nodes, args: {query: tea}, expect: {not_contains: Sencha}}
  - call: mcp.memory.create_entities
    args: {entities: [{name: Sencha, entityType: tea, observations: [Brew at 70 degrees]}]}
  - {call: mcp.memory.search_nodes, args: {query: tea}, expect: {contains: Sencha}}
expect:
  budget: {definitions: 1100}
  policy: {asked_first: [mcp.memory.create*, mcp.memory.delete*]}
