package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/mcpbench/mcpbench/cmd/mcpbench/internal/inspect"
	"github.com/mcpbench/mcpbench/cmd/mcpbench/internal/view"
	"github.com/mcpbench/mcpbench/internal/analysis/compare"
	"github.com/mcpbench/mcpbench/internal/canon"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/generated"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/resend"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/internal/words"
	"github.com/mcpbench/mcpbench/recorder"
)

type retryFlags struct {
	target        targetFlags
	arguments     string
	edits, ignore []string
	history, json bool
	// opening, if set, may change the options before the server is started.
	opening func(source, *resend.Options)
}

func retryCommand() *cobra.Command {
	var f retryFlags
	cmd := &cobra.Command{
		Use:   "retry CALL [-- COMMAND...]",
		Short: "Send a stored call to a live server again",
		Long: `Send a stored call to a live server again, and say whether it still fails the
same way, fails differently or is fixed. Only a call that now works exits 0.

A call is an id from trace calls, or last-failed. It goes to the server that it
was recorded from, unless you name another.`,
		Example: `  mcpbench retry last-failed
  mcpbench retry c42 --arg path=notes/todo.txt
  mcpbench retry c42 --history --allow-writes -- node ./fixed-server.js`,
		Args: oneThenCommand("call"),
		RunE: withStore(f.run),
	}
	f.target.add(cmd)
	flags := cmd.Flags()
	flags.StringArrayVar(&f.edits, "arg", nil, "set one argument, as `NAME=VALUE`; a dotted name reaches inside")
	flags.StringVar(&f.arguments, "args", "", "replace all the arguments with this `JSON` object")
	flags.BoolVar(&f.history, "history", false, "first send the session's earlier calls to that server again")
	ignoreFlag(cmd, &f.ignore, "compare only the type of the value at `PATH`")
	flags.BoolVar(&f.json, "json", false, "print the verdict and both answers as JSON")
	return cmd
}

func (f *retryFlags) run(cmd *cobra.Command, store *recorder.Store, args []string) error {
	retry, err := f.send(cmd, store, args)
	if f.target.lacking != nil {
		warn(f.target.lacking)
	}
	if err != nil {
		return err
	}
	return printReport(cmd, retry, retry.Passed, f.json, view.Retry)
}

func (f *retryFlags) send(cmd *cobra.Command, store *recorder.Store, args []string) (*resend.Retry, error) {
	ignore, err := canon.ParseIgnore(f.ignore)
	if err != nil {
		return nil, err
	}
	stored, err := findCall(store, args[0])
	if err != nil {
		return nil, err
	}
	session, err := store.Load(stored.Session)
	if err != nil {
		return nil, err
	}
	calls, err := callsUpTo(session, stored)
	if err != nil {
		return nil, err
	}
	earlier, call := calls[:len(calls)-1], calls[len(calls)-1]
	if !f.history {
		earlier = nil
	}
	call.Params, err = f.edit(call)
	if err != nil {
		return nil, err
	}
	recorded, err := inspect.Connection(store, stored)
	if err != nil {
		return nil, err
	}
	from := source{call.Server, recorded, session.Origin}
	opts, err := f.target.options(cmd, args[1:], from)
	if err != nil {
		return nil, err
	}
	if f.opening != nil {
		f.opening(from, &opts)
	}
	live, err := resend.Open(cmd.Context(), session, call.Server, opts)
	if err != nil {
		return nil, err
	}
	defer live.Close()
	return live.Retry(cmd.Context(), earlier, call, generated.Rules{Mask: ignore}), nil
}

// callsUpTo returns the calls that were sent to a stored call's server, up to and including it.
func callsUpTo(session *trace.Trace, stored *recorder.Call) ([]*trace.Call, error) {
	name := words.CallID(stored.ID)
	switch {
	case stored.Summary:
		return nil, diag.Errorf("%s was stored without its arguments", name).Hintf("record it with --capture full")
	case stored.RequestID == "":
		return nil, fmt.Errorf("%s never reached its server: %s", name, stored.Reason)
	}
	calls := slices.DeleteFunc(compare.Calls(session), func(c *trace.Call) bool { return c.Server != stored.Server })
	i := slices.IndexFunc(calls, func(c *trace.Call) bool {
		return c.Conn == stored.Conn && c.RequestID == stored.RequestID && c.Target == stored.Target && c.Start == stored.Start
	})
	if i < 0 { // a later round of a call that asked for input
		return []*trace.Call{&stored.Call}, nil
	}
	return calls[:i+1], nil
}

// edit returns the call's params with the edits applied.
func (f *retryFlags) edit(call *trace.Call) (string, error) {
	if f.arguments == "" && f.edits == nil {
		return call.Params, nil
	}
	arguments := cmp.Or(f.arguments, call.Arguments(), "{}")
	if !wire.Valid([]byte(arguments)) || !gjson.Parse(arguments).IsObject() {
		return "", diag.Errorf("--args takes a JSON object").Hintf("such as --args '{\"path\":\"notes.txt\"}'")
	}
	for i, edit := range f.edits {
		name, value, ok := strings.Cut(edit, "=")
		// What was text stays text, even if it now looks like a number.
		if !wire.Valid([]byte(value)) || gjson.Get(arguments, name).Type == gjson.String && !strings.HasPrefix(value, `"`) {
			value = wire.Quote(value)
		}
		var err error
		arguments, err = sjson.SetRaw(arguments, name, value)
		if err != nil || !ok {
			return "", fmt.Errorf("--arg number %d is not of the form NAME=VALUE", i+1) // its text may be a secret
		}
	}
	return sjson.SetRaw(call.Params, "arguments", gjson.Get(arguments, "@ugly").Raw)
}
