package scaffold

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/mcpbench/mcpbench/internal/analysis/audit"
	"github.com/mcpbench/mcpbench/internal/analysis/tokens"
	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/inputs"
	"github.com/mcpbench/mcpbench/internal/lock"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/project"
	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/internal/resend"
	"github.com/mcpbench/mcpbench/internal/target"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// firstCallTimeout is how long init waits to see how a step ends.
const firstCallTimeout = 10 * time.Second

// A liveStarter is the scenario that runs one of the project's own servers.
type liveStarter struct {
	lock   *lock.Lock
	setup  *lock.Setup
	server string
	// earlier is what init wrote before, or nil. No check of that is dropped because the server now fails it.
	earlier *written

	steps []*doc.Node
	// worked says that a step has ended ok, and unexplained holds the places of those that were refused for no fault of their arguments.
	worked      bool
	unexplained []int
	// clean says that the server kept to the protocol, and risks what it did wrong.
	clean bool
	risks []*diag.Diagnostic
}

// head returns the keys that say what the scenario is about.
func (s *liveStarter) head() *doc.Node {
	dir, hostName := filepath.Join(s.lock.Root(), project.SuiteName), ""
	if s.setup.HostIsChosen() {
		hostName = s.setup.Host.Name
	}
	n := mapping("name", s.server+" starts, is as locked and answers", "config", project.Relative(dir, s.lock.PathOf(s.setup)), "host", hostName,
		"lock", project.Relative(dir, s.lock.Path), "live", []string{s.server})
	if len(s.setup.Servers) > 1 {
		n = n.With("policy", mapping("allow", []string{policy.Literal("mcp." + s.server)}))
	}
	return n
}

// scenario returns it with its limit on tokens, which is zero if no tool is offered.
func (s *liveStarter) scenario() (n *doc.Node, definitions int) {
	for _, c := range newStarter(s.setup, config.Default).offered {
		if c.Server == s.server {
			definitions = withHeadroom(tokens.O200k.Catalog(s.setup.Host.Model, c).Total)
		}
	}
	expect := mapping("budget", mapping("definitions", definitions))
	if (s.clean || s.earlier.expectsClean()) && definitions > 0 {
		expect = expect.With("isolation", mapping("clean_protocol", true))
	}
	return s.head().With("steps", node(s.steps)).With("expect", expect), definitions
}

// try calls each read-only tool with its plainest arguments, and makes a step of
// that. One that is refused, as for an id that is made up, need only be handled.
func (s *liveStarter) try(ctx context.Context, opts lock.ListOptions) error {
	cfg, err := s.lock.Startable(s.setup, opts)
	if err != nil {
		return err
	}
	declared, rules, session := cfg.Server(s.server), s.setup.Policy(config.Default), &trace.Trace{}
	server := resend.Options{Env: slices.Concat(os.Environ(), target.Known(cfg)), ReadOnly: func(t trace.Tool) bool { return rules.ReadOnly(s.server, t) }}
	server.Redactor, err = redact.New(cfg.Redact, server.Env)
	if err == nil {
		server.Backend, err = new(target.Loader).Open(declared, clock.Real())
	}
	if err != nil {
		return err
	}
	server.Backend.Dial = trace.NewLog(clock.Real(), session.Write).Tap(server.Backend.Conn, server.Backend.Dial, nil)
	live, err := resend.Start(ctx, server)
	if err != nil {
		return err
	}
	for _, tool := range live.Catalog.Tools {
		decision := rules.Decide(s.server, tool)
		action := decision.Action
		_, kept := s.setup.Host.Model.ToolName(s.server, tool.Name)
		if !kept || !server.IsReadOnly(tool) || action == policy.Deny || action == policy.Ask && rules.Unattended || tool.Get("execution.taskSupport").Str == "required" {
			continue
		}
		trial := s.tryTool(ctx, live, tool, decision.Reviewer != "")
		if trial != nil && (trial.Outcome == trace.Timeout || trial.Outcome == trace.Unavailable) {
			live.Kill()
			live, err = resend.Start(ctx, server)
		}
		if err != nil {
			return err
		}
	}
	live.Close()
	session.Close()
	if len(s.steps) == 0 && len(live.Catalog.Tools) > 0 {
		s.risk("the scenario calls no tool of "+s.server+", as none is known to be read-only",
			"give those that change nothing the annotation readOnlyHint and run mcpbench init again, or write steps yourself")
	} else if len(s.steps) > 0 && !s.worked {
		for _, i := range s.unexplained { // the scenario must not pass on a server that serves nobody
			s.steps[i] = s.steps[i].With("expect", nil)
		}
		s.risk(s.server+" refused every step, so the scenario does not show that any tool works", "give it what it needs with --env, or give a step arguments that it takes")
	}
	s.clean = true
	for _, b := range audit.Check(server.Redactor.Trace(session)) {
		if b.By == trace.Server && s.clean {
			s.clean = false
			cure := "mend that"
			if b.Kind == audit.StrayOutput {
				cure = "log to stderr (npm needs --silent)"
			}
			s.risk(b.Message, cure+", and run mcpbench init again to add the check clean_protocol")
		}
	}
	return ctx.Err()
}

