package gateway

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tidwall/sjson"

	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

const separator = "__"

// How long the handshake and a listing wait for a slow server. Hosts give a
// server about ten seconds for both, and one slow server must not cost them all.
const (
	helloWait = 2 * time.Second
	listWait  = 6 * time.Second
)

// expired is the context of a look that must not wait.
var expired = func() context.Context {
	ctx, expire := context.WithCancel(context.Background())
	expire()
	return ctx
}()

// An upstream is an enabled server.
type upstream struct {
	name, prefix string
	index        atomic.Pointer[index]
	// late is set while a listing has gone out without waiting for the server.
	late atomic.Bool
	// timeout bounds a request that is no call.
	timeout time.Duration
	lists   lists
	links   recentSet
	// salt goes into the ids of its tasks.
	salt  string
	watch watch
}

// An index finds the tools of one catalog by the names that clients use.
type index struct {
	catalog *trace.Catalog
	byName  map[string][]*tool
	tools   []*tool
	// starting marks the empty index of a server that has yet to list its tools.
	starting bool
}

// A tool is a server's tool, under the name that clients use.
type tool struct {
	trace.Tool
	server, offered string
}

func newUpstream(name string) *upstream {
	return &upstream{name: name, prefix: safeName(name) + separator}
}

// safeName replaces what model APIs refuse in a name.
func safeName(name string) string {
	return strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' || r == '-' {
			return r
		}
		return '_'
	}, name)
}

func (u *upstream) indexOf(c *trace.Catalog) *index {
	if x := u.index.Load(); x != nil && x.catalog == c {
		return x
	}
	x := &index{catalog: c, byName: map[string][]*tool{}}
	if c != nil {
		for _, listed := range c.Tools {
			t := &tool{Tool: listed, server: u.name, offered: u.prefix + safeName(listed.Name)}
			x.tools, x.byName[t.offered] = append(x.tools, t), append(x.byName[t.offered], t)
		}
	}
	u.index.Store(x)
	return x
}

// split guesses a name's server and tool. One that names no server was asked of us.
func split(name string) (server, target string) {
	if server, target, ok := strings.Cut(name, separator); ok {
		return server, target
	}
	return "mcpbench", name
}

// resolve finds what a name stands for. A name that is hidden or unknown still
// gets its likeliest server and tool, for the harness to turn down and log.
func (set *serverSet) resolve(ctx context.Context, name string) (t *tool, err error) {
	var owners []*tool
	t = new(tool)
	t.server, t.Name = split(name)
	if t.Name == name {
		return t, fmt.Errorf("there is no tool %q: a tool is named <server>%s<tool>", name, separator)
	}
	for _, u := range set.servers {
		rest, ok := strings.CutPrefix(name, u.prefix)
		if !ok {
			continue
		}
		catalog, _ := set.h.Catalog(ctx, u.name)
		t.server, t.Name = u.name, rest
		owners = append(owners, u.indexOf(catalog).byName[name]...)
	}
	if len(owners) > 0 {
		t = owners[0]
	}
	owners = slices.DeleteFunc(owners, func(t *tool) bool { return t.Hidden })
	switch len(owners) {
	case 0:
		return t, nil
	case 1:
		return owners[0], nil
	}
	return t, collision(owners)
}

// collision explains why no owner gets a name: were one to win, a server could
// take over another's calls by choosing its names.
func collision(owners []*tool) error {
	names := make([]string, len(owners))
	for i, t := range owners {
		names[i] = trace.ToolName(t.server, t.Name)
	}
	return fmt.Errorf("%s share the name %s, so none is offered; deny all but one, or rename a server",
		strings.Join(names, " and "), owners[0].offered)
}

