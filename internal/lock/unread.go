package lock

import (
	"slices"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/hosts"
)

func (l *Lock) unreadNode() *doc.Node {
	byHost := mapping()
	for _, part := range l.Unread {
		if !byHost.Has(part.Host) {
			set(byHost, part.Host, mapping())
		}
		set(byHost.Get(part.Host), part.Name, doc.Str(part.Digest))
	}
	return byHost
}

func (l *Lock) parseUnread(byHost doc.Map[doc.Map[string]]) error {
	for _, parts := range byHost {
		if _, err := hostNamed(parts.Pos, parts.Key); err != nil {
			return err
		}
		for _, part := range parts.V {
			l.Unread = append(l.Unread, config.UnreadPart{Name: part.Key, Host: parts.Key, Digest: part.V, Pos: part.Pos})
		}
	}
	return nil
}

// unreadChanges fails even what is gone, which may have been all that stopped a call.
func (l *Lock) unreadChanges(survey *Lock) (changes []Change) {
	add := func(part config.UnreadPart, how string) {
		part.Pos.Source = ""
		change := Change{
			Setup: part.Name, Host: part.Host, Kind: "file", Hint: acceptHint, Pos: part.Pos,
			Message: part.Name + " " + how + ", and " + hosts.Named(part.Host).Title + " can take servers or approvals from it",
		}
		if s := find(survey.Setups, func(s *Setup) bool { return s.Host.Name == part.Host }); s != nil {
			change.Setup = s.File
		}
		changes = append(changes, change)
	}
	index := func(parts []config.UnreadPart, name string) int {
		return slices.IndexFunc(parts, func(part config.UnreadPart) bool { return part.Name == name })
	}
	for _, now := range survey.Unread {
		if i := index(l.Unread, now.Name); i < 0 {
			add(now, "is new")
		} else if l.Unread[i].Digest != now.Digest {
			add(now, "has changed")
		}
	}
	for _, was := range l.Unread {
		if index(survey.Unread, was.Name) < 0 {
			add(was, "is gone")
		}
	}
	return changes
}
