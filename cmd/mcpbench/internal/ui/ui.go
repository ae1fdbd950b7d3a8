// Package ui serves the live page over a store. The scripts in assets draw it
// from the parts of the HTML report, and the other files answer their requests.
package ui

import (
	"context"
	_ "embed" // the page's style and scripts
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/mcpbench/mcpbench/internal/htmlpage"
	"github.com/mcpbench/mcpbench/internal/mcp/httpx"
	"github.com/mcpbench/mcpbench/recorder"
)

var (
	//go:embed assets/live.css
	style string
	//go:embed assets/api.js
	apiScript string
	//go:embed assets/waterfall.js
	waterfallScript string
	//go:embed assets/panels.js
	panelsScript string
	//go:embed assets/actions.js
	actionsScript string
	//go:embed assets/live.js
	liveScript string
)

// A Server serves the page, to those who have its token.
type Server struct {
	// Store is the path of the database, which need not exist yet.
	Store, Token string
	// Retry and Keep are the commands retry and trace export --scenario.
	Retry func(context.Context, *recorder.Store, int64, RetryRequest) (*Retried, error)
	Keep  func(context.Context, *recorder.Store, int64, KeepRequest) (*Kept, error)
	// Explain gives an error in the words of the terminal, redacted.
	Explain func(error) string

	// retries are awaited at the end, so that none leaves its server running.
	retries sync.WaitGroup
	// keeping writes one test at a time, so that no two choose the same free file name.
	keeping sync.Mutex
	streams streams
}

// Serve answers requests until ctx ends, and then waits for a retry to end its server.
func (s *Server) Serve(ctx context.Context, socket net.Listener) error {
	server := &http.Server{Handler: s.handler(), ReadHeaderTimeout: time.Minute, BaseContext: func(net.Listener) context.Context { return ctx }}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	err := server.Serve(socket)
	s.retries.Wait()
	if errors.Is(err, http.ErrServerClosed) {
		return nil
	}
	return err
}

func (s *Server) handler() http.Handler {
	page, policy := htmlpage.Live(style, apiScript+waterfallScript+panelsScript+actionsScript+liveScript)
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.Header().Set("Content-Security-Policy", policy)
		_, _ = io.WriteString(w, page)
	})
	mux.Handle("GET /api/changes", s.withStore(s.streamChanges))
	mux.Handle("GET /api/calls", s.withStore(answer(earlierCalls)))
	mux.Handle("GET /api/calls/{id}", s.withStore(answer(callDetails)))
	mux.Handle("GET /api/calls/{id}/json", s.withStore(wholeCall))
	mux.Handle("GET /api/logs", s.withStore(answer(readLogs)))
	mux.Handle("GET /api/tokens", s.withStore(answer(countTokens)))
	mux.Handle("POST /api/calls/{id}/retry", s.withStore(answer(s.retry)))
	mux.Handle("POST /api/calls/{id}/keep", s.withStore(answer(s.keep)))
	return httpx.GuardPage(s.Token, mux)
}

type storeHandler func(http.ResponseWriter, *http.Request, *recorder.Store) error

// withStore opens the store anew for each request, since it may have been deleted and made again.
func (s *Server) withStore(serve storeHandler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		store, err := recorder.Open(s.Store)
		if err == nil {
			defer store.Close()
			err = serve(w, r, store)
		}
		if err != nil {
			http.Error(w, s.Explain(err), http.StatusUnprocessableEntity)
		}
	}
}

// answer sends what read returns, as JSON.
func answer[T any](read func(*http.Request, *recorder.Store) (T, error)) storeHandler {
	return func(w http.ResponseWriter, r *http.Request, store *recorder.Store) error {
		value, err := read(r, store)
		if err != nil {
			return err
		}
		return json.NewEncoder(w).Encode(value)
	}
}

// filterOf returns the calls that the page has chosen.
func filterOf(r *http.Request) recorder.Filter {
	return recorder.Filter{Conversation: number(r.FormValue("conversation")), Text: r.FormValue("text"), Failed: r.FormValue("failed") != ""}
}

// number is zero, which is no id, for what is no number.
func number(text string) int64 {
	n, _ := strconv.ParseInt(text, 10, 64)
	return n
}

// unlessMissing drops the error for a store that is yet to be made, or a session that has been pruned.
func unlessMissing(err error) error {
	if errors.Is(err, recorder.ErrNotFound) {
		return nil
	}
	return err
}

// epochMillis is a time as the scripts take it.
func epochMillis(t time.Time) float64 { return float64(t.UnixMicro()) / 1e3 }
