servers:
  handbook: {fake: handbook.yaml}
  tracker: {fake: tracker.yaml}

profiles:
  full: {}
  small: {allow: [mcp.handbook.search, mcp.tracker.get_ticket, mcp.tracker.close_ticket]}
  tiny: {allow: [mcp.handbook.search]}

# The turns in this folder come from a script, not from a language model.
model:
  api: openai
  name: a-script
  url: "${MODEL_URL:-http://127.0.0.1:11434/v1}"
