package harness

import (
	"regexp"
	"time"

	"github.com/dlclark/regexp2/v2"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/mcpbench/mcpbench/internal/analysis/audit"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// misfit returns how a call's arguments break its tool's schema, if the host checks
// that. Like such a host, it lets any call by whose schema it cannot compile.
func (h *Harness) misfit(tool trace.Tool, arguments string) string {
	as := h.Config.Host.Model.Rewrites()
	if !h.StandsForHost || as.Enforced == nil {
		return ""
	}
	schema, err := audit.CompileSchema("mcp:///inputSchema", as.Enforced(tool.Get("inputSchema")), false, func(c *jsonschema.Compiler) {
		c.DefaultDraft(jsonschema.Draft7)
		c.AssertFormat()
		c.UseRegexpEngine(compilePattern)
	})
	if err != nil {
		return ""
	}
	return audit.SchemaProblem(schema, arguments)
}

// compilePattern also takes JavaScript's look-ahead, which the usual schema of an email address has.
func compilePattern(pattern string) (jsonschema.Regexp, error) {
	if re, err := regexp.Compile(pattern); err == nil {
		return re, nil
	}
	re, err := regexp2.Compile(pattern, regexp2.ECMAScript)
	if err != nil {
		return nil, err
	}
	re.MatchTimeout = 5 * time.Second
	return backtracking{re}, nil
}

type backtracking struct{ *regexp2.Regexp }

func (re backtracking) MatchString(s string) bool {
	matched, _ := re.Regexp.MatchString(s) // a match that never ends lets no call through
	return matched
}
