package resend

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/mcpbench/mcpbench/internal/analysis/audit"
	"github.com/mcpbench/mcpbench/internal/analysis/compare"
	"github.com/mcpbench/mcpbench/internal/generated"
	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// Verdict is what sending a call again showed.
type Verdict string

// The verdicts.
const (
	Fixed     Verdict = "fixed"
	Same      Verdict = "still fails the same way"
	Different Verdict = "fails differently"
	NotSent   Verdict = "not sent"
	// These two are for a call that had not failed.
	Works Verdict = "still works"
	Broke Verdict = "now fails"
)

// A Retry is a recorded call beside its new answer.
type Retry struct {
	Passed  bool    `json:"passed"`
	Verdict Verdict `json:"verdict"`
	Call    string  `json:"call"`
	// Resent counts the earlier calls that were sent first.
	Resent  int              `json:"resent"`
	Before  Attempt          `json:"before"`
	After   *Attempt         `json:"after"`
	Changes []compare.Change `json:"changes"`
	Skipped []compare.Gap    `json:"skipped"`
}

// An Attempt is how a call ended once.
type Attempt struct {
	Outcome trace.Outcome   `json:"outcome"`
	Reason  string          `json:"reason,omitempty"`
	Latency result.Millis   `json:"latency_ms"`
	Version string          `json:"server_version,omitempty"`
	Result  json.RawMessage `json:"result,omitempty"`
	Error   json.RawMessage `json:"error,omitempty"`
}

func attempt(c *trace.Call, version string) Attempt {
	return Attempt{c.Outcome, c.Reason, result.ToMillis(c.Latency()), version, json.RawMessage(c.Result), json.RawMessage(c.Error)}
}

// Retry sends the earlier calls and then call, following the values that they generate. If an earlier one cannot be
// sent, neither is call: without its state it could look fixed, and not be.
func (s *Sender) Retry(ctx context.Context, earlier []*trace.Call, call *trace.Call, rules generated.Rules) *Retry {
	// An edit may have put a secret in the arguments.
	subject := func(c *trace.Call) string {
		shown := *c
		shown.Params = string(s.opts.Redactor.JSON([]byte(c.Params)))
		return compare.Subject(c.Server, &shown)
	}
	r := &Retry{
		Verdict: NotSent, Call: subject(call), Before: attempt(call, call.ServerVersion),
		Changes: []compare.Change{}, Skipped: []compare.Gap{},
	}
	calls := append(slices.Clone(earlier), call)
	answers := compare.NewAnswers(&compare.Side{Calls: calls, Catalog: cmp.Or(s.recorded, s.Catalog)}, rules)
	var answer *reply
	var changes []compare.Change
	for i, c := range calls {
		var obstacle *refusal
		answer, obstacle = s.send(ctx, answers.Follow(c), answers.Doubt(c))
		if i < len(earlier) && obstacle == nil && answer.Outcome != trace.OK && c.Outcome == trace.OK {
			obstacle = &refusal{Reason: fmt.Sprintf("this earlier call now ends as %s: %s", answer.Outcome, answer.Reason)}
		}
		r.Resent = i
		if obstacle != nil {
			r.Skipped = append(r.Skipped, compare.Gap{Subject: subject(c), Reason: obstacle.Reason, Write: obstacle.Write})
			return r
		}
		changes, _ = answers.Compare(r.Call, c, answer.Call, s.untilNow())
	}
	r.After, r.Passed = new(attempt(answer.Call, s.Catalog.Version)), answer.Outcome == trace.OK && answer.flaw == ""
	r.Changes = append(r.Changes, changes...)
	flaw := audit.CheckResult(call, cmp.Or(s.recorded, s.Catalog).Tool(call.Target)).Problem
	r.Before.Reason, r.After.Reason = cmp.Or(call.Reason, flaw), cmp.Or(answer.Reason, answer.flaw)
	switch failed := call.Outcome != trace.OK || flaw != ""; {
	case r.Passed && failed:
		r.Verdict = Fixed
	case r.Passed:
		r.Verdict = Works
	case !failed:
		r.Verdict = Broke
	case flaw != answer.flaw, slices.ContainsFunc(r.Changes, changesAnswer):
		r.Verdict = Different
	default:
		r.Verdict = Same
	}
	return r
}
