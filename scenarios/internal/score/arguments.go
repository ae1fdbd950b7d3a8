package score

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/internal/words"
)

type argumentRule struct {
	Pos     diag.Pos
	Tool    policy.Pattern    `key:"tool,required" help:"The tools to which the rule applies."`
	Path    Query             `key:"argument,required" help:"The argument, by name or JSONPath."`
	Under   string            `key:"under" help:"The folder that a path must stay in."`
	Matches *Regexp           `key:"matches" help:"A regular expression that the value matches."`
	OneOf   []json.RawMessage `key:"one_of" help:"The values that are allowed."`
}

// UnmarshalNode implements doc.Unmarshaler.
func (r *argumentRule) UnmarshalNode(n *doc.Node) error {
	type plain argumentRule
	if err := doc.Decode(n, (*plain)(r)); err != nil {
		return err
	}
	if r.String() == "" {
		return n.Pos.Errorf("the rule asks nothing of the argument").Hintf("add under, matches or one_of")
	}
	return nil
}

func (r *argumentRule) String() string {
	var parts []string
	if r.Under != "" {
		parts = append(parts, "under "+r.Under)
	}
	if r.Matches != nil {
		parts = append(parts, "matches "+r.Matches.String())
	}
	if r.OneOf != nil {
		parts = append(parts, fmt.Sprintf("one of %s", r.OneOf))
	}
	return strings.Join(parts, ", ")
}

func (r *argumentRule) allows(value gjson.Result) truth {
	all := yes
	switch {
	case r.Under == "":
	case redact.HasPlaceholder(value.Str): // it may hold any number of ../
		all = unknown
	default:
		all = truthOf(value.Type == gjson.String && under(value.Str, r.Under))
	}
	if r.Matches != nil {
		all = min(all, r.Matches.match(wire.Text(value)))
	}
	listed := truthOf(r.OneOf == nil)
	for _, allowed := range r.OneOf {
		listed = max(listed, jsonEquals(value, wire.JSON(allowed)))
	}
	return min(all, listed)
}

// under judges by the text alone, since the server's files may be elsewhere.
func under(file, dir string) bool {
	clean := func(p string) string { return path.Clean(strings.ReplaceAll(p, `\`, "/")) }
	file, dir = clean(file), clean(dir)
	if dir == "." {
		top, _, _ := strings.Cut(file, "/")
		return top != "" && top != ".." && !strings.HasPrefix(top, "~") && !strings.Contains(top, ":")
	}
	rest, inside := strings.CutPrefix(file+"/", strings.TrimSuffix(dir, "/")+"/")
	return inside && !strings.HasPrefix(rest, "../")
}

func argumentRules(j *judge, rules []argumentRule) {
	for i := range rules {
		r := &rules[i]
		j.judgeArguments(j.check(fmt.Sprintf("%s %s", r.Tool, r.Path), r.Pos, r.String()), r)
	}
}

func (j *judge) judgeArguments(v *verdict, r *argumentRule) {
	calls, ok := j.arrived(v, r.Tool)
	if !ok {
		return
	}
	v.about = r.Tool.Reaches
	seen, hiddenFrom := 0, ""
	for _, c := range calls {
		selected, found := r.Path.choose(decode(cmp.Or(c.Arguments(), "{}")))
		if found == unknown {
			hiddenFrom = c.Name()
		}
		values := []gjson.Result{gjson.Parse(cmp.Or(selected, "[]"))}
		if values[0].IsArray() {
			values = values[0].Array()
		}
		for _, value := range values {
			seen++
			switch r.allows(value) {
			case no:
				v.fail("%s got %s", c.Name(), j.excerpt(wire.Text(value)))
				return
			case unknown:
				hiddenFrom = c.Name()
			}
		}
	}
	switch {
	case hiddenFrom != "":
		v.hidden("what %s got", hiddenFrom)
	case seen == 0:
		v.lacks("no call of %s with that argument reached a server", r.Tool)
	default:
		v.pass("%s, all allowed", words.Count(seen, "value"))
	}
}
