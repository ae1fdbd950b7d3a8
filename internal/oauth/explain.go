package oauth

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/escape"
	"github.com/mcpbench/mcpbench/internal/redact"
)

// Explain says what to do about a 401 or a missing scope, and is nil for any
// other response. A command to run comes last.
func (s *Server) Explain(resp *http.Response) error {
	if resp.StatusCode != http.StatusUnauthorized && resp.StatusCode != http.StatusForbidden {
		return nil
	}
	c := challengeOf(resp)
	if resp.StatusCode == http.StatusForbidden && !c.lacksScope {
		return nil
	}
	a, _ := resp.Request.Context().Value(attemptKey{}).(*attempt)
	problem := "wants an OAuth login (HTTP 401)"
	switch {
	case c.lacksScope && len(c.scopes) == 0:
		problem = "needs a scope that it does not name (HTTP 403)"
	case c.lacksScope:
		problem = fmt.Sprintf("needs the scope %s (HTTP 403)", strings.Join(c.scopes, " "))
	case resp.Request.Header.Get("Authorization") != "" && a == nil:
		problem = "refused the Authorization header (HTTP 401)"
	case a != nil && a.AccessToken != "":
		problem = "does not accept the login any more (HTTP 401)"
	case c.other:
		return fmt.Errorf("%s wants credentials that are not OAuth's (HTTP 401): give them under headers in the configuration, or with --header", s.url.Host)
	}
	if a != nil && a.failure != nil {
		problem += ", and " + a.failure.Error()
		if _, complete := errors.AsType[issuerError](a.failure); complete {
			return errors.New(s.url.Host + " " + problem)
		}
	}
	return errors.New(s.url.Host + " " + problem + "; " + s.remedy(resp.Request, a, c))
}

func (s *Server) remedy(req *http.Request, a *attempt, c challenge) string {
	switch {
	case a == nil && req.Header.Get("Authorization") != "":
		return "send a valid token in that header, or leave it out and run: " + s.loginCommand(c)
	case a == nil:
		return "a login does not follow its redirect, so use the URL " + safeURL(canonical(req.URL))
	case s.settings.ClientCredentials:
		return "check the client and the scopes under auth"
	case s.settings.Withheld != "" && (s.file.exists() || s.settings.Args == nil):
		return s.settings.Withheld
	}
	return "run: " + s.loginCommand(c)
}

func (s *Server) loginCommand(c challenge) string {
	args := s.settings.Args
	if args == nil {
		args = []string{"--url", safeURL(s.url.String())}
	}
	args = slices.Clone(args)
	for _, scope := range c.scopes {
		args = append(args, "--scope", scope)
	}
	return Command("login", args...)
}

func safeURL(address string) string { return redact.Builtin().URL(address) }

// Command writes a command of mcpbench's that is safe to paste into a shell,
// whatever a server or a project's file has put in its arguments.
func Command(name string, args ...string) string {
	return escape.Command(append([]string{"mcpbench", name}, args...)...)
}

const alphanumeric = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
