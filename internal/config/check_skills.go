package config

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
)

// skillFolders are where projects keep skills: * is a host's own folder.
var skillFolders = []string{".", "*", "skills/*", "skills/*/*", "*/skills/*", "*/skills/*/*", "*/skill/*", "plugins/*/skills/*"}

// checkSkills finds the tools that a skill counts on and the profile does not offer.
func (k *checker) checkSkills() {
	for _, folder := range skillFolders {
		names, _ := fs.Glob(os.DirFS(k.Dir), strings.TrimPrefix(folder+"/SKILL.md", "./"))
		for _, name := range names {
			content, err := doc.ReadFile(filepath.Join(k.Dir, name))
			if err != nil {
				k.note(diag.Warning, diag.Pos{File: name}.Errorf("%v", err))
			}
			k.checkSkillText(name, content)
			for _, tool := range allowedTools(name, content) {
				if e := k.explanation(tool.V); !e.Offered {
					d := tool.Pos.Errorf("the skill names %s, which the profile %q does not offer", tool.V, k.policy.Profile)
					d.Hint = e.Rule
					if e.File != "" {
						d.Hint += " (" + e.String() + ")"
					}
					k.note(diag.Warning, d)
				}
			}
		}
	}
}

// markup is what Markdown puts before a path.
var markup = strings.NewReplacer("`", " ", "(", " ", "<", " ", "[", " ", "*", " ", "|", " ")

// checkSkillText finds what should not be shared with a skill. Its prose has
// made-up keys too, so a secret there is no error.
func (k *checker) checkSkillText(file, content string) {
	secrets := k.redactor.With().Secrets(content)
	for i, line := range strings.Split(content, "\n") {
		at := Text{V: markup.Replace(line), Pos: diag.Pos{File: file, Line: i + 1}}
		k.checkPersonalPath(at, "the skill")
		if n := slices.IndexFunc(secrets, func(secret string) bool { return strings.Contains(line, secret) }); n >= 0 {
			k.note(diag.Warning, at.Pos.Errorf("the skill holds what looks like a secret").Hintf("name a variable; if the file was shared, revoke the secret"))
		}
	}
}

// allowedTools returns the MCP tools under allowed-tools in a skill's front
// matter. It goes by words, as hosts take front matter that is not valid YAML.
func allowedTools(file, content string) (tools []Text) {
	lines := strings.Split(content, "\n")
	inside, fences := false, 0
	for i, line := range lines {
		if strings.TrimSpace(line) == "---" {
			fences++
		}
		if fences > 1 || fences == 0 && strings.TrimSpace(line) != "" {
			break
		}
		if rest, ok := strings.CutPrefix(line, "allowed-tools:"); ok {
			inside, line = true, rest
		} else if line != "" && !strings.ContainsAny(line[:1], " \t-#") {
			inside = false
		}
		line, _, _ = strings.Cut(line, "#")
		for _, word := range strings.FieldsFunc(line, func(c rune) bool { return strings.ContainsRune(" \t,[]\"'", c) }) {
			if inside && (strings.HasPrefix(word, "mcp__") || strings.HasPrefix(word, "mcp.")) && word != "mcp__*" && word != "mcp.*" {
				word, _, _ = strings.Cut(word, "(")
				tools = append(tools, Text{V: word, Pos: diag.Pos{File: file, Line: i + 1}})
			}
		}
	}
	return tools
}
