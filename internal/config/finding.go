package config

import (
	"errors"

	"github.com/mcpbench/mcpbench/internal/diag"
)

// A Finding is something that the owner of a configuration should know.
type Finding struct {
	Severity string
	*diag.Diagnostic
	// A fatal finding stops Load. A loud one is told by every command.
	fatal, loud bool
}

// Warnings returns what every command that uses the configuration should tell.
func (c *Config) Warnings() []error {
	var warnings []error
	for _, f := range c.findings {
		if f.loud {
			warnings = append(warnings, f.Diagnostic)
		}
	}
	return warnings
}

func (c *Config) fatal() error {
	var errs []error
	for _, f := range c.findings {
		if f.fatal {
			errs = append(errs, f.Diagnostic)
		}
	}
	return errors.Join(errs...)
}

// find records something that only check tells.
func (c *Config) find(severity string, d *diag.Diagnostic) {
	c.findings = append(c.findings, Finding{Severity: severity, Diagnostic: d})
}

// alert records something that changes what a run means. It is told at every
// run, and so goes without its source line, which may hold a secret.
func (c *Config) alert(severity string, d *diag.Diagnostic) {
	d.Source = ""
	c.findings = append(c.findings, Finding{Severity: severity, Diagnostic: d, loud: true})
}

// reject records mistakes with which nothing may run.
func (c *Config) reject(ds ...*diag.Diagnostic) {
	for _, d := range ds {
		c.findings = append(c.findings, Finding{Severity: diag.Error, Diagnostic: d, fatal: true})
	}
}
