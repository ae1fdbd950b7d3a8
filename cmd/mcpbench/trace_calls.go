package main

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpbench/mcpbench/cmd/mcpbench/internal/view"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/recorder"
)

type callsFlags struct {
	listFlags
	filter                recorder.Filter
	session, conversation string
	tools                 []string
	since                 ageFlag
	byTool, follow        bool
}

func traceCallsCommand() *cobra.Command {
	var f callsFlags
	cmd := &cobra.Command{
		Use:   "calls [SESSION | CONVERSATION]",
		Short: "Find calls, in every session unless filtered",
		Example: `  mcpbench trace calls --failed --since 1d
  mcpbench trace calls --tool 'mcp.docs.*' --slower 500ms
  mcpbench trace calls last --summary
  mcpbench trace calls --follow`,
		Args: cobra.MaximumNArgs(1),
		RunE: withStoreOnly(f.run),
	}
	f.add(cmd, "calls", 30)
	flags := cmd.Flags()
	flags.BoolVar(&f.filter.Failed, "failed", false, "only calls whose outcome is not ok, or whose result breaks the protocol or its schema")
	flags.StringVar(&f.session, "session", "", "only calls in this `SESSION`")
	flags.StringVar(&f.filter.Server, "server", "", "only calls to the server of this `NAME`")
	flags.StringArrayVar(&f.tools, "tool", nil, "only tools that match `PATTERN`: mcp.docs.search, or read_* on any server; may be repeated")
	flags.Var(&f.since, "since", "only calls newer than this: 90m, 3d, 2w or a date")
	flags.DurationVar(&f.filter.Slower, "slower", 0, "only calls that took at least this `DURATION`, such as 500ms")
	flags.StringVar(&f.filter.Text, "grep", "", "only calls with this `TEXT` in their name, arguments, result or error, in any letter case")
	flags.BoolVar(&f.byTool, "summary", false, "sum up each tool: calls, failures, p50, p95 and result tokens")
	flags.BoolVarP(&f.follow, "follow", "f", false, "go on showing the calls of every session as they end; with --json, one call a line")
	conversationFlag(cmd, &f.conversation, "only calls in")
	cmd.MarkFlagsMutuallyExclusive("follow", "summary")
	return cmd
}

func (f *callsFlags) run(cmd *cobra.Command, store *recorder.Store, args []string) error {
	filter, err := f.resolve(store, args)
	if err != nil {
		return err
	}
	switch {
	case f.follow:
		return f.followCalls(cmd, store, filter)
	case !f.byTool:
		filter.Last, filter.Brief = f.fetched(cmd), !f.json
	case cmd.Flags().Changed("limit"):
		filter.Last = f.newest(cmd)
	}
	calls, err := storedRows(cmd, store, store.Calls(filter))
	out := cmd.OutOrStdout()
	switch {
	case err != nil:
		return err
	case f.byTool:
		return view.ToolSummary(out, calls, f.json)
	case f.json:
		return view.CallsJSON(out, calls)
	default:
		return view.Calls(out, calls, f.newest(cmd))
	}
}

// followCalls starts with the newest calls, as tail -f does. It waits for a store that is yet to be made.
func (f *callsFlags) followCalls(cmd *cobra.Command, store *recorder.Store, filter recorder.Filter) error {
	filter.Last, filter.Brief = int(min(f.limit, math.MaxInt32)), !f.json
	if f.all {
		filter.Last = math.MaxInt32
	}
	return view.FollowCalls(cmd.OutOrStdout(), store.Watch(cmd.Context(), filter), f.json)
}

func (f *callsFlags) resolve(store *recorder.Store, args []string) (recorder.Filter, error) {
	filter := f.filter
	filter.Since = f.since.at
	if len(args) > 0 {
		if f.session != "" {
			return filter, fmt.Errorf("give one session, not both %s and --session %s", args[0], f.session)
		}
		f.session = args[0]
	}
	if isConversationRef(f.session) && f.conversation == "" {
		f.session, f.conversation = "", f.session
	}
	if f.conversation != "" {
		conversation, err := findConversation(store, f.conversation)
		if err != nil {
			return filter, err
		}
		filter.Conversation = conversation.ID
	}
	if f.session != "" && !strings.EqualFold(f.session, "all") {
		session, err := findSession(store, f.session)
		if err != nil {
			return filter, err
		}
		filter.Session = session.ID
	}
	var patterns []policy.Pattern
	for _, text := range f.tools {
		if !strings.HasPrefix(text, "mcp.") && !strings.HasPrefix(text, "mcp__") {
			text = "mcp.*." + text
		}
		pattern, err := policy.ParsePattern(text)
		if err != nil {
			return filter, err
		}
		patterns = append(patterns, pattern)
	}
	if len(patterns) > 0 {
		filter.Tool = func(server, tool string) bool {
			return slices.ContainsFunc(patterns, func(p policy.Pattern) bool { return p.Match(server, tool) })
		}
	}
	return filter, nil
}
