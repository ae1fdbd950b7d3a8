package ui

import (
	"bytes"
	"encoding/json"
	"net/http"
	"time"

	"github.com/mcpbench/mcpbench/cmd/mcpbench/internal/view"
	"github.com/mcpbench/mcpbench/internal/analysis/tokens"
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/recorder"
)

type tokenCounts struct {
	// Tools is what trace calls --summary --json prints. Partial says that earlier calls are left out of it.
	Tools       json.RawMessage `json:"tools"`
	Partial     bool            `json:"partial"`
	Definitions []result.Cost   `json:"definitions"`
	Vocabulary  string          `json:"vocabulary"`
}

func countTokens(r *http.Request, store *recorder.Store) (*tokenCounts, error) {
	const mostCalls, longest = 20_000, 2 * time.Second
	tokens.O200k.Load()
	f := filterOf(r)
	f.Last = mostCalls
	counts := &tokenCounts{Vocabulary: tokens.O200k.Name()}
	newest := func(yield func(*recorder.Call, error) bool) {
		rest, err := store.Search(f, 0, time.Now().Add(longest), func(c *recorder.Call) { yield(c, nil) }) // only an error ends the summing
		counts.Partial = rest != 0
		if unlessMissing(err) != nil {
			yield(nil, err)
		}
	}
	var tools bytes.Buffer
	err := view.ToolSummary(&tools, newest, true)
	if err != nil {
		return nil, err
	}
	counts.Tools = tools.Bytes()
	counts.Definitions, err = definitionCosts(r, store)
	return counts, err
}

// definitionCosts counts each server's tools as it listed them when its newest session began.
func definitionCosts(r *http.Request, store *recorder.Store) ([]result.Cost, error) {
	sessions, _, err := newestSessions(r, store)
	if err != nil {
		return nil, err
	}
	costs, counted := []result.Cost{}, map[string]bool{}
	for _, session := range sessions {
		opening, err := openingOf(store, session)
		if err != nil {
			return nil, err
		}
		for _, catalog := range opening.Catalogs() {
			if counted[catalog.Server] || len(catalog.Tools) == 0 {
				continue
			}
			counted[catalog.Server] = true
			for i, cost := range tokens.O200k.Catalog(host.Model{}, catalog).Tools {
				costs = append(costs, result.Cost{Name: trace.ToolName(catalog.Server, catalog.Tools[i].Name), Tokens: cost.Total})
			}
		}
	}
	return costs, nil
}

func openingOf(store *recorder.Store, session *recorder.Session) (*trace.Trace, error) {
	const mostEvents, mostBytes = 500, 2 << 20
	opening, size := &trace.Trace{Session: session.Session}, 0
	for e, err := range store.Events(session.ID, 0, min(session.Events, mostEvents)) {
		if err != nil {
			return nil, err
		}
		opening.Events, size = append(opening.Events, *e), size+len(e.Frame.Data)
		if size > mostBytes {
			break
		}
	}
	return opening, nil
}
