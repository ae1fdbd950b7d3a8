package claude

import (
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

var program = &host.Program{
	Install: "npm install -g @anthropic-ai/claude-code", Start: start,
	ReadResource: "ReadMcpResourceTool", Approval: answerHook, Refusal: "don't ask mode",
	Denial: " has been denied.", Undecidable: []string{"MCPTool requires permission", "Auto mode is unavailable"}, Cut: "exceeds maximum allowed tokens. Output has been saved",
}

// The hook for this event stands where a person would, so it is asked only when they would be.
const hookEvent = "PermissionRequest"

func start(run host.Invocation) (args, env []string) {
	hook := wire.Object("type", `"http"`, "url", wire.Quote(run.ApprovalURL))
	settings := wire.Object("hooks", wire.Object(hookEvent, wire.Array(wire.Object("hooks", wire.Array(hook)))))
	return []string{"--settings", settings, "--print", run.Prompt}, []string{
		"ANTHROPIC_BASE_URL=" + run.ModelURL, "ANTHROPIC_API_KEY=" + run.APIKey,
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTOUPDATER=1", "DISABLE_TELEMETRY=1", "DISABLE_ERROR_REPORTING=1",
		"CLAUDE_CODE_MAX_RETRIES=0",
	}
}

func answerHook(question []byte, approve func(tool, arguments string) bool) string {
	asked := wire.JSON(question)
	approved := approve(asked.Get("tool_name").Str, asked.Get("tool_input").Raw)
	decision := `{"behavior":"deny","message":"Approval was not given."}`
	if approved {
		decision = `{"behavior":"allow"}`
	}
	return wire.Object("hookSpecificOutput", wire.Object("hookEventName", wire.Quote(hookEvent), "decision", decision))
}
