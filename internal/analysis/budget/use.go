package budget

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/analysis/tokens"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/internal/words"
)

// Use is what stored sessions spent, and what they had no use for.
type Use struct {
	Sessions int `json:"sessions"`
	Calls    int `json:"calls"`
	// Host is the host whose rules for results were applied, and Arguments and
	// Results are the tokens of all calls under it.
	Host      string `json:"host"`
	Arguments int    `json:"argument_tokens"`
	Results   int    `json:"result_tokens"`
	// Tools are by the cost of their results, the highest first.
	Tools []ToolUse `json:"tools"`
	// Largest are the ten largest results, and OverCap all those that CapHost cuts.
	Largest []Result `json:"largest"`
	OverCap []Result `json:"over_cap"`
	CapHost string   `json:"cap_host"`
	// Unused are the tools of the heaviest profile that were never called.
	Unused       []Tool `json:"unused"`
	UnusedTokens int    `json:"unused_tokens"`
	// Notes say where the figures fall short.
	Notes []string `json:"notes,omitempty"`

	// needed holds, by server, the tools that a profile must offer to cover the
	// sessions. A server with none was used for resources or prompts.
	needed map[string]map[string]bool
}

// ToolUse is what the calls of one tool, resource or prompt cost.
type ToolUse struct {
	Name      string `json:"name"`
	Calls     int    `json:"calls"`
	Arguments int    `json:"argument_tokens"`
	Results   int    `json:"result_tokens"`
	Largest   int    `json:"largest_tokens"`
	// Base64 marks a tool that put binary data in text or structured content.
	Base64 bool `json:"base64,omitempty"`
}

// A Result is the cost of one result.
type Result struct {
	Tool    string `json:"tool"`
	Session int64  `json:"session"`
	// Call is the store's id. In a recording the caller finds it by ReplyEvent.
	Call       int64 `json:"call"`
	ReplyEvent int   `json:"-"`
	// Tokens is what the host passes on, of the three parts that follow.
	Tokens     int `json:"tokens"`
	Text       int `json:"text_tokens"`
	Structured int `json:"structured_tokens"`
	Images     int `json:"image_tokens_estimate"`
	// Warned marks a result that CapHost warns of, and Cut one that it cuts.
	Warned bool `json:"warned,omitempty"`
	Cut    bool `json:"cut,omitempty"`
}

type useCount struct {
	*Use
	counter *tokens.Counter
	profile *Profile
	// listed holds the tools that each server lists, in any profile.
	listed    map[string]map[string]bool
	byName    map[string]*ToolUse
	results   []Result
	uncounted int
}

func measureUse(c *tokens.Counter, profiles []*Profile, sessions []*trace.Trace) *Use {
	p := heaviest(profiles)
	u := useCount{
		Use:     &Use{Sessions: len(sessions), Host: p.Host, CapHost: hostForCuts(p.setup.Host).Name, needed: map[string]map[string]bool{}},
		counter: c, profile: p, listed: map[string]map[string]bool{}, byName: map[string]*ToolUse{},
	}
	for _, p := range profiles {
		for _, server := range p.setup.Withheld {
			setAt(u.listed, server)
		}
		for _, catalog := range p.setup.Catalogs {
			names := setAt(u.listed, catalog.Server)
			for _, t := range catalog.Tools {
				names[t.Name] = true
			}
		}
	}
	for _, t := range sessions {
		u.addSession(t)
	}
	u.finish()
	return u.Use
}

// setAt returns the set under key, which it makes if need be.
func setAt(sets map[string]map[string]bool, key string) map[string]bool {
	if sets[key] == nil {
		sets[key] = map[string]bool{}
	}
	return sets[key]
}

func (u *useCount) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(u.Notes, note) {
		u.Notes = append(u.Notes, note)
	}
}

func (u *useCount) addSession(t *trace.Trace) {
	if t.Redacted {
		u.note("some payloads were counted after redaction, so the model's count differed a little")
	}
	if t.Incomplete != "" {
		u.note("session s%d is incomplete and may lack calls: %s", t.ID, t.Incomplete)
	}
	calls := t.Calls()
	names := u.serverNames(calls)
	for _, stored := range calls {
		call := *stored
		call.Server = names[call.Server]
		u.count(t, &call)
		listed, known := u.listed[call.Server]
		switch {
		case !known || call.Outcome == trace.Denied:
		case call.Method != trace.CallTool:
			setAt(u.needed, call.Server)
		case listed[call.Target] || call.Outcome == trace.OK || t.Origin == trace.Run:
			// What is left out is a model's failed guess at a name.
			setAt(u.needed, call.Server)[call.Target] = true
		}
	}
}

