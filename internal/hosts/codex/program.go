package codex

import (
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/host"
)

// A refusal goes on with "cancelled" or, under approval_policy = "never", with "requires approval".
var program = &host.Program{
	Install: "npm install -g @openai/codex", Start: start, ReadResource: "read_mcp_resource", Namespaces: true,
	Refusal: "MCP tool call ", Failure: "tool call error:", Preamble: "Wall time: ", PreambleEnd: "Output:",
}

func start(run host.Invocation) (args, env []string) {
	args = append([]string{"exec", "--skip-git-repo-check"}, run.Args...)
	for _, setting := range []string{
		`model_provider="mcpbench"`,
		`model_providers.mcpbench={name="mcpbench", wire_api="responses", request_max_retries=0, stream_max_retries=0, ` +
			`base_url=` + doc.Quote(run.ModelURL+"/v1") + "}",
		"check_for_update_on_startup=false", "analytics.enabled=false", "feedback.enabled=false",
		"features.plugins=false", "features.apps=false",
	} {
		args = append(args, "--config", setting)
	}
	return append(args, run.Prompt), nil
}
