package config

import (
	"errors"
	"slices"

	"github.com/mcpbench/mcpbench/internal/diag"
)

// The kinds of finding that are risks to a project, and not mistakes in it.
const (
	Unenforced      = "unenforced"
	Unpinned        = "unpinned"
	CommittedSecret = "secret"
	IdleDeny        = "idle_deny"
)

// Warnings returns what every command that uses the configuration should tell.
func (c *Config) Warnings() []error { return c.warnings }

// fatalError returns the mistakes with which nothing may run, or nil.
func (c *Config) fatalError() error {
	var errs []error
	for _, f := range c.findings {
		if f.Fatal {
			errs = append(errs, f.Diagnostic())
		}
	}
	return errors.Join(errs...)
}

// note records something that only check tells.
func (c *Config) note(severity string, d *diag.Diagnostic) {
	c.findings = append(c.findings, d.Finding(severity))
}

func (c *Config) noteKind(kind, severity string, d *diag.Diagnostic) {
	c.note(severity, d)
	c.findings[len(c.findings)-1].Kind = kind
}

// alert records something that changes what a run means. It is told at every
// run, and so goes without its source line, which may hold a secret.
func (c *Config) alert(severity string, d *diag.Diagnostic) {
	d.Source = ""
	c.note(severity, d)
	if !slices.ContainsFunc(c.warnings, func(told error) bool { return told.Error() == d.Error() }) {
		c.warnings = append(c.warnings, d)
	}
}

// reject records mistakes with which nothing may run.
func (c *Config) reject(ds ...*diag.Diagnostic) {
	for _, d := range ds {
		c.noteFatal(diag.Error, d)
	}
}

func (c *Config) noteFatal(severity string, d *diag.Diagnostic) {
	f := d.Finding(severity)
	f.Fatal = true
	c.findings = append(c.findings, f)
}
