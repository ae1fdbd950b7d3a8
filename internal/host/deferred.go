package host

// The two tools that serve --defer offers in place of all the others, as
// tools/list gives them. The budget command counts them as its up-front cost.
const (
	// SearchTool finds the definitions of deferred tools.
	SearchTool = `{"name":"search_tools",` +
		`"description":"Find the tools that are available. Returns the name, description and input schema of the best matches. Search before you call a tool for the first time.",` +
		`"inputSchema":{"type":"object","properties":{` +
		`"query":{"type":"string","description":"Words for what you want to do, or a tool's name"},` +
		`"limit":{"type":"integer","description":"Most tools to return; 5 by default"}},"required":["query"]},` +
		`"annotations":{"readOnlyHint":true,"openWorldHint":false}}`
	// CallTool calls a deferred tool.
	CallTool = `{"name":"call_tool",` +
		`"description":"Call a tool that search_tools returned.",` +
		`"inputSchema":{"type":"object","properties":{` +
		`"name":{"type":"string","description":"The tool's name"},` +
		`"arguments":{"type":"object","properties":{},"additionalProperties":true,"description":"Arguments that fit the tool's input schema"}},"required":["name"]}}`
)
