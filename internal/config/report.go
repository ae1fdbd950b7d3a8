package config

import (
	"slices"

	"github.com/mcpbench/mcpbench/internal/diag"
)

// A Report is a configuration as check shows it. It holds no secret.
type Report struct {
	Host string `json:"host"`
	// Checked is the version of the host that the imitation was checked against.
	Checked  string         `json:"host_version,omitempty"`
	Assumed  bool           `json:"host_assumed,omitempty"`
	Profile  string         `json:"profile"`
	Profiles []string       `json:"profiles"`
	Files    []FileReport   `json:"files"`
	Servers  []ServerReport `json:"servers"`
	Findings []diag.Finding `json:"findings"`
	// LeftOut counts the findings about this machine that Findings lacks.
	LeftOut     int          `json:"left_out,omitempty"`
	Explanation *Explanation `json:"explain,omitempty"`
}

// A FileReport is one file of a Report.
type FileReport struct {
	Path  string `json:"path"`
	Host  string `json:"host"`
	Scope Scope  `json:"scope"`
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

// Failed reports whether any finding is an error.
func (r *Report) Failed() bool {
	return slices.ContainsFunc(r.Findings, func(f diag.Finding) bool { return f.Severity == diag.Error })
}
