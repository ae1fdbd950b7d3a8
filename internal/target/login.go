package target

import (
	"context"
	"errors"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/mcp/client"
	"github.com/mcpbench/mcpbench/internal/oauth"
)

// Login logs in to a remote server, as oauth.Server.Login does.
func Login(ctx context.Context, s Live, scopes []string, visit func(url string)) (oauth.Grant, error) {
	if s.Header.Get("Authorization") != "" {
		return oauth.Grant{}, errors.New("the server is given an Authorization header, which would be sent in place of the login: take that out first")
	}
	_, server, err := openRemote(s)
	if err != nil {
		return oauth.Grant{}, err
	}
	refused, unreachable := askWithoutToken(ctx, s) //nolint:bodyclose // its connection has closed it
	grant, err := server.Login(ctx, refused, scopes, visit)
	if err != nil && refused == nil && unreachable != nil {
		err = errors.Join(err, unreachable)
	}
	return grant, err
}

// Logout forgets the login for a remote server, and reports whether there was one.
func Logout(ctx context.Context, s Live) (bool, error) {
	_, server, err := openRemote(s)
	if err != nil {
		return false, err
	}
	return server.Logout(ctx)
}

// askWithoutToken returns the server's 401, if it gives one. It goes as far as
// the tool list, since some servers let anyone through the handshake.
func askWithoutToken(ctx context.Context, s Live) (*http.Response, error) {
	const timeout = 30 * time.Second
	var refused atomic.Pointer[http.Response]
	remote, _, _ := openRemote(s) // Login has checked it
	remote.Transport = httpTransport()
	remote.Explain = func(resp *http.Response) error {
		if resp.StatusCode == http.StatusUnauthorized {
			refused.Store(resp)
		}
		return nil
	}
	session, err := client.Connect(ctx, remote.Dial, timeout, client.Options{Clock: clock.Real(), HTTP: true})
	if err == nil {
		_, err = session.Tools(ctx, timeout, true)
		session.Close()
	}
	return refused.Load(), err
}
