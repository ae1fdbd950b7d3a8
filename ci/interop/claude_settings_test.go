//go:build interop

package interop

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/ci/rig"
)

// Claude Code shows that it ignores a file by listing the server that the file turns off.
func TestASettingsFileIsRefusedJustWhenClaudeCodeIgnoresIt(t *testing.T) {
	for _, more := range []string{
		``, `/* a comment */ "model": "opus"`, `"model": "opus"`, `"model": null`, `"unknown": 1`,
		`"includeCoAuthoredBy": "false"`, `"skipWebFetchPreflight": null`, `"cleanupPeriodDays": 0`, `"attribution": false`,
		`"permissions": {"deny": "mcp__b"}`, `"permissions": {"defaultMode": "yolo"}`, `"permissions": {"defaultMode": "manual"}`,
		`"enabledPlugins": {"a@b": "true"}`, `"sandbox": {"network": {"allowedDomains": "a.example"}}`, `"statusLine": {"command": "x"}`,
		`"hooks": {"PreToolUse": [{"matcher": "x", "command": "x"}]}`, `"hooks": {"Stop": [{"matcher": "x", "command": "x"}]}`,
		`"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "x", "timeout": 5}]}]}`,
		`"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "x", "shell": "pwsh"}]}]}`,
		`"hooks": {"PreToolUse": [{"hooks": [{"type": "http", "url": "${URL}/x"}]}]}`,
		`"hooks": {"PreToolUse": [{"hooks": [{"type": "http", "url": "http://localhost:${PORT}/x"}]}]}`,
		`"hooks": {"PreToolUse": [{"hooks": [{"type": "http", "url": "http://${HOST}:1/${PATH}"}]}]}`,
		`"hooks": {"PreToolUse": [{"hooks": [{"type": "mcp_tool", "tool": "x"}]}]}`,
		`"permissions": {"hooks": {"PreToolUse": [{"hooks": []}]}}`, `"hooks": {"hooks": {"PermissionRequest": [{"hooks": []}]}}`,
		`"off": {"PreToolUse": []}`, `"off": {"Stop": [{"hooks": []}]}`, `"env": {"PreToolUse": "x"}`,
		`"skillListingBudgetFraction": 2`, `"feedbackSurveyRate": 0`, `"autoMode": {"soft_deny": "x"}`, `"sandbox": {"ignoreViolations": ["a"]}`,
		`"skillOverrides": {"a": false}`, `"skillOverrides": {"a": "off"}`, `"spinnerVerbs": {"verbs": ["a"]}`, `"voice": {"mode": "x"}`, `"pluginConfigs": {"a": 1}`,
	} {
		t.Run(more, func(t *testing.T) {
			t.Parallel()
			home, project := workspace{t, t.TempDir()}, newWorkspace(t)
			project.write(".mcp.json", `{"mcpServers": {"aa": {"command": "false"}, "bb": {"command": "false"}}}`)
			project.write(".claude/settings.json", `{"disabledMcpjsonServers": ["aa"], `+more+`}`)
			output := func(argv ...string) string {
				cmd := home.offline(argv...)
				cmd.Dir = project.dir
				out, _ := cmd.CombinedOutput() // check fails in any case, as nothing is trusted
				return string(out)
			}
			listed, checked := output(pinnedHost(t, "claude"), "mcp", "list"), output(rig.Bin("mcpbench"), "check", "--host", "claude")
			require.Contains(t, listed, "bb: false")
			assert.Equal(t, strings.Contains(listed, "aa: false"), strings.Contains(checked, "ignores this whole file"), checked)
		})
	}
}
