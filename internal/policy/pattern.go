package policy

import (
	"cmp"
	"errors"
	"path"
	"strings"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
)

// A Pattern selects tools. It is a glob over mcp.<server>.<tool>, in which *
// matches any text; one that matches mcp.<server> selects the whole server.
// The zero Pattern matches nothing.
type Pattern struct {
	Pos diag.Pos

	text, glob string
	spelling   *Spelling
	// A pattern without a spelling names its server, and perhaps its tool, exactly.
	server, tool string
}

// A Spelling is how a kind of file writes a tool: "mcp", the server and the
// tool, each passed through Fold, with Separator between them.
type Spelling struct {
	Separator string
	Fold      func(string) string
	// Selects, if set, says whether a glob is a rule for the whole of a server, whose name is folded.
	Selects func(glob, server string) bool
	// SpellsServer marks globs that select nothing of a server unless they start with its whole name.
	SpellsServer bool
	// Name, if set, gives a tool's name in place of that. A glob must then
	// match all of it, and one that matches only the server selects nothing.
	Name func(server, tool string) string
}

// path.Match stops a * at a slash, which in a tool's name is an ordinary character.
var ownSpelling = &Spelling{Separator: ".", Fold: func(s string) string { return strings.ReplaceAll(s, "/", "\x00") }}

// Pattern returns the pattern that a file gives as text, and that means glob.
// A malformed glob matches only itself.
func (s *Spelling) Pattern(pos diag.Pos, text, glob string) Pattern {
	return Pattern{Pos: pos, text: text, glob: glob, spelling: s}
}

// Exact returns the pattern for one tool or, if tool is empty, one server.
func Exact(pos diag.Pos, server, tool string) Pattern {
	return Pattern{Pos: pos, text: strings.TrimSuffix("mcp."+server+"."+tool, "."), server: server, tool: tool}
}

// ParsePattern parses a pattern, and refuses one that no tool could match.
func ParsePattern(text string) (Pattern, error) { return PatternAt(diag.Pos{}, text) }

// PatternAt is ParsePattern for text that stands at pos.
func PatternAt(pos diag.Pos, text string) (Pattern, error) {
	text = strings.TrimSpace(text)
	refuse := func(hint string, args ...any) (Pattern, error) {
		return Pattern{}, pos.Errorf("the pattern %q can never match", text).Hintf(hint, args...)
	}
	const form = "a tool is mcp.<server>.<tool>"
	switch _, err := path.Match(text, ""); {
	case err != nil:
		return refuse(`close the [ or write it as \[`)
	case strings.HasPrefix(text, "mcp__"):
		return refuse("that is a host's spelling; here write %s", strings.Replace(text, "__", ".", 2))
	case text == "" || text == "mcp" || text == "mcp." || strings.Contains(text, ".."):
		return refuse("%s, and mcp.* is every tool", form)
	case strings.HasSuffix(text, "."):
		return refuse("write %s or %s*", strings.TrimSuffix(text, "."), text)
	case strings.ContainsAny(text, ",{|"):
		return refuse("give each pattern an item of its own in the list")
	case strings.HasPrefix(strings.ToLower(text), "mcp.") && !strings.HasPrefix(text, "mcp."):
		return refuse("case matters: write mcp.%s", text[len("mcp."):])
	case !strings.HasPrefix(text, "mcp.") && !strings.HasPrefix(strings.TrimPrefix(text, "mcp"), "*"):
		return refuse("%s: did you mean %q?", form, "mcp."+strings.Replace(text, "__", ".", 1))
	}
	return ownSpelling.Pattern(pos, text, ownSpelling.Fold(text)), nil
}

// FlagPatterns parses the values of a flag. With none, the list is not Set.
func FlagPatterns(flag string, texts []string) (list doc.At[[]Pattern], err error) {
	for _, text := range texts {
		list.Pos = diag.Pos{File: flag}
		if p, bad := PatternAt(list.Pos, text); bad != nil {
			err = errors.Join(err, bad)
		} else {
			list.V = append(list.V, p)
		}
	}
	return list, err
}

