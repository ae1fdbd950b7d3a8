// Package fuzz calls a live server's tools with inputs that are made from their
// schemas, and reduces each fault that it meets to the few calls that show it.
package fuzz

import (
	"cmp"
	"context"
	"fmt"
	"hash/fnv"
	"slices"
	"strings"
	"time"

	"github.com/mcpbench/mcpbench/internal/analysis/audit"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/inputs"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/resend"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/internal/words"
)

// Options say what to try.
type Options struct {
	Server resend.Options
	// Tools names those to try. If it is empty, all are.
	Tools       []string
	AllowWrites bool
	// Hidden, if set, picks the tools that the server's configuration keeps from its agents.
	Hidden func(trace.Tool) bool
	Seed   uint64
	// Cases is the most that each tool gets.
	Cases int
	// Timeout is how long a call may take before it is a hang.
	Timeout time.Duration
	// Record, if set, wraps the connections on which faults are reproduced.
	Record func(wire.Dialer) wire.Dialer
}

// Limits on one tool, which keep a run short whatever its server does.
const (
	mostFaults  = 5
	mostCrashes = 3
	timePerCase = 150 * time.Millisecond
	leastTime   = 30 * time.Second
)

type tool struct {
	trace.Tool
	tally  *Tally
	schema *inputs.Schema
	writes bool
	// plain are its most ordinary arguments, and links give some of them values that the server knows.
	plain inputs.Arguments
	links map[string]*link
	// works says that it has ended ok with those.
	works bool
	// faults holds those that it has shown, by their signature.
	faults  map[string]*Fault
	crashes int
	// refusals counts the valid cases by the words that refused them.
	refusals map[string]int
	// stopped says why it gets no more cases.
	stopped string
}

type run struct {
	Options
	report *Report
	server *server
	tools  []*tool
	// links are the values that the tools have given.
	links []*link
}

// Run fuzzes a server. It fails only if it cannot begin.
func Run(ctx context.Context, opts Options) (*Report, error) {
	r := &run{Options: opts, report: &Report{Seed: opts.Seed, Tools: []*Tally{}, Skipped: []Remark{}, Faults: []*Fault{}, Warnings: []*Remark{}}}
	r.Server.MayWrite = func(string, string) bool { return opts.AllowWrites }
	r.server = &server{opts: r.Server, timeout: opts.Timeout}
	if err := r.server.restart(ctx, nil); err != nil {
		return nil, err
	}
	defer r.server.stop()
	r.report.Server, r.report.Incomplete = r.server.Name(), r.server.Catalog.Incomplete
	if breach := r.server.startBreach; breach != "" {
		r.report.Faults = append(r.report.Faults, &Fault{Kind: Protocol, Message: breach, Steps: []Step{}, Reproduced: true})
	}
	if err := r.choose(r.server.Catalog); err != nil {
		return nil, err
	}
	r.findLinks(ctx)
	reads := r.those(false)
	for _, t := range r.those(true) {
		r.exercise(ctx, t)
		// A write may store what a read then fails on, and the next fault's restart would lose that.
		for _, read := range reads {
			r.try(ctx, read.input(read.plain))
		}
	}
	for _, t := range reads {
		r.exercise(ctx, t)
	}
	r.finish(ctx)
	return r.report, nil
}

// those returns the tools that write, or the others.
func (r *run) those(writes bool) []*tool {
	return slices.DeleteFunc(slices.Clone(r.tools), func(t *tool) bool { return t.writes != writes })
}

func (r *run) choose(catalog *trace.Catalog) error {
	var names []string
	for _, listed := range catalog.Tools {
		names = append(names, listed.Name)
		if len(r.Tools) > 0 && !slices.Contains(r.Tools, listed.Name) {
			continue
		}
		t := &tool{Tool: listed, tally: &Tally{Tool: listed.Name, Refusals: []string{}}, writes: !r.Server.IsReadOnly(listed), faults: map[string]*Fault{}, refusals: map[string]int{}}
		if obstacle := r.prepare(t); obstacle != "" {
			r.report.Skipped = append(r.report.Skipped, Remark{Tool: t.Name, Message: obstacle})
		} else {
			r.tools, r.report.Tools = append(r.tools, t), append(r.report.Tools, t.tally)
		}
	}
	for _, name := range r.Tools {
		if !slices.Contains(names, name) {
			return diag.Errorf("%s lists no tool named %q", r.report.Server, name).Suggest(name, names)
		}
	}
	return nil
}

func (r *run) prepare(t *tool) (obstacle string) {
	if r.Hidden != nil && r.Hidden(t.Tool) {
		return "hidden by the configuration; name the server by its command or URL to go without that"
	}
	if t.writes && !r.AllowWrites {
		return "not read-only; pass --allow-writes if you can afford to lose the server's data"
	}
	if t.Get("execution.taskSupport").Str == "required" {
		return "runs only as a task"
	}
	var err error
	t.schema, err = inputs.Compile(t.Tool)
	if err != nil {
		cause, _, _ := strings.Cut(err.Error(), "\n")
		return "the input schema cannot be used: " + cause
	}
	t.plain, _ = t.schema.Plain() // its cases may hold a valid one yet, and finish says if they do not
	return ""
}

