package drive

import (
	"slices"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

var codex = dialect{
	install: "@openai/codex", readResource: "read_mcp_resource",
	refusal: "MCP tool call cancelled", failure: "tool call error:", preamble: "Wall time: ", preambleEnd: "Output:",
	launch: func(l launch) (args, env []string) {
		for _, setting := range []string{
			`model_provider="mcpbench"`,
			`model_providers.mcpbench={name="mcpbench", wire_api="responses", request_max_retries=0, stream_max_retries=0, ` +
				`base_url=` + wire.Quote(l.url+"/v1") + "}",
			"check_for_update_on_startup=false", "analytics.enabled=false", "feedback.enabled=false",
			"features.plugins=false", "features.apps=false",
		} {
			args = append(args, "--config", setting)
		}
		return slices.Concat([]string{"exec", "--skip-git-repo-check"}, l.stage.Args, args, []string{l.prompt}), nil
	},
}
