package main

import (
	"cmp"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpbench/mcpbench/cmd/mcpbench/internal/view"
	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/hosts"
	"github.com/mcpbench/mcpbench/internal/lock"
	"github.com/mcpbench/mcpbench/internal/project"
	"github.com/mcpbench/mcpbench/internal/resend"
	"github.com/mcpbench/mcpbench/internal/scaffold"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// initServer declares the server of the command line, and writes its lock and its
// scenario. It starts no other server, and leaves nothing behind if this one fails.
func (f *initFlags) initServer(cmd *cobra.Command, command []string) (r view.InitReport, err error) {
	if source := f.target.config; source.file+source.host+source.profile != "" {
		return r, errors.New("--config, --host and --profile do not go with a command or --url")
	}
	old, existed, err := lock.Find("")
	if err != nil {
		return r, err
	}
	opts, err := f.target.options(cmd, command, source{})
	if err != nil {
		return r, err
	}
	live, err := resend.Start(cmd.Context(), opts)
	if err != nil {
		return r, err
	}
	live.Close()
	entry := f.target.entry(command, opts.Redactor)
	declared, err := entry.Declare(old.Root(), cmp.Or(f.name, scaffold.ServerName(live.Name())))
	if err != nil {
		return r, err
	}
	for _, pair := range entry.Secrets {
		name, value, _ := strings.Cut(pair, "=")
		err = errors.Join(err, os.Setenv(name, value))
	}
	var suite *scaffold.Suite
	if err == nil {
		suite, err = lockServer(cmd, old, declared, &r)
	}
	if err != nil {
		return r, errors.Join(err, declared.Undo())
	}
	warnOfSecrets(entry)
	r.Files = []scaffold.File{declared.File}
	setup := suite.Lock.SetupAt(declared.Path)
	readOnly := func(t trace.Tool) bool { return setup.Policy(config.Default).ReadOnly(declared.Server, t) }
	switch {
	case !slices.ContainsFunc(setup.Server(declared.Server).Catalog.Tools, readOnly): // fuzz would call nothing
	case len(setup.Servers) > 1:
		r.Next = append(r.Next, "mcpbench fuzz --server "+declared.Server)
	default:
		r.Next = append(r.Next, "mcpbench fuzz")
	}
	err = writeSuite(cmd, suite, existed, &r)
	return r, err
}

// lockServer trusts a server that the user has just typed, and lists it as a run would start it.
func lockServer(cmd *cobra.Command, old *lock.Lock, declared scaffold.Declaration, r *view.InitReport) (*scaffold.Suite, error) {
	cfg, err := hosts.Load(config.Options{File: declared.Path, AsDiscovered: true})
	if err != nil {
		return nil, err
	}
	if server := cfg.Server(declared.Server); declared.Same && server != nil {
		if err := server.Pin(); err != nil {
			return nil, err
		}
	}
	file := project.Relative(old.Root(), declared.Path)
	chosen := func(s *lock.Setup, server string) bool { return s.File == file && server == declared.Server }
	suite := &scaffold.Suite{List: listOptions(cmd, nil), Wanted: func(*lock.Setup, string) bool { return false }, Own: chosen}
	suite.List.Only, suite.List.Whole = chosen, chosen
	suite.Lock, r.Changes, err = old.Update(cmd.Context(), suite.List)
	if err != nil {
		return nil, err
	}
	if unlisted := suite.Lock.Unlisted(); unlisted != nil {
		return nil, unlisted[0].Hintf("a run gives a server only the basic variables, such as PATH and HOME; pass on another with --env NAME")
	}
	if s := suite.Lock.SetupAt(declared.Path).Server(declared.Server); s == nil || s.Catalog == nil {
		return nil, diag.Pos{File: declared.Path}.Errorf("%s is turned off", declared.Server).Hintf("mcpbench check says why")
	}
	return suite, nil
}
