package scenarios

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/scenarios/internal/turns"
)

// A cell of the turns is a place in the matrix, and then the flags that made the run
// differ from its scenario. So an update under flags replaces none of the scenario's own turns.

// cellOfTask has the flags that choose among what the configuration offers.
func (c *testCase) cellOfTask() string {
	opts := &c.suite.opts
	unless := func(flag, own string, matrix []doc.At[string]) string {
		if flag == own || matrix != nil { // with a matrix, the case is named after it
			return ""
		}
		return flag
	}
	flags := slices.Concat(asFlags("profile", unless(opts.Profile, cmp.Or(c.Profile.V, config.Default), c.Matrix.Profile)),
		asFlags("host", unless(opts.Host, c.Host.V, c.Matrix.Host)), asFlags("agent", unless(opts.Agent, c.Agent.V, nil)))
	return joinNonEmpty(", ", c.inFixtures().Cell, strings.Join(flags, " "))
}

// chooseCell adds the flags that change the configuration. A replay that has no turns
// under them tries the nearest that there are, which either fit or say what differs.
func (c *testCase) chooseCell() {
	opts, plain := &c.suite.opts, c.task.cell
	c.task.cell = joinNonEmpty(", ", plain, joinNonEmpty(" ", c.otherConfig(), strings.Join(opts.ruleFlags(), " ")))
	if opts.Update || c.task.turns.Trial(turns.Key{Cell: c.task.cell, Number: 1}) != nil {
		return
	}
	c.task.cell = plain
	for _, t := range c.task.turns.Trials() { // the plain cell sorts first
		if t.Cell == plain || strings.HasPrefix(t.Cell, joinNonEmpty(", ", plain, "--config ")) {
			c.task.cell = t.Cell
			return
		}
	}
}

// otherConfig returns the flag that names another configuration than the scenario's, or is empty.
func (c *testCase) otherConfig() string {
	file := c.suite.opts.Config
	if file == "" || c.Config.Set() && c.relative(file) == c.relative(c.Path(c.Config.V)) {
		return ""
	}
	return "--config " + filepath.ToSlash(c.relative(file))
}

// ruleFlags returns the flags that change which servers and tools there are.
func (o *Options) ruleFlags() []string {
	return slices.Concat(asFlags("enable", o.Enable...), asFlags("disable", o.Disable...),
		asFlags("allow", o.Allow...), asFlags("deny", o.Deny...), asFlags("approve", o.Approve...))
}

// taskFlags returns the flags that an update needs, to record the trials of this run.
func (o *Options) taskFlags() []string {
	flags := slices.Concat(asFlags("config", o.Config), asFlags("host", o.Host), asFlags("profile", o.Profile), asFlags("agent", o.Agent), o.ruleFlags())
	if o.Repeat > 0 {
		flags = append(flags, "--repeat", strconv.Itoa(o.Repeat))
	}
	return flags
}

func asFlags(name string, values ...string) (flags []string) {
	for _, value := range slices.Sorted(slices.Values(values)) {
		if value != "" {
			flags = append(flags, "--"+name, value)
		}
	}
	return flags
}
