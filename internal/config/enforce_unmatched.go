package config

import (
	"slices"

	"github.com/mcpbench/mcpbench/internal/diag"
)

// Two entries can reach one server and look nothing alike. So where the named
// host lacks a server of ours, and has one that we lack, they may be the same.

// unplaced returns our servers that the named host is not seen to have.
func (e *Enforcement) unplaced() []*Server {
	return slices.DeleteFunc(slices.Clone(e.config.Servers), func(s *Server) bool {
		return s.declared == nil || e.matched[s.Name] || s.declared.Gateway() != nil
	})
}

// addGuesses takes each unmatched server in the named host's project file for any of ours that it lacks.
func (e *Enforcement) addGuesses() {
	var guesses []*access
	for _, a := range e.unmatched {
		if a.host.inProject(a.entry.Pos) {
			a.guessed, guesses = true, append(guesses, a)
		}
	}
	for _, s := range e.unplaced() {
		e.accesses[s.Name] = append(e.accesses[s.Name], guesses...)
	}
}

// Doubts tells of each server with a rule that the named host is not seen to
// reach, where it may be one of the user's own. Those fail no check, as most
// have nothing to do with the project.
func (e *Enforcement) Doubts() (doubts []*diag.Diagnostic) {
	i := slices.IndexFunc(e.unmatched, func(a *access) bool { return !a.guessed })
	if i < 0 {
		return nil
	}
	for _, s := range e.unplaced() {
		if !e.Reached(s.Name) && e.isRuled(s.Name) {
			pos := s.Pos
			pos.Source = ""
			doubts = append(doubts, pos.Errorf("%s has no server like %s, so its rules bind nothing there", e.config.Host.Title, s.Name).
				Hintf("if it is one of those in %s, give both one name", e.unmatched[i].entry.Pos.File))
		}
	}
	return doubts
}
