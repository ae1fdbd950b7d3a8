package lock

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/internal/words"
)

// Text returns the lock as its file holds it.
func (l *Lock) Text() string {
	lists, setups := mapping(), &doc.Node{Kind: doc.List}
	for _, s := range l.Setups {
		setups.Items = append(setups.Items, s.node(l, lists))
	}
	slices.SortFunc(lists.Members, func(a, b doc.Member) int { return strings.Compare(a.Key, b.Key) })
	root := mapping()
	set(root, "format", doc.Str(formatName))
	set(root, "version", doc.Num(formatVersion))
	set(root, "setups", setups)
	setUnlessEmpty(root, "unread", l.unreadNode())
	set(root, "tool_lists", lists)
	return heading + root.YAML()
}

func (s *Setup) node(l *Lock, lists *doc.Node) *doc.Node {
	servers, profiles := mapping(), mapping()
	for _, server := range s.Servers {
		set(servers, server.Name, server.node(lists))
	}
	for _, p := range s.Profiles {
		set(profiles, p.Name, p.node())
	}
	n := mapping()
	set(n, "file", doc.Str(s.File))
	set(n, "host", doc.Str(s.Host.Name))
	set(n, "servers", servers)
	set(n, "profiles", profiles)
	setUnlessEmpty(n, "redact", doc.StrList(s.Redact))
	settings := map[bool][]string{}
	for _, setting := range s.Settings {
		if file := l.relative(setting.Pos.File); file != s.File {
			setting.Text += byWord + file
		}
		settings[setting.Restricts] = append(settings[setting.Restricts], setting.Text)
	}
	setUnlessEmpty(n, "restricts", doc.StrList(settings[true]))
	setUnlessEmpty(n, "permits", doc.StrList(settings[false]))
	cuts := mapping()
	for _, key := range s.cutKeys() {
		set(cuts, key, doc.Num(s.Cuts[key]))
	}
	setUnlessEmpty(n, "result_cuts", cuts)
	return n
}

// node adds the server's tools to lists, unless another setup's server has the same.
func (s *Server) node(lists *doc.Node) *doc.Node {
	n, reach := mapping(), mapping()
	for _, v := range s.Reach {
		set(reach, v.Key, doc.Str(v.Text))
	}
	setUnlessEmpty(n, "reach", reach)
	if s.Off {
		set(n, "turned_off", doc.Boolean(true))
	}
	if s.Required {
		set(n, "required", doc.Boolean(true))
	}
	set(n, "start_timeout", doc.Str(words.Duration(s.StartTimeout)))
	set(n, "call_timeout", doc.Str(words.Duration(s.CallTimeout)))
	if s.IdleTimeout > 0 {
		set(n, "idle_timeout", doc.Str(words.Duration(s.IdleTimeout)))
	}
	if s.Catalog == nil {
		return n
	}
	list, name := listNode(s.Catalog), s.Name
	s.Others.addTo(list)
	for i := 2; lists.Has(name) && string(lists.Get(name).JSON()) != string(list.JSON()); i++ {
		name = fmt.Sprintf("%s (%d)", s.Name, i)
	}
	if !lists.Has(name) {
		set(lists, name, list)
	}
	set(n, "tool_list", doc.Str(name))
	return n
}

func listNode(c *trace.Catalog) *doc.Node {
	n, tools := mapping(), mapping()
	if c.Instructions != "" {
		set(n, "instructions", doc.Str(c.Instructions))
	}
	for _, tool := range c.Tools {
		set(tools, tool.Name, definitionNode("name", tool.Definition))
	}
	set(n, "tools", tools)
	repeated := &doc.Node{Kind: doc.List}
	for _, tool := range c.Repeated {
		repeated.Items = append(repeated.Items, doc.Str(string(tool.Definition)))
	}
	setUnlessEmpty(n, "repeated", repeated)
	return n
}

// definitionNode returns a definition without the member that names it or, if
// YAML cannot hold it, as JSON text.
func definitionNode(nameKey string, definition []byte) *doc.Node {
	// The lock's own nesting counts towards the limit on depth.
	const before, after = `{"":{"":{"":{"":`, "}}}}"
	nested, _, err := doc.ParseJSON("", before+string(definition)+after)
	if err == nil {
		var again *doc.Node
		again, err = doc.ParseYAML("", nested.YAML())
		if err == nil && string(again.JSON()) == string(nested.JSON()) {
			return nested.Get("").Get("").Get("").Get("").With(nameKey, nil)
		}
	}
	return doc.Str(gjson.GetBytes(definition, "@ugly").Raw)
}

// definitionOf undoes definitionNode.
func definitionOf(nameKey, name string, n *doc.Node) []byte {
	if n.Kind == doc.String {
		return []byte(n.Text)
	}
	named := &doc.Node{Kind: doc.Object, Members: slices.Concat([]doc.Member{{Key: nameKey, Value: doc.Str(name)}}, n.Members)}
	return named.JSON()
}

func (p *Profile) node() *doc.Node {
	n, tools := mapping(), mapping()
	var ofServer *doc.Node
	for i, d := range p.Decisions {
		if i == 0 || d.Server != p.Decisions[i-1].Server {
			ofServer = mapping()
			set(tools, d.Server, ofServer)
		}
		text := actionWords[d.Action]
		if d.By != "" {
			text += byWord + d.By
		}
		set(ofServer, d.Tool, doc.Str(text))
	}
	set(n, "tools", tools)
	rates, limits := &doc.Node{Kind: doc.List}, mapping()
	for _, rate := range slices.SortedFunc(slices.Values(p.Limits.Rates), func(a, b policy.Rate) int { return strings.Compare(rateText(a), rateText(b)) }) {
		rates.Items = append(rates.Items,
			mapping().With("match", doc.Str(rate.Pattern.String())).With("calls", doc.Num(rate.Calls)).With("per", doc.Str(words.Duration(rate.Per))))
	}
	if p.Limits.ResultTokens > 0 {
		set(limits, "result", doc.Num(p.Limits.ResultTokens))
	}
	if p.Limits.SessionTokens > 0 {
		set(limits, "session", doc.Num(p.Limits.SessionTokens))
	}
	setUnlessEmpty(n, "rate_limits", rates)
	setUnlessEmpty(n, "token_limits", limits)
	return n
}

func rateText(r policy.Rate) string {
	return fmt.Sprintf("%s, %d calls in %s", r.Pattern, r.Calls, words.Duration(r.Per))
}

func mapping() *doc.Node { return &doc.Node{Kind: doc.Object} }

// set adds a key that the mapping lacks, without the copy that With makes.
func set(n *doc.Node, key string, value *doc.Node) {
	n.Members = append(n.Members, doc.Member{Key: key, Value: value})
}

func setUnlessEmpty(n *doc.Node, key string, value *doc.Node) {
	if len(value.Items)+len(value.Members) > 0 {
		set(n, key, value)
	}
}
