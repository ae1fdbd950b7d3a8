package oauth

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"
)

// A callback is where, on this machine, the browser brings the authorization server's answer.
type callback struct {
	uri     string
	server  *http.Server
	answers chan url.Values
}

// listenForCallback takes any free port, unless the URI names one.
func listenForCallback(redirectURI string) (*callback, error) {
	u, err := url.Parse(cmp.Or(redirectURI, "http://127.0.0.1/callback"))
	if err != nil || u.Scheme != "http" || !isLoopback(u) {
		return nil, fmt.Errorf("the redirect URI %q is not of the form http://127.0.0.1:PORT/path", redirectURI)
	}
	socket, err := net.Listen("tcp", net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "0")))
	if err != nil {
		return nil, fmt.Errorf("cannot wait for the browser: %w", err)
	}
	_, port, _ := net.SplitHostPort(socket.Addr().String())
	u.Host = net.JoinHostPort(u.Hostname(), port)
	c := &callback{uri: u.String(), answers: make(chan url.Values, 1)}
	c.server = &http.Server{ReadHeaderTimeout: requestTimeout, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answer := r.URL.Query()
		if r.URL.Path != cmp.Or(u.Path, "/") || !answer.Has("code") && !answer.Has("error") {
			http.NotFound(w, r)
			return
		}
		_, _ = io.WriteString(w, "mcpbench has the answer. Close this tab, and go back to the terminal.\n")
		select {
		case c.answers <- answer:
		default:
		}
	})}
	go c.server.Serve(socket) //nolint:errcheck // it ends with close
	return c, nil
}

func (c *callback) wait(ctx context.Context) (url.Values, error) {
	select {
	case answer := <-c.answers:
		return answer, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// close lets the page go out first, but does not wait for a browser's spare connections.
func (c *callback) close() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = c.server.Shutdown(ctx)
	_ = c.server.Close()
}
