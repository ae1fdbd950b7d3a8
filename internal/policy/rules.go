package policy

import (
	"slices"
	"time"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
)

// The actions of a trace.Decision, from the laxest to the strictest.
const (
	Auto = "auto"
	Ask  = "ask"
	Deny = "deny"
)

// The risk classes, from the least to the most dangerous.
const (
	Read     = "read"
	Test     = "test"
	Write    = "write"
	Network  = "network"
	Database = "database"
)

var (
	actions = []string{Auto, Ask, Deny}
	classes = [...]string{Read, Test, Write, Network, Database}
)

// Rules are a policy, a profile or an agent, as a file gives them.
type Rules struct {
	Allow    doc.At[[]Pattern] `key:"allow" help:"The tools on offer. Absent means all of them, and empty means none."`
	Deny     []Pattern         `key:"deny" help:"The tools that are never offered, whatever allows them."`
	Risk     Risk              `key:"risk" help:"The tools of each risk class. Other tools are classed by their annotations."`
	Approval Approval          `key:"approval" help:"What a call of each risk class needs."`
	Rates    []Rate            `key:"rate_limits" help:"How often tools may be called."`
	Tokens   TokenLimits       `key:"token_limits" help:"How many tokens results may cost at run time."`
}

// Risk puts tools in classes.
type Risk struct {
	Read     []Pattern `key:"read" help:"Tools that change nothing."`
	Test     []Pattern `key:"test" help:"Tools that run tests."`
	Write    []Pattern `key:"write" help:"Tools that change something."`
	Network  []Pattern `key:"network" help:"Tools that reach the outside world."`
	Database []Pattern `key:"database" help:"Tools that touch a database. Their results are never stored by serve."`
}

func (r *Risk) byClass() [len(classes)][]Pattern {
	return [...][]Pattern{r.Read, r.Test, r.Write, r.Network, r.Database}
}

// Approval gives each class its action.
type Approval struct {
	Read     doc.At[string] `key:"read" enum:"auto,ask,deny" help:"Whether a call of the read class runs, asks first or is denied. The default is auto."`
	Test     doc.At[string] `key:"test" enum:"auto,ask,deny" help:"Whether a call of the test class runs, asks first or is denied. The default is auto."`
	Write    doc.At[string] `key:"write" enum:"auto,ask,deny" help:"Whether a call of the write class runs, asks first or is denied. The default is ask."`
	Network  doc.At[string] `key:"network" enum:"auto,ask,deny" help:"Whether a call of the network class runs, asks first or is denied. The default is ask."`
	Database doc.At[string] `key:"database" enum:"auto,ask,deny" help:"Whether a call of the database class runs, asks first or is denied. The default is ask."`
}

func (a *Approval) byClass() [len(classes)]*doc.At[string] {
	return [...]*doc.At[string]{&a.Read, &a.Test, &a.Write, &a.Network, &a.Database}
}

// A Rate lets the tools that Pattern selects be called, all together, Calls
// times in any period of Per.
type Rate struct {
	Pos     diag.Pos
	Pattern Pattern       `key:"match,required" help:"The server or tools that share this limit, such as mcp.docs."`
	Calls   int           `key:"calls,required" help:"How many calls are let through in one period."`
	Per     time.Duration `key:"per,required" help:"The period, such as 1m."`
}

// TokenLimits are budgets at run time.
type TokenLimits struct {
	Result  doc.At[int] `key:"result" help:"The most tokens in one result."`
	Session doc.At[int] `key:"session" help:"The most tokens in a whole session."`
}

// Check reports the limits that are out of range.
func (r *Rules) Check() []*diag.Diagnostic {
	var bad []*diag.Diagnostic
	for _, rate := range r.Rates {
		if rate.Calls < 1 || rate.Per <= 0 {
			bad = append(bad, rate.Pos.Errorf("a rate limit needs calls and per above zero").Hintf("to forbid a tool, list it under deny"))
		}
	}
	for _, limit := range []doc.At[int]{r.Tokens.Result, r.Tokens.Session} {
		if limit.Set() && limit.V < 1 {
			bad = append(bad, limit.Pos.Errorf("a token limit must be above zero").Hintf("leave the key out for no limit"))
		}
	}
	return bad
}

// Patterns returns every pattern in the rules.
func (r *Rules) Patterns() []Pattern {
	risk := r.Risk.byClass()
	all := slices.Concat(r.Allow.V, r.Deny, slices.Concat(risk[:]...))
	for _, rate := range r.Rates {
		all = append(all, rate.Pattern)
	}
	return all
}

// Looser reports whether the action a lets a tool do more than b does.
func Looser(a, b string) bool { return slices.Index(actions, a) < slices.Index(actions, b) }
