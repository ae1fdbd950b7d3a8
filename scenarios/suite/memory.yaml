# The real server behind fixtures/memory.jsonl. Only run --live and run --update start it.
servers:
  memory:
    command: npx
    args: [-y, "@modelcontextprotocol/server-memory@2026.8.31"]
