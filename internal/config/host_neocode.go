package config

import (
	"os"
	"strings"
	"time"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/policy"
)

var neocode = &format{
	host: "neocode", title: "NeoCode", read: readNeoCode, asks: policy.Always,
	recognises: func(f *file) bool { return f.is(".neocode/config.yaml") || f.root.Get("tools").Get("mcp") != nil },
}

type neocodeMCP struct {
	Servers  []neocodeServer `key:"servers"`
	Exposure struct {
		Allowlist doc.At[[]text] `key:"allowlist"`
		Denylist  []text         `key:"denylist"`
		Agents    []neocodeAgent `key:"agents"`
	} `key:"exposure"`
}

type neocodeServer struct {
	Pos     diag.Pos
	ID      text         `key:"id"`
	Enabled doc.At[bool] `key:"enabled"`
	Source  text         `key:"source"`
	Version text         `key:"version"`
	Stdio   struct {
		Command        text        `key:"command"`
		Args           []text      `key:"args"`
		Workdir        text        `key:"workdir"`
		StartTimeout   doc.At[int] `key:"start_timeout_sec"`
		CallTimeout    doc.At[int] `key:"call_timeout_sec"`
		RestartBackoff doc.At[int] `key:"restart_backoff_sec"`
	} `key:"stdio"`
	Env []struct {
		Pos      diag.Pos
		Name     string `key:"name"`
		Value    text   `key:"value"`
		ValueEnv text   `key:"value_env"`
	} `key:"env"`
}

type neocodeAgent struct {
	Pos       diag.Pos
	Agent     string         `key:"agent"`
	Allowlist doc.At[[]text] `key:"allowlist"`
}

var neocodeSpelling = &policy.Spelling{Separator: ".", Fold: neocodeName}

func neocodeName(s string) string { return strings.ToLower(strings.TrimSpace(s)) }

func readNeoCode(r *reading) {
	f := r.given
	if f == nil {
		f = r.other(userPath(os.UserHomeDir, ".neocode", "config.yaml"), User)
	}
	if f == nil {
		return
	}
	if stray := f.root.Get("mcp"); stray != nil {
		r.reject(stray.Pos.Errorf("NeoCode rejects the key \"mcp\" at the top of its file").Hintf("put it under tools"))
	}
	var mcp neocodeMCP
	if n := f.root.Get("tools").Get("mcp"); n == nil || r.tooMany(n.Get("servers")) || r.fail(doc.Decode(withoutNulls(n), &mcp)) {
		return
	}
	for _, entry := range mcp.Servers {
		s := r.server(neocodeName(entry.ID.V), entry.Pos, f.scope, nil)
		if s.Name == "" {
			r.reject(entry.Pos.Errorf("a server needs an id"))
		} else if twin := r.out.Server(s.Name); twin != nil {
			r.reject(entry.ID.Pos.Errorf("the id %q is used twice", s.Name).Hintf("the first is at %s; case does not count", twin.Pos))
		}
		entry.fill(r, s)
		r.out.add(s)
	}

	exposure := mcp.Exposure
	rules := policy.Rules{Allow: neocodePatterns(r, exposure.Allowlist), Deny: neocodePatterns(r, doc.At[[]text]{V: exposure.Denylist}).V}
	r.out.layers = append(r.out.layers, policy.Layer{Name: "NeoCode's exposure", Rules: rules})
	if rules.Allow.Set() || len(exposure.Agents) > 0 {
		r.find(diag.Info, f.root.Get("tools").Get("mcp").Get("exposure").Pos.
			Errorf("NeoCode itself lets a tool that an allowlist hides be called by name; mcpbench does not").
			Hintf("put what must never run in the denylist"))
	}
	readNeoCodeAgents(r, exposure.Agents)
}

