package config

import (
	"os"
	"slices"

	"github.com/mcpbench/mcpbench/internal/diag"
)

// addCredentials adds to a server those that higher layers hold for it, the
// organisation's last so that they win. It reports whether some go to a place
// that only a project chose, which the user must then have seen and pinned.
func (l *loader) addCredentials(s *Server) (needsPin bool) {
	if s.URL.Set() {
		s.loginArgs = l.loginArgs(s)
	}
	for _, e := range slices.Backward(l.credentials) {
		if e.Key != s.Name || !s.Live() {
			continue
		}
		given, list := e.V.Env, &s.Env
		var auth []Variable
		if s.URL.Set() && (!s.startsItsURL() || len(given) == 0) {
			given, list, auth = e.V.Headers, &s.Headers, e.V.Auth.variables()
		}
		x := &Expander{Lookup: os.LookupEnv}
		switch bound := e.V.URL.Set() && !s.startsItsURL(); { // any program may listen at an address
		case e.V.URL.Set() && x.Expand(e.V.URL, resolveOwn) != x.Expand(s.URL, s.Resolve):
			s.Refusal = s.Pos.Errorf("the credentials for %q are for another address than this", s.Name).
				Hintf("use the url at %s, or give this server another name", e.V.URL.Pos)
			continue
		case len(given)+len(auth) == 0:
			l.alert(diag.Warning, e.Pos.Errorf("these credentials do not fit the server %q at %s", s.Name, s.Pos).
				Hintf("a program takes env, and a url takes headers or auth"))
			continue
		case !bound && s.Scope == Scenario:
			l.alert(diag.Warning, s.Pos.Errorf("the server %q does not get the credentials at %s", s.Name, e.Pos).
				Hintf("declare it in a configuration file, and pin it with mcpbench trust"))
			continue
		case !bound && !s.Scope.Shared():
			needsPin = true
		}
		for _, v := range Variables(given) {
			v.supplied = true
			*list = append(*list, v)
		}
		for _, v := range auth {
			v.supplied = true
			s.Auth = append(s.Auth, v)
		}
	}
	return needsPin
}
