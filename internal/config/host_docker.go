package config

import (
	"cmp"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/sandbox"
)

// The gateway keeps its profiles in a database, so only an exported file can be read.
var docker = &format{
	host: "docker", title: "Docker MCP Gateway", read: readDocker, asks: policy.Never,
	recognises: func(f *file) bool {
		servers := f.root.Get("servers")
		return f.root.Get("registry") != nil || servers != nil && servers.Kind == doc.List && cmp.Or(f.root.Get("version"), f.root.Get("id")) != nil
	},
}

// A dockerRecord is a server of a catalog, or the snapshot of one in a profile.
type dockerRecord struct {
	Name           string      `key:"name"`
	Type           text        `key:"type"`
	Image          text        `key:"image"`
	Command        []text      `key:"command"`
	Env            []*doc.Node `key:"env"`
	Secrets        []*doc.Node `key:"secrets"`
	Volumes        []text      `key:"volumes"`
	User           text        `key:"user"`
	DisableNetwork bool        `key:"disableNetwork"`
	AllowHosts     *doc.Node   `key:"allowHosts"`
	SSEEndpoint    text        `key:"sseEndpoint"`
	remote         struct {
		URL       text          `key:"url"`
		Transport string        `key:"transport_type"`
		Headers   doc.Map[text] `key:"headers"`
	}
	// config holds the values of the record's {{templates}}.
	config *doc.Node
}

func readDocker(r *reading) {
	if r.given == nil {
		return
	}
	root := r.given.root
	for _, m := range r.members(root.Get("registry")) {
		var record dockerRecord
		if record.decode(r, m.Value) {
			r.out.add(record.server(r, doc.Member{Key: m.Key, Pos: m.Pos}))
		}
	}
	servers := root.Get("servers")
	if servers == nil || r.tooMany(servers) {
		return
	}
	if version := root.Get("version"); version == nil || version.Text != "1" {
		r.reject(cmp.Or(version, root).Pos.Errorf("a profile's version must be 1"))
	}
	for _, item := range servers.Items {
		var entry struct {
			Image    text           `key:"image"`
			Endpoint text           `key:"endpoint"`
			Source   text           `key:"source"`
			Tools    doc.At[[]text] `key:"tools"`
		}
		record := dockerRecord{config: item.Get("config")}
		if r.fail(pick(item, &entry)) || !record.decode(r, item.Get("snapshot").Get("server")) {
			continue
		}
		record.Image, record.remote.URL = cmp.Or(entry.Image, record.Image), cmp.Or(record.remote.URL, entry.Endpoint)
		if record.Name == "" {
			record.Name = path.Base(cmp.Or(entry.Image, entry.Source, entry.Endpoint).V)
			record.Name = strings.FieldsFunc(record.Name+":server", func(c rune) bool { return strings.ContainsRune(":@?", c) })[0]
			r.alert(diag.Warning, item.Pos.Errorf("this server has no snapshot, so its name is taken to be %q", record.Name).
				Hintf("export the profile again with docker mcp"))
		}
		if twin := r.out.Server(record.Name); twin != nil {
			r.reject(item.Pos.Errorf("the name %q is used twice", record.Name).Hintf("the first is at %s", twin.Pos))
		}
		r.out.add(record.server(r, doc.Member{Key: record.Name, Pos: item.Pos}))
		r.filter(record.Name, entry.Tools, nil)
	}
}

func (d *dockerRecord) decode(r *reading, n *doc.Node) bool {
	return !r.fail(pick(n, d)) && !r.fail(pick(n.Get("remote"), &d.remote))
}

func (d *dockerRecord) server(r *reading, m doc.Member) *Server {
	d.Name = m.Key
	plain := map[string]string{}
	var secrets []string
	s := r.server(m.Key, m.Pos, r.given.scope, dockerDialect(plain, &secrets))
	for _, item := range d.Secrets {
		name := cmp.Or(item.Get("env"), item).Text
		secrets = append(secrets, name)
		s.env = append(s.env, variable{name: name, value: text{V: "${" + name + "}", Pos: item.Pos}})
	}
	for _, item := range d.Env {
		name, value := cmp.Or(item.Get("name"), item), cmp.Or(item.Get("value"), &doc.Node{})
		if filled := strings.Join(d.fill(r, text{V: value.Text, Pos: value.Pos}), ","); filled != "" {
			plain[name.Text] = filled
			s.env = append(s.env, variable{name: name.Text, value: text{V: braced(filled), Pos: value.Pos}})
		}
	}
	switch {
	case d.remote.URL.Set() || d.SSEEndpoint.Set():
		s.Transport, s.url, s.env = streamable, cmp.Or(d.remote.URL, d.SSEEndpoint), nil
		if d.remote.Transport == sse || !d.remote.URL.Set() {
			s.Transport = sse
		}
		for _, h := range d.remote.Headers {
			s.headers = append(s.headers, variable{name: h.Key, value: text{V: braced(h.V.V), Pos: h.V.Pos}})
		}
	case d.Image.Set():
		d.container(r, s)
	default:
		s.refusal = m.Pos.Errorf("the server %q has neither an image nor a remote url", m.Key).
			Hintf("only the gateway can run it; stand in for it with a replay or a fake")
	}
	return s
}

