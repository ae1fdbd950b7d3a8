package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/spf13/cobra"

	"github.com/mcpbench/mcpbench/cmd/mcpbench/internal/view"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/inputs"
	"github.com/mcpbench/mcpbench/internal/mcp/client"
	"github.com/mcpbench/mcpbench/internal/resend"
	"github.com/mcpbench/mcpbench/internal/trace"
)

type callFlags struct {
	target          targetFlags
	arguments       string
	unchecked, json bool
}

func callCommand() *cobra.Command {
	var f callFlags
	cmd := &cobra.Command{
		Use:   "call [TOOL [NAME=VALUE...]] [-- COMMAND...]",
		Short: "Call one tool of a live server, or list what it offers",
		Long: `Call one tool of a live server, print its answer, and store the call. With no
tool, list the server's tools, resources and prompts.

Each value is read as the tool's schema says. A dotted name reaches inside an
object, and a name that is repeated makes a list. Only a call that ends ok exits 0.`,
		Example: `  mcpbench call -- python server.py
  mcpbench call list_issues status=open page=2 -- python server.py
  mcpbench call create_issue title=Typo labels=docs labels=easy --allow-writes --server tracker`,
		RunE: f.run,
	}
	f.target.add(cmd)
	flags := cmd.Flags()
	flags.Lookup("timeout").Usage = "give up on the start, or on the call, after this `DURATION` (default 1m)"
	flags.StringVar(&f.arguments, "args", "", "start from the arguments in this `JSON` object")
	flags.BoolVar(&f.unchecked, "unchecked", false, "send the call though the tool is not listed, or the arguments break its schema")
	flags.BoolVar(&f.json, "json", false, "print JSON")
	return cmd
}

func (f *callFlags) run(cmd *cobra.Command, args []string) error {
	words, command := splitAtDash(cmd, args)
	given, err := f.given(words)
	if err != nil {
		return err
	}
	opts, err := f.target.options(cmd, command, source{})
	if err != nil {
		return err
	}
	if len(words) > 0 {
		record, finish := recordConnections(cmd, opts, false)
		defer finish()
		opts.Backend.Dial = record(opts.Backend.Dial)
	}
	live, err := resend.Start(cmd.Context(), opts)
	if err != nil {
		return err
	}
	defer live.Close()
	if len(words) == 0 {
		return f.list(cmd, live)
	}
	tool, err := f.tool(live, words[0])
	if err != nil {
		return err
	}
	arguments, err := f.typed(tool, given, words[1:])
	if err != nil {
		return err
	}
	trial, err := live.Try(cmd.Context(), tool.Name, arguments, 0)
	if err != nil {
		trial = &resend.Trial{Call: &trace.Call{Server: live.Name(), Method: trace.CallTool, Target: tool.Name, Outcome: trace.Refused, Reason: err.Error()}}
	}
	if trial.Outcome == trace.Timeout {
		live.Kill()
	}
	report := view.NewCallReport(trial, live.Stderr())
	return printReport(cmd, report, report.Passed, f.json, view.Called)
}

// given returns the arguments of --args, and checks the form of the others before any server starts.
func (f *callFlags) given(words []string) (inputs.Arguments, error) {
	for i, word := range words {
		if name, _, ok := strings.Cut(word, "="); i > 0 && (!ok || name == "") { // its text may be a secret
			return nil, diag.Errorf("argument number %d is not of the form NAME=VALUE", i).Hintf("put a server's command after --")
		}
	}
	if f.arguments != "" && len(words) == 0 {
		return nil, errors.New("--args needs a tool to call")
	}
	value, _ := jsonschema.UnmarshalJSON(strings.NewReader(cmp.Or(f.arguments, "{}"))) // what is no JSON is no object
	object, ok := value.(inputs.Arguments)
	if !ok {
		return nil, diag.Errorf("--args takes a JSON object").Hintf("such as --args '{\"path\":\"notes.txt\"}'")
	}
	return object, nil
}

func (f *callFlags) tool(live *resend.Sender, name string) (trace.Tool, error) {
	tool := live.Catalog.Tool(name)
	if tool.Definition == nil {
		tool = live.Catalog.Tool(strings.TrimPrefix(name, trace.ToolName(live.Name(), "")))
	}
	if tool.Definition != nil || f.unchecked {
		return tool, nil
	}
	if why := live.Catalog.Incomplete; why != "" {
		return tool, fmt.Errorf("the tools of %s are not known: %s", live.Name(), why)
	}
	var names []string
	for _, t := range live.Catalog.Tools {
		names = append(names, t.Name)
	}
	return tool, diag.Errorf("%s lists no tool named %q", live.Name(), name).Suggest(name, names)
}

// typed returns the arguments as JSON. Its error shows the tool's schema.
func (f *callFlags) typed(tool trace.Tool, args inputs.Arguments, pairs []string) (string, error) {
	schema, err := inputs.Compile(tool)
	if err != nil {
		warn(fmt.Errorf("the arguments go unchecked, as the schema of %s cannot be used: %w", tool.Name, err))
		schema, _ = inputs.Compile(trace.Tool{}) // which takes anything
	}
	args = schema.Set(args, pairs)
	if d := schema.Check(args); d != nil && !f.unchecked {
		return "", fmt.Errorf("%s was not called: %w\n%s", tool.Name, d, view.InputSchema(tool))
	}
	return inputs.JSON(args), nil
}

func (f *callFlags) list(cmd *cobra.Command, live *resend.Sender) error {
	offers := view.NewOffers(live.Name(), live.Catalog)
	for _, kind := range client.ListKinds {
		entries, err := live.List(cmd.Context(), kind)
		offers.Add(kind, entries, err)
	}
	return printReport(cmd, offers, offers.Incomplete == "", f.json, view.Offered)
}
