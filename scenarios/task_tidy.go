package scenarios

import (
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/config"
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

// dropOtherTasks removes the trials that were given another task than the scenario's. Any other
// has been paid for, and may replay again once a model, a tool or a profile is back.
func (c *testCase) dropOtherTasks() error {
	for _, t := range c.task.turns.Trials() {
		if t.Asks(c.prompt()) || t.Asks(c.redactor().Text(c.prompt())) {
			continue
		}
		for _, s := range c.holdersOf(t.Key) {
			if err := c.putSessions(s, t.Key, nil); err != nil {
				return err
			}
		}
		c.task.turns.Drop(t.Key)
		c.noteTidied("has lost the trials of an earlier task" + strings.TrimSuffix(", of "+t.Cell, ", of "))
	}
	return nil
}

// noteTidied tells of a change to the turns that no new reply explains.
func (c *testCase) noteTidied(what string) {
	c.task.tidied = true
	c.noteOnce(c.relative(c.task.turns.Path) + " " + what)
}
