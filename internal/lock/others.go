package lock

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/mcpbench/mcpbench/internal/canon"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/mcp/client"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// Others are a server's prompts, resources and resource templates: by kind, the
// JSON of each entry under its name or URI. A kind that is absent is not held.
//
// They are held only for a server that asks for it. Another's resources are often
// its user's files, which differ by machine and do not belong in a repository.
type Others map[client.ListKind]map[string]string

// otherKeys are the keys of the kinds in the file.
var otherKeys = map[client.ListKind]string{client.Prompts: "prompts", client.Resources: "resources", client.Templates: "resource_templates"}

// listOthers lists again the kinds that are held, or says why it cannot.
func (s *Server) listOthers(ctx context.Context, session *client.Session, c *cleaner) (obstacle string) {
	if session == nil {
		return "it ended before its prompts and resources were listed"
	}
	o, now := s.Others, Others{}
	for _, kind := range client.ListKinds {
		if o[kind] == nil {
			continue
		}
		entries, err := session.List(ctx, kind, s.StartTimeout)
		if err != nil {
			return fmt.Sprintf("listing the %ss failed: %v", kind.Noun, err)
		}
		now[kind] = map[string]string{}
		for _, entry := range entries {
			said := entry.Raw
			for _, volatile := range []string{"size", "annotations.lastModified"} {
				said, _ = sjson.Delete(said, volatile) // the path is valid
			}
			keyOf := func(json string) string { return gjson.Get(json, kind.Key).Str }
			text := c.clean(said, cmp.Or(o[kind][keyOf(said)], o[kind][keyOf(c.clean(said, ""))]))
			now[kind][keyOf(text)] = string(definitionOf(kind.Key, keyOf(text), definitionNode(kind.Key, []byte(text))))
		}
	}
	s.Others = now
	return ""
}

// holdOthers is List, which also begins to hold the others of each server that opts.Whole chooses.
func (l *Lock) holdOthers(ctx context.Context, opts ListOptions) error {
	var begun []*Server
	for _, s := range l.Setups {
		for _, server := range s.Servers {
			if len(server.Others) == 0 && opts.Whole != nil && opts.Whole(s, server.Name) {
				server.Others, begun = Others{client.Prompts: {}, client.Resources: {}, client.Templates: {}}, append(begun, server)
			}
		}
	}
	if err := l.List(ctx, opts); err != nil {
		return err
	}
	// Resources that differ from one start to the next could never be as locked.
	first := map[*Server]map[string]string{}
	for _, server := range begun {
		if server.Unlisted != "" {
			server.Others = nil
		} else if len(server.Others[client.Resources]) > 0 {
			first[server] = server.Others[client.Resources]
		}
	}
	if len(first) == 0 {
		return nil
	}
	opts.Only = func(s *Setup, server string) bool { return first[s.Server(server)] != nil }
	err := l.List(ctx, opts)
	for server, resources := range first {
		if !maps.Equal(resources, server.Others[client.Resources]) {
			delete(server.Others, client.Resources)
		}
	}
	return err
}

func (o Others) addTo(list *doc.Node) {
	for _, kind := range client.ListKinds {
		if o[kind] == nil {
			continue
		}
		entries := mapping()
		for _, key := range slices.Sorted(maps.Keys(o[kind])) {
			set(entries, key, definitionNode(kind.Key, []byte(o[kind][key])))
		}
		set(list, otherKeys[kind], entries)
	}
}

func (f *listFile) others() Others {
	o := Others{}
	for kind, entries := range map[client.ListKind]*doc.Map[*doc.Node]{client.Prompts: f.Prompts, client.Resources: f.Resources, client.Templates: f.Templates} {
		if entries == nil {
			continue
		}
		o[kind] = map[string]string{}
		for _, entry := range *entries {
			o[kind][entry.Key] = string(definitionOf(kind.Key, entry.Key, entry.V))
		}
	}
	return o
}

func (c *comparison) others(was, now *Server) {
	for _, kind := range client.ListKinds {
		before, after := was.Others[kind], now.Others[kind]
		if before == nil || after == nil {
			continue
		}
		changeKind, _, _ := strings.Cut(kind.Noun, " ")
		for _, key := range slices.Sorted(maps.Keys(after)) {
			switch {
			case before[key] == "":
				c.add(changeKind, false, now.pos, "%s gains the %s `%s`", now.Name, kind.Noun, key)
			case !canon.Equal(before[key], after[key]):
				c.add(changeKind, false, now.pos, "%s changes the %s `%s`: %s", now.Name, kind.Noun, key, changedMembers(before[key], after[key]))
			}
		}
		for _, key := range slices.Sorted(maps.Keys(before)) {
			if after[key] == "" {
				c.add(changeKind, false, now.pos, "%s loses the %s `%s`", now.Name, kind.Noun, key)
			}
		}
	}
}

func changedMembers(before, after string) string {
	was, is := wire.JSON([]byte(before)).Map(), wire.JSON([]byte(after)).Map()
	var parts []string
	for _, key := range slices.Sorted(maps.Keys(is)) {
		if !canon.Equal(was[key].Raw, is[key].Raw) {
			parts = append(parts, key+" "+rewording(was[key].String(), is[key].String()))
		}
	}
	for _, key := range slices.Sorted(maps.Keys(was)) {
		if !is[key].Exists() {
			parts = append(parts, "no "+key)
		}
	}
	return strings.Join(parts, "; ")
}
