package config

import (
	"bytes"
	"cmp"
	"os"
	"slices"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// CheckOptions say what to check a configuration for.
type CheckOptions struct {
	Profile, Agent string
	// Explain, if set, names a tool to explain.
	Explain string
	// Tools returns a server's tools, or nil if they are not known without starting it.
	Tools func(*Server) ([]trace.Tool, error)
}

// A checker gathers findings. It has its own copy of the Config.
type checker struct {
	Config
	policy      *policy.Policy
	enforcement *Enforcement
	// redactor knows only the rules, and so finds secrets by their look alone.
	redactor *redact.Redactor
	// tools holds those of each server that Tools knows.
	tools map[string][]trace.Tool
	// cannotStart says, by server, why it would not start.
	cannotStart map[string]*diag.Diagnostic
	// known holds, as NAME=value, what the report must not show.
	known []string
}

// Check examines the configuration without starting anything.
func (c *Config) Check(opts CheckOptions) (*Report, error) {
	enforcement, err := c.Enforcement(opts.Profile, opts.Agent)
	if err != nil {
		return nil, err
	}
	redactor, err := redact.New(c.Redact, nil)
	if err != nil {
		return nil, err
	}
	k := &checker{Config: *c, policy: enforcement.wanted, enforcement: enforcement, redactor: redactor, tools: map[string][]trace.Tool{}, cannotStart: map[string]*diag.Diagnostic{}}
	k.findings = slices.Clone(c.findings)
	for _, s := range c.Servers {
		k.checkServer(s, opts.Tools)
	}
	if len(c.Servers) == 0 && c.fatalError() == nil {
		k.note(diag.Warning, diag.Errorf("the configuration declares no server"))
	}
	k.checkFilesForSecrets()
	k.checkEncodings()
	k.checkWrappers()
	k.checkInheritedSecrets()
	k.checkCollisions()
	k.checkPatternsMatchTools()
	k.checkApprovals()
	for _, gap := range enforcement.Gaps(k.tools) {
		k.findings = append(k.findings, gap.Finding())
	}
	for _, d := range enforcement.Doubts() {
		k.noteKind(Unenforced, diag.Warning, d)
	}
	k.checkSkills()

	r := k.redactor.With(append(os.Environ(), k.known...)...)
	report := &Report{
		Host: c.Host.Name, Checked: c.Host.Checked, Assumed: c.Host.Assumed, Profile: k.policy.Profile, Profiles: c.Profiles(),
		Files: []FileReport{}, Servers: []ServerReport{},
	}
	for _, f := range c.Files {
		report.Files = append(report.Files, FileReport{f.Path, f.Host, f.Scope})
	}
	for _, s := range c.Servers {
		idle, _ := k.policy.Hides(s.Name)
		var shadows []diag.Pos
		for _, entry := range s.shadows {
			shadows = append(shadows, entry.Pos)
		}
		report.Servers = append(report.Servers, ServerReport{
			Name: s.Name, Enabled: s.Enabled, Source: s.Pos.File, Line: s.Pos.Line, Scope: s.Scope, Transport: s.Transport,
			Required: s.Required, Trusted: s.Trusted, Idle: r.Text(cmp.Or(s.off.V, idle)), Values: s.values(r, c.Host), Shadows: shadows,
		})
	}
	if opts.Explain != "" {
		report.Explanation, err = k.explain(opts.Explain, r)
		if err != nil {
			return nil, err
		}
	}
	report.Findings = k.safeFindings(r)
	return report, nil
}

// safeFindings returns each finding once, the gravest first, without its source
// line: that line is where the secrets are.
func (k *checker) safeFindings(r *redact.Redactor) []diag.Finding {
	reports, seen := []diag.Finding{}, map[diag.Finding]bool{}
	for _, severity := range []string{diag.Error, diag.Warning, diag.Info} {
		for _, f := range k.findings {
			if f.Severity != severity {
				continue
			}
			report := diag.Finding{Severity: severity, Kind: f.Kind, Message: r.Text(f.Message), Hint: r.Text(f.Hint), Pos: f.Pos}
			report.Source = ""
			if !seen[report] {
				seen[report], reports = true, append(reports, report)
			}
		}
	}
	return reports
}

// checkEncodings finds the host files that we read like any other, and a host may not.
func (k *checker) checkEncodings() {
	for _, f := range k.Files {
		if f.Host == host.Builtin.Name {
			continue
		}
		const hint = "save it as UTF-8 without a byte order mark"
		switch data, _ := os.ReadFile(f.Path); {
		case bytes.HasPrefix(data, []byte("\xff\xfe")), bytes.HasPrefix(data, []byte("\xfe\xff")):
			k.note(diag.Warning, f.Pos.Errorf("the file is in UTF-16, which hosts are not known to read").Hintf(hint))
		case bytes.HasPrefix(data, []byte("\ufeff")):
			k.note(diag.Warning, f.Pos.Errorf("the file starts with a byte order mark, on which some readers fail").Hintf(hint))
		}
	}
}
