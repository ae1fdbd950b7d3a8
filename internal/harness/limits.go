package harness

import (
	"fmt"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/analysis/tokens"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// Usage is what a session has spent against the policy's limits. The zero value is ready.
type Usage struct {
	mu sync.Mutex
	// sent holds, for each rate, the times of the calls still in its window.
	sent   map[rateKey][]time.Duration
	tokens int
}

// A rateKey names a rate by value, so its window survives a change of profile.
type rateKey struct {
	pattern string
	calls   int
	per     time.Duration
}

func keyOf(r policy.Rate) rateKey { return rateKey{r.Pattern.String(), r.Calls, r.Per} }

func (h *Harness) limits() policy.Limits {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.Policy.Limits
}

// checkLimits returns no outcome if the limits leave room for a call, and with take
// uses that room. Looking first saves asking a person about a call that cannot go.
func (h *Harness) checkLimits(r *Request, take bool) (trace.Outcome, string) {
	limits := h.limits()
	h.Usage.mu.Lock()
	defer h.Usage.mu.Unlock()
	now := h.Clock.Now()
	if limits.SessionTokens > 0 && h.Usage.tokens >= limits.SessionTokens && r.Method != "tasks/cancel" {
		return trace.Limited, fmt.Sprintf("the session has spent its budget of %d tokens", limits.SessionTokens)
	}
	windows := map[rateKey][]time.Duration{}
	for _, rate := range limits.Rates {
		if r.Method != trace.CallTool || !rate.Pattern.Match(r.Server, r.Target) {
			continue
		}
		window := h.Usage.sent[keyOf(rate)]
		for len(window) > 0 && window[0] <= now-rate.Per {
			window = window[1:]
		}
		if len(window) >= rate.Calls {
			return trace.Limited, fmt.Sprintf("%s is limited to %d calls in %v", rate.Pattern, rate.Calls, rate.Per)
		}
		windows[keyOf(rate)] = window
	}
	if take {
		if h.Usage.sent == nil {
			h.Usage.sent = map[rateKey][]time.Duration{}
		}
		for key, window := range windows {
			h.Usage.sent[key] = append(window, now)
		}
	}
	return "", ""
}

// countTokens counts a finished call, and withholds a result that breaks a budget.
func (h *Harness) countTokens(r *Request, call *trace.Call) {
	limits := h.limits()
	if limits.ResultTokens == 0 && limits.SessionTokens == 0 {
		return
	}
	shown := call.Result
	switch r.Method {
	case "tasks/get":
		shown = gjson.Get(shown, "result").Raw
	case "completion/complete":
		shown = wire.TextResult(gjson.Get(shown, "completion.values").Raw)
	}
	arguments, result := tokens.O200k.JSON(r.Arguments), tokens.O200k.Result(h.Config.Host.Model, shown).Total

	h.Usage.mu.Lock()
	defer h.Usage.mu.Unlock()
	h.Usage.tokens += arguments
	switch left := limits.SessionTokens - h.Usage.tokens; {
	case call.Result == "":
		return
	case limits.ResultTokens > 0 && result > limits.ResultTokens:
		call.Reason = fmt.Sprintf("its result of %d tokens is over the limit of %d", result, limits.ResultTokens)
	case limits.SessionTokens > 0 && result > left:
		call.Reason = fmt.Sprintf("its result of %d tokens is over the %d left to the session", result, max(left, 0))
	default:
		h.Usage.tokens += result
		return
	}
	call.Outcome, call.Result, call.Reason = trace.Limited, "", "the call ran, but "+call.Reason
}