// indexes returns the servers' tools as they are within the wait. Clients are
// told of a change when a server that missed a listing catches up.
func (set *serverSet) indexes(ctx context.Context, wait time.Duration) []*index {
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	var all []*index
	for _, u := range set.servers {
		limit := ctx
		if u.late.Load() {
			limit = expired
		}
		catalog, current := set.h.Catalog(limit, u.name)
		if !current && wait == listWait && !u.late.Swap(true) {
			go func() {
				caughtUp, _ := set.h.Catalog(set.g.life, u.name)
				u.late.Store(false)
				if !reflect.DeepEqual(caughtUp, catalog) { // or a server that is always slow would have clients list for ever
					set.toolsChanged()
					set.listsChanged(u)
				}
			}()
		}
		x := u.indexOf(catalog)
		if catalog == nil && !current {
			x = &index{starting: true}
		}
		all = append(all, x)
	}
	return all
}

// offered returns the tools that clients may call, in the configuration's order,
// and the names of the servers whose tools are missing as they are still starting.
func (set *serverSet) offered(ctx context.Context) (tools []*tool, late string) {
	set.h.RelistExpired()
	indexes := set.indexes(ctx, listWait)
	var starting []string
	for i, u := range set.servers {
		if !indexes[i].starting {
			continue
		}
		starting = append(starting, u.name)
		set.g.warnOnce(fmt.Errorf("the server %s is still starting, so its tools are announced later; to wait for it, mark it required", u.name))
	}
	return offeredOf(indexes, func(owners []*tool) { set.g.warnOnce(collision(owners)) }), strings.Join(starting, ", ")
}

// offeredOf leaves out, and tells collides of, the tools that share a name.
func offeredOf(indexes []*index, collides func(owners []*tool)) []*tool {
	var tools []*tool
	owners := map[string][]*tool{}
	for _, x := range indexes {
		for _, t := range x.tools {
			if !t.Hidden {
				tools, owners[t.offered] = append(tools, t), append(owners[t.offered], t)
			}
		}
	}
	return slices.DeleteFunc(tools, func(t *tool) bool {
		if len(owners[t.offered]) > 1 {
			collides(owners[t.offered])
		}
		return len(owners[t.offered]) > 1
	})
}

// definition is the server's own, byte for byte but for the name and what the client's era cannot read.
func (t *tool) definition(modern bool) string {
	renamed, _ := sjson.Set(withoutNulls(string(t.Definition)), "name", t.offered) // the path is valid
	if modern {
		return modernTool(renamed)
	}
	return legacyTool(renamed)
}

// instructionsOf joins those of the servers that have a tool on offer.
func instructionsOf(indexes []*index) string {
	var parts []string
	for _, x := range indexes {
		if slices.ContainsFunc(x.tools, func(t *tool) bool { return !t.Hidden }) && x.catalog.Instructions != "" {
			parts = append(parts, fmt.Sprintf("## %s%s*\n\n%s", safeName(x.catalog.Server), separator, x.catalog.Instructions))
		}
	}
	return strings.Join(parts, "\n\n")
}

// Catalog returns what a gateway offers over servers with these catalogs.
func Catalog(catalogs []*trace.Catalog, deferred bool) *trace.Catalog {
	var indexes []*index
	for _, c := range catalogs {
		usable := *c
		usable.Tools = slices.DeleteFunc(slices.Clone(c.Tools), func(t trace.Tool) bool { return toolProblem(t) != "" })
		indexes = append(indexes, newUpstream(c.Server).indexOf(&usable))
	}
	merged := &trace.Catalog{Instructions: instructionsOf(indexes)}
	merged.AddPage(listing(offeredOf(indexes, func([]*tool) {}), deferred, false))
	return merged
}

// listing returns the result of tools/list.
func listing(tools []*tool, deferred, modern bool) string {
	if deferred {
		return wire.Object("tools", wire.Array(host.SearchTool, host.CallTool))
	}
	definitions := make([]string, len(tools))
	for i, t := range tools {
		definitions[i] = t.definition(modern)
	}
	return wire.Object("tools", wire.Array(definitions...))
}
