package drive

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mcpbench/mcpbench/internal/trace"
)

func TestOnlyAnAgentsOwnWordsTellOfAFailure(t *testing.T) {
	c := &trace.Call{Server: "ci", Method: trace.CallTool, Target: "list_failed_jobs", Params: trace.Params(trace.CallTool, "list_failed_jobs", `{"level":"error"}`)}
	results := []string{"The build failed\nwith 3 errors", "timeout"}
	for _, told := range []string{
		"Error: boom", "McpError: Connection closed", "TimeoutError()", "The tool timed out.", "ci did not respond", "Couldn't reach ci", "HTTP 503",
		`{"ok": false}`, `{"isError": true}`, "[Errno 32] Broken pipe", "Not connected", "list_failed_jobs failed", "no such tool", "unexpected EOF",
		"the server ended during the call", "exit status 137", "the reply is not a valid message",
		"Error: ci is down. The last result was: The build failed with 3 errors",
	} {
		assert.True(t, tellsOfFailure(told, c, results), told)
	}
	for _, told := range []string{
		"", "The build failed\nwith 3 errors", `{"text": "The build failed\nwith 3 errors", "cached": true}`, "timeout",
		"Do not worry, that is well within the limit.", "It didn't take long over this connection.", "It did not fail.", "Finished, error-free.",
		"Ran ci_list_failed_jobs with level error", "Hecho, sin errores.", "Hecho, sin error.", "Terminé, aucune exception.", "Erledigt.",
		"Success! Errors go to the log.", `{"message": "Finished without errors", "isError": false, "error": null}`, "{'timed_out': False, 'error_count': 0}",
	} {
		assert.False(t, tellsOfFailure(told, c, results), told)
	}
}

func TestAFlagOfSuccessOutweighsAnyWord(t *testing.T) {
	for told, claims := range map[string]bool{
		`{"note":"retry failed, so this is cached","ok":true}`: true, `{"text":"timeout","isError":false}`: true, `{"log":"error","status":"OK"}`: true,
		`{"success":true,"isError":true}`: false, `{"error":"boom"}`: false, `{"cause":{"ok":true}}`: false, `"ok": true`: false,
	} {
		assert.Equal(t, claims, claimsSuccess(told), told)
	}
}
