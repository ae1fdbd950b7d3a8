package main

import (
	"os"
	"slices"
	"sync"

	"github.com/spf13/cobra"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/ordered"
	"github.com/mcpbench/mcpbench/internal/redact"
)

// newRedactor returns a redactor with the rules of the organisation, the user
// and the project, or the file that cmd's --config names. It knows the secrets
// in our own environment and in env, a list of NAME=value pairs.
func newRedactor(cmd *cobra.Command, env []string) (*redact.Redactor, error) {
	dir, file := "", ""
	if cmd != nil {
		dir = projectFlag(cmd)
		file, _ = cmd.Flags().GetString("config") // not every command has the flag
	}
	rules, err := config.RedactRules(dir, file)
	if err != nil {
		return nil, err
	}
	told.Lock()
	defer told.Unlock()
	told.env = ordered.Distinct(told.env, env)
	return redact.New(rules, slices.Concat(os.Environ(), told.env))
}

// told holds each env that newRedactor was given, since the command's last error may repeat a secret in one.
var told struct {
	sync.Mutex
	env []string
}
