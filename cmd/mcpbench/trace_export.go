package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/hosts"
	"github.com/mcpbench/mcpbench/internal/target"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/internal/words"
	"github.com/mcpbench/mcpbench/recorder"
	"github.com/mcpbench/mcpbench/replay"
	"github.com/mcpbench/mcpbench/reports"
)

type exportFlags struct {
	output, server, conversation string
	ignore                       []string
	json, scenario, history      bool
	config                       configFlags
}

func traceExportCommand() *cobra.Command {
	var f exportFlags
	cmd := &cobra.Command{
		Use:   "export SESSION... -o FILE",
		Short: "Write stored sessions as a fixture, or as a scenario",
		Long: `Write stored sessions as a fixture: a text file that mcpbench replay and
scenarios serve in place of the server.

A session is an id, last or all, and a conversation stands for its sessions.
A fixture that is already there keeps its ignore
paths and comments, and is left untouched if only ids, timing or the order of calls
changed.

With --scenario it writes a scenario and its fixtures, from sessions or from one
call (an id, or last-failed) with the earlier calls that it depends on. The scenario
of a failed call fails until the fix is recorded. A server whose code is in the
project is run live and held to snapshots, and any other is replayed.`,
		Example: `  mcpbench trace export last -o fixtures/docs.jsonl
  mcpbench trace export all --server docs --ignore arguments.at -o fixtures/docs.jsonl
  mcpbench trace export --scenario last-failed -o read-notes.scenario.yaml
  mcpbench trace export --scenario --conversation last -o morning.scenario.yaml`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if f.conversation != "" {
				if err := withStore(f.nameConversation)(cmd, nil); err != nil {
					return err
				}
				args = append(args, f.conversation)
			}
			if err := cobra.MinimumNArgs(1)(cmd, args); err != nil {
				return err
			}
			if f.scenario {
				return withStore(f.exportScenario)(cmd, args)
			}
			if f.output == "" {
				return diag.Errorf("no file to write").Hintf("name it with -o FILE, such as -o docs.jsonl")
			}
			return f.export(cmd, args)
		},
	}
	cmd.Flags().StringVarP(&f.output, "output", "o", "", "write the fixture or scenario to `FILE`")
	cmd.Flags().StringVar(&f.server, "server", "", "export the server with this `NAME`, where the sessions hold several")
	ignoreFlag(cmd, &f.ignore, "store an ignore `PATH` in the fixture")
	cmd.Flags().BoolVar(&f.json, "json", false, "print the outcome as JSON")
	cmd.Flags().BoolVar(&f.scenario, "scenario", false, "write a scenario to -o, with its fixtures beside it")
	cmd.Flags().BoolVar(&f.history, "history", false, "put all the earlier calls of its session before a call's step")
	conversationFlag(cmd, &f.conversation, "export")
	f.config.addSource(cmd)
	return cmd
}

// nameConversation turns --conversation into an id, which may stand among sessions.
func (f *exportFlags) nameConversation(_ *cobra.Command, store *recorder.Store, _ []string) error {
	c, err := findConversation(store, f.conversation)
	if err == nil {
		f.conversation = words.ConversationID(c.ID)
	}
	return err
}

// redactedSessions loads sessions, and applies the rules that have been added
// since they were stored.
func (f *exportFlags) redactedSessions(cmd *cobra.Command, refs []string) ([]*trace.Trace, error) {
	traces, err := loadSessions(cmd, refs)
	if err != nil {
		return nil, err
	}
	redactor, err := newRedactor(cmd, nil)
	if err != nil {
		return nil, err
	}
	for i, t := range traces {
		traces[i] = redactor.Trace(t)
	}
	return traces, nil
}

// projectConfig returns nil if there is no usable configuration, and none was named.
func (f *exportFlags) projectConfig() (*config.Config, error) {
	named := f.config.options()
	cfg, err := hosts.Load(named)
	if err != nil && named.File+named.Host == "" {
		return nil, nil
	}
	return cfg, err
}

// warnIfOtherwiseReached tells of a recording that has a configured server's name, and not its command or URL.
func warnIfOtherwiseReached(cfg *config.Config, path string, conns []trace.Conn) {
	for _, conn := range conns {
		if s := target.StandsFor(cfg, conn); s != nil && target.Reach(s) != "" && target.Behind(cfg, conn) == nil {
			warn(s.Pos.Errorf("%s was not recorded from the command or URL that %s has here", path, s.Name).Hintf("record it again, as with run --update"))
			return
		}
	}
}

func (f *exportFlags) export(cmd *cobra.Command, refs []string) error {
	traces, err := f.redactedSessions(cmd, refs)
	if err != nil {
		return err
	}
	fixture, err := replay.FromTraces(traces, f.server)
	if err == nil {
		fixture, err = fixture.Ignoring(f.ignore...)
	}
	if err != nil {
		return err
	}
	cfg, err := f.projectConfig()
	if err != nil {
		return err
	}
	var conns []trace.Conn
	fixture = fixture.Stamped(func(conn trace.Conn) string {
		conns = append(conns, conn)
		return target.ReachThen(cfg, conn)
	})
	changed, err := fixture.Save(f.output)
	if err != nil {
		return err
	}
	warnIfIncomplete(f.output, fixture)
	warnIfOtherwiseReached(cfg, f.output, conns)
	if f.json {
		return reports.JSON(cmd.OutOrStdout(), struct {
			File    string `json:"file"`
			Server  string `json:"server"`
			Calls   int    `json:"calls"`
			Changed bool   `json:"changed"`
		}{f.output, fixture.Name(), fixture.Calls(), changed})
	}
	verdict := "wrote %s (%s)\n"
	if !changed {
		verdict = "%s is unchanged (%s)\n"
	}
	_, err = fmt.Fprintf(cmd.OutOrStdout(), verdict, f.output, words.Count(fixture.Calls(), "call"))
	return err
}
