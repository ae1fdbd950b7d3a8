package scenarios

import (
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/hosts"
	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/replay"
	"github.com/mcpbench/mcpbench/scenarios/internal/turns"
)

// redactRecordings applies today's rules to every trial of the scenario, whether or not it will be played.
func (c *testCase) redactRecordings() error {
	for _, t := range c.task.turns.Trials() {
		if !strings.Contains(t.Cell, c.otherConfig()) { // its rules are not for the scenario's own trials
			continue
		}
		redactor := c.redactor()
		for _, s := range c.holdersOf(t.Key) { // first, as a session may give away a secret of the turns
			if err := c.redactSessions(s, t.Key, redactor); err != nil {
				return err
			}
		}
		redactor = redactor.With()
		clean := turns.Redacted(t.Key, t.Turns, redactor)
		if !redactor.Replaced() {
			continue
		}
		c.noteTidied("is redacted afresh")
		if t.Edited { // to write it would bless the edit
			c.task.turns.Drop(t.Key)
		} else if err := c.task.turns.Put(turns.Redacted(t.Key, clean.Turns, redactor)); err != nil { // again, for what its later turns gave away
			return err
		}
	}
	return c.task.turns.Flush()
}

func (c *testCase) redactSessions(s *config.Server, trial turns.Key, redactor *redact.Redactor) error {
	part := c.sessionsOf(s, trial)
	was := part.Trace()
	was.Redacted = false
	now := redactor.Trace(was)
	if !now.Redacted {
		return nil
	}
	clean, err := replay.FromTraces([]*trace.Trace{now}, "")
	if err != nil {
		return err
	}
	c.noteOnce(c.relative(s.Replay) + " is redacted afresh")
	return c.putSessions(s, trial, clean.Stamped(func(trace.Conn) string { return strings.Join(part.Reaches(), "") }))
}

// holdersOf returns the servers whose fixtures have sessions of a trial.
func (c *testCase) holdersOf(trial turns.Key) []*config.Server {
	return slices.DeleteFunc(slices.Clone(c.config.Servers), func(s *config.Server) bool { return s.Replay == "" || c.sessionsOf(s, trial) == nil })
}

// dropUseless removes the trials that are not played, and that would not replay if
// they were. The others have been paid for, and stay.
func (c *testCase) dropUseless() error {
	for _, t := range c.task.turns.Trials() {
		if !c.useless(t) {
			continue
		}
		for _, s := range c.holdersOf(t.Key) {
			if err := c.putSessions(s, t.Key, nil); err != nil {
				return err
			}
		}
		c.task.turns.Drop(t.Key)
		c.noteTidied("has lost stale trials that are not run" + strings.TrimSuffix(", of "+t.Cell, ", of "))
	}
	return nil
}

func (c *testCase) useless(t *turns.Trial) bool {
	switch first := c.task.turns.Trial(turns.Key{Cell: c.task.cell, Number: 1}); {
	case t.Cell == c.task.cell:
		return t.Number > c.trials && first != nil && !first.Edited && !t.StartsLike(first)
	case !c.runsAsWritten() || c.inMatrix(t.Cell):
		return false
	case !t.Asks(c.redactor().Text(c.prompt())):
		return true
	}
	// Under flags, the model and the profile may be another configuration's, or another user's.
	return !strings.Contains(t.Cell, "--") && (t.Model() != c.task.model.Name || slices.ContainsFunc(strings.Split(t.Cell, ", "), func(name string) bool {
		_, noProfile := c.config.Policy(name, "")
		return noProfile != nil && hosts.Named(name) == nil
	}))
}

// runsAsWritten reports whether the run has all of the scenario's cells, and no other.
func (c *testCase) runsAsWritten() bool {
	return c.suite.opts.Filter == "" && len(c.suite.opts.taskFlags()) == 0
}

func (c *testCase) inMatrix(cell string) bool {
	return slices.ContainsFunc(c.suite.cases, func(other *testCase) bool {
		return other.Scenario == c.Scenario && (other.task == nil || other.task.cell == cell) // one that its lock has stopped may have any
	})
}

// noteTidied tells of a change to the turns that no new reply explains.
func (c *testCase) noteTidied(what string) {
	c.task.tidied = true
	c.noteOnce(c.relative(c.task.turns.Path) + " " + what)
}
