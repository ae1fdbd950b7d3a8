package model

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// An Endpoint is an http.Handler for all the APIs, under any prefix.
type Endpoint struct {
	requests chan *Request
	count    atomic.Int64
}

// NewEndpoint returns an endpoint whose requests wait until they are taken.
func NewEndpoint() *Endpoint { return &Endpoint{requests: make(chan *Request)} }

// Requests delivers each request for a model's answer.
func (e *Endpoint) Requests() <-chan *Request { return e.requests }

const streamedGenerate = ":streamGenerateContent"

func apiAt(path string) api {
	switch {
	case strings.HasSuffix(path, "/messages"):
		return messages{}
	case strings.HasSuffix(path, "/responses"):
		return responses{}
	case strings.HasSuffix(path, "/chat/completions"):
		return chat{}
	case strings.HasSuffix(path, ":generateContent"), strings.HasSuffix(path, streamedGenerate):
		return generate{}
	}
	return nil
}

func (e *Endpoint) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	r := &Request{api: apiAt(req.URL.Path), Outputs: map[string]Output{}, answer: make(chan []Call, 1)}
	if r.api == nil || req.Method != http.MethodPost {
		refuse(w, http.StatusNotFound, "the scripted model serves POST to /v1/responses, /v1/chat/completions, /v1/messages and /v1beta/models/NAME:generateContent")
		return
	}
	var err error
	r.Body, err = io.ReadAll(http.MaxBytesReader(w, req.Body, wire.MaxMessage))
	if err != nil || !wire.Valid(r.Body) {
		refuse(w, http.StatusBadRequest, "the body is not uncompressed JSON")
		return
	}
	body := wire.JSON(r.Body)
	r.api.read(body, r)
	select {
	case e.requests <- r:
	case <-req.Context().Done():
		return
	}
	select {
	case calls := <-r.answer:
		respond(w, r.api, fmt.Sprint("mcpbench_", e.count.Add(1)), calls, body.Get("stream").Bool() || strings.HasSuffix(req.URL.Path, streamedGenerate))
	case <-req.Context().Done():
	}
}

func respond(w http.ResponseWriter, a api, id string, calls []Call, stream bool) {
	if !stream {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, a.whole(id, calls))
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	a.stream(id, calls, func(event, data string) {
		if event != "" {
			fmt.Fprintf(w, "event: %s\n", event)
		}
		fmt.Fprintf(w, "data: %s\n\n", data)
	})
}

func refuse(w http.ResponseWriter, status int, why string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	fmt.Fprint(w, typed("error", "error", typed("invalid_request_error", "message", wire.Quote(why))))
}
