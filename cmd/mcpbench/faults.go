package main

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/fault"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// faultFlags are --fault and --seed, for a command that serves one server.
type faultFlags struct {
	texts []string
	seed  int64
	rules []fault.Rule
}

func (f *faultFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&f.texts, "fault", nil, "inject a fault: a `RULE` such as crash or '{tool: search, call: 2, do: delay, for: 3s}'; may be repeated")
	cmd.Flags().Int64Var(&f.seed, "seed", 0, "the same `NUMBER` gives the faults the same chances and jitter")
}

// parse reads the rules, which must fit the transport that the client sees.
// It comes before wrapper.
func (f *faultFlags) parse(listen string) error {
	transport := "stdio"
	if listen != "" {
		transport = "http"
	}
	var errs []error
	for _, text := range f.texts {
		rule, err := parseFault(text)
		if err == nil {
			err = rule.Check(transport)
		}
		rule.Server = "" // there is only one, and a scenario's rule can be pasted
		f.rules, errs = append(f.rules, rule), append(errs, err)
	}
	return errors.Join(errs...)
}

// parseFault reads a rule as a scenario writes it. The braces may be left out,
// and so may all but the fault's name.
func parseFault(text string) (rule fault.Rule, err error) {
	text = strings.TrimSpace(text)
	switch {
	case strings.HasPrefix(text, "{"):
	case strings.Contains(text, ":"):
		text = "{" + text + "}"
	default:
		text = wire.Object("do", wire.Quote(text))
	}
	node, err := doc.ParseYAML("--fault", text)
	if err == nil {
		err = doc.Decode(node, &rule)
	}
	return rule, err
}

// wrapper returns what puts the faults in front of the server, or nil if there
// are none, as trace.Log's Tap takes it. The note function may be nil.
func (f *faultFlags) wrapper(server string, c clock.Clock, note func(trace.Note)) func(wire.Dialer) wire.Dialer {
	return fault.NewInjector(f.rules, f.seed, c, note).Wrap(server)
}

// wrap puts the faults in front of a server whose session is not recorded.
func (f *faultFlags) wrap(dial wire.Dialer, c clock.Clock) wire.Dialer {
	if wrap := f.wrapper("", c, nil); wrap != nil {
		return wrap(dial)
	}
	return dial
}
