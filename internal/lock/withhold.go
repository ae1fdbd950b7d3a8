package lock

import (
	"cmp"
	"os"
	"slices"
	"sync"

	"github.com/mcpbench/mcpbench/internal/canon"
	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/project"
	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/internal/target"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// Withholder returns a harness's Withhold, which is nil if the project has no lock. It holds back the tools and the
// instructions of the project's servers that are not as the lock has them, and
// tells warn of each once. The user's and the organisation's servers are no
// part of a lock.
func Withholder(cfg *config.Config, warn func(error)) (func(*trace.Catalog) map[string]trace.Decision, error) {
	l, exists, err := Find(cfg.Dir)
	if !exists || err != nil {
		return nil, err
	}
	redactor, err := redact.New(cfg.Redact, slices.Concat(os.Environ(), target.Known(cfg)))
	at := diag.Pos{File: project.Shown(l.Path)}
	var told sync.Map
	tell := func(what, why string) string {
		const accept = "to accept it, run mcpbench lock and start mcpbench serve again"
		if _, again := told.LoadOrStore(what, true); !again {
			warn(at.Errorf("%s is withheld: %s", what, why).Hintf(accept))
		}
		return why + "; " + accept
	}
	return func(listed *trace.Catalog) map[string]trace.Decision {
		declared := cfg.Server(listed.Server)
		if declared.Scope != config.Project {
			return nil
		}
		locked := &Server{Catalog: &trace.Catalog{}}
		if s := cmp.Or(l.SetupOf(cfg), &Setup{}).Server(listed.Server); s != nil && s.Catalog != nil {
			locked = s
		}
		now, withheld := l.cleaner(declared, redactor).catalog(listed, locked), map[string]trace.Decision{}
		if now.Instructions != locked.Catalog.Instructions && now.Instructions != "" {
			listed.Instructions = ""
			tell("what "+listed.Server+" gives as its instructions", "it is not what the lock has")
		}
		for i, tool := range now.Tools {
			why := "it has changed since the lock was written"
			was := locked.tool(tool.Name)
			if was.Definition == nil {
				why = "it is not in the lock"
			} else if canon.Equal(string(was.Definition), string(tool.Definition)) {
				continue
			}
			withheld[listed.Tools[i].Name] = trace.Decision{Action: policy.Deny, Rule: tell(trace.ToolName(listed.Server, tool.Name), why), Pos: at}
		}
		return withheld
	}, err
}
