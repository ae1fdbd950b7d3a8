package fuzz

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mcpbench/mcpbench/internal/inputs"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// A reduction looks for the fewest and simplest calls that show a fault on a fresh server.
type reduction struct {
	*run
	first *sent
	// timeout is shorter than the run's for a hang, which each success has to wait out.
	timeout time.Duration
	// effort is what is left to spend. It is not time, so that the result is the same on every machine.
	effort int
}

const (
	effortOfACall  = 4
	effortOfAStart = 25
	effortOfAHang  = 75
	mostEffort     = 1000
)

// reduce returns the fault that a call has just shown.
func (r *run) reduce(ctx context.Context, s *sent) *Fault {
	d := &reduction{run: r, first: s, timeout: r.Timeout, effort: mostEffort}
	if s.kind == Hang {
		d.timeout = min(r.Timeout, max(time.Second, 10*r.server.slowest))
	}
	history, shown := slices.Clone(r.server.history), []*sent(nil)
	// Most faults need only their own call, and leave the server fit to try simpler ones.
	if s.kind != Crash && s.kind != Hang {
		shown = d.play(ctx, d.simplestArguments(ctx, []*input{s.input}), r.Record, r.Timeout)
	}
	if shown == nil {
		shown = d.fromHistory(ctx, history)
	}
	r.server.dead = true // the cases to come are not to be recorded
	fault := &Fault{Tool: s.tool.Name, Kind: s.kind, Reproduced: shown != nil}
	if shown == nil {
		shown = []*sent{s}
	}
	last := shown[len(shown)-1]
	fault.Message, fault.Stderr, fault.Steps = last.message, last.stderr, stepsOf(shown)
	return fault
}

func (d *reduction) fromHistory(ctx context.Context, history []*input) []*sent {
	d.effort = mostEffort
	found := d.fewestCalls(ctx, history)
	if found == nil {
		return nil
	}
	simplest := d.simplestArguments(ctx, found)
	shown := d.play(ctx, simplest, d.Record, d.Timeout)
	if shown == nil && !slices.Equal(simplest, found) {
		shown = d.play(ctx, found, d.Record, d.Timeout)
	}
	return shown
}

// fewestCalls returns the part of a history that shows the fault, or nil if not even all of it does.
func (d *reduction) fewestCalls(ctx context.Context, history []*input) []*input {
	n := len(history)
	switch {
	case d.shows(ctx, history[n-1:]):
		return history[n-1:]
	case n > 2 && d.shows(ctx, history[n-2:]):
		return history[n-2:]
	case n == 1 || !d.shows(ctx, history):
		return nil
	}
	for size := n / 2; size > 0; size = min(size, len(history)) / 2 {
		for end := len(history) - 1; end > 0 && d.effort > 0; end -= size {
			if fewer := slices.Concat(history[:max(0, end-size)], history[end:]); d.shows(ctx, fewer) {
				history = fewer
			}
		}
	}
	return history
}

// simplestArguments simplifies each call in turn, from the last.
func (d *reduction) simplestArguments(ctx context.Context, calls []*input) []*input {
	d.effort = max(d.effort, mostEffort/2)
	for i := range slices.Backward(calls) {
		with := func(in *input) []*input { return slices.Concat(calls[:i], []*input{in}, calls[i+1:]) }
		for d.effort > 0 {
			candidates := calls[i].simpler()
			j := slices.IndexFunc(candidates, func(in *input) bool { return d.effort > 0 && d.showsSoon(ctx, with(in)) })
			if j < 0 {
				break
			}
			calls = with(candidates[j])
		}
	}
	return calls
}

// simpler returns the inputs that are one step simpler, and no less valid.
func (in *input) simpler() (all []*input) {
	for _, name := range in.linked() {
		links := maps.Clone(in.links)
		delete(links, name)
		all = append(all, &input{tool: in.tool, args: in.args, links: links})
	}
	schema := in.tool.schema
	valid := schema.Problem(in.args) == ""
	for _, args := range schema.Simpler(in.args) {
		if !valid || schema.Problem(args) == "" {
			all = append(all, &input{tool: in.tool, args: args, links: in.links})
		}
	}
	return all
}

// showsSoon tries a single call on the server as it is. Earlier tries may mislead it, which the last play shows.
func (d *reduction) showsSoon(ctx context.Context, calls []*input) bool {
	if len(calls) > 1 {
		return d.shows(ctx, calls)
	}
	if d.server.dead || d.server.stuck {
		d.effort -= effortOfAStart
	}
	return d.same(d.send(ctx, calls[0], d.timeout))
}

func (d *reduction) shows(ctx context.Context, calls []*input) bool {
	return d.play(ctx, calls, nil, d.timeout) != nil
}

func (d *reduction) send(ctx context.Context, in *input, timeout time.Duration) *sent {
	if ctx.Err() != nil {
		return nil
	}
	s := d.server.send(ctx, in, timeout)
	d.effort -= effortOfACall
	if d.server.stuck {
		d.effort -= effortOfAHang
	}
	return s
}

func (d *reduction) same(s *sent) bool { return s != nil && s.signature() == d.first.signature() }

// play makes calls on a fresh server, and returns them if the last shows the fault.
func (d *reduction) play(ctx context.Context, calls []*input, record func(wire.Dialer) wire.Dialer, timeout time.Duration) (played []*sent) {
	d.effort -= effortOfAStart
	if ctx.Err() != nil || d.server.lost != nil || d.server.restart(ctx, record) != nil {
		return nil
	}
	for _, in := range calls[:len(calls)-1] {
		played = append(played, d.server.send(ctx, in, d.Timeout))
		if d.server.dead || d.server.stuck {
			return nil
		}
	}
	if last := d.send(ctx, calls[len(calls)-1], timeout); d.same(last) {
		return append(played, last)
	}
	return nil
}

// stepsOf returns some calls as steps, each after those that it takes values from.
func stepsOf(calls []*sent) (steps []Step) {
	placed, captures := map[*sent]int{}, 0
	var place func(s *sent)
	place = func(s *sent) {
		args := s.args
		for _, name := range slices.Sorted(maps.Keys(s.sources)) {
			source := s.sources[name]
			if _, ok := placed[source]; !ok {
				place(source)
			}
			captures++
			variable := strings.Join(inputs.Words(name), "_")
			if captures > 1 {
				variable += strconv.Itoa(captures)
			}
			steps[placed[source]].Capture[variable] = s.links[name].jsonPath(source)
			args = inputs.With(args, name, "{{"+variable+"}}")
		}
		placed[s] = len(steps)
		steps = append(steps, Step{Tool: s.tool.Name, Arguments: json.RawMessage(inputs.JSON(args)), Capture: map[string]string{}, Valid: s.valid, Writes: s.tool.writes})
	}
	for _, s := range calls {
		place(s)
	}
	return steps
}
