package main

import (
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/mcpbench/mcpbench/internal/redact"
)

// newRedactor returns a redactor that knows the secrets in our own environment
// and in env, a list of NAME=value pairs.
func newRedactor(_ *cobra.Command, env []string) (*redact.Redactor, error) {
	return redact.New(redact.Rules{}, slices.Concat(os.Environ(), env))
}
