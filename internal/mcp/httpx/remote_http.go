package httpx

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// NewTransport returns a transport that suits a Remote.
func NewTransport() *http.Transport {
	t := http.DefaultTransport.(*http.Transport).Clone()
	t.DisableCompression = true // a compressor holds events back
	t.MaxIdleConns, t.MaxIdleConnsPerHost = maxPosts, maxPosts
	return t
}

// checkRedirect keeps a request at its origin: any header, and the body, may
// hold a credential.
func checkRedirect(next *http.Request, via []*http.Request) error {
	const most = 10
	switch to := next.URL.Scheme + "://" + next.URL.Host; {
	case !sameOrigin(via[0].URL, next.URL):
		return fmt.Errorf("it redirects to %s, where credentials do not follow; if you trust that server, use its URL", to)
	case next.Method != via[0].Method:
		return fmt.Errorf("it redirects to %s%s in a way that loses the message; use that URL", to, withoutKeys(next.URL.EscapedPath()))
	case len(via) >= most:
		return fmt.Errorf("it redirects more than %d times", most)
	}
	next.Header.Del("Referer") // Go adds it, and the URL may hold a secret
	return nil
}

// withoutKeys leaves out each segment of a path that is long enough to be a key.
func withoutKeys(path string) string {
	const shortestKey = 20
	segments := strings.Split(path, "/")
	for i, segment := range segments {
		if len(segment) >= shortestKey {
			segments[i] = "…"
		}
	}
	return strings.Join(segments, "/")
}

// sameOrigin also allows the step from a host's HTTP port to its HTTPS port.
func sameOrigin(from, to *url.URL) bool {
	port := func(u *url.URL) string {
		return u.Scheme + ":" + cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	}
	return strings.EqualFold(from.Hostname(), to.Hostname()) &&
		(port(from) == port(to) || port(from) == "http:80" && port(to) == "https:443")
}

// do makes a request with the given headers, which it takes over.
func (c *remoteConn) do(ctx context.Context, method string, header http.Header, body []byte) (*http.Response, error) {
	target := c.url
	if method == http.MethodPost {
		target = cmp.Or(c.endpoint.Load(), target)
	}
	req, err := http.NewRequestWithContext(ctx, method, target.String(), bytes.NewReader(body))
	var resp *http.Response
	if err == nil {
		copyHeader(header, c.remote.Header)
		header.Set("Accept-Encoding", "identity") // without it, any coding is acceptable
		req.Header, req.Host = header, cmp.Or(header.Get("Host"), req.Host)
		resp, err = c.client.Do(req)
	}
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err // the URL may hold a secret
	}
	if err != nil {
		return nil, fmt.Errorf("no answer from %s: %w", c.url.Host, err)
	}
	decode(resp)
	return resp, nil
}

func (c *remoteConn) setEndpoint(endpoint string) error {
	u, err := c.url.Parse(endpoint)
	if err != nil || !sameOrigin(c.url, u) {
		return fmt.Errorf("%s asks for messages at another origin, where credentials do not follow", c.url.Host)
	}
	c.endpoint.Store(u)
	return nil
}

// readResponse gives the reader's sink a response's events, or its body.
func readResponse(resp *http.Response, events *eventReader) error {
	if isEventStream(resp.Header) {
		return events.read(resp.Body)
	}
	if resp.Body == http.NoBody {
		return nil
	}
	body, err := readBody(resp.Body, resp.ContentLength)
	if len(body) > 0 {
		events.emit(wire.Frame{Data: body, Partial: err != nil})
	}
	return err
}

// explain says what to do about a response that turns down the credentials, and is nil for any other.
func (c *remoteConn) explain(resp *http.Response) error {
	switch {
	case resp.StatusCode == http.StatusProxyAuthRequired:
		return fmt.Errorf("the proxy in front of %s wants credentials (HTTP 407): put them in the URL in HTTP_PROXY", c.url.Host)
	case c.remote.Explain != nil:
		return c.remote.Explain(resp)
	}
	return nil
}
