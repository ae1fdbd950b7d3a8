package gemini

import "github.com/mcpbench/mcpbench/internal/host"

const (
	readTool = "read_mcp_resource"
	// denialMark is staged at the end of a rule's message, as a question that nobody answers has the same words as a denial.
	denialMark = "(by a rule)"
)

var program = &host.Program{
	Install: "npm install -g @google/gemini-cli", Start: start, ReadResource: readTool, JoinsResource: true,
	Refusal: "denied by policy", Denial: denialMark, Wrapper: [2]string{openingTag + "\n", "\n" + closingTag},
}

func start(run host.Invocation) (args, env []string) {
	// Left to choose its model, it would first ask another one.
	return []string{"--model", "gemini-2.5-pro", "--prompt", run.Prompt}, []string{
		"GOOGLE_GEMINI_BASE_URL=" + run.ModelURL, "GEMINI_API_KEY=" + run.APIKey, "GEMINI_CLI_NO_RELAUNCH=true",
	}
}
