package ui

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/mcpbench/mcpbench/cmd/mcpbench/internal/inspect"
	"github.com/mcpbench/mcpbench/cmd/mcpbench/internal/view"
	"github.com/mcpbench/mcpbench/internal/analysis/tokens"
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/internal/scaffold"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/internal/words"
	"github.com/mcpbench/mcpbench/recorder"
)

// A row is a call as a step of a report, whose start counts from 1970.
type row struct {
	result.Step
	ID   int64   `json:"id"`
	Time float64 `json:"time_ms"`
	// Flawed marks a call that ended ok with a result that breaks the protocol or its schema.
	Flawed    bool `json:"flawed,omitempty"`
	Simulated bool `json:"simulated,omitempty"`
}

// A rowMaker remembers which sessions are on a simulated clock.
type rowMaker struct {
	store     *recorder.Store
	simulated map[int64]bool
}

func newRowMaker(store *recorder.Store) rowMaker { return rowMaker{store, map[int64]bool{}} }

func (m rowMaker) row(c *recorder.Call) row {
	const longestGist = 160
	simulated, known := m.simulated[c.Session]
	if !known {
		session, err := m.store.Session(c.Session) // a store that fails will say so at the next call
		simulated = err == nil && session.Simulated
		m.simulated[c.Session] = simulated
	}
	start := c.Time
	if simulated {
		start = start.Add(c.Start)
	}
	// Each text is copied, so that a row keeps no payload in memory.
	gist := func(text string) string { return strings.Clone(words.Shorten(text, longestGist)) }
	return row{ID: c.ID, Time: epochMillis(c.Time), Flawed: c.Failed() && c.Outcome == trace.OK, Simulated: simulated, Step: result.Step{
		Tool: gist(c.Name()), Server: gist(c.Server), Outcome: c.Outcome, Start: result.Millis(epochMillis(start)), Latency: result.ToMillis(c.Latency()),
		Reason: gist(c.Reason), Fault: c.Fault, Decision: c.Decision, Arguments: gist(c.Arguments()),
	}}
}

type callPage struct {
	Calls []row `json:"calls"`
	// Earlier is where the next page starts, or zero.
	Earlier int64 `json:"earlier"`
}

func earlierCalls(r *http.Request, store *recorder.Store) (page callPage, err error) {
	const mostCalls, longest = 500, 150 * time.Millisecond
	f, rows := filterOf(r), newRowMaker(store)
	f.Last, page.Calls = mostCalls, []row{}
	page.Earlier, err = store.Search(f, number(r.FormValue("before")), time.Now().Add(longest), func(c *recorder.Call) {
		page.Calls = append(page.Calls, rows.row(c))
	})
	return page, unlessMissing(err)
}

type details struct {
	row
	Session  string    `json:"session"`
	Version  string    `json:"version"`
	Address  string    `json:"address"`
	Remote   bool      `json:"remote"`
	Stderr   string    `json:"stderr"`
	Findings []finding `json:"findings"`
	// Note says what of the call was not stored.
	Note string `json:"note"`
	// Resendable marks a call that can be retried, or kept in a file such as Scenario.
	Resendable bool   `json:"resendable"`
	Editable   bool   `json:"editable"`
	Scenario   string `json:"scenario"`
}

// longestPayload is what a browser lays out at once.
const longestPayload = 256 << 10

func cut(payload string) string {
	if len(payload) <= longestPayload {
		return payload
	}
	return fmt.Sprintf("%s\n[cut from %s bytes; Copy as JSON has it all]", words.Shorten(payload, longestPayload), words.Commas(len(payload)))
}

func inspectCall(r *http.Request, store *recorder.Store) (*inspect.Details, error) {
	c, err := store.Call(number(r.PathValue("id")))
	if err != nil {
		return nil, err
	}
	return inspect.Call(store, c)
}

func callDetails(r *http.Request, store *recorder.Store) (*details, error) {
	in, err := inspectCall(r, store)
	if err != nil {
		return nil, err
	}
	d := &details{
		row: newRowMaker(store).row(in.Call), Session: words.SessionID(in.Session), Version: in.ServerVersion,
		Stderr: cut(in.Stderr), Findings: findingsOf(in.InSession, in.Findings),
		Resendable: in.Outcome != recorder.Running && in.RequestID != "" && !in.Summary,
		Editable:   in.Method != trace.ReadResource && len(in.Arguments()) <= longestPayload,
		Scenario:   strings.TrimLeft(scaffold.PlainName(words.Shorten(in.Target, 60)+" "+words.CallID(in.ID)), "-") + ".scenario.yaml",
	}
	d.Tool, d.Server = words.Shorten(in.Name(), longestLine), words.Shorten(in.Server, longestLine)
	d.Reason, d.Arguments, d.Result = cut(in.Reason), cut(in.Arguments()), cut(cmp.Or(in.Result, in.Error))
	switch {
	case in.Summary:
		d.Arguments, d.Note = in.Params, "Only digests and sizes of the payloads were kept."
	case in.Withheld():
		d.Note = "The result was not captured."
	case in.Result != "":
		d.Tokens = tokens.O200k.Result(host.Model{}, in.Result).Total
	}
	if c := in.Connection; c != nil {
		d.Address, d.Remote = addressOf(c), c.URL != ""
	}
	return d, nil
}

// wholeCall is trace show --json.
func wholeCall(w http.ResponseWriter, r *http.Request, store *recorder.Store) error {
	in, err := inspectCall(r, store)
	if err != nil {
		return err
	}
	return view.CallJSON(w, in)
}

func addressOf(c *recorder.Connection) string { return cmp.Or(c.URL, words.Command(c.Command)) }
