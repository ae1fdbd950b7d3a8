package server

import (
	"slices"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

const methodListen = "subscriptions/listen"

// A subscription is a modern client's standing request to be told of changes.
type subscription struct {
	request *Request
	filter  gjson.Result
	// held keeps the notices that would overtake the acknowledgement.
	held         [][]byte
	acknowledged bool
}

// Subscribe makes a subscriptions/listen request get the changes that filter,
// the JSON of its notifications, selects. It stays open until it is cancelled or
// the session ends. The acknowledgement is sent first, unless it is nil.
func (r *Request) Subscribe(filter string, acknowledgement []byte) {
	s := r.session
	sub := &subscription{request: r, filter: gjson.Parse(filter)}
	s.mu.Lock()
	if r.pending != nil {
		s.subscriptions = append(s.subscriptions, sub)
	}
	s.mu.Unlock()
	if acknowledgement != nil {
		s.Send(wire.Frame{Data: acknowledgement, Exchange: r.Exchange})
	}
	s.mu.Lock()
	held := sub.held
	sub.held, sub.acknowledged = nil, true
	s.mu.Unlock()
	for _, notice := range held {
		s.Send(wire.Frame{Data: notice, Exchange: r.Exchange})
	}
}

// SubscribeToTools is Subscribe for a server in which nothing but the tool list
// may change, and that only if changes is set.
func (r *Request) SubscribeToTools(changes bool) {
	granted := "{}"
	if changes && r.ListensForTools() {
		granted = `{"toolsListChanged":true}`
	}
	r.Subscribe(granted, Acknowledgement(r.ID, granted))
}

// Acknowledgement builds the first message of the subscription with an id.
func Acknowledgement(id, granted string) []byte {
	return wire.NewRequest("", "notifications/subscriptions/acknowledged", wire.Merge(wire.Object("notifications", granted), subscriptionMeta(id)))
}

func subscriptionMeta(id string) string {
	return wire.Object("_meta", wire.Object(mcp.MetaKeySubscriptionID, id))
}

func (r *Request) subscribed() bool {
	r.session.mu.Lock()
	defer r.session.mu.Unlock()
	return slices.ContainsFunc(r.session.subscriptions, func(sub *subscription) bool { return sub.request == r })
}

// Publish sends a notification to each subscription that selects it.
func (s *Session) Publish(notice *wire.Message) {
	var frames []wire.Frame
	s.mu.Lock()
	for _, sub := range s.subscriptions {
		if !sub.selects(notice) {
			continue
		}
		tagged, err := sjson.SetRaw(notice.Raw, "params."+wire.SubscriptionPath, sub.request.ID)
		switch {
		case err != nil: // its params are no object
		case sub.acknowledged:
			frames = append(frames, wire.Frame{Data: []byte(tagged), Exchange: sub.request.Exchange})
		default:
			sub.held = append(sub.held, []byte(tagged))
		}
	}
	s.mu.Unlock()
	for _, f := range frames {
		s.Send(f)
	}
}

// ListChanged sends the clients of both eras the notification that a list has changed.
func (s *Session) ListChanged(method string) {
	notice := wire.NewRequest("", method, "")
	s.mu.Lock()
	legacy := s.initialized
	s.mu.Unlock()
	if legacy {
		s.Send(wire.Frame{Data: notice})
	}
	msgs, _ := wire.Parse(notice)
	s.Publish(&msgs[0])
}

func (sub *subscription) selects(notice *wire.Message) bool {
	switch notice.Method {
	case "notifications/tools/list_changed":
		return sub.filter.Get("toolsListChanged").Bool()
	case "notifications/prompts/list_changed":
		return sub.filter.Get("promptsListChanged").Bool()
	case "notifications/resources/list_changed":
		return sub.filter.Get("resourcesListChanged").Bool()
	case "notifications/resources/updated":
		return slices.ContainsFunc(sub.filter.Get("resourceSubscriptions").Array(), func(uri gjson.Result) bool {
			return uri.Str == notice.Params.Get("uri").Str
		})
	}
	return true
}
