package httpx

import (
	"context"
	"errors"
	"net/http"
	"net/http/cookiejar"
	"net/url"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// A Remote is a server that speaks Streamable HTTP, in either era, or the
// older HTTP+SSE.
//
// Neither of its dialers makes a request before the first frame. Each request
// is answered by a Head, the response's frames and a Done, which has an Exit if
// the response broke off. A server that cannot be reached shows as status 502.
// Why a request failed is told before its Head, in a Stderr frame of its exchange.
type Remote struct {
	URL string
	// Header goes with every request, in place of the client's own values.
	Header http.Header
	// SSE makes Dial open with HTTP+SSE, which is otherwise tried when initialize is refused.
	SSE bool
	// Transport makes every request, and is given none for another origin. If it
	// is nil, http.DefaultTransport does.
	Transport http.RoundTripper
	// Explain, if set, says what to do about a response that turns down the
	// credentials, and returns nil for any other.
	Explain func(*http.Response) error
}

// Check reports a URL that cannot be dialled.
func (r Remote) Check() error {
	_, err := r.parse()
	return err
}

func (r Remote) parse() (*url.URL, error) {
	// The URL may hold a secret, so the error does not repeat it.
	u, err := url.Parse(r.URL)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("the server's URL is not of the form https://host/path")
	}
	return u, nil
}

// Dial opens a connection for a client that knows nothing of HTTP. It supplies
// the headers, the session, cookies, the GET stream and resumption. If the server
// has never been reached, a failure is an End with the reason.
func (r Remote) Dial(ctx context.Context, toClient wire.Sink) (wire.Sink, error) {
	conn, err := newRemoteConn(ctx, r, toClient)
	if err != nil {
		return nil, err
	}
	conn.client.Jar, _ = cookiejar.New(nil) // a load balancer may find the session by a cookie; New cannot fail
	c := &clientConn{remoteConn: conn, slots: make(chan struct{}, maxPosts)}
	go c.run()
	return c.send, nil
}

// Relay opens a connection for a client that speaks HTTP itself, through a
// Proxy. Each frame has the HTTP facts of a request, which is made as it is.
func (r Remote) Relay(ctx context.Context, toClient wire.Sink) (wire.Sink, error) {
	conn, err := newRemoteConn(ctx, r, toClient)
	if err != nil {
		return nil, err
	}
	go relayConn{conn}.run()
	return conn.enqueue, nil
}
