package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// Limits on one listing, far above any real server's.
const (
	maxPages = 1_000
	maxTools = 50_000
)

// Endless starts the reason why a list whose cursor repeats is incomplete.
const Endless = "the list never ends"

// ErrNotRecorded reports a replay whose fixture has no tool list.
var ErrNotRecorded = errors.New("the fixture has no tool list")

// Tools lists the server's tools within timeout, over every page unless
// firstPageOnly. A list that never ends is returned as far as it went, marked
// incomplete. After an error the catalog is incomplete too.
func (s *Session) Tools(ctx context.Context, timeout time.Duration, firstPageOnly bool) (*trace.Catalog, error) {
	c := &trace.Catalog{Server: s.Info.ServerInfo.Name, Version: s.Info.ServerInfo.Version, Instructions: s.Info.Instructions}
	deadline := s.opts.Clock.Now() + timeout
	seen := map[string]bool{}
	if s.opts.HTTP && s.Modern() {
		defer func() { c.Tools = slices.DeleteFunc(c.Tools, hasBadHeaderMarks) }()
	}
	for params := ""; ; {
		call := s.roundTrip(ctx, &Request{Method: "tools/list", Timeout: timeout}, params, deadline)
		switch {
		case call.Error != "" && s.Info.Capabilities.Tools == nil && params == "":
			return c, nil // it never claimed to have tools
		case call.Outcome == trace.Miss && params == "":
			c.Incomplete = ErrNotRecorded.Error()
			return c, ErrNotRecorded
		case call.Outcome == trace.Miss:
			c.Incomplete = "the fixture lacks a page of the tool list"
			return c, nil
		case call.Outcome != trace.OK:
			c.Incomplete = "listing the tools failed: " + call.Reason
			return c, errors.New(c.Incomplete)
		}
		if s.opts.RejectsPage != nil {
			if why := s.opts.RejectsPage(call.Result); why != "" {
				c.Tools, c.Incomplete = nil, why
				return c, nil
			}
		}
		s.notePage(call.Result, params == "")
		cursor, more := c.AddPage(call.Result)
		switch {
		case len(c.Tools) > maxTools:
			c.Tools, c.Incomplete = c.Tools[:maxTools], fmt.Sprintf("the list passes the limit of %d tools", maxTools)
		case !more || firstPageOnly:
		case seen[cursor]:
			c.Incomplete = fmt.Sprintf("%s: the cursor %q came twice", Endless, cursor)
		case len(seen)+1 == maxPages:
			c.Incomplete = fmt.Sprintf("the list passes the limit of %d pages", maxPages)
		default:
			seen[cursor], params = true, wire.Object("cursor", wire.Quote(cursor))
			continue
		}
		return c, nil
	}
}

// hasBadHeaderMarks reports a tool that a modern client must not offer over HTTP.
func hasBadHeaderMarks(t trace.Tool) bool {
	schema := gjson.GetBytes(t.Definition, "inputSchema").Raw
	return strings.Contains(schema, "x-mcp-header") &&
		mcp.ValidateParamHeaderAnnotations(&mcp.Tool{Name: t.Name, RawInputSchema: json.RawMessage(schema)}) != nil
}
