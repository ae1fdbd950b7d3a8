package config

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/project"
)

// readNamedHost reads all the files of a host.
func (l *loader) readNamedHost(format *Format) {
	r := l.newReader(format, nil)
	r.HostNamed = true
	l.addHostLayer(r)
}

// readNamedFile reads the file that the options give, in whatever format it has.
func (l *loader) readNamedFile() {
	f, err := l.parse(l.opts.File, Project)
	if err != nil {
		l.fail(err)
		return
	}
	format := l.formats.recognise(f, l.opts.Host)
	if format == nil {
		l.record(f, host.Builtin.Name)
		l.Dir = filepath.Dir(f.Path)
		l.addOwnFile(f, l.opts.AsDiscovered)
		return
	}
	r := l.newReader(format, f)
	l.Dir, r.HostNamed, r.Discovered = r.Dir, l.opts.Host == format.Name, l.opts.AsDiscovered
	l.addHostLayer(r)
}

// discoverHostFile reads the first host's file that the project has. One that
// holds only other settings comes last.
func (l *loader) discoverHostFile() {
	var found, others []Options
	for _, opts := range l.formats.InProject(l.Dir) {
		switch format := l.formats.named(opts.Host); {
		case format == nil || opts.File == filepath.Join(l.Dir, format.ProjectRules):
		case format.GeneralFile && !l.declaresServers(format):
			others = append(others, opts)
		default:
			found = append(found, opts)
		}
	}
	if found == nil {
		found = others
	}
	for _, opts := range found {
		format := l.formats.named(opts.Host)
		if l.configured {
			l.note(diag.Info, diag.Pos{File: l.shown(opts.File)}.Errorf("this file was not read").Hintf("choose it with --host %s", format.Name))
		} else if f := l.open(opts.File, Project, format.Name); f != nil {
			r := l.newReader(format, f)
			r.Discovered = true
			l.addHostLayer(r)
		}
	}
}

func (l *loader) declaresServers(format *Format) bool {
	return slices.ContainsFunc(format.projectFiles(), func(name string) bool {
		content, _ := doc.ReadFile(filepath.Join(l.Dir, name)) // a file that is not there declares none
		return strings.Contains(content, `"`+format.ServersKey+`"`)
	})
}

// addHostLayer makes what a host's files say the project's layer. Unless the
// user has named a host, that one's behaviour then applies.
func (l *loader) addHostLayer(r *Reader) {
	if l.opts.Host == "" {
		l.Host = r.Format.Host
	}
	r.Format.Read(r)
	l.adoptModel(r)
	if r.HostNamed {
		l.Servers = nil
	}
	for _, e := range r.Entries {
		s := e.server()
		s.inHostFile = &e.Reach
		l.add(s)
	}
	l.launchDir, l.namedFile, l.namedFileIgnored = r.Dir, l.opts.File, r.GivenIgnored
	for _, name := range r.Profiles {
		l.profiles = append(l.profiles, doc.Entry[policy.Layer]{Key: name})
	}
	// A host that is given another's file takes its servers, and asks in its own way.
	asker := cmp.Or(l.formats.named(l.Host.Name), r.Format)
	foreign := asker != r.Format
	l.unknownAgentRules, l.unattended = r.UnknownAgentRules, r.Unattended && !foreign
	l.configured = l.configured || r.Given != nil || len(r.Entries) > 0

	// One layer holds all the prompts, as only the first that matches applies.
	prompts := policy.Layer{Name: asker.Title}
	own := r.Layers
	if foreign {
		for _, layer := range r.Layers {
			if !l.opts.hostOnly {
				layer.Prompts, layer.Arguments = policy.OnlyHiding(layer.Prompts), nil
				l.layers = append(l.layers, layer)
			}
		}
		own = l.readUserRules(asker)
	}
	for _, layer := range own {
		if !layer.Yields {
			prompts.Prompts, layer.Prompts = append(prompts.Prompts, layer.Prompts...), nil
		}
		l.layers = append(l.layers, layer)
	}
	for _, agent := range r.Agents {
		if foreign {
			agent.V.Prompts = policy.OnlyHiding(agent.V.Prompts)
		}
		l.agents = append(l.agents, agent)
	}
	if l.configured && l.asksAsHost() {
		prompts.Prompts = append(prompts.Prompts, asker.defaultPrompt())
	}
	l.layers = append(l.layers, prompts)
}

