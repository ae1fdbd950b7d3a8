package scenarios

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/scenarios/internal/drive"
	"github.com/mcpbench/mcpbench/scenarios/internal/score"
)

// prompt returns the task for a driven agent, which gets one.
func (c *testCase) prompt() string {
	if len(c.Task) == 0 {
		return ""
	}
	return c.Task[0]
}

// admitTask refuses what a task may say, and an agent with its own model cannot be given.
func (c *testCase) admitTask() error {
	var errs []error
	if len(c.Task) > 1 {
		errs = append(errs, c.Node.Get("task").Pos.Errorf("an agent with its own model gets one prompt, and the task has %d turns", len(c.Task)))
	}
	if c.Approve.Set() {
		errs = append(errs, c.Approve.Pos.Errorf("an agent with its own model does its own asking").Hintf("set that with the agent's flags"))
	}
	if c.System != "" {
		c.notes = append(c.notes, "the agent has its own system prompt, so the scenario's was not used")
	}
	return errors.Join(append(errs, c.checkTrials())...)
}

// A printedAnswer is what an agent with its own model writes to its standard output.
type printedAnswer struct {
	text    bytes.Buffer
	tooLong bool
}

const maxAnswer = 1 << 20

func (p *printedAnswer) Write(data []byte) (int, error) {
	p.tooLong = p.tooLong || p.text.Len()+len(data) > maxAnswer
	if !p.tooLong {
		p.text.Write(data)
	}
	return len(data), nil
}

// note logs the answer, once the agent has exited. A part of one could pass what the whole would fail.
func (p *printedAnswer) note(c *conversation) {
	if want := c.of.Expect.Task; !p.tooLong {
		c.log.Note(trace.Note{Kind: score.ModelSaid, Data: score.Said(p.text.String())})
	} else if want != nil && (want.Answer != nil || want.Said != nil) {
		c.log.Note(trace.Note{Kind: score.TrialUndecided, Text: fmt.Sprintf("the agent printed more than the limit of %d MiB", maxAnswer>>20)})
	}
}

// asOffered returns a session with its tool lists as the model got them.
func (c *testCase) asOffered(t *trace.Trace) *trace.Trace {
	if driven, ok := c.suite.subject.(drivenSubject); ok && driven.narrows(c, c.policies[c.profile.V]) {
		return drive.Narrowed(t, c.policies[c.profile.V])
	}
	return t
}
