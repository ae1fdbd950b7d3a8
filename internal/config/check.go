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

// A Report is a configuration as check shows it. It holds no secret.
type Report struct {
	Host string `json:"host"`
	// Checked is the version of the host that the imitation was checked against.
	Checked     string          `json:"host_version,omitempty"`
	Profile     string          `json:"profile"`
	Profiles    []string        `json:"profiles"`
	Files       []File          `json:"files"`
	Servers     []ServerReport  `json:"servers"`
	Findings    []FindingReport `json:"findings"`
	Explanation *Explanation    `json:"explain,omitempty"`
}

// A ServerReport is one server of a Report.
type ServerReport struct {
	Name    string `json:"name"`
	Enabled bool   `json:"enabled"`
	// Source is the file that declares the server, at Line.
	Source    string `json:"source"`
	Line      int    `json:"line"`
	Scope     Scope  `json:"scope"`
	Transport string `json:"transport"`
	Required  bool   `json:"required"`
	Trusted   bool   `json:"trusted"`
	// Idle says why the profile would not start the server.
	Idle    string     `json:"idle,omitempty"`
	Values  []Value    `json:"values"`
	Shadows []diag.Pos `json:"shadows,omitempty"`
}

// A FindingReport is one finding of a Report.
type FindingReport struct {
	Severity string `json:"severity"`
	Message  string `json:"message"`
	Hint     string `json:"hint,omitempty"`
	diag.Pos
}

// Failed reports whether any finding is an error.
func (r *Report) Failed() bool {
	return slices.ContainsFunc(r.Findings, func(f FindingReport) bool { return f.Severity == diag.Error })
}

// CheckOptions say what to check a configuration for.
type CheckOptions struct {
	Profile, Agent string
	// Explain, if set, names a tool to explain.
	Explain string
	// Tools returns the tools of a replay or a fake, or nil if it has no list.
	Tools func(*Server) ([]trace.Tool, error)
}

// A checker gathers findings. It has its own copy of the Config.
type checker struct {
	Config
	policy *policy.Policy
	// plain knows only the rules, and so finds secrets by their look alone.
	plain *redact.Redactor
	// tools holds those of each stand-in.
	tools map[string][]trace.Tool
	// broken says, by server, why it would not start.
	broken map[string]*diag.Diagnostic
	known  []string
}

// Check examines the configuration without starting anything.
func (c *Config) Check(opts CheckOptions) (*Report, error) {
	k := &checker{Config: *c, tools: map[string][]trace.Tool{}, broken: map[string]*diag.Diagnostic{}}
	k.findings = slices.Clone(c.findings)
	var err error
	if k.policy, err = c.Policy(opts.Profile, opts.Agent); err != nil {
		return nil, err
	}
	if k.plain, err = redact.New(c.Redact, nil); err != nil {
		return nil, err
	}
	for _, s := range c.Servers {
		k.server(s, opts.Tools)
	}
	if len(c.Servers) == 0 && c.fatal() == nil {
		k.find(diag.Warning, diag.Errorf("the configuration declares no server"))
	}
	k.byteOrderMarks()
	k.inheritedSecrets()
	k.collisions()
	k.idlePatterns()
	k.loosenings()
	k.skills()

	r := k.plain.With(append(os.Environ(), k.known...)...)
	report := &Report{
		Host: c.Host.Name, Checked: c.Host.Checked, Profile: k.policy.Profile, Profiles: c.Profiles(),
		Files: append([]File{}, c.Files...), Servers: []ServerReport{},
	}
	for _, s := range c.Servers {
		idle, _ := k.policy.Hides(s.Name)
		var shadows []diag.Pos
		for _, entry := range s.shadows {
			shadows = append(shadows, entry.Pos)
		}
		report.Servers = append(report.Servers, ServerReport{
			Name: s.Name, Enabled: s.Enabled, Source: s.Pos.File, Line: s.Pos.Line, Scope: s.Scope, Transport: s.Transport,
			Required: s.Required, Trusted: s.Trusted, Idle: r.Text(cmp.Or(s.off.V, idle)), Values: s.values(r), Shadows: shadows,
		})
	}
	if opts.Explain != "" {
		if report.Explanation, err = k.explain(opts.Explain, r); err != nil {
			return nil, err
		}
	}
	report.Findings = k.reports(r)
	return report, nil
}

// reports returns each finding once, the gravest first, without its source
// line: that line is where the secrets are.
func (k *checker) reports(r *redact.Redactor) []FindingReport {
	reports, seen := []FindingReport{}, map[FindingReport]bool{}
	for _, severity := range []string{diag.Error, diag.Warning, diag.Info} {
		for _, f := range k.findings {
			if f.Severity != severity {
				continue
			}
			report := FindingReport{Severity: severity, Message: r.Text(f.Message), Hint: r.Text(f.Hint), Pos: f.Pos}
			if report.Source = ""; !seen[report] {
				seen[report], reports = true, append(reports, report)
			}
		}
	}
	return reports
}

// byteOrderMarks finds the host files that we read like any other, and a host may not.
func (k *checker) byteOrderMarks() {
	for _, f := range k.Files {
		if f.Host == host.Builtin.Name {
			continue
		}
		const hint = "save it as UTF-8 without a byte order mark"
		switch data, _ := os.ReadFile(f.Path); {
		case bytes.HasPrefix(data, []byte("\xff\xfe")), bytes.HasPrefix(data, []byte("\xfe\xff")):
			k.find(diag.Warning, diag.Pos{File: f.shown}.Errorf("the file is in UTF-16, which hosts are not known to read").Hintf(hint))
		case bytes.HasPrefix(data, []byte("\ufeff")):
			k.find(diag.Warning, diag.Pos{File: f.shown}.Errorf("the file starts with a byte order mark, on which some readers fail").Hintf(hint))
		}
	}
}

// idlePatterns finds our patterns that match no tool, where all the tools that they could match are known.
func (k *checker) idlePatterns() {
	for _, p := range k.patterns {
		var names []string
		known, matched := true, false
		for _, s := range k.Servers {
			if !p.Reaches(s.Name) {
				continue
			}
			tools, ok := k.tools[s.Name]
			known = known && ok
			for _, tool := range tools {
				names, matched = append(names, trace.ToolName(s.Name, tool.Name)), matched || p.Match(s.Name, tool.Name)
			}
		}
		if known && !matched && names != nil {
			k.find(diag.Warning, p.Pos.Errorf("the pattern %q matches no tool", p).Suggest(p.String(), names))
		}
	}
}

// loosenings finds the approvals that have no effect, since a higher layer is stricter.
func (k *checker) loosenings() {
	report := func(above []policy.Layer, layer policy.Layer) {
		for _, d := range layer.Loosens(above) {
			k.find(diag.Warning, d)
		}
	}
	for i, layer := range k.layers {
		report(k.layers[:i], layer)
	}
	for _, e := range slices.Concat(k.profiles, k.agents) {
		report(k.layers, e.V)
	}
}
