package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/replay"
	"github.com/mcpbench/mcpbench/reports"
)

type exportFlags struct {
	output, server string
	ignore         []string
	json           bool
}

func traceExportCommand() *cobra.Command {
	var f exportFlags
	cmd := &cobra.Command{
		Use:   "export SESSION... -o FILE",
		Short: "Write stored sessions as a fixture",
		Long: `Write stored sessions as a fixture: a text file that mcpbench replay and
scenarios serve in place of the server.

A session is an id, last or all. A fixture that is already there keeps its ignore
paths, and is left untouched if only ids, timing or the order of calls changed.`,
		Example: `  mcpbench trace export last -o fixtures/docs.jsonl
  mcpbench trace export all --server docs --ignore arguments.at -o fixtures/docs.jsonl`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if f.output == "" {
				return errors.New("no file to write\n  hint: name it with -o FILE, such as -o docs.jsonl")
			}
			return f.export(cmd, args)
		},
	}
	cmd.Flags().StringVarP(&f.output, "output", "o", "", "write the fixture to `FILE`")
	cmd.Flags().StringVar(&f.server, "server", "", "export the server with this `NAME`, where the sessions hold several")
	ignoreFlag(cmd, &f.ignore, "store an ignore `PATH` in the fixture")
	cmd.Flags().BoolVar(&f.json, "json", false, "print the outcome as JSON")
	return cmd
}

func (f *exportFlags) export(cmd *cobra.Command, refs []string) error {
	traces, err := loadSessions(cmd, refs)
	if err != nil {
		return err
	}
	// State carries over from one session to the next, so they go oldest first.
	slices.SortFunc(traces, func(a, b *trace.Trace) int { return cmp.Compare(a.ID, b.ID) })
	traces = slices.CompactFunc(traces, func(a, b *trace.Trace) bool { return a.ID == b.ID })
	// The rules may have grown since the sessions were stored.
	redactor, err := newRedactor(cmd, nil)
	if err != nil {
		return err
	}
	for i, t := range traces {
		traces[i] = redactor.Trace(t)
	}
	fixture, err := replay.FromTraces(traces, f.server)
	if err == nil {
		fixture, err = fixture.Ignoring(f.ignore...)
	}
	if err != nil {
		return err
	}
	changed, err := fixture.Save(f.output)
	if err != nil {
		return err
	}
	warnIfIncomplete(f.output, fixture)
	if f.json {
		return reports.JSON(cmd.OutOrStdout(), struct {
			File    string `json:"file"`
			Server  string `json:"server"`
			Calls   int    `json:"calls"`
			Changed bool   `json:"changed"`
		}{f.output, fixture.Name(), fixture.Calls(), changed})
	}
	verdict, calls := "wrote %s (%s)\n", fmt.Sprint(fixture.Calls(), " calls")
	if !changed {
		verdict = "%s is unchanged (%s)\n"
	}
	if fixture.Calls() == 1 {
		calls = "1 call"
	}
	_, err = fmt.Fprintf(cmd.OutOrStdout(), verdict, f.output, calls)
	return err
}