func (d *dockerRecord) container(r *reading, s *Server) {
	s.image = d.Image
	s.Container = &sandbox.Container{Pos: s.Pos, Network: !d.DisableNetwork, Writable: true, User: strings.Join(d.fill(r, d.User), "")}
	for _, arg := range d.Command {
		for _, filled := range d.fill(r, arg) {
			s.args = append(s.args, text{V: braced(filled), Pos: arg.Pos})
		}
	}
	for _, volume := range d.Volumes {
		for _, filled := range d.fill(r, volume) {
			from, rest, _ := strings.Cut(filled, ":")
			to, mode, _ := strings.Cut(rest, ":")
			if !strings.Contains(from, "/") {
				r.alert(diag.Warning, volume.Pos.Errorf("mcpbench does not mount the named volume %q", from))
				continue
			}
			s.Container.Mounts = append(s.Container.Mounts, sandbox.Mount{Pos: volume.Pos, From: from, To: cmp.Or(to, from), Write: mode == "rw"})
		}
	}
	if d.AllowHosts != nil && !d.DisableNetwork {
		r.find(diag.Warning, d.AllowHosts.Pos.Errorf("the gateway applies allowHosts only with --block-network, so the network of %q is open", s.Name))
	}
}

// fill gives the values of text with {{server.key|filter}} in it. A template
// that is the whole text may give several values, or none.
func (d *dockerRecord) fill(r *reading, t text) []string {
	var out strings.Builder
	for rest := t.V; rest != ""; {
		before, after, opened := strings.Cut(rest, "{{")
		template, after, closed := strings.Cut(after, "}}")
		if !opened || !closed {
			out.WriteString(rest)
			break
		}
		values := d.evaluate(template)
		if values == nil {
			r.find(diag.Warning, t.Pos.Errorf("the profile has no config for {{%s}}, so it is empty", template))
		}
		if t.V == "{{"+template+"}}" {
			return values
		}
		out.WriteString(before + strings.Join(values, ","))
		rest = after
	}
	return slices.DeleteFunc([]string{out.String()}, func(s string) bool { return s == "" })
}

func (d *dockerRecord) evaluate(template string) (values []string) {
	filters := strings.Split(template, "|")
	n := d.config
	for key := range strings.SplitSeq(strings.TrimPrefix(strings.TrimSpace(filters[0]), d.Name+"."), ".") {
		n = n.Get(key)
	}
	for _, item := range append([]*doc.Node{n}, cmp.Or(n, &doc.Node{}).Items...) {
		if item != nil && item.Text != "" {
			values = append(values, item.Text)
		}
	}
	for _, filter := range filters[1:] {
		switch name, argument, _ := strings.Cut(strings.TrimSpace(filter), ":"); {
		case name == "or" && values == nil && argument != "[]":
			values = []string{argument}
		case name == "volume":
			for i, v := range values {
				values[i] = v + ":" + v
			}
		}
	}
	return values
}

// braced rewrites $NAME as ${NAME}.
func braced(s string) string {
	return os.Expand(s, func(name string) string { return "${" + name + "}" })
}

// dockerDialect knows only a server's own variables. Its secrets, which the
// gateway keeps in a store, come from our environment under the same names.
func dockerDialect(plain map[string]string, secrets *[]string) dialect {
	return func(x *expander, name string) (string, bool) {
		if !slices.Contains(*secrets, name) {
			return plain[name], true
		}
		value, ok := x.getenv(name)
		if !ok {
			x.warn(x.pos.Errorf("the variable %s is not set, so that secret is <UNKNOWN>", name))
			return "<UNKNOWN>", true
		}
		x.secret(value)
		return value, true
	}
}