// adoptModel applies what the host's settings say of its model.
func (l *loader) adoptModel(r *Reader) {
	if l.Host == r.Format.Host && r.Model != l.Host.Model {
		adjusted := *l.Host
		adjusted.Model = r.Model
		l.Host = &adjusted
	}
}

// readUserRules returns the rules in the user's and the organisation's files of a
// host, for servers that come from another host's file.
func (l *loader) readUserRules(format *Format) []policy.Layer {
	r := l.newReader(format, nil)
	r.HostNamed, r.userOnly = true, true
	format.Read(r)
	l.adoptModel(r)
	l.unattended = r.Unattended
	return r.Layers
}

// asksAsHost reports whether the host's rule of last resort applies.
func (l *loader) asksAsHost() bool { return !l.opts.Fronted || l.opts.Host != "" || l.unattended }

func (l *loader) reportNotFound() {
	switch format := l.formats.named(l.Host.Name); {
	case format == nil:
		names := append([]string{project.ConfigName}, l.formats.projectFiles()...)
		l.fail(fmt.Errorf("%w in %s\n  hint: add one of %s, name a file with --config, or a host with --host",
			ErrNotFound, l.Dir, strings.Join(names, ", ")))
	case slices.ContainsFunc(l.Files, func(f *File) bool { return f.Host == format.Name }):
		l.noteFatal(diag.Warning, diag.Errorf("the files of %s declare no server here", format.Title).Hintf("name a file with --config"))
	default:
		l.fail(fmt.Errorf("%w for %s in %s\n  hint: name a file with --config", ErrNotFound, format.Title, l.opts.Dir))
	}
}

// addImports adds the servers of the host files that a spec names. What that
// host hides or asks about stays so; what it allows follows our policy.
func (l *loader) addImports(spec *Spec, scope Scope, discovered bool) {
	for _, name := range spec.Import {
		r, err := l.importReader(name, scope)
		if err != nil {
			l.fail(err)
			continue
		}
		r.Format.Read(r)
		for _, e := range r.Entries {
			s := e.server()
			s.Scope, s.discovered = scope, discovered
			s.Required = s.Required || r.Format.AllRequired
			l.add(s)
			l.importRules(r, s.Name)
		}
		if len(r.Entries) == 0 {
			l.importRules(r, "") // a settings file speaks of the servers in other files
		}
	}
}

func (l *loader) importReader(name Text, scope Scope) (*Reader, error) {
	f, err := l.parse(absolute(l.dirOf(name.Pos), name.V), scope)
	if diag.First(err) != nil {
		return nil, err
	} else if err != nil {
		return nil, name.Pos.Errorf("%v", err)
	}
	format := l.formats.recognise(f, l.opts.Host)
	if format == nil {
		return nil, name.Pos.Errorf("%s is not a host's file", name.V).
			Hintf("import takes files such as %s", strings.Join(l.formats.projectFiles(), ", "))
	}
	r := l.newReader(format, f)
	r.Imported = true
	return r, nil
}

func (l *loader) importRules(from *Reader, server string) {
	for _, layer := range from.Layers {
		if layer.Server == "" || layer.Server == server {
			layer.Server, layer.Narrows = server, true
			l.importedLayers = append(l.importedLayers, layer)
		}
	}
	for _, agent := range from.Agents {
		agent.V.Server, agent.V.Narrows = server, agent.V.Prompts != nil
		l.agents = append(l.agents, agent)
	}
}
