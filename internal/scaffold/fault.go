package scaffold

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/fuzz"
	"github.com/mcpbench/mcpbench/internal/inputs"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/internal/words"
)

// Faults writes the faults that fuzzing found in one server as scenarios.
type Faults struct {
	Dir    string
	Server string
	// Config, which Named chose, has the server. If it is nil, Entry says how to reach it.
	Config  *config.Config
	Named   config.Options
	Entry   *Entry
	Timeout time.Duration
}

// virtues say, by the kind of a fault, what its scenario shows.
var virtues = map[fuzz.Kind]string{
	fuzz.Crash: "does not crash", fuzz.Hang: "does not hang", fuzz.Protocol: "keeps to the protocol",
	fuzz.OutputSchema: "keeps to its output schema", fuzz.InternalError: "has no internal error",
}

// Write writes a scenario that fails until the fault is mended, whether by an
// answer or by a refusal. One that was written for the same calls is kept.
func (w *Faults) Write(f *fuzz.Fault) (File, error) {
	name, entry, setup := w.Server, &doc.Node{Kind: doc.Object}, mapping()
	if w.Config == nil {
		name = ServerName(name)
		entry = w.Entry.node(name, w.Dir)
	} else {
		file, hostName := configKeys(w.Dir, w.Config, w.Named, []*config.Server{w.Config.Server(name)})
		setup = mapping("config", file, "host", hostName, "policy", mapping("allow", []string{policy.Literal("mcp." + name)}))
	}
	subject := cmp.Or(f.Tool, name)
	n := mapping("name", subject+" "+virtues[f.Kind], "description", "Found by mcpbench fuzz. "+words.Shorten(f.Message, 300))
	if setup != nil {
		n.Members = append(n.Members, setup.Members...)
	}
	if f.Kind == fuzz.Hang {
		entry = entry.With("call_timeout", node(w.Timeout))
	}
	if len(entry.Members) > 0 {
		n = n.With("servers", mapping(name, entry))
	}
	n = n.With("steps", faultSteps(name, f))
	if f.Kind == fuzz.Protocol {
		n = n.With("expect", mapping("isolation", mapping("clean_protocol", true)))
	}
	base := strings.Join([]string{PlainName(words.Shorten(subject, 100)), strings.ReplaceAll(string(f.Kind), "_", "-"), digestOf(name + inputs.JSON(f.Steps))[:6]}, "-")
	return create(filepath.Join(w.Dir, base+".scenario.yaml"), n.YAML())
}

func faultSteps(server string, f *fuzz.Fault) *doc.Node {
	var steps []*doc.Node
	for i, s := range f.Steps {
		step := mapping("call", trace.ToolName(server, s.Tool), "args", s.Arguments)
		var captures *doc.Node
		for _, name := range slices.Sorted(maps.Keys(s.Capture)) {
			captures = captures.With(name, doc.Str(s.Capture[name]))
		}
		switch {
		case captures != nil:
			step = step.With("capture", captures)
		case s.Valid && i == len(f.Steps)-1:
			step = step.With("expect", mapping("outcome", "handled"))
		default:
			step = step.With("expect", mapping("outcome", "answered"))
		}
		steps = append(steps, step)
	}
	return node(steps)
}
