package claude

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// A hook is a program that can say yes in a person's place.
type hook struct {
	pos     diag.Pos
	matches func(tool string) bool
	// answersRules marks one that does so even where an ask rule wants the question.
	answersRules bool
}

// addHooks notes the tools whose questions a hook of the settings may answer.
func (r *reader) addHooks() {
	var hooks []hook
	for _, s := range r.settings {
		for _, event := range []string{"PreToolUse", hookEvent} {
			for _, group := range cmp.Or(s.Hooks.Get(event), &doc.Node{}).Items {
				if slices.ContainsFunc(cmp.Or(group.Get("hooks"), &doc.Node{}).Items, func(h *doc.Node) bool { return !h.Get("async").IsTrue() }) {
					hooks = append(hooks, hook{group.Pos, hookMatcher(cmp.Or(group.Get("matcher"), &doc.Node{}).Text), event == hookEvent})
				}
			}
		}
	}
	if hooks == nil {
		return
	}
	rewrite := r.Model.Rewrites()
	rewrite.Hook = func(name string, d *trace.Decision) *diag.Diagnostic {
		for _, h := range hooks {
			if h.matches(name) && (h.answersRules || !strings.HasPrefix(d.Rule, "Claude Code: ask ")) {
				return h.pos.Errorf("the hook").Hintf("narrow its matcher or, for a PreToolUse hook, give the tool an ask rule, as mcpbench apply does")
			}
		}
		return nil
	}
	r.Model.Rewrite = &rewrite
}

// hookMatcher takes plain names as they are. A pattern that Go cannot read may match any tool.
func hookMatcher(matcher string) func(tool string) bool {
	names := strings.Split(matcher, "|")
	if matcher != "" && !slices.ContainsFunc(names, func(name string) bool { return safeName(name) != name }) {
		return func(tool string) bool { return slices.Contains(names, tool) }
	}
	re, err := regexp.Compile(matcher)
	return func(tool string) bool { return err != nil || re.MatchString(tool) }
}
