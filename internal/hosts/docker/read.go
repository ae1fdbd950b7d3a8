package docker

import (
	"cmp"
	"path"
	"strings"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
)

func read(r *config.Reader) {
	if r.Given == nil {
		return
	}
	root := r.Given.Root
	for _, m := range r.Members(root.Get("registry")) {
		r.Fail(addCatalogServer(r, m))
	}
	servers := root.Get("servers")
	if err := config.CheckServerCount(servers); err != nil || servers == nil {
		r.Fail(err)
		return
	}
	if version := root.Get("version"); version == nil || version.Text != "1" {
		r.Reject(cmp.Or(version, root).Pos.Errorf("a profile's version must be 1"))
	}
	for _, item := range servers.Items {
		r.Fail(addProfileServer(r, item))
	}
}

func addCatalogServer(r *config.Reader, m doc.Member) error {
	var d record
	if err := d.decode(m.Value); err != nil {
		return err
	}
	d.Name = m.Key
	r.Add(d.entry(r, m.Pos))
	return nil
}

func addProfileServer(r *config.Reader, item *doc.Node) error {
	var in struct {
		Image    config.Text           `key:"image"`
		Endpoint config.Text           `key:"endpoint"`
		Source   config.Text           `key:"source"`
		Tools    doc.At[[]config.Text] `key:"tools"`
	}
	if err := doc.DecodeKnown(item, &in); err != nil {
		return err
	}
	d := record{values: item.Get("config")}
	if err := d.decode(item.Get("snapshot").Get("server")); err != nil {
		return err
	}
	d.Image, d.remote.URL = cmp.Or(in.Image, d.Image), cmp.Or(d.remote.URL, in.Endpoint)
	if d.Name == "" {
		d.Name = path.Base(cmp.Or(in.Image, in.Source, in.Endpoint).V)
		d.Name = strings.FieldsFunc(d.Name+":server", func(c rune) bool { return strings.ContainsRune(":@?", c) })[0]
		r.Alert(diag.Warning, item.Pos.Errorf("this server has no snapshot, so its name is taken to be %q", d.Name).
			Hintf("export the profile again with docker mcp"))
	}
	if first := r.Entry(d.Name); first != nil {
		r.Reject(item.Pos.Errorf("the name %q is used twice", d.Name).Hintf("the first is at %s", first.Pos))
	}
	r.Add(d.entry(r, item.Pos))
	r.FilterTools(d.Name, in.Tools, nil)
	return nil
}
