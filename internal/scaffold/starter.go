package scaffold

import (
	"cmp"
	"embed"
	"encoding/json"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mcpbench/mcpbench/internal/analysis/tokens"
	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/replay"
)

// suiteDir is where a starter suite goes.
const suiteDir = "scenarios"

//go:embed example
var example embed.FS

// Example writes a small working project into the working folder.
func Example() (files []File, err error) {
	err = fs.WalkDir(example, "example", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, _ := example.ReadFile(path) // the walk has just found it
		file, err := create(filepath.FromSlash(strings.TrimPrefix(path, "example/")), string(text))
		files = append(files, file)
		return err
	})
	return files, err
}

// A Starter is what a first suite is made from.
type Starter struct {
	Config *config.Config
	Named  config.Options
	Policy *policy.Policy
	// Trace is the redacted session in which the servers listed their tools.
	Trace *trace.Trace
	// Catalogs are the whole lists. Any other enabled server is switched off.
	Catalogs []*trace.Catalog

	files []File
}

// Write writes the suite under the working folder, and overwrites nothing.
func (s *Starter) Write() ([]File, error) {
	replays, fakes := s.switchedOff(), s.switchedOff()
	var calls []*doc.Node
	plain := plainNames(s.Config.Names())
	for _, c := range s.Catalogs {
		if s.Config.Server(c.Server).Live() {
			fixture := "fixtures/" + plain[c.Server] + ".jsonl"
			if err := s.saveFixture(fixture, c.Server); err != nil {
				return s.files, err
			}
			replays = replays.With(c.Server, mapping("replay", fixture))
		}
		// Even the project's own stand-in may have no answer to a call without arguments.
		fake := "fakes/" + plain[c.Server] + ".sweep.yaml"
		if err := s.write(fake, "A stand-in for one tool of "+plain[c.Server]+", for the sweep to call.", s.fake(c)); err != nil {
			return s.files, err
		}
		fakes = fakes.With(c.Server, mapping("fake", fake))
		if tool, ok := s.safestTool(c); ok {
			calls = append(calls, mapping("call", trace.ToolName(c.Server, tool.Name)))
		}
	}
	for _, one := range []struct {
		file, comment, name string
		servers, rest       *doc.Node
	}{
		{"budget", "What the tools cost when this was written, plus a fifth. The fixtures hold the tool\n# lists: run --update refreshes them, and run --live checks the servers themselves.",
			"the tools stay within their token budget", replays, s.budget()},
		{"isolation", "Every fault on every server. The limit is the longest that this setup now lets a\n# server hold a call: lower it, and then the timeouts.",
			"no fault on one server costs a call on another", fakes, s.isolation(calls)},
		{"policy", "The bench tries each of these tools on a stand-in, with a person who always says yes.",
			"no destructive tool runs unasked", replays, s.policy()},
	} {
		if one.rest == nil {
			continue
		}
		file, hostName := configKeys(suiteDir, s.Config, s.Named, s.Config.Servers)
		scenario := mapping("name", one.name, "config", file, "host", hostName, "profile", s.Named.Profile, "servers", one.servers)
		scenario.Members = append(scenario.Members, one.rest.Members...)
		if err := s.write(one.file+".scenario.yaml", one.comment, scenario); err != nil {
			return s.files, err
		}
	}
	return s.files, nil
}

func (s *Starter) write(name, comment string, n *doc.Node) error {
	file, err := create(filepath.Join(suiteDir, name), "# "+comment+"\n"+n.YAML())
	if err == nil {
		s.files = append(s.files, file)
	}
	return err
}

func (s *Starter) saveFixture(name, server string) error {
	file := File{Path: filepath.Join(suiteDir, name)}
	file.Kept = exists(file.Path)
	if !file.Kept {
		fixture, err := replay.FromTraces([]*trace.Trace{s.Trace}, server)
		if err == nil {
			_, err = fixture.Save(file.Path)
		}
		if err != nil {
			return err
		}
	}
	s.files = append(s.files, file)
	return nil
}

func (s *Starter) switchedOff() (servers *doc.Node) {
	for _, server := range s.Config.Servers {
		listed := slices.ContainsFunc(s.Catalogs, func(c *trace.Catalog) bool { return c.Server == server.Name })
		if server.Enabled && !listed {
			servers = servers.With(server.Name, mapping("enabled", false))
		}
	}
	return servers
}

func (s *Starter) budget() *doc.Node {
	total := 0
	for _, c := range s.Catalogs {
		total += tokens.O200k.Catalog(s.Config.Host.Model, c).Total
	}
	if total == 0 {
		return nil
	}
	return mapping("expect", mapping("budget", mapping("definitions", withHeadroom(total))))
}

// safestTool returns the exposed tool that is safest to name in a step, in case
// the scenario is ever run live.
func (s *Starter) safestTool(c *trace.Catalog) (tool trace.Tool, ok bool) {
	risk := func(t trace.Tool) int {
		if t.ReadOnly() {
			return len(t.Get("inputSchema.required").Array())
		}
		return 1 << 20
	}
	callable := slices.DeleteFunc(slices.Clone(c.Tools), func(t trace.Tool) bool {
		return t.Hidden || s.Policy.Unattended && s.Policy.Decide(c.Server, t).Action == policy.Ask
	})
	if len(callable) == 0 {
		return tool, false
	}
	return slices.MinFunc(callable, func(a, b trace.Tool) int { return risk(a) - risk(b) }), true
}

func (s *Starter) fake(c *trace.Catalog) *doc.Node {
	tool, ok := s.safestTool(c)
	if !ok {
		return mapping("name", c.Server)
	}
	return mapping("tools", []*doc.Node{mapping(
		"name", tool.Name, "annotations", json.RawMessage(tool.Get("annotations").Raw), "replies", []*doc.Node{mapping("text", "ok")},
	)})
}

func (s *Starter) isolation(calls []*doc.Node) *doc.Node {
	if len(calls) == 0 {
		return nil
	}
	var longest time.Duration
	for _, c := range s.Catalogs {
		server, h := s.Config.Server(c.Server), s.Config.Host
		call := min(server.CallTimeout, cmp.Or(h.IdleTimeout, server.CallTimeout))
		longest = max(longest, call, server.StartTimeout*time.Duration(h.StartAttempts))
	}
	// Each server is called again after every other has had its turn to fail.
	return mapping("sweep", true, "steps", slices.Concat(calls, calls), "expect", mapping("isolation", mapping("fails_within", longest)))
}

func (s *Starter) policy() *doc.Node {
	var hidden, asked []string
	tools := 0
	for _, c := range s.Catalogs {
		for _, tool := range c.Tools {
			tools++
			switch name := policy.Literal(trace.ToolName(c.Server, tool.Name)); {
			case tool.Hidden:
				hidden = append(hidden, name)
			case s.Policy.Decide(c.Server, tool).Action == policy.Ask && !tool.ReadOnly():
				asked = append(asked, name)
			}
		}
	}
	if tools == 0 {
		return nil
	}
	return mapping("expect", mapping("policy", mapping("no_unasked_destruction", true, "never_reached", hidden, "asked_first", asked)))
}
