package gemini

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/hosts/internal/mcpjson"
)

// entryFields are the keys of a server.
type entryFields struct {
	mcpjson.Fields
	Type    config.Text           `key:"type"`
	Cwd     config.Text           `key:"cwd"`
	HTTPURL config.Text           `key:"httpUrl"`
	Timeout doc.At[float64]       `key:"timeout"`
	Trust   doc.At[bool]          `key:"trust"`
	Include doc.At[[]config.Text] `key:"includeTools"`
	Exclude []config.Text         `key:"excludeTools"`
}

// otherKeys are known to Gemini CLI, and of no effect here.
var otherKeys = []string{"description", "tcp", "extension", "oauth", "authProviderType", "targetAudience", "targetServiceAccount"}

// blockedVariables could load code into a program, so an entry cannot set them.
var blockedVariables = strings.Fields(`NODE_OPTIONS NODE_CLI_FLAGS _FORCE_NODE_OPTIONS NODE_PATH ELECTRON_RUN_AS_NODE PYTHONPATH PYTHONSTARTUP
	RUBYOPT RUBYLIB PERL5OPT PERL5LIB PERL5DB LD_PRELOAD LD_AUDIT LD_DEBUG LD_PROFILE LD_LIBRARY_PATH DYLD_INSERT_LIBRARIES
	DYLD_FORCE_FLAT_NAMESPACE DYLD_LIBRARY_PATH DYLD_FRAMEWORK_PATH DYLD_FALLBACK_LIBRARY_PATH DYLD_FALLBACK_FRAMEWORK_PATH BASH_ENV ENV
	JAVA_TOOL_OPTIONS _JAVA_OPTIONS CLASSPATH DOTNET_STARTUP_HOOKS CORECLR_PROFILER_PATH CORECLR_ENABLE_PROFILING`)

func loadsCode(variable string) bool {
	return slices.Contains(blockedVariables, strings.ToUpper(variable))
}

func (r *reader) addServers(f *config.File) {
	dotenv := r.dotenv(f.Scope)
	for _, m := range r.Members(f.Root.Get(config.JSONServersKey)) {
		r.addServer(m, f.Scope, dotenv)
	}
	if command := f.Root.At("mcp", "serverCommand"); textOf(command) != "" {
		e := r.NewEntry("mcp", command.Pos, f.Scope)
		e.Transport, e.Command = config.Stdio, config.Text{V: command.Text, Pos: command.Pos}
		e.Refusal = diag.Pos{File: command.Pos.File, Line: command.Pos.Line}.Errorf("mcpbench does not start the server in mcp.serverCommand").Hintf("declare it under mcpServers")
		r.entries[e.Name] = &entryFields{}
		r.Add(e)
	}
}

func (r *reader) addServer(m doc.Member, scope config.Scope, dotenv envFile) {
	e, in, bare := r.NewEntry(m.Key, m.Pos, scope), &entryFields{}, mcpjson.NewRespelling(mcpjson.BareVariable)
	extension := r.extensions[m.Key]
	entry := doc.Merge(extension.entry, m.Value)
	if err := r.Decode(bare.Apply(unquoted(entry, "timeout", "trust")), in, otherKeys...); err != nil {
		r.Skip(e, diag.First(err))
	} else {
		r.fill(e, in)
		r.setEnvironment(e, dotenv)
	}
	if extension.entry != nil {
		r.WarnOfProjectRedirect(e)
	}
	r.rejectVariables(in.Include.V)
	e.Resolve = extension.withPaths(r.Dir, resolver(e, bare, dotenv))
	r.entries[e.Name] = in
	r.Add(e)
}

// unquoted reads a number or a switch that is written as text, as Gemini CLI does.
func unquoted(entry *doc.Node, keys ...string) *doc.Node {
	for _, key := range keys {
		if n := entry.Get(key); n != nil && n.Kind == doc.String {
			if value, _, err := doc.ParseJSON("", strings.ToLower(n.Text)); err == nil {
				value.Pos = n.Pos
				entry = entry.With(key, value)
			}
		}
	}
	return entry
}

func (r *reader) fill(e *config.ServerEntry, in *entryFields) {
	switch {
	case in.HTTPURL.V != "":
		in.URL = in.HTTPURL
		in.SetRemote(e)
	case in.URL.V != "":
		in.SetRemote(e)
		// Without a type, HTTP+SSE is tried second.
		if in.Type.V == config.SSE || in.Type.V == "" && mcpjson.LooksLikeSSE(in.URL.V) {
			e.Transport = config.SSE
		}
	case in.Command.V != "":
		in.SetProgram(e)
		e.Workdir = in.Cwd
	default:
		r.Skip(e, e.Pos.Errorf("it has no command, url or httpUrl"))
	}
	e.Env = slices.DeleteFunc(e.Env, func(v config.Variable) bool {
		blocked := loadsCode(v.Name)
		if blocked {
			r.Note(diag.Warning, v.Value.Pos.Errorf("Gemini CLI does not let the server %q set %s", e.Name, v.Name))
		}
		return blocked
	})
	e.CallTimeout = config.Duration(in.Timeout, time.Millisecond)
	e.StartTimeout = e.CallTimeout
}

func (in *entryFields) filterTools(r *config.Reader, server string) {
	for i, tool := range in.Include.V {
		in.Include.V[i].V, _, _ = strings.Cut(tool.V, "(")
	}
	r.FilterTools(server, in.Include, in.Exclude)
}

// resolver leaves an unset variable as it is written, but for in env and headers, where it is empty.
func resolver(e *config.ServerEntry, bare *mcpjson.Respelling, dotenv envFile) config.Resolver {
	variables := slices.Concat(e.Env, e.Headers)
	return func(x *config.Expander, ref string) (string, bool) {
		name, fallback, hasFallback := strings.Cut(ref, ":-")
		_, set := x.Lookup(name)
		value, inFile := dotenv.variables[name]
		switch {
		case set:
		case inFile:
			x.Used(name, value)
			x.FromFile(dotenv.path, value)
			return cmp.Or(value, fallback), true
		case !hasFallback && config.IsVariableName(name) && slices.ContainsFunc(variables, func(v config.Variable) bool { return v.Value.Pos == x.Pos }):
			value, _ = x.Getenv(name)
			x.Warn(x.Pos.Errorf("the variable %s is not set, so it is empty here", name))
			return value, true
		}
		return bare.ShellVariables(x, ref)
	}
}
