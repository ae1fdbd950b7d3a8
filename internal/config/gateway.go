package config

import (
	"cmp"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

// A Gateway is what an entry that runs mcpbench serve asks of it.
type Gateway struct {
	// Options load its configuration.
	Options
	Agent string
	Defer bool
}

// Gateway returns nil unless the server is mcpbench serve.
func (r *Reach) Gateway() *Gateway {
	command, args := r.withoutRecorder()
	words := append([]string{command.V}, texts(args)...)
	at := slices.IndexFunc(words, func(word string) bool {
		program, _, _ := strings.Cut(filepath.Base(word), "@") // as npx names a version
		return strings.TrimSuffix(program, ".exe") == "mcpbench"
	})
	if at < 0 {
		return nil
	}
	g := &Gateway{Options: Options{Dir: cmp.Or(join(r.BaseDir, r.Expanded(r.Workdir)), r.BaseDir), Fronted: true}}
	flags := pflag.NewFlagSet("serve", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.ParseErrorsAllowlist.UnknownFlags = true
	for name, to := range map[string]*string{"config": &g.File, "host": &g.Host, "profile": &g.Profile, "agent": &g.Agent} {
		flags.StringVar(to, name, "", "")
	}
	for name, to := range map[string]*[]string{
		"enable": &g.Enable, "disable": &g.Disable, "allow": &g.Allow, "deny": &g.Deny, "approve": &g.Approve,
	} {
		flags.StringSliceVar(to, name, nil, "")
	}
	flags.BoolVar(&g.Defer, "defer", false, "")
	if flags.Parse(words[at+1:]) != nil || flags.Arg(0) != "serve" {
		return nil
	}
	g.File = join(g.Dir, r.Expanded(Text{V: g.File}))
	return g
}
