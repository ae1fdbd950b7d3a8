package ui

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/ordered"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/internal/words"
	"github.com/mcpbench/mcpbench/recorder"
)

type conversation struct {
	ID int64 `json:"id"`
	// Name is the id as the commands take it.
	Name  string `json:"name"`
	Title string `json:"title"`
	// About names its servers, or the command that made it.
	About   string  `json:"about"`
	Started float64 `json:"started_ms"`
	Live    bool    `json:"live"`
	Calls   int     `json:"calls"`
	Failed  int     `json:"failed"`
}

// newestConversations is never nil, so that the page is told of an empty store.
func newestConversations(store *recorder.Store) ([]conversation, error) {
	const most, longestName = 200, 200
	listed := []conversation{}
	for c, err := range store.Conversations(0) {
		if err != nil || len(listed) == most {
			return listed, unlessMissing(err)
		}
		names := words.Shorten(strings.Join(slices.Sorted(slices.Values(c.Names)), ", "), longestName)
		title, about := cmp.Or(c.Client, names), names
		if origin := c.Sessions[0].Origin; origin != trace.Recorded || c.Client == "" {
			title, about = names, string(origin)
		}
		listed = append(listed, conversation{
			c.ID, words.ConversationID(c.ID), cmp.Or(title, "unnamed"), about, epochMillis(c.Started), c.Live, c.Calls, c.Failed,
		})
	}
	return listed, nil
}

// newestSessions returns those of the chosen conversation, or of all, newest first.
func newestSessions(r *http.Request, store *recorder.Store) (sessions []*recorder.Session, more bool, err error) {
	const most = 30
	if id := filterOf(r).Conversation; id != 0 {
		c, err := store.Conversation(id)
		if err != nil {
			return nil, false, unlessMissing(err)
		}
		sessions = c.Sessions
	} else {
		for session, err := range store.Sessions(most + 1) {
			if err != nil {
				return nil, false, unlessMissing(err)
			}
			sessions = append(sessions, session)
		}
	}
	slices.Reverse(sessions)
	sessions, left := ordered.Head(sessions, most)
	return sessions, left > 0, nil
}
