package gemini

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/machine"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/trace"
)

const policiesDir = "policies"

// A fileRule is a [[rule]] of a policy file.
type fileRule struct {
	Tools       *doc.Node          `key:"toolName,required"`
	Server      string             `key:"mcpName"`
	Decision    string             `key:"decision,required" enum:"allow,deny,ask_user"`
	Priority    int                `key:"priority,required"`
	Modes       []string           `key:"modes"`
	Interactive doc.At[bool]       `key:"interactive"`
	Annotations doc.Map[*doc.Node] `key:"toolAnnotations"`
}

var modes = []string{"default", "autoEdit", "plan", "yolo"}

var actions = map[string]string{"allow": policy.Auto, "ask_user": policy.Ask, "deny": policy.Deny}

// policyRules returns the organisation's and the user's rules that hold in an approval mode.
func (r *reader) policyRules(mode string) (rules []rule) {
	ofProject := filepath.Join(r.Dir, ".gemini", policiesDir)
	if paths := policyFiles(ofProject); paths != nil && ofProject != userFile(policiesDir) {
		r.Note(diag.Warning, diag.Pos{File: filepath.Join(".gemini", policiesDir, filepath.Base(paths[0]))}.Errorf("Gemini CLI does not read a project's policy files").
			Hintf("use excludeTools or tools.exclude in %s", projectFile))
	}
	read := func(place string, scope config.Scope, tier int) {
		for _, path := range policyFiles(place) {
			if f := r.Open(path, scope); f != nil {
				rules = append(rules, r.rulesOf(f, tier, mode)...)
			}
		}
	}
	read(systemFile(policiesDir), config.Organisation, systemTier)
	hasSystem, replaced := !r.ProjectOnly && policyFiles(systemFile(policiesDir)) != nil, false
	for _, s := range r.settings {
		for _, path := range s.AdminPaths {
			if !hasSystem {
				read(r.resolvePath(path.V), s.scope, systemTier)
			}
		}
		for _, path := range s.PolicyPaths {
			read(r.resolvePath(path.V), s.scope, userTier)
			replaced = true
		}
	}
	if !replaced {
		read(userFile(policiesDir), config.User, userTier)
	}
	for _, dir := range r.extensionDirs {
		for _, path := range policyFiles(filepath.Join(dir, policiesDir)) {
			if f, err := r.Parse(path); err == nil { // Gemini CLI passes over a bad one
				rules = append(rules, r.rulesOf(f, extensionTier, mode)...)
			}
		}
	}
	return rules
}

func (r *reader) resolvePath(path string) string {
	path = os.Expand(path, func(ref string) string {
		name, fallback, _ := strings.Cut(ref, ":-")
		return cmp.Or(r.Getenv(name).V, fallback, "$"+name)
	})
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return machine.Home(rest)
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(r.Dir, path)
}

// policyFiles returns those in a folder, or the one that is named.
func policyFiles(dir string) (paths []string) {
	entries, err := os.ReadDir(dir)
	if err != nil && filepath.Ext(dir) == ".toml" {
		return []string{dir}
	}
	for _, entry := range entries {
		if entry.Type().IsRegular() && filepath.Ext(entry.Name()) == ".toml" {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}

func (r *reader) rulesOf(f *config.File, tier int, mode string) (rules []rule) {
	for _, n := range cmp.Or(f.Root.Get("rule"), &doc.Node{}).Items {
		var in fileRule
		bad := diag.First(doc.DecodeKnown(n, &in))
		if bad == nil && (in.Priority < 0 || in.Priority > 999) {
			bad = n.Get("priority").Pos.Errorf("a priority is from 0 to 999")
		}
		if i := slices.IndexFunc(in.Modes, func(mode string) bool { return !slices.Contains(modes, mode) }); bad == nil && i >= 0 {
			bad = n.Get("modes").Pos.Errorf("there is no mode %q", in.Modes[i]).Suggest(in.Modes[i], modes)
		}
		if bad != nil {
			bad.Message = "Gemini CLI ignores this whole file: " + bad.Message
			r.Alert(diag.Warning, bad)
			return nil
		}
		holds := (len(in.Modes) == 0 || slices.Contains(in.Modes, mode)) && (!in.Interactive.Set() || in.Interactive.V)
		ignored := tier == extensionTier && (in.Decision == "allow" || slices.Contains(in.Modes, "yolo"))
		if holds && !ignored && !n.Has("subagent") {
			rules = append(rules, r.expand(&in, n, tier)...)
			r.addDenyMessage(denyMessage(n), in.Tools)
		}
	}
	return rules
}

// expand returns a rule for each tool that is named.
func (r *reader) expand(in *fileRule, written *doc.Node, tier int) (rules []rule) {
	for _, name := range itemsOf(in.Tools) {
		if in.Server == "" && in.Decision != "allow" && (name.Text == readTool || name.Text == "*") && !written.Has("commandPrefix", "commandRegex") {
			r.Model.GuardsReads = true
		}
		for _, p := range r.patternsOf(in.Server, config.Text{V: name.Text, Pos: name.Pos}) {
			prompt, ok := policy.RankedRule(p, actions[in.Decision], "Gemini CLI: "+in.Decision+" "+p.String()), false
			prompt.Calls, ok = r.argumentTest(written)
			if prompt.Calls != nil {
				prompt.Rule += fmt.Sprintf(" for %s, at priority %d", written.Only("argsPattern", "commandPrefix", "commandRegex").JSON(), in.Priority)
			}
			if in.Annotations != nil {
				prompt.When = in.hasAnnotations
			}
			if ok {
				rules = append(rules, rule{Prompt: prompt, priority: tier + in.Priority})
			}
		}
	}
	return rules
}

func (r *reader) patternsOf(server string, tool config.Text) (patterns []policy.Pattern) {
	name := tool
	switch {
	case server == "*" && tool.V == "*":
		name.V = namePrefix + "*"
	case server == "*":
		r.Alert(diag.Warning, tool.Pos.Errorf("this rule can never match").Hintf("name the server in mcpName"))
		return nil
	case server != "":
		name.V = namePrefix + server + "_" + tool.V
	}
	if server == "" || strings.Contains(name.V, "*") {
		if p, ok := r.pattern(name); ok {
			patterns = append(patterns, p)
		}
		return patterns
	}
	if strings.HasPrefix(tool.V, toolName(server, "")) { // beside mcpName, the whole name will do too
		return append(patterns, spellingOf(server).Pattern(tool.Pos, tool.V, policy.Literal(tool.V)))
	}
	if _, ok := r.pattern(name); ok {
		patterns = append(patterns, spellingOf(server).Pattern(name.Pos, name.V, name.V))
	}
	return patterns
}

func (in *fileRule) hasAnnotations(t trace.Tool) bool {
	return !slices.ContainsFunc(in.Annotations, func(want doc.Entry[*doc.Node]) bool {
		return t.Get("annotations."+gjson.Escape(want.Key)).Raw != string(want.V.JSON())
	})
}
