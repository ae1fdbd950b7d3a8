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
	About     string  `json:"about"`
	Started   float64 `json:"started_ms"`
	Live      bool    `json:"live"`
	Simulated bool    `json:"simulated"`
	Calls     int     `json:"calls"`
	Failed    int     `json:"failed"`
}

// newestConversations puts the few newest simulated runs after the others, so
// that a large suite does not push an agent's conversation out of sight.
func newestConversations(store *recorder.Store) ([]*recorder.Conversation, error) {
	const most, mostSimulated, mostRead = 200, 20, 3000
	var others, simulated []*recorder.Conversation
	read := 0
	for c, err := range store.Conversations(0) {
		switch {
		case err != nil:
			return nil, unlessMissing(err)
		case !c.Sessions[0].Simulated:
			others = append(others, c)
		case len(simulated) < mostSimulated:
			simulated = append(simulated, c)
		}
		read++
		if len(others) == most || read == mostRead {
			break
		}
	}
	return append(others, simulated...), nil
}

// listConversations is never nil, so that the page is told of an empty store.
func listConversations(store *recorder.Store) ([]conversation, error) {
	const longestName = 200
	newest, err := newestConversations(store)
	listed := make([]conversation, len(newest))
	for i, c := range newest {
		first, names := c.Sessions[0], words.Shorten(strings.Join(slices.Sorted(slices.Values(c.Names)), ", "), longestName)
		title, about := c.Client, names
		if first.Origin != trace.Recorded || c.Client == "" {
			title, about = cmp.Or(names, "unnamed"), string(first.Origin)
		}
		listed[i] = conversation{
			ID: c.ID, Name: words.ConversationID(c.ID), Title: title, About: about, Started: epochMillis(c.Started),
			Live: c.Live, Simulated: first.Simulated, Calls: c.Calls, Failed: c.Failed,
		}
	}
	return listed, err
}

// newestSessions returns those of the chosen conversation, or of all, newest first.
func newestSessions(r *http.Request, store *recorder.Store) (sessions []*recorder.Session, more bool, err error) {
	const most = 30
	chosen := make([]*recorder.Conversation, 1)
	if id := filterOf(r).Conversation; id != 0 {
		chosen[0], err = store.Conversation(id)
	} else {
		chosen, err = newestConversations(store)
	}
	if err != nil {
		return nil, false, unlessMissing(err)
	}
	for _, c := range chosen {
		slices.Reverse(c.Sessions)
		sessions = append(sessions, c.Sessions...)
	}
	sessions, left := ordered.Head(sessions, most)
	return sessions, left > 0, nil
}