func (e *neocodeServer) fill(r *reading, s *Server) {
	if source := neocodeName(e.Source.V); source != "" && source != stdio {
		r.reject(e.Source.Pos.Errorf("the source %q is not supported", e.Source.V).Hintf("NeoCode starts only stdio servers"))
	}
	s.note("version", e.Version.V, e.Version.Pos)
	s.command, s.args, s.workdir = trimmed(e.Stdio.Command), e.Stdio.Args, trimmed(e.Stdio.Workdir)
	seconds := func(n doc.At[int]) doc.At[time.Duration] {
		return times(doc.At[float64]{V: float64(n.V), Pos: n.Pos}, time.Second)
	}
	s.setTime(&s.StartTimeout, "start_timeout", seconds(e.Stdio.StartTimeout))
	s.setTime(&s.CallTimeout, "call_timeout", seconds(e.Stdio.CallTimeout))
	s.setTime(&s.RestartBackoff, "restart_backoff", seconds(e.Stdio.RestartBackoff))

	var bad []*diag.Diagnostic
	if s.command.V == "" {
		bad = append(bad, e.Pos.Errorf("the server %q has no stdio.command", s.Name))
	}
	for _, item := range e.Env {
		name, value, from := strings.TrimSpace(item.Name), trimmed(item.Value), trimmed(item.ValueEnv)
		switch {
		case name == "":
			bad = append(bad, item.Pos.Errorf("an item of env needs a name"))
		case (value.V == "") == (from.V == ""):
			bad = append(bad, item.Pos.Errorf("%s needs exactly one of value and value_env", name))
		case from.V != "":
			s.env = append(s.env, variable{name: name, value: text{Pos: from.Pos}, from: from.V})
		default:
			s.env = append(s.env, variable{name: name, value: value})
		}
	}
	switch {
	case e.Enabled.V:
		r.reject(bad...)
		e.noteLaxness(r, s)
	case e.Enabled.Set():
		s.disable(e.Enabled.Pos, "enabled is false")
	default:
		s.disable(e.Pos, "enabled is not set")
		r.alert(diag.Warning, e.Pos.Errorf("NeoCode skips the server %q, as it does not say enabled: true", s.Name))
	}
	if len(bad) > 0 {
		s.refusal = bad[0]
	}
}

func (e *neocodeServer) noteLaxness(r *reading, s *Server) {
	if e.Stdio.StartTimeout.Set() {
		r.find(diag.Info, e.Stdio.StartTimeout.Pos.
			Errorf("NeoCode itself applies start_timeout_sec only to spawning the process; mcpbench applies it to the whole start"))
	}
	if strings.Contains(s.Name, ".") {
		r.find(diag.Warning, e.ID.Pos.Errorf("NeoCode itself lists the tools of an id with a dot, but cannot call them"))
	}
}

func readNeoCodeAgents(r *reading, agents []neocodeAgent) {
	r.out.strangers = &policy.Layer{Name: "an agent without a rule"}
	for _, rule := range agents {
		name := neocodeName(rule.Agent)
		switch {
		case name == "":
			r.reject(rule.Pos.Errorf("a rule needs the name of its agent"))
		case named(r.out.agents, name) != nil:
			r.reject(rule.Pos.Errorf("the agent %q has two rules", name))
		case name == Default:
			r.find(diag.Warning, rule.Pos.Errorf("NeoCode itself does not apply the rule for the agent \"default\" to its main agent; mcpbench does").
				Hintf("use exposure.allowlist or denylist to limit the main agent"))
		}
		layer := policy.Layer{Name: "agent " + name, Rules: policy.Rules{Allow: neocodePatterns(r, rule.Allowlist)}}
		r.out.agents = append(r.out.agents, doc.Entry[policy.Layer]{Key: name, Pos: rule.Pos, V: layer})
		r.out.strangers.Allow.Pos = agents[0].Pos
	}
}

// neocodePatterns returns a list that is not Set if it is empty: to NeoCode
// an empty allowlist is no limit.
func neocodePatterns(r *reading, list doc.At[[]text]) (patterns doc.At[[]policy.Pattern]) {
	for _, item := range list.V {
		if glob := neocodeName(item.V); glob != "" {
			p := neocodeSpelling.Pattern(item.Pos, item.V, "mcp."+strings.TrimPrefix(glob, "mcp."))
			r.unmatched(p, true)
			patterns.V, patterns.Pos = append(patterns.V, p), list.Pos
		}
	}
	return patterns
}

func trimmed(t text) text { return text{V: strings.TrimSpace(t.V), Pos: t.Pos} }

// withoutNulls copies a tree, leaving out each key that has no value.
func withoutNulls(n *doc.Node) *doc.Node {
	out := *n
	out.Items, out.Members = nil, nil
	for _, item := range n.Items {
		out.Items = append(out.Items, withoutNulls(item))
	}
	for _, m := range n.Members {
		if m.Value.Kind != doc.Null {
			out.Members = append(out.Members, doc.Member{Key: m.Key, Pos: m.Pos, Value: withoutNulls(m.Value)})
		}
	}
	return &out
}
