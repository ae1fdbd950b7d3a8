package lock

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/hosts"
	"github.com/mcpbench/mcpbench/internal/machine"
	"github.com/mcpbench/mcpbench/internal/project"
)

// pinSubfolders pins what a host reads if it is started below the root. Such files are often
// examples or test data, so none of their servers is started, and a broken one is no error.
func (l *Lock) pinSubfolders() {
	for _, folder := range hosts.All.Subfolders(l.Root()) {
		if l.belongsElsewhere(l.absolute(folder)) {
			continue
		}
		below := At(filepath.Join(l.absolute(folder), project.LockName)).surveyRoot()
		for _, s := range below.Setups {
			if s.File != project.ConfigName && l.SetupAt(below.PathOf(s)).File == "" {
				below.Unread = append(below.Unread, config.UnreadPart{Name: s.File, Host: s.Host.Name, Digest: below.digestOf(s), Pos: s.pos})
				l.noteSecrets(folder, s)
			}
		}
		l.Untracked = append(l.Untracked, below.Untracked...)
		for _, part := range below.Unread {
			part.Name = folder + "/" + part.Name
			if l.unread(part.Name) == nil {
				l.Unread = append(l.Unread, part)
			}
		}
	}
}

// noteSecrets passes over test data, whose made-up secrets would fail for good.
func (l *Lock) noteSecrets(folder string, s *Setup) {
	isTestData := func(name string) bool {
		return slices.Contains([]string{"test", "tests", "testdata", "fixtures"}, strings.Trim(name, "_"))
	}
	if s.err != nil || slices.ContainsFunc(strings.Split(folder, "/"), isTestData) {
		return
	}
	c := comparison{now: &Setup{File: folder + "/" + s.File, Host: s.Host, config: s.config}}
	c.secrets()
	l.secretsBelow = append(l.secretsBelow, c.changes...)
}

// belongsElsewhere reports whether a folder below the root is in the user's home, or under another lock or repository.
func (l *Lock) belongsElsewhere(dir string) bool {
	return slices.ContainsFunc(project.Folders(l.Root(), dir)[1:], func(folder string) bool {
		return folder == machine.Home() || exists(filepath.Join(folder, project.LockName)) || exists(filepath.Join(folder, ".git"))
	})
}

// digestOf stands for all that the lock would say of a setup or, if that cannot be loaded, for its file.
func (l *Lock) digestOf(s *Setup) string {
	if s.err != nil {
		text, _ := doc.ReadFile(l.PathOf(s)) // what cannot be read counts as empty
		return config.Digest(strings.ReplaceAll(text, "\r\n", "\n"))
	}
	return config.Digest(string(s.node(l, mapping()).JSON()))
}

func (l *Lock) unread(name string) *config.UnreadPart {
	if i := slices.IndexFunc(l.Unread, func(part config.UnreadPart) bool { return part.Name == name }); i >= 0 {
		return &l.Unread[i]
	}
	return nil
}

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
	add := func(part config.UnreadPart, how string, narrows bool) {
		file, _, _ := strings.Cut(part.Name, "#")
		if slices.ContainsFunc(survey.Setups, func(s *Setup) bool { return s.err != nil && s.failure().File == l.top(file).File }) {
			return // that it cannot be loaded fails already
		}
		part.Pos.Source = ""
		title := hosts.Named(part.Host).Title
		change := Change{
			Setup: part.Name, Host: part.Host, Kind: "file", Hint: acceptHint, Pos: part.Pos,
			Message: part.Name + " " + how + ", and " + title + " can take servers or approvals from it",
		}
		if narrows {
			change.Harmless, change.Hint, change.Message = true, "", part.Name+" "+how+", and narrows the tools of "+title
		}
		if s := find(survey.Setups, func(s *Setup) bool { return s.Host.Name == part.Host }); s != nil {
			change.Setup = s.File
		}
		changes = append(changes, change)
	}
	for _, now := range survey.Unread {
		if was := l.unread(now.Name); was == nil {
			add(now, "is new", now.Narrows)
		} else if was.Digest != now.Digest {
			add(now, "has changed", false)
		}
	}
	for _, was := range l.Unread {
		if survey.unread(was.Name) == nil {
			add(was, "is gone", false)
		}
	}
	return changes
}
