package budget

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/mcpbench/mcpbench/internal/analysis/tokens"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/hosts"
	"github.com/mcpbench/mcpbench/internal/project"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/internal/words"
)

// A Suggestion is the smallest profile that covers some sessions.
type Suggestion struct {
	// Allow is the profile in mcpbench's patterns.
	Allow  []string `json:"allow"`
	Tokens int      `json:"tokens"`
	// Saves is how much less that is than Against, the heaviest profile.
	Saves   int    `json:"saves"`
	Against string `json:"against"`
	Summary string `json:"summary"`
	// Text is the profile as File, a file of the host Syntax, would say it.
	Syntax string `json:"syntax"`
	File   string `json:"file"`
	Text   string `json:"text"`
}

// Suggest fills in the report's Suggestion, in the syntax of the named host or,
// if that is empty, of the heaviest profile's. A host whose files cannot choose
// among tools gets that of mcpbench.yaml.
func (r *Report) Suggest(c *tokens.Counter, syntax string) error {
	if r.Use == nil || len(r.Use.needed) == 0 {
		return errors.New("the sessions hold no real call to any of these servers, so there is nothing to suggest\n" +
			"  hint: record with --name set to the server's name in your configuration")
	}
	base := r.Heaviest()
	narrowed := base.setup
	narrowed.Catalogs = nil
	s := &Suggestion{Against: base.Name}
	var choices []host.Choice
	for _, catalog := range r.catalogsLike(base) {
		ch, kept := choose(catalog, r.stillOffered(catalog.Server))
		choices, narrowed.Catalogs = append(choices, ch), append(narrowed.Catalogs, kept)
		s.Allow = append(s.Allow, ch.Patterns()...)
	}
	p := measure(c, narrowed)
	s.Tokens, s.Saves = p.Tokens, base.Tokens-p.Tokens
	s.Summary = fmt.Sprintf("Keeps %s of %s tools, for %s tokens in place of %s: it saves %s (%d%%).", words.Commas(len(p.Tools)),
		words.Commas(len(base.Tools)), words.Commas(p.Tokens), words.Commas(base.Tokens), words.Commas(s.Saves), 100*s.Saves/max(base.Tokens, 1))
	h := cmp.Or(hosts.Named(syntax), base.setup.Host)
	if h.Syntax == nil {
		h = host.Builtin
	}
	s.Syntax, s.File = h.Name, h.Syntax.File
	var err error
	s.Text, err = write(h.Syntax, choices, base.setup.Dir)
	if h.Syntax.Comments {
		s.Text = fmt.Sprintf("# For %s. %s\n%s", s.File, s.Summary, s.Text)
	}
	r.Suggestion = s
	return err
}

func write(syntax *host.Syntax, choices []host.Choice, dir string) (string, error) {
	if syntax.Extend == nil {
		return syntax.Write(choices), nil
	}
	if dir == "" {
		return syntax.Extend(choices, nil), nil
	}
	file := doc.Edit(project.Shown(filepath.Join(dir, syntax.File)))
	return syntax.Extend(choices, file.Root()), file.Err()
}

// stillOffered returns the tools of a server that the sessions need, less those
// that the project denies: past use is no reason to lift a deny.
func (r *Report) stillOffered(server string) map[string]bool {
	needed := maps.Clone(r.Use.needed[server])
	maps.DeleteFunc(needed, func(name string, _ bool) bool {
		return !slices.ContainsFunc(r.Profiles, func(p *Profile) bool {
			return p.setup.Policy == nil || !p.setup.Policy.Forbids(server, name)
		})
	})
	return needed
}

// catalogsLike returns p's catalogs and one for each other server that the
// sessions need, sorted by server.
func (r *Report) catalogsLike(p *Profile) []*trace.Catalog {
	byServer := map[string]*trace.Catalog{}
	for server := range r.Use.needed {
		byServer[server] = &trace.Catalog{Server: server}
	}
	for _, other := range append(slices.Clone(r.Profiles), p) {
		for _, c := range other.setup.Catalogs {
			if other == p || byServer[c.Server] != nil {
				byServer[c.Server] = c
			}
		}
	}
	return slices.SortedFunc(maps.Values(byServer), func(a, b *trace.Catalog) int { return cmp.Compare(a.Server, b.Server) })
}

// choose returns what to keep of a server, and its catalog with the rest hidden.
func choose(catalog *trace.Catalog, needed map[string]bool) (host.Choice, *trace.Catalog) {
	ch := host.Choice{Server: catalog.Server, Used: needed != nil}
	offered := slices.DeleteFunc(slices.Clone(catalog.Tools), func(t trace.Tool) bool { return t.Hidden })
	if ch.Used && len(needed) == 0 && len(offered) > 0 {
		// Its resources or prompts were used, and a server starts only for a tool.
		smallest := slices.MinFunc(offered, func(a, b trace.Tool) int { return len(a.Definition) - len(b.Definition) })
		needed = map[string]bool{smallest.Name: true}
	}
	ch.Keep = slices.Sorted(maps.Keys(needed))
	kept := *catalog
	kept.Tools = slices.Clone(catalog.Tools)
	for i, t := range kept.Tools {
		kept.Tools[i].Hidden = !needed[t.Name]
		if !needed[t.Name] && !t.Hidden {
			ch.Drop = append(ch.Drop, t.Name)
		}
	}
	slices.Sort(ch.Drop)
	return ch, &kept
}
