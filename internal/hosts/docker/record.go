package docker

import (
	"cmp"
	"strings"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/sandbox"
)

// A record is a server of a catalog, or the snapshot of one in a profile.
type record struct {
	Name           string        `key:"name"`
	Prefix         string        `key:"prefix"`
	Type           config.Text   `key:"type"`
	Image          config.Text   `key:"image"`
	Command        []config.Text `key:"command"`
	Env            []*doc.Node   `key:"env"`
	Secrets        []*doc.Node   `key:"secrets"`
	Volumes        []config.Text `key:"volumes"`
	User           config.Text   `key:"user"`
	ExtraHosts     []string      `key:"extraHosts"`
	DisableNetwork bool          `key:"disableNetwork"`
	AllowHosts     *doc.Node     `key:"allowHosts"`
	SSEEndpoint    config.Text   `key:"sseEndpoint"`
	remote         struct {
		URL       config.Text          `key:"url"`
		Transport string               `key:"transport_type"`
		Headers   doc.Map[config.Text] `key:"headers"`
	}
	// values are those of the record's {{templates}}.
	values *doc.Node
}

func (d *record) decode(n *doc.Node) error {
	if err := doc.DecodeKnown(n, d); err != nil {
		return err
	}
	return doc.DecodeKnown(n.Get("remote"), &d.remote)
}

func (d *record) entry(r *config.Reader, pos diag.Pos) *config.ServerEntry {
	d.addPrefix(r)
	plain := map[string]string{}
	var secrets []string
	e := r.NewEntry(d.Name, pos, r.Given.Scope)
	for _, item := range d.Secrets {
		name := cmp.Or(item.Get("env"), item).Text
		secrets = append(secrets, name)
		e.Env = append(e.Env, config.Variable{Name: name, Value: config.Text{V: "${" + name + "}", Pos: item.Pos}})
	}
	for _, item := range d.Env {
		name, value := cmp.Or(item.Get("name"), item), cmp.Or(item.Get("value"), &doc.Node{})
		if filled := strings.Join(d.fillTemplates(r, config.Text{V: value.Text, Pos: value.Pos}), ","); filled != "" {
			plain[name.Text] = filled
			e.Env = append(e.Env, config.Variable{Name: name.Text, Value: config.Text{V: braced(filled), Pos: value.Pos}})
		}
	}
	e.Resolve = resolver(plain, secrets)
	switch {
	case d.remote.URL.Set() || d.SSEEndpoint.Set():
		e.Transport, e.URL, e.Env = config.HTTP, cmp.Or(d.remote.URL, d.SSEEndpoint), nil
		if d.remote.Transport == config.SSE || !d.remote.URL.Set() {
			e.Transport = config.SSE
		}
		for _, h := range d.remote.Headers {
			e.Headers = append(e.Headers, config.Variable{Name: h.Key, Value: config.Text{V: braced(h.V.V), Pos: h.V.Pos}})
		}
	case d.Image.Set():
		d.setContainer(r, e)
	default:
		e.Refusal = pos.Errorf("the server %q has neither an image nor a remote url", e.Name).
			Hintf("only the gateway can run it; stand in for it with a replay or a fake")
	}
	return e
}

// addPrefix puts the record's prefix before the names of its tools.
func (d *record) addPrefix(r *config.Reader) {
	if d.Prefix == "" {
		return
	}
	others := r.Model
	r.Model.Rewrite = &host.Rewrite{Name: func(server, tool string) string {
		if server == d.Name {
			return d.Prefix + "__" + tool
		}
		return others.FullName(server, tool)
	}}
}

func (d *record) setContainer(r *config.Reader, e *config.ServerEntry) {
	e.Image = d.Image
	e.Container = &sandbox.Container{Pos: e.Pos, Network: !d.DisableNetwork, Writable: true, Hosts: d.ExtraHosts, User: strings.Join(d.fillTemplates(r, d.User), "")}
	for _, arg := range d.Command {
		for _, filled := range d.fillTemplates(r, arg) {
			e.Args = append(e.Args, config.Text{V: braced(filled), Pos: arg.Pos})
		}
	}
	for _, volume := range d.Volumes {
		for _, filled := range d.fillTemplates(r, volume) {
			from, rest, _ := strings.Cut(filled, ":")
			to, mode, _ := strings.Cut(rest, ":")
			if to == "" {
				continue // a lone path is an anonymous volume, and the container can write there as it is
			}
			if !strings.Contains(from, "/") {
				r.Alert(diag.Warning, volume.Pos.Errorf("mcpbench does not mount the named volume %q", from))
				continue
			}
			e.Container.Mounts = append(e.Container.Mounts, sandbox.Mount{Pos: volume.Pos, From: from, To: to, Write: mode == "rw"})
		}
	}
	if d.AllowHosts != nil && !d.DisableNetwork {
		r.Note(diag.Warning, d.AllowHosts.Pos.Errorf("the gateway applies allowHosts only with --block-network, so the network of %q is open", e.Name))
	}
}
