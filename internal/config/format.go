package config

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/project"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// formats lists every host's reader, the most particular about its files first.
var formats = []*format{neocode, codex, docker, vscode, claudeDesktop, cursor, claude}

// A format reads the files of one host.
type format struct {
	// host names the host's row in its table, and title is what people call it.
	host, title string
	// projectFile is where a project keeps its servers, if it can.
	projectFile string
	// key holds the servers. Several hosts share one, so it counts only for a
	// host that the user named; recognises tells a file without that help.
	key        string
	recognises func(*file) bool
	read       func(*reading)
	// asks says whether the host asks about a tool that no rule names.
	asks func(trace.Tool) bool
}

func formatOf(host string) *format {
	for _, f := range formats {
		if f.host == host {
			return f
		}
	}
	return nil
}

// prompt is the host's approval rule of last resort.
func (f *format) prompt() policy.Prompt {
	everything, _ := policy.ParsePattern("*")
	return policy.Prompt{Pattern: everything, Rule: f.title + "'s default approval", Asks: f.asks}
}

// asksAsHost reports whether the host's rule of last resort applies.
func (l *loader) asksAsHost() bool { return !l.opts.Fronted || l.opts.Host != "" || l.unattended }

// recognise returns the format of a file, or nil if it is ours. The host that
// the user named has the first claim, since several write the same JSON.
func (l *loader) recognise(f *file) *format {
	if f.is(project.ConfigName) {
		return nil
	}
	named := formatOf(l.opts.Host)
	for _, candidate := range formats {
		if candidate.projectFile != "" && f.is(candidate.projectFile) {
			return candidate
		}
	}
	if named != nil && (f.root.Get(named.key) != nil && syntaxOf(f.path, f.content) == ".json" || named.recognises(f)) {
		return named
	}
	for _, candidate := range formats {
		if candidate.recognises(f) {
			return candidate
		}
	}
	return nil
}

// is reports whether the file's path ends in name.
func (f *file) is(name string) bool { return strings.HasSuffix(filepath.ToSlash(f.path), "/"+name) }

// adopt makes what a host's files say the project's layer.
func (l *loader) adopt(r *reading) {
	r.read(r)
	if r.whole {
		l.Servers = nil
	}
	for _, s := range r.out.Servers {
		s.native = new(s.reach)
		l.add(s)
	}
	l.launchDir, l.named = r.dir, l.opts.File
	l.layers, l.agents = append(l.layers, r.out.layers...), append(l.agents, r.out.agents...)
	l.profiles = append(l.profiles, r.out.profiles...)
	l.strangers, l.unattended = r.out.strangers, r.out.unattended
	l.configured = l.configured || r.given != nil || len(r.out.Servers) > 0
	// One layer holds all the prompts, as only the first that matches applies.
	prompts := policy.Layer{Name: r.title}
	for i := len(l.layers) - len(r.out.layers); i < len(l.layers); i++ {
		prompts.Prompts, l.layers[i].Prompts = append(prompts.Prompts, l.layers[i].Prompts...), nil
	}
	if l.configured && l.asksAsHost() {
		prompts.Prompts = append(prompts.Prompts, r.prompt())
	}
	l.layers = append(l.layers, prompts)
}

// hostFiles reads all the files of a host, and reports whether they have servers.
func (l *loader) hostFiles(form *format) bool {
	r := l.readingOf(form, nil)
	r.whole = true
	l.adopt(r)
	return l.configured
}

func (l *loader) namedFile() {
	f, err := l.parse(l.opts.File, Project)
	if l.fail(err) {
		return
	}
	form := l.recognise(f)
	if form == nil {
		l.record(f, host.Builtin.Name)
		l.Dir = filepath.Dir(f.path)
		l.ours(f, l.opts.distrust)
		return
	}
	r := l.readingOf(form, f)
	if l.opts.Host == "" {
		l.Host = host.Named(form.host)
	}
	l.Dir, r.whole, r.discovered = r.dir, l.opts.Host == form.host, l.opts.distrust
	l.adopt(r)
}

// discover takes the first host file that the project has.
func (l *loader) discover() {
	for _, form := range projectFormats() {
		path := filepath.Join(l.Dir, form.projectFile)
		if _, err := os.Stat(path); err != nil {
			continue
		}
		if l.configured {
			l.find(diag.Info, diag.Pos{File: l.shown(path)}.Errorf("this file was not read").Hintf("choose it with --host %s", form.host))
		} else if f := l.open(path, Project, form.host); f != nil {
			r := l.readingOf(form, f)
			r.discovered = true
			if l.opts.Host == "" {
				l.Host = host.Named(form.host)
			}
			l.adopt(r)
		}
	}
}

// projectFormats lists the formats that a project can hold, the commonest first.
func projectFormats() (found []*format) {
	for _, f := range slices.Backward(formats) {
		if f.projectFile != "" {
			found = append(found, f)
		}
	}
	return found
}

func (l *loader) nothingFound() {
	names := []string{project.ConfigName}
	for _, form := range projectFormats() {
		names = append(names, form.projectFile)
	}
	switch form := formatOf(l.Host.Name); {
	case form == nil:
		l.fail(fmt.Errorf("%w in %s\n  hint: add one of %s, name a file with --config, or a host with --host",
			ErrNotFound, l.Dir, strings.Join(names, ", ")))
	case slices.ContainsFunc(l.Files, func(f File) bool { return f.Host == form.host }):
		d := diag.Errorf("the files of %s declare no server here", form.title).Hintf("name a file with --config")
		l.findings = append(l.findings, Finding{Severity: diag.Warning, Diagnostic: d, fatal: true})
	default:
		l.fail(fmt.Errorf("%w for %s in %s\n  hint: name a file with --config", ErrNotFound, form.title, l.opts.Dir))
	}
}

// imports adds the servers of the host files that a spec names. What those
// files hide or ask about stays so; what they allow follows our policy.
func (l *loader) imports(spec *Spec, scope Scope, discovered bool) {
	for _, name := range spec.Import {
		f, err := l.parse(resolve(l.dirOf(name.Pos), name.V), scope)
		if err != nil && firstDiagnostic(err) == nil {
			err = name.Pos.Errorf("%v", err)
		}
		if l.fail(err) {
			continue
		}
		form := l.recognise(f)
		if form == nil {
			l.fail(name.Pos.Errorf("%s is not a host's file", name.V).Hintf("import takes files such as .mcp.json or .codex/config.toml"))
			continue
		}
		r := l.readingOf(form, f)
		r.alone = true
		r.read(r)
		for _, s := range r.out.Servers {
			s.Scope, s.discovered = scope, discovered
			s.Required = s.Required || host.Named(form.host).AllRequired
			l.add(s)
			l.importRules(&r.out, s.Name)
		}
		if len(r.out.Servers) == 0 {
			l.importRules(&r.out, "") // a settings file speaks of the servers in other files
		}
	}
}

func (l *loader) importRules(from *Config, server string) {
	for _, layer := range from.layers {
		if layer.Server == "" || layer.Server == server {
			layer.Server, layer.Narrows = server, true
			l.narrowing = append(l.narrowing, layer)
		}
	}
	for _, agent := range from.agents {
		agent.V.Server = server
		l.agents = append(l.agents, agent)
	}
}
