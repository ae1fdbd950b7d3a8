package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/project"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// ApplyOptions say which policy is written for which host.
type ApplyOptions struct {
	Host, Profile, Agent string
	// Tools returns the tools of one of a configuration's servers.
	Tools func(*Config, *Server) ([]trace.Tool, error)
}

// An Applier holds the edits that give a host a policy. The format's Apply makes
// them from Servers, and adds only what hides or asks.
type Applier struct {
	Format  *Format
	Servers []*ServerRules
	// Editors hold the edits, not yet saved, to each file that was opened.
	Editors []*doc.Editor
	// Notes say what the host's files cannot carry.
	Notes []string
	// Remaining holds the rules that stay unenforced, since the host runs serve with others.
	Remaining []diag.Finding

	root string
	errs []error
}

// ServerRules are what a policy makes of one server, under the host's name for it.
type ServerRules struct {
	Name string
	// Add, if set, is the entry for a server that the host's project file lacks.
	Add *Portable
	// Off marks a server of which no tool is offered. The rest is then empty.
	Off bool
	// Keep names the tools on offer, Ask those of them that need an approval, and Hide the others.
	Keep, Ask, Hide []string
	// Before holds what the host does with each tool without the edits.
	Before map[string]trace.Decision
	// HiddenByHost names the tools that some file of the host's hides already.
	HiddenByHost []string
	// HideGlobs select more tools to hide, with * alone.
	HideGlobs []string
	// Closed says that a tool which the server adds later is to be hidden.
	Closed bool
}

// Applicable returns an error unless the named host's project files can hold a policy.
func (fs Formats) Applicable(host string) error {
	h, format := fs.Host(host), fs.named(host)
	switch {
	case h == nil:
		return diag.Errorf("there is no host %q", host).Suggest(host, fs.Names())
	case format == nil || format.Apply == nil:
		return diag.Errorf("%s has no project file that mcpbench can write a choice of tools to", h.Title).
			Hintf("have it run mcpbench serve --profile NAME in place of its servers")
	}
	return nil
}

// Apply works out the edits that make a host's project files say what the policy does.
func (c *Config) Apply(opts ApplyOptions) (*Applier, error) {
	if err := c.formats.Applicable(opts.Host); err != nil {
		return nil, err
	}
	wanted, err := c.Policy(opts.Profile, opts.Agent)
	if err != nil {
		return nil, err
	}
	p := &applyPlan{
		Applier: &Applier{Format: c.formats.named(opts.Host), root: project.RootOr(c.Dir)}, opts: opts,
		Enforcement: c.newEnforcement(wanted, opts.Agent),
		tools:       map[string][]trace.Tool{},
	}
	if err := p.readHost(); err != nil {
		return nil, err
	}
	p.addEntries()
	p.addMissing()
	p.addRemaining()
	if err := errors.Join(p.errs...); err != nil {
		return nil, err
	}
	p.Format.Apply(p.Applier)
	return p.Applier, errors.Join(p.errs...)
}

// Edit returns the editor of one of the project's files, named with slashes.
func (a *Applier) Edit(name string) *doc.Editor {
	path := project.Shown(filepath.Join(a.root, name))
	if i := slices.IndexFunc(a.Editors, func(e *doc.Editor) bool { return e.Path == path }); i >= 0 {
		return a.Editors[i]
	}
	a.Editors = append(a.Editors, doc.Edit(path))
	return a.Editors[len(a.Editors)-1]
}

// Has reports whether the project has a file, named with slashes.
func (a *Applier) Has(name string) bool {
	_, err := os.Stat(filepath.Join(a.root, name))
	return err == nil
}

// Notef tells the user of something that the files do not carry.
func (a *Applier) Notef(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(a.Notes, note) {
		a.Notes = append(a.Notes, note)
	}
}

// LeaveOut says why a server is not added to the host's file.
func (a *Applier) LeaveOut(server, why string) {
	a.Notef("%s was not added, as %s: add it by hand and apply again, or reach it through mcpbench serve", server, why)
}