// serverNames maps a session's names for its servers to the profiles'. A
// recording made without --name has the name that its server reported.
func (u *useCount) serverNames(calls []*trace.Call) map[string]string {
	called := map[string]map[string]bool{}
	for _, call := range calls {
		tools := setAt(called, call.Server)
		if call.Method == trace.CallTool && call.Outcome == trace.OK {
			tools[call.Target] = true
		}
	}
	names := map[string]string{}
	for _, server := range slices.Sorted(maps.Keys(called)) {
		names[server] = server
		if u.listed[server] != nil {
			continue
		}
		var fits []string
		for name, listed := range u.listed {
			if called[name] == nil && len(called[server]) > 0 && subset(called[server], listed) {
				fits = append(fits, name)
			}
		}
		if len(fits) == 1 {
			names[server] = fits[0]
			u.note("the recorded server %s was taken for %s, which has the same tools", server, fits[0])
		} else {
			u.note("the sessions call %s, which is none of these servers", server)
		}
	}
	return names
}

func subset(a, b map[string]bool) bool {
	for key := range a {
		if !b[key] {
			return false
		}
	}
	return true
}

func (u *useCount) count(t *trace.Trace, call *trace.Call) {
	tool := u.byName[call.Name()]
	if tool == nil {
		tool = &ToolUse{Name: call.Name()}
		u.byName[tool.Name] = tool
	}
	tool.Calls++
	tool.Arguments += u.counter.JSON(gjson.Get(call.Params, "arguments").Raw)
	h := u.profile.setup.Host
	var cost tokens.ResultCost
	switch digest := `{"sha256":`; {
	case t.Summary || strings.HasPrefix(call.Result, digest) || call.ResultSize > 0 && call.Result+call.Error == "":
		u.uncounted++
		return
	case call.Result != "":
		cost = u.counter.Result(h.Model, call.Result)
	case call.Error != "":
		cost.Text = u.counter.Text(gjson.Get(call.Error, "message").Str)
		cost.Total = cost.Text
	default:
		return
	}
	capped := hostForCuts(h).Model
	if i := slices.IndexFunc(u.profile.setup.Catalogs, func(c *trace.Catalog) bool { return c.Server == call.Server }); i >= 0 {
		capped = capped.For(call.Server, u.profile.setup.Catalogs[i].Tool(call.Target))
	}
	passed, cut := cost.Under(capped)
	tool.Results, tool.Largest, tool.Base64 = tool.Results+cost.Total, max(tool.Largest, cost.Total), tool.Base64 || cost.Base64
	u.results = append(u.results, Result{
		Tool: tool.Name, Session: t.ID, Call: call.ID, ReplyEvent: call.ReplyEvent,
		Tokens: cost.Total, Text: cost.Text, Structured: cost.Structured, Images: cost.Images,
		Warned: capped.ResultWarning > 0 && passed > capped.ResultWarning, Cut: cut,
	})
}

func (u *useCount) finish() {
	const mostListed = 10
	u.Tools, u.Largest, u.OverCap, u.Unused = []ToolUse{}, []Result{}, []Result{}, []Tool{}
	for _, tool := range u.byName {
		u.Tools = append(u.Tools, *tool)
		u.Calls, u.Arguments, u.Results = u.Calls+tool.Calls, u.Arguments+tool.Arguments, u.Results+tool.Results
	}
	slices.SortFunc(u.Tools, func(a, b ToolUse) int { return cmp.Or(b.Results-a.Results, cmp.Compare(a.Name, b.Name)) })
	slices.SortStableFunc(u.results, func(a, b Result) int { return b.Tokens - a.Tokens })
	for i, r := range u.results {
		if i < mostListed {
			u.Largest = append(u.Largest, r)
		}
		if r.Cut {
			u.OverCap = append(u.OverCap, r)
		}
	}
	for _, t := range u.profile.Tools {
		if !u.needed[t.Server][strings.TrimPrefix(t.Name, trace.ToolName(t.Server, ""))] {
			u.Unused, u.UnusedTokens = append(u.Unused, t), u.UnusedTokens+t.Tokens
		}
	}
	if u.uncounted > 0 {
		u.note("the results of %s of the calls were not stored, and are not counted", words.Commas(u.uncounted))
	}
}
