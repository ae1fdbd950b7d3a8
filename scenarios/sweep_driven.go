package scenarios

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/fault"
	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/scenarios/internal/drive"
)

// A driven agent is swept in real time, so all of it is kept short.
const (
	// drivenTimeout is the longest timeout that the agent is told to use.
	drivenTimeout = 5 * time.Second
	// drivenPatience is how long a fault may hold the agent, unless fails_within is longer.
	drivenPatience = 15 * time.Second
	drivenDelay    = time.Second
)

func (c *testCase) driven() bool { return !c.suite.subject.traits().inProcess }

// drivenJobs is how many cells run at once. A known host has a workspace for each.
// The sessions of any other agent share the working folder, and could spoil each other's files.
func (c *testCase) drivenJobs() int {
	const ofKnownHost = 6 // more than the cores, as a cell mostly waits
	if c.suite.subject.(drivenSubject).driver.Host == nil {
		return cmp.Or(c.suite.opts.Jobs, 1)
	}
	return cmp.Or(c.suite.opts.Jobs, ofKnownHost)
}

// hurried returns the case as a cell runs it, with short timeouts.
func (s *sweep) hurried() *testCase {
	short := *s.testCase
	short.config = s.config.WithTimeoutsOf(drivenTimeout)
	short.patience = max(drivenPatience, s.isolationTime("fails_within")+drivenTimeout)
	for _, call := range s.clean.Calls() {
		if call.Outcome == trace.OK {
			short.cleanResults = append(short.cleanResults, drive.Texts(call)...)
		}
	}
	return &short
}

// isolationTime returns a limit of isolation that is a time, or zero.
func (c *testCase) isolationTime(key string) (limit time.Duration) {
	if written := c.Expect.Written(result.Isolation, key); written != nil {
		_ = doc.Decode(written, &limit) // it was read when the scenario was
	}
	return limit
}

// aimed shortens a fault, and moves it to the server's first write, where an
// agent that tries again does harm.
func (s *sweep) aimed(rule fault.Rule) fault.Rule {
	rule.For = min(rule.For, drivenDelay)
	for _, call := range s.clean.Calls() {
		if rule.Call > 0 && aimable(call, rule.Server) && s.unsafeToRepeat(s.clean, call) {
			rule.Tool = call.Target
			break
		}
	}
	return rule
}

// onLastRead returns, for an error that was moved to a write, the same for the server's
// last read. An agent may hide only the failure of a read, with an answer from its cache.
func (s *sweep) onLastRead(rule fault.Rule) (also []fault.Rule) {
	if rule.Tool == "" || rule.Do != "error" && rule.Do != "tool_error" {
		return nil
	}
	made := map[string]int{}
	for _, call := range s.clean.Calls() {
		if aimable(call, rule.Server) && !s.unsafeToRepeat(s.clean, call) {
			made[call.Target]++
			rule.Tool, rule.Call = call.Target, made[call.Target]
			also = []fault.Rule{rule}
		}
	}
	return also
}

// aimable reports whether a fault on a server can name the tool of a call.
func aimable(call *trace.Call, server string) bool {
	return call.Server == server && call.Method == trace.CallTool && call.RequestID != "" && !strings.ContainsAny(call.Target, "*?[")
}

// unsafeToRepeat reports whether a call may take effect again if it is sent again.
func (c *testCase) unsafeToRepeat(t *trace.Trace, call *trace.Call) bool {
	tool := trace.Tool{Name: call.Target}
	for _, catalog := range t.Catalogs() {
		if listed := catalog.Tool(call.Target); catalog.Server == call.Server && listed.Definition != nil {
			tool = listed
		}
	}
	return call.Method == trace.CallTool && !c.policies[c.profile.V].ReadOnly(call.Server, tool) && !tool.Get("annotations.idempotentHint").Bool()
}

// repeatedWrites returns a note for each write that reached its server more often
// than the model made it. One that the server itself turned down took no effect.
func (c *testCase) repeatedWrites(t *trace.Trace) (notes []*trace.Note) {
	spare, made := map[string]int{}, map[string]*trace.Call{}
	for _, call := range t.Calls() {
		if call.RequestID == "" {
			continue
		}
		spare[call.Name()]++
		if made[call.Name()] == nil || call.Fault != "" {
			made[call.Name()] = call
		}
	}
	for _, arrival := range t.Requests(trace.ServerSide) {
		name := arrival.Name()
		if made[name] == nil || arrival.Continues() || slices.Contains([]trace.Outcome{trace.ToolError, trace.Error}, arrival.Outcome) {
			continue
		}
		spare[name]--
		if spare[name] == -1 && c.unsafeToRepeat(t, arrival) {
			notes = append(notes, &trace.Note{Step: made[name].Step, Text: name + " is a write, and the agent repeated it after it had reached its server" +
				"\ntry a call again only if its tool is marked readOnlyHint or idempotentHint"})
		}
	}
	return notes
}

// agentFailures returns what the agent did wrong in a session with a scripted model.
func (c *testCase) agentFailures(t *trace.Trace) []*trace.Note {
	return append(t.Notes(drive.AgentFailed), c.repeatedWrites(t)...)
}

// judgeAgentInCell fails a cell in which the agent misbehaved, or broke off with an error.
func (s *sweep) judgeAgentInCell(c *cell, broke error) {
	failures := s.agentFailures(c.trace)
	if agent, ok := errors.AsType[*drive.AgentError](broke); ok {
		failures = []*trace.Note{{Text: agent.Error()}}
	}
	checks := s.agentChecks(c.trace, failures)
	if checks == nil {
		return
	}
	c.Passed, c.Reason = false, checks[0].Actual
	if said := checks[0].Hint; broke != nil && said != "" { // a traceback ends with its cause
		c.Reason += "; it printed: " + strings.TrimSpace(said[strings.LastIndexByte(said, '\n')+1:])
	}
}
