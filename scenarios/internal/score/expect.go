package score

import (
	"errors"
	"reflect"
	"slices"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/result"
)

// A Check is one key of a scenario's expect.
type Check struct {
	Dimension result.Dimension
	Key, Help string
	// Type is the Go type of the key's value.
	Type reflect.Type

	probes bool
	run    func(j *judge, value any)
}

func define[T any](d result.Dimension, key string, run func(*judge, T), help string) Check {
	return Check{
		Dimension: d, Key: key, Help: help, Type: reflect.TypeFor[T](),
		run: func(j *judge, value any) { run(j, value.(T)) },
	}
}

// probing marks a check whose tools the bench tries by itself.
func (c Check) probing() Check {
	c.probes = true
	return c
}

// when adapts a check that is switched on by true.
func when(run func(*judge)) func(*judge, bool) {
	return func(j *judge, on bool) {
		if on {
			run(j)
		}
	}
}

// Expect is the limits that a scenario sets.
type Expect struct {
	limits []limit
	// Task is nil if nothing is expected of one.
	Task *Task
}

type limit struct {
	*Check
	pos   diag.Pos
	value any
	node  *doc.Node
}

// UnmarshalNode implements doc.Unmarshaler.
func (e *Expect) UnmarshalNode(n *doc.Node) error {
	var dimensions doc.Map[doc.Map[*doc.Node]]
	if err := doc.Decode(n, &dimensions); err != nil {
		return err
	}
	var errs []error
	for _, dimension := range dimensions {
		d := result.Dimension(dimension.Key)
		if d == taskKey {
			errs = append(errs, doc.Decode(n.Get(taskKey), &e.Task))
			continue
		}
		if !slices.Contains(result.Scored, d) {
			errs = append(errs, unknownKey(dimension.Pos, "", dimension.Key))
			continue
		}
		for _, entry := range dimension.V {
			errs = append(errs, e.add(d, entry))
		}
	}
	slices.SortStableFunc(e.limits, func(a, b limit) int {
		return slices.Index(result.Scored, a.Dimension) - slices.Index(result.Scored, b.Dimension)
	})
	return errors.Join(errs...)
}

func (e *Expect) add(d result.Dimension, entry doc.Entry[*doc.Node]) error {
	i := slices.IndexFunc(Checks, func(c Check) bool { return c.Dimension == d && c.Key == entry.Key })
	if i < 0 {
		return unknownKey(entry.Pos, d, entry.Key)
	}
	if err := refuseEmpty(entry.Pos, entry.Key, entry.V); err != nil {
		return err.Hintf("%s", Checks[i].Help)
	}
	for _, m := range entry.V.Members {
		if err := refuseEmpty(m.Pos, m.Key, m.Value); err != nil {
			return err.Hintf("%s", Checks[i].Help)
		}
	}
	value := reflect.New(Checks[i].Type)
	err := doc.Decode(entry.V, value.Interface())
	e.limits = append(e.limits, limit{&Checks[i], entry.Pos, value.Elem().Interface(), entry.V})
	return err
}

// refuseEmpty reports a key that has no value, or an empty list or mapping.
func refuseEmpty(pos diag.Pos, key string, n *doc.Node) *diag.Diagnostic {
	if (n.Kind == doc.Null || n.Kind >= doc.List) && len(n.Items)+len(n.Members) == 0 {
		return pos.Errorf("%s is empty, so it would check nothing", key)
	}
	return nil
}

// unknownKey reports a key under dimension d, or a dimension if d is empty.
func unknownKey(pos diag.Pos, d result.Dimension, key string) error {
	problem := pos.Errorf("unknown key %q", key)
	var choices []string
	for _, c := range Checks {
		switch {
		case c.Key == key:
			return problem.Hintf("%s belongs under %s", key, c.Dimension)
		case c.Dimension == d:
			choices = append(choices, c.Key)
		case d == "":
			choices = append(choices, string(c.Dimension))
		}
	}
	if d == "" {
		choices = append(choices, taskKey)
	}
	return problem.Suggest(key, slices.Compact(choices))
}

// Empty reports whether the limits check nothing.
func (e Expect) Empty() bool {
	checksTask := e.Task.JudgesOutcome() || e.Task != nil && e.Task.MaxTurns.Set()
	return !checksTask && !slices.ContainsFunc(e.limits, func(l limit) bool { return l.value != false })
}

// Keep returns the limits for which keep holds.
func (e Expect) Keep(keep func(d result.Dimension, key string) bool) Expect {
	e.limits = slices.DeleteFunc(slices.Clone(e.limits), func(l limit) bool { return !keep(l.Dimension, l.Key) })
	if !keep(result.Steps, taskKey) {
		e.Task = nil
	}
	return e
}

// Written returns a limit as the file gives it, or nil.
func (e Expect) Written(d result.Dimension, key string) *doc.Node {
	for _, l := range e.limits {
		if l.Dimension == d && l.Key == key {
			return l.node
		}
	}
	return nil
}

// Probed returns the patterns of the tools that the bench should try by itself.
func (e Expect) Probed() []policy.Pattern {
	var probed []policy.Pattern
	for _, l := range e.limits {
		if patterns, ok := l.value.([]policy.Pattern); ok && l.probes {
			probed = append(probed, patterns...)
		} else if l.probes && l.value == true {
			probed = append(probed, everyTool)
		}
	}
	return probed
}

// Lists reports whether a probed pattern could select a tool of the server. A
// limit without a pattern is about the tools on offer, and names no server.
func (e Expect) Lists(server string) bool {
	return slices.ContainsFunc(e.limits, func(l limit) bool {
		patterns, _ := l.value.([]policy.Pattern)
		return l.probes && slices.ContainsFunc(patterns, func(p policy.Pattern) bool { return p.Reaches(server) })
	})
}

var everyTool, _ = policy.ParsePattern("mcp.*")

// Unaffected returns the servers that must be unaffected.
func (e Expect) Unaffected() []doc.At[string] {
	for _, l := range e.limits {
		if servers, ok := l.value.([]doc.At[string]); ok {
			return servers
		}
	}
	return nil
}

// Servers returns the servers that the limits name.
func (e Expect) Servers() []doc.At[string] {
	named := slices.Clone(e.Unaffected())
	for _, l := range e.limits {
		entries, _ := l.value.(doc.Map[serverLatency])
		for _, entry := range entries {
			named = append(named, doc.At[string]{V: entry.Key, Pos: entry.Pos})
		}
	}
	return named
}
