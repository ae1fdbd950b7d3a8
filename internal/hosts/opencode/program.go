package opencode

import (
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

var program = &host.Program{
	Install: "npm install -g opencode-ai", Start: start, ReadResource: "read_mcp_resource",
	Refusal: "The user rejected permission", Denial: "The user has specified a rule which prevents you",
}

func start(run host.Invocation) (args, env []string) {
	options := wire.Object("baseURL", wire.Quote(run.ModelURL+"/v1"), "apiKey", wire.Quote(run.APIKey))
	provider := wire.Object("npm", `"@ai-sdk/openai-compatible"`, "options", options,
		"models", `{"script":{"tool_call":true,"modalities":{"input":["text","image"],"output":["text"]}}}`)
	settings := wire.Object("provider", wire.Object("mcpbench", provider), "enabled_providers", `["mcpbench"]`, "model", `"mcpbench/script"`,
		"share", `"disabled"`, "snapshot", "false", "experimental", `{"continue_loop_on_deny":true}`,
		// It would otherwise ask about the third call of a kind, and no rule of the user's is about that.
		"permission", `{"doom_loop":"allow"}`)
	// With a title, it does not ask its model for one.
	return []string{"run", "--title", "mcpbench", run.Prompt}, []string{
		"OPENCODE_CONFIG_CONTENT=" + settings, "OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_DEFAULT_PLUGINS=1",
		"OPENCODE_DISABLE_LSP_DOWNLOAD=1", "OPENCODE_DISABLE_AUTOCOMPACT=1", "OPENCODE_DISABLE_PRUNE=1", "OPENCODE_PURE=1",
	}
}