// exercise sends a tool its cases, and then its plain one again, which shows whether the last has done harm.
func (r *run) exercise(ctx context.Context, t *tool) {
	// A tool's cases do not depend on the other tools.
	name := fnv.New64()
	name.Write([]byte(t.Name))
	cases := append(t.schema.Cases(r.Seed^name.Sum64(), r.Cases), t.plain)
	allowed, spent := max(leastTime, time.Duration(r.Cases)*timePerCase), time.Duration(0)
	for _, args := range cases {
		if spent > allowed {
			t.stopped = cmp.Or(t.stopped, "its calls had taken "+words.Duration(allowed))
		}
		s := r.try(ctx, t.input(args))
		if s == nil {
			return
		}
		spent += s.Latency()
	}
}

// try sends a case and accounts for it. It returns nil if the tool or the run has been stopped.
func (r *run) try(ctx context.Context, in *input) *sent {
	t, tally := in.tool, in.tool.tally
	if t.stopped != "" || ctx.Err() != nil {
		return nil
	}
	s := r.server.send(ctx, in, r.Timeout)
	if s == nil || ctx.Err() != nil {
		return nil
	}
	switch {
	case !s.answered() && s.kind == "":
		t.stopped = s.Reason
		if s.Progressed {
			t.stopped = fmt.Sprintf("it was still reporting progress after %s with %s", words.Duration(r.Timeout), words.Shorten(s.arguments, 200))
		}
		return nil
	case !s.valid:
		tally.Invalid++
		r.noteInvalid(s)
	case s.Outcome == trace.OK:
		tally.Valid, tally.OK = tally.Valid+1, tally.OK+1
	default:
		tally.Valid++
		if s.kind == "" {
			reason := words.Shorten(strings.Join(strings.Fields(cmp.Or(audit.ErrorText(s.Call), s.Reason)), " "), 160)
			tally.refused(reason)
			if !inputs.NamesHost(s.arguments) { // a host that does not exist is reason enough
				t.refusals[reason]++
			}
		}
	}
	if s.kind != "" {
		r.found(ctx, s)
	}
	return s
}

func (r *run) noteInvalid(s *sent) {
	switch {
	case s.kind != "":
	case s.Outcome == trace.OK:
		r.report.warn(s.tool.Name, "accepts", "accepts invalid input: "+words.Shorten(s.problem, 200), s.arguments)
	case s.internal != "":
		r.report.warn(s.tool.Name, "internal", "answers invalid input with an internal error: "+words.Shorten(s.internal, 200), s.arguments)
	}
}

func (r *run) found(ctx context.Context, s *sent) {
	t := s.tool
	if t.faults[s.signature()] == nil {
		t.faults[s.signature()] = r.reduce(ctx, s)
		r.report.Faults = append(r.report.Faults, t.faults[s.signature()])
	}
	t.faults[s.signature()].Count++
	if s.kind == Crash {
		t.crashes++
	}
	if s.kind == Hang || t.crashes == mostCrashes || len(t.faults) == mostFaults {
		t.stopped = "mend its faults, and fuzz it again"
	}
}

func (r *run) finish(ctx context.Context) {
	for _, t := range r.tools {
		tally := t.tally
		switch {
		case t.stopped != "":
			r.report.warn(t.Name, "stopped", fmt.Sprintf("stopped after %s: %s", words.Count(tally.Valid+tally.Invalid, "case"), t.stopped), "")
		case r.server.lost != nil, ctx.Err() != nil:
		case tally.Valid == 0:
			r.report.warn(t.Name, "untried", "no valid input could be made from its schema", "")
		case tally.OK == 0 && len(tally.Refusals) > 0:
			r.report.warn(t.Name, "untried", "refused every input, so little of it ran", "")
		}
	}
	switch {
	case ctx.Err() != nil:
		r.report.Incomplete = "the run was interrupted"
	case r.server.lost != nil:
		r.report.Incomplete = "the server did not start again: " + r.Server.Redactor.Text(r.server.lost.Error())
	case len(r.report.Faults) == 0:
		r.report.Incomplete = cmp.Or(r.report.Incomplete, r.missingEvidence())
	}
	r.report.Passed = len(r.report.Faults) == 0 && r.report.Incomplete == ""
}

// missingEvidence says why a run without a fault shows nothing, if that is so.
// A server that lacks its key or its database refuses every call.
func (r *run) missingEvidence() string {
	tallies := r.report.Tools
	if !slices.ContainsFunc(tallies, func(t *Tally) bool { return t.Valid > 0 }) {
		return "no tool was tried"
	}
	if !slices.ContainsFunc(tallies, func(t *Tally) bool { return t.OK > 0 }) {
		return "every call was refused, so nothing shows that the server works"
	}
	for _, t := range r.tools {
		for reason, count := range t.refusals {
			if count == t.tally.Valid && !audit.GivesReason(reason) {
				return fmt.Sprintf("every call of %s got the same error, which blames no input: %s", t.Name, reason)
			}
		}
	}
	for _, name := range r.Tools {
		if !slices.ContainsFunc(tallies, func(t *Tally) bool { return t.Tool == name && t.OK > 0 }) {
			return "no call of " + name + " ended ok, so nothing shows that it works"
		}
	}
	return ""
}
