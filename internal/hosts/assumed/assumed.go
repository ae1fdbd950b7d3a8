// Package assumed holds the hosts whose files mcpbench reads by their documentation,
// and whose behaviour it assumes. Each is one row of a table.
package assumed

import (
	"cmp"
	"slices"
	"time"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/hosts/internal/mcpjson"
	"github.com/mcpbench/mcpbench/internal/machine"
	"github.com/mcpbench/mcpbench/internal/policy"
)

// A dialect is how one host's file differs from the common JSON.
type dialect struct {
	name, title string
	projectFile string
	// userFile lies in userDir, and a file whose path ends in it is this host's.
	userDir  func(...string) string
	userFile string
	// The keys of an entry, if it has them: another name for url, and the lists
	// of the tools that are offered, hidden and called unasked.
	urlKey, offerKey, hideKey, approveKey string
	// timeoutUnit is zero if an entry has no timeout.
	timeoutUnit time.Duration
	// editor marks a host with ${env:NAME} in place of ${NAME}.
	editor bool
	// plainURL, if set, is the transport of an entry with a url and no type.
	plainURL string
	// otherKeys are known to the host, and of no effect here.
	otherKeys []string
	unread    []config.Unread
}

// The formats.
var (
	Kiro = format(dialect{
		name: "kiro", title: "Kiro", projectFile: ".kiro/settings/mcp.json", userDir: machine.Home, userFile: ".kiro/settings/mcp.json",
		hideKey: "disabledTools", approveKey: "autoApprove", timeoutUnit: time.Millisecond, otherKeys: []string{"oauth", "oauthScopes"},
		unread: []config.Unread{
			{Glob: ".kiro/agents", Keys: []string{config.JSONServersKey, "tools", "toolAliases", "allowedTools", "hooks"}},
			{Glob: ".kiro/hooks"},
		},
	})
	Roo = format(dialect{
		name: "roo", title: "Roo Code", projectFile: ".roo/mcp.json",
		userDir: editorStorage, userFile: "rooveterinaryinc.roo-cline/settings/mcp_settings.json",
		hideKey: "disabledTools", approveKey: "alwaysAllow", timeoutUnit: time.Second, editor: true, otherKeys: []string{"watchPaths"},
	})
	Cline = format(dialect{
		name: "cline", title: "Cline", userDir: clineStorage, userFile: "cline_mcp_settings.json",
		approveKey: "autoApprove", timeoutUnit: time.Second, editor: true, plainURL: config.SSE, otherKeys: []string{"transportType"},
	})
	Windsurf = format(dialect{
		name: "windsurf", title: "Windsurf", userDir: codeiumDir, userFile: "windsurf/mcp_config.json",
		urlKey: "serverUrl", hideKey: "disabledTools", editor: true,
	})
	Copilot = format(dialect{
		name: "copilot", title: "Copilot CLI", projectFile: ".github/mcp.json", userDir: machine.Home, userFile: ".copilot/mcp-config.json",
		offerKey: "tools", timeoutUnit: time.Millisecond,
		unread: []config.Unread{
			{Glob: ".github/agents", Keys: []string{"mcp-servers", "hooks"}},
			{Glob: ".github/extensions/*/extension.*"},
			{Glob: ".github/copilot/settings*.json", Keys: []string{"hooks", "enabledPlugins", "extraKnownMarketplaces"}},
		},
	})
)

func editorStorage(elem ...string) string {
	return machine.Join(machine.Config("Code", "User", "globalStorage"), elem...)
}

func clineStorage(elem ...string) string {
	return machine.Join(editorStorage("saoudrizwan.claude-dev", "settings"), elem...)
}

func codeiumDir(elem ...string) string { return machine.Join(machine.Home(".codeium"), elem...) }

func format(d dialect) *config.Format {
	return &config.Format{
		Host:        host.WithAssumedLimits(host.Host{Name: d.name, Title: d.title, Checked: "documentation", Assumed: true}),
		ProjectFile: d.projectFile,
		Unread:      d.unread,
		ServersKey:  config.JSONServersKey,
		EntryKeys:   append(d.ownKeys(), "disabled"),
		Recognise:   d.recognise,
		Read:        d.read,
		Asks:        policy.Always,
	}
}

