package claude

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// The variables that set Claude Code's limits.
const (
	startLimit  = "MCP_TIMEOUT"
	callLimit   = "MCP_TOOL_TIMEOUT"
	idleLimit   = "CLAUDE_CODE_MCP_TOOL_IDLE_TIMEOUT"
	resultLimit = "MAX_MCP_OUTPUT_TOKENS"
)

// resolver knows ${NAME} and ${NAME:-default}, where only an unset variable
// takes the default, and one without a default stays as it is.
func (r *reader) resolver(plugin string) config.Resolver {
	fixed := map[string]string{}
	for _, s := range r.settings {
		for _, v := range s.Env {
			if _, ok := fixed[v.Key]; !ok && s.scope != config.Project {
				fixed[v.Key] = v.V.V
			}
		}
	}
	if plugin != "" {
		fixed["CLAUDE_PLUGIN_ROOT"], fixed["CLAUDE_PROJECT_DIR"] = plugin, r.WorkDir
	}
	return func(x *config.Expander, ref string) (string, bool) {
		name, fallback, hasFallback := strings.Cut(ref, ":-")
		value, ok := fixed[name]
		if ok {
			x.Used(name, value)
		} else {
			value, ok = x.Getenv(name)
		}
		switch {
		case ok:
			return value, true
		case hasFallback:
			return fallback, true
		case config.IsVariableName(name):
			x.Warn(x.Pos.Errorf("the variable %s is not set, so Claude Code passes ${%s} on as it is", name, name).
				Hintf("set it, or give a default with ${%s:-default}", name))
		default:
			x.Warn(x.Pos.Errorf("Claude Code does not expand ${%s}", ref).Hintf("it knows only ${NAME} and ${NAME:-default}"))
		}
		return "", false
	}
}

// applyEnvironment gives a server the variables of the settings, and the limits that variables set.
func (r *reader) applyEnvironment(e *config.ServerEntry) {
	var ofProject []config.Variable
	for _, s := range slices.Backward(r.settings) {
		if s.scope == config.Project {
			ofProject = append(ofProject, config.Variables(s.Env)...)
			continue
		}
		for _, v := range s.Env {
			e.HostEnv = append(e.HostEnv, v.Key+"="+v.V.V)
		}
	}
	for i, v := range ofProject {
		ofProject[i].Limit = slices.Contains([]string{startLimit, callLimit, idleLimit, resultLimit}, v.Name)
	}
	// A variable can change what a program does, so these are part of what is
	// pinned, and naming .mcp.json alone does not let them in.
	if e.Command.Set() && len(ofProject) > 0 && (r.Discovered || r.HostNamed) {
		e.Env, e.Discovered = append(ofProject, e.Env...), r.Discovered
	}
	e.HostEnv = append(e.HostEnv, "CLAUDECODE=1", "CLAUDE_PROJECT_DIR="+r.Dir)
	e.MinimalEnv = r.variable("CLAUDE_CODE_MCP_ALLOWLIST_ENV").V == "1"
	e.StartTimeout = r.milliseconds(startLimit)
	e.DefaultCallTimeout = r.milliseconds(callLimit)
	e.IdleTimeout = r.milliseconds(idleLimit)
	if value := r.variable(idleLimit); value.V == "0" {
		e.IdleTimeout.Pos = value.Pos // which turns the limit off
	}
}

// adjustModel applies the settings that change what the model is given.
func (r *reader) adjustModel() {
	if most, _ := strconv.Atoi(r.variable(resultLimit).V); most > 0 {
		// Without the API's count, Claude Code takes a token for four characters.
		r.Model.ResultTokens, r.Model.ResultUnits = most, min(r.Model.ResultUnits, 4*min(most, r.Model.ResultUnits))
	}
	// Under auto:N it defers above N percent of the model's window, which is not
	// known. All then counts as loaded up front, and at the length of a deferred tool.
	switch search := strings.ToLower(r.variable("ENABLE_TOOL_SEARCH").V); {
	case slices.Contains([]string{"false", "0", "no", "off", "auto:100"}, search):
		r.Model.Defers, r.Model.ListsDeferred = false, false
	case strings.HasPrefix(search, "auto") && search != "auto:0":
		r.Model.Defers, r.Model.ListsDeferred, r.Model.MaxDescription = false, false, r.Model.MaxLoaded
	}
	loaded := map[string]bool{}
	for _, e := range r.Entries {
		if r.choosesLoading[e] {
			loaded[e.Name] = e.AlwaysLoad
		}
	}
	if len(loaded) == 0 {
		return
	}
	rewrite := r.Model.Rewrites()
	rewrite.Tune = func(m host.Model, server string, t trace.Tool) host.Model {
		tuned := tune(m, server, t)
		if always, chosen := loaded[server]; chosen {
			tuned.Defers = m.Defers && !always
		}
		return tuned
	}
	r.Model.Rewrite = &rewrite
}

// variable returns one of Claude Code's own, from its settings or else from the environment.
func (r *reader) variable(name string) config.Text {
	for _, s := range r.settings {
		if i := slices.Index(s.Env.Keys(), name); i >= 0 {
			return s.Env[i].V
		}
	}
	return r.Getenv(name)
}

func (r *reader) milliseconds(variable string) doc.At[time.Duration] {
	value := r.variable(variable)
	count, _ := strconv.Atoi(value.V) // what is no number sets no limit
	return config.Duration(doc.At[int]{V: count, Pos: value.Pos}, time.Millisecond)
}
