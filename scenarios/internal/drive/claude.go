package drive

import (
	"fmt"
	"io"
	"net/http"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

var claude = dialect{
	install: "@anthropic-ai/claude-code", readResource: "ReadMcpResourceTool", asks: true, refusal: "don't ask mode",
	launch: func(l launch) (args, env []string) {
		// The hook stands where a person would, so it is asked only when they would be.
		hook := `{"hooks":{"PermissionRequest":[{"hooks":[{"type":"http","url":` + wire.Quote(l.url+approvalPath) + `}]}]}}`
		return []string{"--settings", hook, "--print", l.prompt}, []string{
			"ANTHROPIC_BASE_URL=" + l.url, "ANTHROPIC_API_KEY=" + madeUpKey,
			"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTOUPDATER=1", "DISABLE_TELEMETRY=1", "DISABLE_ERROR_REPORTING=1",
			"CLAUDE_CODE_MAX_RETRIES=0",
		}
	},
}

const approvalPath = "/approve"

// serveApproval answers Claude Code's PermissionRequest hook.
func (s *Session) serveApproval(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(http.MaxBytesReader(w, r.Body, wire.MaxMessage)) // half a question matches no call, and is denied
	question := wire.JSON(body)
	decision := `{"behavior":"deny","message":"Approval was not given."}`
	if s.approve(question.Get("tool_name").Str, question.Get("tool_input").Raw) {
		decision = `{"behavior":"allow"}`
	}
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, `{"hookSpecificOutput":{"hookEventName":"PermissionRequest","decision":%s}}`, decision)
}
