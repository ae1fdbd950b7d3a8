package config

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/oauth"
)

// Auth says how to get an OAuth token for a remote server.
type Auth struct {
	ClientID     Text   `key:"client_id" help:"A registered client, or the URL of a client metadata document. Without it, login registers one."`
	ClientSecret Text   `key:"client_secret" help:"The client's secret, as a reference to a variable."`
	PrivateKey   Text   `key:"private_key" help:"In place of a secret with client_credentials: the client's key in PEM, as a reference to a variable."`
	Scopes       []Text `key:"scopes" help:"The scopes to ask for, in place of those that the server names."`
	Grant        Text   `key:"grant" enum:"authorization_code,client_credentials" help:"With client_credentials no person logs in. The default is authorization_code."`
	Issuer       Text   `key:"issuer" help:"The only authorization server that may be used."`
	RedirectURI  Text   `key:"redirect_uri" help:"The address on this machine that the client is registered with."`
}

// variables returns the keys that are set. It accepts a nil a.
func (a *Auth) variables() []Variable {
	if a == nil {
		return nil
	}
	var scopes Text
	if len(a.Scopes) > 0 {
		scopes = Text{V: strings.Join(texts(a.Scopes), " "), Pos: a.Scopes[0].Pos}
	}
	return slices.DeleteFunc([]Variable{
		{Name: "client_id", Value: a.ClientID}, {Name: "client_secret", Value: a.ClientSecret},
		{Name: "private_key", Value: a.PrivateKey}, {Name: "scopes", Value: scopes}, {Name: "grant", Value: a.Grant},
		{Name: "issuer", Value: a.Issuer}, {Name: "redirect_uri", Value: a.RedirectURI},
	}, func(v Variable) bool { return !v.Value.Set() })
}

func isAuthSecret(v Variable) bool { return v.Name == "client_secret" || v.Name == "private_key" }

// shownAuth returns a key of auth as a pin, the lock and the user see it: of a
// secret, only the variables that it comes from.
func shownAuth(v Variable) string {
	switch {
	case v.supplied:
		return credentialText
	case !isAuthSecret(v):
		return v.Value.V
	}
	var references string
	(&Expander{}).Expand(v.Value, func(_ *Expander, ref string) (string, bool) {
		name, _, _ := strings.Cut(ref, ":-")
		references += "${" + name + "}"
		return "", true
	})
	return cmp.Or(references, "(a secret)")
}

// fillAuth gives a remote server its settings for OAuth. A later key takes the place of an earlier one.
func (s *Server) fillAuth(x *Expander, l *Launch) {
	given := map[string]string{}
	for _, v := range slices.Backward(s.Auth) {
		if _, replaced := given[v.Name]; replaced {
			continue
		}
		given[v.Name] = strings.TrimSpace(x.Expand(v.Value, resolveOwn))
		if isAuthSecret(v) {
			x.Secret(given[v.Name])
		}
	}
	l.Auth = oauth.Settings{
		ClientID: given["client_id"], ClientSecret: given["client_secret"], PrivateKey: given["private_key"],
		Issuer: given["issuer"], RedirectURI: given["redirect_uri"], Scopes: strings.Fields(given["scopes"]),
		ClientCredentials: given["grant"] == "client_credentials", Args: s.loginArgs, Withheld: s.loginWithheld(),
	}
	problem := ""
	switch a := &l.Auth; {
	case len(s.Auth) == 0 || len(x.findings) > 0:
	case a.ClientSecret != "" && a.PrivateKey != "":
		problem = "has both a client_secret and a private_key"
	case a.ClientCredentials && (a.ClientID == "" || a.ClientSecret+a.PrivateKey == ""):
		problem = "needs a client_id, and a client_secret or a private_key, that are not empty"
	case a.ClientSecret != "" && a.ClientID == "":
		problem = "has a client_secret without a client_id"
	case a.PrivateKey != "" && !a.ClientCredentials:
		problem = "has a private_key without grant: client_credentials"
	}
	if problem != "" {
		x.Stop(s.Auth[0].Value.Pos.Errorf("the auth of %q %s", s.Name, problem))
	}
}

// loginArgs returns the arguments by which login finds the server, and none for
// one that only a scenario declares.
func (l *loader) loginArgs(s *Server) []string {
	file, host := l.opts.File, l.opts.Host
	switch {
	case s.Scope == Scenario && s.ownFormat:
		return nil
	case s.Scope == Scenario:
		file, host = s.Pos.File, ""
	}
	args := []string{s.Name}
	if file != "" {
		file, _ = filepath.Abs(file) // a host starts mcpbench in a folder of its own choosing
		args = append(args, "--config", file)
	}
	if host != "" {
		args = append(args, "--host", host)
	}
	return args
}

// MayUseLogin reports whether the server gets the user's login for its URL. A
// project's file could name any URL, so naming the file for one run is not enough.
func (s *Server) MayUseLogin() bool {
	if s.Scope.Shared() && !s.discovered && s.URL.Pos.File == s.Pos.File {
		return true
	}
	pinned, err := os.ReadFile(s.pinPath())
	return err == nil && string(pinned) == s.digest()
}

func (s *Server) loginWithheld() string {
	switch {
	case s.MayUseLogin():
		return ""
	case s.loginArgs == nil:
		return "a server that a scenario declares gets no login, so declare it in a configuration file and log in to it by name"
	}
	return "your login goes only to a server that you have pinned, so read its definition and run: " + oauth.Command("trust", s.loginArgs...)
}
