package oauth

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"
)

// A tokenState is what the connections of one process to one server share.
type tokenState struct {
	// renewing holds a value while the token is being renewed.
	renewing chan struct{}
	// asClient is the login by client credentials, which is never stored.
	asClient atomic.Pointer[login]
	secrets  secrets
}

var states sync.Map

// refreshing is held for reading while a refresh token is out.
var refreshing sync.RWMutex

// AwaitRefreshes is for a process that is about to exit. A server may take a
// refresh token only once, so a refresh that is cut short loses the login.
func AwaitRefreshes() {
	refreshing.Lock()
	refreshing.Unlock() //nolint:staticcheck // the wait is all that is wanted
}

func stateFor(u *url.URL, settings Settings) *tokenState {
	state, _ := states.LoadOrStore(fmt.Sprintf("%q %#v", u, settings), &tokenState{renewing: make(chan struct{}, 1)})
	return state.(*tokenState)
}

// An attempt is what became of a request's token. Explain finds it in the request's context.
type attempt struct {
	login
	// failure is why there was no better token.
	failure error
}

type attemptKey struct{}

// RoundTrip makes a request with the server's token, if it has one. It makes it
// once more only if the server turned the token down, and so did not act on it,
// and another could be had.
func (s *Server) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Header.Get("Authorization") != "" || !s.isOwn(req) {
		return s.base.RoundTrip(req)
	}
	l, err := s.current()
	if err != nil || l.due() {
		l, err = s.renew(req.Context(), l.AccessToken, nil)
	}
	first := &attempt{l, err}
	resp, err := s.send(req, first)
	if err != nil || resp.StatusCode != http.StatusUnauthorized && resp.StatusCode != http.StatusForbidden || first.failure != nil {
		return resp, err
	}
	c := challengeOf(resp)
	if resp.StatusCode == http.StatusForbidden && (!c.lacksScope || !s.settings.ClientCredentials) {
		return resp, nil
	}
	l, first.failure = s.renew(req.Context(), first.AccessToken, &c)
	if l.AccessToken == "" || l.AccessToken == first.AccessToken || req.Body != nil && req.GetBody == nil {
		return resp, nil
	}
	_ = resp.Body.Close()
	again := req.WithContext(req.Context())
	if req.Body != nil {
		again.Body, err = req.GetBody()
		if err != nil {
			return nil, err
		}
	}
	return s.send(again, &attempt{login: l})
}

// isOwn reports whether a request goes to the server. An HTTP+SSE server takes
// messages at a path of its choosing, but a redirect may lead to a neighbour.
func (s *Server) isOwn(req *http.Request) bool {
	if req.Response != nil {
		return canonical(req.URL) == canonical(s.url) && req.URL.RawQuery == s.url.RawQuery
	}
	return origin(req.URL) == origin(s.url)
}

func (s *Server) send(req *http.Request, a *attempt) (*http.Response, error) {
	req = req.WithContext(context.WithValue(req.Context(), attemptKey{}, a))
	if a.AccessToken != "" {
		s.state.secrets.add(a.AccessToken, a.RefreshToken)
		req.Header = req.Header.Clone()
		req.Header.Set("Authorization", "Bearer "+a.AccessToken)
	}
	return s.base.RoundTrip(req)
}

// current reads the file for each request, so that a login, a refresh or a
// logout by another process counts at once.
func (s *Server) current() (login, error) {
	switch l := s.state.asClient.Load(); {
	case l != nil:
		return *l, nil
	case s.settings.ClientCredentials || s.settings.Withheld != "":
		return login{}, nil
	}
	l, err := s.file.load()
	if s.settings.Issuer != "" && !sameIssuer(l.Issuer, s.settings.Issuer) {
		return login{}, err
	}
	return l, err
}

// renew returns a login whose token is not the stale one, or else the best there
// is. The challenge is nil unless the server has turned that token down.
func (s *Server) renew(ctx context.Context, stale string, c *challenge) (login, error) {
	select {
	case s.state.renewing <- struct{}{}:
		defer func() { <-s.state.renewing }()
	case <-ctx.Done():
		return login{}, ctx.Err()
	}
	if s.settings.ClientCredentials {
		return s.renewAsClient(ctx, stale, c)
	}
	l, err := s.current()
	if err == nil && l.RefreshToken == "" {
		return l, nil
	}
	unlock, err := s.file.lock(ctx)
	if err != nil {
		return l, err
	}
	defer unlock()
	l, err = s.current()
	if err != nil || l.RefreshToken == "" || l.AccessToken != stale && !l.due() {
		return l, err
	}
	// Once the old refresh token is sent, the new one must not be lost to a cancelled request.
	refreshing.RLock()
	defer refreshing.RUnlock()
	err = s.requestToken(context.WithoutCancel(ctx), &l, url.Values{"grant_type": {"refresh_token"}, "refresh_token": {l.RefreshToken}})
	if _, refused := errors.AsType[refusal](err); refused {
		l.RefreshToken = ""
	} else if err != nil {
		return l, err
	}
	return l, errors.Join(err, s.file.save(l))
}

func (s *Server) renewAsClient(ctx context.Context, stale string, c *challenge) (login, error) {
	old, _ := s.current() // it is in memory
	l, err := old, error(nil)
	switch {
	case old.AccessToken != stale && !old.due():
		return old, nil
	case c == nil:
		err = s.requestAsClient(ctx, &l)
	case c.lacksScope && (len(s.settings.Scopes) > 0 || len(union(old.Scopes, c.scopes)) == len(old.Scopes)):
		return old, nil
	default:
		earlier := old
		if earlier.Issuer == "" {
			earlier, _ = s.file.load() // a damaged one names no issuer
		}
		l, err = s.loginAsClient(ctx, c, old.Scopes, earlier)
	}
	if err != nil {
		return old, err
	}
	s.state.asClient.Store(&l)
	return l, nil
}
