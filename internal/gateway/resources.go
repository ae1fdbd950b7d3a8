package gateway

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/mcpbench/mcpbench/internal/harness"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/ordered"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// A resource keeps its URI, which a server's texts may name. Only where another
// server has a claim to the same URI is it offered with its server's name in
// front, so that no server can take over another's reads.

const ownScheme = "mcpbench://"

// qualified returns the URI that can only mean this server's resource.
func (u *upstream) qualified(uri string) string {
	return ownScheme + "server/" + url.PathEscape(u.name) + "/" + uri
}

// claims is the latest resources and templates of each server. They hold while
// it is down, or another could take them over.
type claims struct{ listed, templates []*list }

func (set *serverSet) claims(ctx context.Context, fresh bool) (c claims) {
	set.listAll(ctx, resources, fresh)
	set.listAll(ctx, templates, fresh)
	for _, u := range set.servers {
		if l := u.lists.latest(resources); l != nil {
			c.listed = append(c.listed, l)
		}
		if l := u.lists.latest(templates); l != nil {
			c.templates = append(c.templates, l)
		}
	}
	return c
}

// owners returns the servers that list a URI, link to it, or have a template that it may fit.
func (c claims) owners(uri string) (owners []*upstream) {
	for _, l := range c.listed {
		if l.has[uri] || l.server.links.has(uri) {
			owners = append(owners, l.server)
		}
	}
	for _, l := range c.templates {
		fits := func(start string) bool { return strings.HasPrefix(uri, start) }
		if !slices.Contains(owners, l.server) && slices.ContainsFunc(l.starts, fits) {
			owners = append(owners, l.server)
		}
	}
	return owners
}

// offered returns the URI by which a client knows a resource of u.
func (c claims) offered(u *upstream, uri string) string {
	contested := slices.ContainsFunc(c.owners(uri), func(owner *upstream) bool { return owner != u })
	if contested || strings.HasPrefix(uri, ownScheme) {
		return u.qualified(uri)
	}
	return uri
}

func (r *request) listResources(ctx context.Context) {
	c, kind := r.set.claims(ctx, true), resources
	if r.Method == templates.Method {
		kind = templates
	}
	r.succeedWithList(kind, r.set.listAll(ctx, kind, false), func(l *list, uri string) string { return c.offered(l.server, uri) })
}

// findResource returns the server of a URI or a template, and its own form of it.
func (set *serverSet) findResource(ctx context.Context, offered string) (owner *upstream, uri string, err error) {
	owners, uri := set.ownersOf(ctx, offered)
	switch {
	case len(owners) > 1:
		choices := make([]string, len(owners))
		for i, u := range owners {
			choices[i] = u.qualified(uri)
		}
		return nil, "", fmt.Errorf("several servers may have that resource; use %s", strings.Join(choices, " or "))
	case len(owners) == 0 || set.h.Session(ctx, owners[0].name) == nil:
		return nil, "", fmt.Errorf("no server that is up offers the resource %q", offered)
	}
	return owners[0], uri, nil
}

func (set *serverSet) ownersOf(ctx context.Context, offered string) (owners []*upstream, uri string) {
	if strings.HasPrefix(offered, ownScheme) {
		for _, u := range set.servers {
			if uri, ok := strings.CutPrefix(offered, u.qualified("")); ok {
				return []*upstream{u}, uri
			}
		}
		return nil, ""
	}
	set.indexes(ctx, listWait)
	// A server that is down or hidden may have resources too.
	possible := slices.DeleteFunc(slices.Clone(set.servers), func(u *upstream) bool {
		session := set.h.Session(expired, u.name)
		return session != nil && !resources.IsOffered(session.Info.Capabilities)
	})
	if len(possible) <= 1 {
		return possible, offered
	}
	c := set.claims(ctx, false)
	if len(c.owners(offered)) == 0 || len(c.unknown(offered)) > 0 {
		c = set.claims(ctx, true)
	}
	return ordered.Distinct(c.owners(offered), c.unknown(offered)), offered
}

// unknown returns the servers that may have a URI which none has named, as they have failed to list theirs.
func (c claims) unknown(uri string) (servers []*upstream) {
	if len(claims{listed: c.listed}.owners(uri)) > 0 {
		return nil
	}
	for _, l := range c.listed {
		if l.unknown {
			servers = append(servers, l.server)
		}
	}
	return servers
}

func (k *call) readResource(ctx context.Context) {
	set := k.first.set
	u, uri, err := set.findResource(ctx, k.name)
	if err != nil {
		k.first.logRefusal("mcpbench", k.name, err.Error())
		k.first.fail(mcp.INVALID_PARAMS, err.Error())
		return
	}
	done := k.send(ctx, harness.Request{Server: u.name, Method: trace.ReadResource, Target: uri})
	done.Result = set.offerLinks(ctx, u, done.Result, "contents")
	k.finish(&done)
}

// offerLinks makes each URI in a member of u's result one that the client can read.
func (set *serverSet) offerLinks(ctx context.Context, u *upstream, result, member string) string {
	if len(set.servers) == 1 || !strings.Contains(result, `"uri"`) {
		return result
	}
	claimed := sync.OnceValue(func() claims { return set.claims(ctx, false) })
	var items []string
	changed := false
	for _, item := range gjson.Get(result, member).Array() {
		for _, path := range []string{"uri", "resource.uri", "content.uri", "content.resource.uri"} {
			uri := gjson.Get(item.Raw, path).Str
			if uri == "" {
				continue
			}
			if offered := claimed().offered(u, uri); offered != uri {
				item.Raw, _ = sjson.Set(item.Raw, path, offered) // the path is valid
				changed = true
			} else {
				u.links.add(strings.Clone(uri))
			}
		}
		items = append(items, item.Raw)
	}
	if changed {
		result, _ = sjson.SetRaw(result, member, wire.Array(items...))
	}
	return result
}
