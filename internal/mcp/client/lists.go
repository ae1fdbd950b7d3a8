package client

import (
	"context"
	"errors"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// A ListKind is one of the lists that a server has besides its tools.
type ListKind struct {
	Method string
	// Member holds the entries in a result, and Key tells one entry from another.
	Member, Key string
	// Noun is what a person calls an entry.
	Noun string
}

// The kinds of list.
var (
	Prompts   = ListKind{"prompts/list", "prompts", "name", "prompt"}
	Resources = ListKind{"resources/list", "resources", "uri", "resource"}
	Templates = ListKind{"resources/templates/list", "resourceTemplates", "uriTemplate", "resource template"}
	ListKinds = []ListKind{Prompts, Resources, Templates}
)

// IsOffered reports whether a server's capabilities include the list.
func (kind ListKind) IsOffered(by mcp.ServerCapabilities) bool {
	if kind == Prompts {
		return by.Prompts != nil
	}
	return by.Resources != nil
}

// List returns a list's entries over all its pages, each of which may take
// timeout. After an error it returns those that it got.
func (s *Session) List(ctx context.Context, kind ListKind, timeout time.Duration) (entries []gjson.Result, err error) {
	const maxEntries = 100_000
	cursors := map[string]bool{}
	for params := ""; kind.IsOffered(s.Info.Capabilities); {
		page := s.Do(ctx, Request{Method: kind.Method, Params: params, Timeout: timeout})
		switch {
		case gjson.Get(page.Error, "code").Int() == mcp.METHOD_NOT_FOUND, page.Outcome == trace.Miss:
			return entries, nil
		case page.Outcome != trace.OK:
			return entries, errors.New(page.Reason)
		}
		entries = append(entries, gjson.Get(page.Result, kind.Member).Array()...)
		switch cursor := gjson.Get(page.Result, "nextCursor"); {
		case cursor.Type != gjson.String:
			return entries, nil
		case cursors[cursor.Str] || max(len(entries), len(cursors)) > maxEntries:
			return entries, errors.New("it has no end")
		default:
			cursors[cursor.Str], params = true, wire.Object("cursor", cursor.Raw)
		}
	}
	return nil, nil
}
