package gemini

import "github.com/mcpbench/mcpbench/internal/host"

var program = &host.Program{
	Install: "npm install -g @google/gemini-cli", Start: start, ReadResource: "read_mcp_resource", JoinsResource: true,
	Refusal: "denied by policy", Wrapper: [2]string{"<untrusted_context>\n", "\n</untrusted_context>"},
}

func start(run host.Invocation) (args, env []string) {
	// Left to choose its model, it would first ask another one.
	return []string{"--model", "gemini-2.5-pro", "--prompt", run.Prompt}, []string{
		"GOOGLE_GEMINI_BASE_URL=" + run.ModelURL, "GEMINI_API_KEY=" + run.APIKey, "GEMINI_CLI_NO_RELAUNCH=true",
	}
}