func (d dialect) ownKeys() []string {
	return slices.DeleteFunc([]string{d.urlKey, d.offerKey, d.hideKey, d.approveKey}, func(key string) bool { return key == "" })
}

func (d dialect) recognise(f *config.File) config.Match {
	if f.Is(d.userFile) || f.Is("."+d.userFile) {
		return config.Declared
	}
	// The other keys are copied into any host's file, and must not approve a call there.
	key := cmp.Or(d.urlKey, d.offerKey)
	return config.Certain.If(key != "" && mcpjson.AnyEntryHas(f.Root.Get(config.JSONServersKey), key))
}

func (d dialect) read(r *config.Reader) {
	bare := mcpjson.NewRespelling(mcpjson.BareVariable)
	resolve, entries := bare.ShellVariables, map[string]*doc.Node{}
	if d.editor {
		resolve = mcpjson.EditorVariables(r, nil)
	}
	for _, f := range mcpjson.Files(r, d.userDir(d.userFile)) {
		table := &doc.Node{Kind: doc.Object}
		for _, m := range r.Members(f.Root.Get(config.JSONServersKey)) {
			m.Value = d.common(m.Value, bare)
			table.Members, entries[m.Key] = append(table.Members, m), m.Value
		}
		known := slices.Concat(r.Format.EntryKeys, d.otherKeys, []string{"timeout", "description"})
		mcpjson.Servers(r, f.Root.With(config.JSONServersKey, table), f.Scope, resolve, known...)
	}
	for _, e := range r.Entries {
		if err := d.addRules(r, e, entries[e.Name]); err != nil && !e.Skipped {
			r.Skip(e, diag.First(err))
		}
	}
}

// common returns an entry in the terms of the common JSON.
func (d dialect) common(entry *doc.Node, bare *mcpjson.Respelling) *doc.Node {
	if entry.Kind != doc.Object {
		return entry
	}
	if kind := entry.Get("type"); kind != nil && kind.Text == "local" {
		entry = entry.With("type", nil)
	} else if kind != nil && kind.Text == "streamableHttp" {
		entry = entry.With("type", &doc.Node{Kind: doc.String, Text: config.HTTP, Pos: kind.Pos})
	} else if kind == nil && d.plainURL != "" && !entry.Has("command") {
		entry = entry.With("type", doc.Str(d.plainURL))
	}
	if env := entry.Get("env"); env != nil && !d.editor {
		entry = entry.With("env", bare.Apply(env))
	}
	if d.urlKey != "" && entry.Has(d.urlKey) {
		entry = entry.With("url", entry.Get(d.urlKey))
	}
	return entry
}

func (d dialect) addRules(r *config.Reader, e *config.ServerEntry, entry *doc.Node) error {
	var in struct {
		Disabled doc.At[bool]          `key:"disabled"`
		Timeout  doc.At[float64]       `key:"timeout"`
		Offer    doc.At[[]config.Text] `key:"offer"`
		Hide     []config.Text         `key:"hide"`
		Approve  []config.Text         `key:"approve"`
	}
	rules := entry.Only("disabled", "timeout")
	for key, own := range map[string]string{"offer": d.offerKey, "hide": d.hideKey, "approve": d.approveKey} {
		if own != "" {
			rules = rules.With(key, entry.Get(own))
		}
	}
	if err := doc.Decode(rules, &in); err != nil {
		return err
	}
	if in.Disabled.V {
		e.Disable(in.Disabled.Pos, "disabled is true")
	}
	e.CallTimeout = config.Duration(in.Timeout, d.timeoutUnit)
	if slices.ContainsFunc(in.Offer.V, func(tool config.Text) bool { return tool.V == "*" }) {
		in.Offer = doc.At[[]config.Text]{}
	}
	r.FilterTools(e.Name, in.Offer, in.Hide)
	layer := policy.Layer{Name: d.title, Server: e.Name}
	for _, tool := range in.Approve {
		p := policy.Exact(tool.Pos, e.Name, tool.V)
		if tool.V == "*" {
			p = policy.Exact(tool.Pos, e.Name, "")
		}
		if tool.V != "" {
			layer.Prompts = append(layer.Prompts, policy.RankedRule(p, policy.Auto, d.title+": "+d.approveKey+" has "+tool.V))
		}
	}
	r.Layers = append(r.Layers, layer)
	return nil
}
