package main

import (
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/internal/resend"
	"github.com/mcpbench/mcpbench/internal/scaffold"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/recorder"
)

// splitAtDash returns the arguments before --, and the server's command after it.
func splitAtDash(cmd *cobra.Command, args []string) (own, command []string) {
	if dash := cmd.ArgsLenAtDash(); dash >= 0 {
		return args[:dash], args[dash:]
	}
	return args, nil
}

// entry returns the server that the command line gives, for a file to hold.
func (f *targetFlags) entry(command []string, redactor *redact.Redactor) *scaffold.Entry {
	return &scaffold.Entry{Command: command, URL: f.url, Env: f.env, Headers: f.headers, Redactor: redactor}
}

// warnOfSecrets names the variables that a written entry needs, and the user does not have yet.
func warnOfSecrets(entry *scaffold.Entry) {
	for _, pair := range entry.Secrets {
		name, _, _ := strings.Cut(pair, "=")
		warn(diag.Errorf("a secret on the command line was written as ${%s}", name).Hintf("set %s to it before you run the scenarios", name))
	}
}

// words returns those that name the same server to another command.
func (f *targetFlags) words(command []string) (words []string) {
	add := func(flag string, values ...string) {
		for _, value := range values {
			if value != "" {
				words = append(words, flag, value)
			}
		}
	}
	add("--config", f.config.file)
	add("--host", f.config.host)
	add("--server", f.server)
	add("--url", f.url)
	add("--header", f.headers...)
	add("--env", f.env...)
	if len(command) > 0 {
		words = append(append(words, "--"), command...)
	}
	return words
}

// recordConnections returns what stores a server's connections, as one session that begins with the first.
// Provoked is as in recorder.Options.
func recordConnections(cmd *cobra.Command, opts resend.Options, provoked bool) (record func(wire.Dialer) wire.Dialer, finish func()) {
	end := func() {}
	log := sync.OnceValue(func() *trace.Log {
		c, write, finish := startRecording(cmd, trace.Session{Origin: trace.Recorded, Name: opts.Backend.Conn.Server},
			recorder.Options{Redactor: opts.Redactor, Provoked: provoked, HostRun: recorder.OwnRun()})
		end = finish
		return trace.NewLog(c, write)
	})
	return func(dial wire.Dialer) wire.Dialer { return log().Tap(opts.Backend.Conn, dial, nil) }, func() { end() }
}