func (s *liveStarter) tryTool(ctx context.Context, live *resend.Sender, tool trace.Tool, reviewed bool) *resend.Trial {
	name := trace.ToolName(s.server, tool.Name)
	if len(s.setup.Servers) == 1 && PlainName(tool.Name) == tool.Name {
		name = tool.Name
	}
	args := inputs.Arguments{}
	schema, err := inputs.Compile(tool)
	valid := err == nil
	if valid {
		args, valid = schema.Plain()
	}
	step := mapping("call", name, "args", json.RawMessage(inputs.JSON(args)))
	if reviewed {
		step = step.With("approve", doc.Boolean(true))
	}
	trial, err := live.Try(ctx, tool.Name, inputs.JSON(args), firstCallTimeout)
	if err != nil {
		return nil
	}
	switch internal := audit.InternalError(trial.Call, tool); {
	case !valid:
		step = step.With("expect", mapping("outcome", "answered"))
		s.risk("no valid arguments could be made for "+tool.Name, "give its step some")
	case trial.Outcome == trace.OK:
		s.worked = true
	case s.earlier.hasStep(step):
		s.risk("the step for "+tool.Name+" must end ok, and fails: "+trial.Reason, "mend the tool, or edit the step")
	case internal != "" || trial.Result+trial.Error == "":
		s.risk("the step for "+tool.Name+" fails: "+trial.Reason, "mend the tool, or give the step other arguments")
		fallthrough
	default:
		step = step.With("expect", mapping("outcome", "handled"))
		if (internal != "" || !blamesArguments(trial.Reason, args)) && !s.earlier.hasStep(step) {
			s.unexplained = append(s.unexplained, len(s.steps))
		}
	}
	s.steps = append(s.steps, step)
	return trial
}

// blamesArguments reports whether a refusal may be due to arguments that were made up.
func blamesArguments(reason string, args inputs.Arguments) bool {
	signs := []string{"not found", "no such", "not exist", "unknown", "invalid (?:arg|param|input)\\w*"}
	for name, value := range args {
		signs = append(signs, regexp.QuoteMeta(name), regexp.QuoteMeta(fmt.Sprint(value)))
	}
	blamed, _ := regexp.MatchString(`(?i)\b(?:`+strings.Join(signs, "|")+`)\b`, reason) // a name that is not text is not found
	return len(args) > 0 && blamed
}

func (s *liveStarter) risk(message, hint string) {
	pos := s.setup.Config().Server(s.server).Pos
	pos.Source = ""
	s.risks = append(s.risks, &diag.Diagnostic{Pos: pos, Message: message, Hint: hint})
}