// UnmarshalNode implements doc.Unmarshaler.
func (p *Pattern) UnmarshalNode(n *doc.Node) error {
	var text string
	err := doc.Decode(n, &text)
	if err == nil {
		*p, err = PatternAt(n.Pos, text)
	}
	return err
}

// String returns the pattern as it was written.
func (p Pattern) String() string { return p.text }

// Match reports whether the pattern selects the tool.
func (p Pattern) Match(server, tool string) bool {
	if p.spelling == nil {
		return p.text != "" && p.server == server && (p.tool == "" || p.tool == tool)
	}
	if p.spelling.Name != nil {
		return match(p.glob, p.spelling.Name(server, tool))
	}
	name, ok := p.serverName(server)
	return ok && (p.namesServer(server) || match(p.glob, name+p.spelling.Separator+p.spelling.Fold(tool)))
}

// Reaches reports whether the pattern could select some tool of the server.
func (p Pattern) Reaches(server string) bool {
	if p.spelling == nil {
		return p.text != "" && p.server == server
	}
	if p.spelling.Name != nil {
		return p.startsWith(p.spelling.Name(server, ""))
	}
	name, ok := p.serverName(server)
	return ok && (p.namesServer(server) || p.startsWith(name+p.spelling.Separator))
}

// startsWith reports whether a part of the glob matches the prefix. Whatever follows is left for the tool.
func (p Pattern) startsWith(prefix string) bool {
	for end := len(p.glob); end > 0; end-- {
		if match(p.glob[:end], prefix) {
			return true
		}
	}
	return false
}

// Covers reports whether the pattern selects every tool of the server.
func (p Pattern) Covers(server string) bool {
	if p.spelling == nil {
		return p.tool == "" && p.Reaches(server)
	}
	if p.spelling.Name != nil {
		return strings.HasSuffix(p.glob, "*") && p.Match(server, "")
	}
	name, ok := p.serverName(server)
	return ok && (p.namesServer(server) || strings.HasSuffix(p.glob, "*") && match(p.glob, name+p.spelling.Separator))
}

// Server returns the part of the pattern that stands for the server.
func (p Pattern) Server() string {
	if p.spelling == nil {
		return p.server
	}
	rest := strings.TrimPrefix(p.glob, "mcp"+p.spelling.Separator)
	server, _, _ := strings.Cut(rest, p.spelling.Separator)
	return server
}

// Tool returns the part of the pattern that stands for the tool, which is * if it has none.
func (p Pattern) Tool() string {
	if p.spelling == nil {
		return cmp.Or(p.tool, "*")
	}
	_, tool, _ := strings.Cut(strings.TrimPrefix(p.glob, "mcp"+p.spelling.Separator), p.spelling.Separator)
	return cmp.Or(strings.ReplaceAll(tool, "\x00", "/"), "*")
}

// Spell writes a tool's full name as the pattern's file would.
func (p Pattern) Spell(server, tool string) string {
	if p.spelling == nil || p.spelling == ownSpelling {
		return "mcp." + server + "." + tool
	}
	if p.spelling.Name != nil {
		return p.spelling.Name(server, tool)
	}
	return strings.Join([]string{"mcp", p.spelling.Fold(server), p.spelling.Fold(tool)}, p.spelling.Separator)
}

// namesServer reports whether the pattern is one for the whole of the server.
func (p Pattern) namesServer(server string) bool {
	folded := p.spelling.Fold(server)
	if p.spelling.Selects != nil {
		return p.spelling.Selects(p.glob, folded)
	}
	return match(p.glob, "mcp"+p.spelling.Separator+folded)
}

// serverName spells the server as the pattern would. It is not ok where one
// of our patterns spells out another server: mcp.docs.* says nothing of docs.internal.
func (p Pattern) serverName(server string) (name string, ok bool) {
	folded := p.spelling.Fold(server)
	name = "mcp" + p.spelling.Separator + folded
	if p.spelling.SpellsServer {
		return name, p.glob == name || strings.HasPrefix(p.glob, name+p.spelling.Separator)
	}
	return name, p.spelling != ownSpelling || strings.HasPrefix(p.glob, name) || strings.ContainsAny(p.Server(), wildcards)
}
