package scaffold

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/lock"
	"github.com/mcpbench/mcpbench/internal/project"
)

// A Suite is the starters of a project.
type Suite struct {
	// Lock has just been listed, with List.
	Lock *lock.Lock
	List lock.ListOptions
	// Wanted picks the profiles that get a scenario of stand-ins, and Own the servers that get a live one.
	Wanted, Own func(s *lock.Setup, name string) bool

	// earlier holds the starters that were there, and are yet to be accounted for.
	earlier []*written
	files   []File
}

// OwnServers returns what tells the servers whose code is in the project, and
// those that already have a live starter, as one that was named by its URL does.
func OwnServers(l *lock.Lock) (func(*lock.Setup, string) bool, error) {
	earlier, err := readStarters(filepath.Join(l.Root(), project.SuiteName))
	return func(setup *lock.Setup, server string) bool {
		subject := subjectOf((&liveStarter{lock: l, setup: setup, server: server}).head())
		return slices.ContainsFunc(earlier, func(w *written) bool { return w.subject == subject }) || OwnServer(l.Root(), setup.Config().Server(server))
	}, err
}

// Write writes the scenarios, and says what is already wrong with the project's own
// servers. In those that it wrote before it changes only what the user has not.
// One whose setup, profile or server is gone it removes, unless it was edited.
func (s *Suite) Write(ctx context.Context) (files []File, risks []diag.Finding, err error) {
	s.earlier, err = readStarters(filepath.Join(s.Lock.Root(), project.SuiteName))
	if err == nil {
		err = s.writeStandIns()
	}
	if err == nil {
		risks, err = s.writeLive(ctx)
	}
	if err == nil {
		err = s.removeRest()
	}
	return s.files, risks, err
}

func (s *Suite) writeStandIns() error {
	hasServers := func(setup *lock.Setup) bool { return len(setup.Servers) > 0 }
	for _, setup := range s.Lock.Setups {
		if !hasServers(setup) && slices.ContainsFunc(s.Lock.Setups, hasServers) {
			continue // the other's scenario checks the whole lock
		}
		for _, starter := range starters(setup) {
			n := starter.scenario(s.Lock)
			if was := s.take(n); s.Wanted(setup, starter.profile) {
				if err := s.put(was, starter.name(), n, starter.definitions); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// writeLive gives a server that several hosts declare one scenario.
func (s *Suite) writeLive(ctx context.Context) (risks []diag.Finding, err error) {
	var all []*liveStarter
	covered := map[string]bool{}
	identity := func(starter *liveStarter) string {
		declared := starter.setup.Config().Server(starter.server)
		words := []string{declared.Name, declared.Command.V, declared.URL.V}
		for _, arg := range declared.Args {
			words = append(words, arg.V)
		}
		return strings.Join(words, "\x00")
	}
	for _, setup := range s.Lock.Setups {
		for _, server := range setup.Servers {
			starter := &liveStarter{lock: s.Lock, setup: setup, server: server.Name}
			starter.earlier = s.take(starter.head())
			covered[identity(starter)] = covered[identity(starter)] || starter.earlier != nil
			if server.Catalog != nil && server.Unlisted == "" && !server.Off && setup.Policy(config.Default).Needs(server.Name) && s.Own(setup, server.Name) {
				all = append(all, starter)
			}
		}
	}
	for _, starter := range all {
		if starter.earlier == nil && covered[identity(starter)] {
			continue
		}
		covered[identity(starter)] = true
		if err := starter.try(ctx, s.List); err != nil {
			return nil, err
		}
		n, definitions := starter.scenario()
		if err := s.put(starter.earlier, PlainName(starter.server), n, definitions); err != nil {
			return nil, err
		}
		for _, d := range starter.risks {
			risks = append(risks, d.Finding(diag.Warning))
		}
	}
	return risks, nil
}

// take accounts for the earlier starter with the subject of a scenario, and returns it or nil.
func (s *Suite) take(n *doc.Node) (was *written) {
	same := func(w *written) bool { return w.subject == subjectOf(n) }
	if i := slices.IndexFunc(s.earlier, same); i >= 0 {
		was = s.earlier[i]
	}
	s.earlier = slices.DeleteFunc(s.earlier, same)
	return was
}

// put brings an earlier starter up to date or, if that is nil, writes a new one.
func (s *Suite) put(was *written, name string, n *doc.Node, definitions int) (err error) {
	var file File
	if was != nil {
		file, err = was.refresh(n.YAML(), definitions)
	} else {
		path := func(name string) string {
			return project.Shown(filepath.Join(s.Lock.Root(), project.SuiteName, name+".scenario.yaml"))
		}
		name = distinct(name, func(name string) bool { return exists(path(name)) })
		file, err = create(path(name), marked(n.YAML(), digestOf(n.YAML()), definitions))
	}
	if err == nil {
		s.files = append(s.files, file)
	}
	return err
}

func (s *Suite) removeRest() error {
	for _, w := range s.earlier {
		if w.edited() {
			s.files = append(s.files, File{Path: w.path, Kept: true, Note: "which you have edited, though its setup or profile is gone"})
			continue
		}
		if err := os.Remove(w.path); err != nil {
			return err
		}
		s.files = append(s.files, File{Path: w.path, Removed: true, Note: "whose setup or profile is gone"})
	}
	return nil
}
