package llm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-retryablehttp"
	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/analysis/tokens"
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/version"
)

// A dialect is what differs between the APIs.
type dialect struct {
	path      string
	authorize func(h http.Header, key string)
	request   func(*Offer, []Message) string
	reply     func(body gjson.Result) (m Message, ok bool)
}

var dialects = map[host.API]dialect{host.OpenAI: chat, host.Anthropic: messages}

const (
	retries      = 5
	replyTimeout = 10 * time.Minute
	// longestWait bounds what a server's Retry-After can ask for.
	longestWait = time.Minute
	maxReply    = 16 << 20
)

var errTooLarge = fmt.Errorf("its reply is larger than the limit of %d MiB", maxReply>>20)

// A Client asks one endpoint. It is safe for concurrent use.
type Client struct {
	base, key string
	http      *retryablehttp.Client

	wantsNewerLimit atomic.Bool
}

// New returns a client for the API at a base address. The key may be empty.
func New(base, key string) *Client {
	c := retryablehttp.NewClient()
	c.Logger, c.RetryMax, c.RetryWaitMin, c.RetryWaitMax = nil, retries, 250*time.Millisecond, 30*time.Second
	c.CheckRetry, c.ErrorHandler = shouldRetry, retryablehttp.PassthroughErrorHandler
	c.Backoff = backoff
	c.HTTPClient.Timeout = replyTimeout
	// A redirect would take the key, and the conversation, to an address that nobody has trusted.
	c.HTTPClient.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Client{base: base, key: key, http: c}
}

// backoff waits as long as the server asks, whatever its status, and otherwise twice as long each time.
func backoff(least, most time.Duration, attempt int, resp *http.Response) time.Duration {
	if resp == nil {
		return retryablehttp.DefaultBackoff(least, most, attempt, nil)
	}
	for _, asked := range []string{resp.Header.Get("Retry-After-Ms") + "ms", resp.Header.Get("Retry-After") + "s"} {
		if wait, err := time.ParseDuration(asked); err == nil && wait >= 0 {
			return min(wait, longestWait)
		}
	}
	if resp.StatusCode == http.StatusTooManyRequests {
		least *= 8 // limits are counted by the minute
	}
	return min(retryablehttp.DefaultBackoff(least, most, attempt, resp), longestWait)
}

// shouldRetry follows both vendors' own clients.
func shouldRetry(ctx context.Context, resp *http.Response, err error) (bool, error) {
	switch {
	case errors.Is(err, errTooLarge):
		return false, nil
	case err != nil:
	case resp.StatusCode < http.StatusBadRequest, resp.Header.Get("X-Should-Retry") == "false":
		return false, nil
	case resp.StatusCode == http.StatusRequestTimeout, resp.StatusCode == http.StatusConflict:
		return true, nil
	}
	return retryablehttp.DefaultRetryPolicy(ctx, resp, err)
}

// Close lets go of the connections.
func (c *Client) Close() { c.http.HTTPClient.CloseIdleConnections() }

// Ask returns the model's next reply. An error may quote the server, so it must be redacted.
func (c *Client) Ask(ctx context.Context, o *Offer, conversation []Message) (Message, error) {
	body, err := c.send(ctx, o, conversation)
	if len(conversation) > 1 && rejectedFor(err, contextFull) { // on the first turn, the setup is at fault
		return Message{Role: Assistant, Stop: ContextFull, InputTokens: inputTokens(o, conversation)}, nil
	}
	if err != nil {
		return Message{}, fmt.Errorf("the model could not be asked: %w", err)
	}
	m, ok := dialects[o.API].reply(gjson.Parse(body))
	if !ok {
		return Message{}, fmt.Errorf("the model's endpoint gave no reply in the %s API's form: %s", o.API, complaint(body))
	}
	written := []string{m.Text}
	for i := range m.Calls {
		call := &m.Calls[i]
		if call.ID == "" || slices.ContainsFunc(m.Calls[:i], func(earlier Call) bool { return earlier.ID == call.ID }) {
			call.ID = fmt.Sprintf("call_%d_%d", len(conversation), i)
		}
		call.Arguments = cmp.Or(strings.TrimSpace(call.Arguments), "{}")
		written = append(written, call.Tool, call.Arguments)
	}
	if m.InputTokens <= 0 { // what a server leaves uncounted would escape the cap, and pass for a saving
		m.InputTokens, m.OutputTokens = inputTokens(o, conversation), tokens.O200k.Text(strings.Join(written, ""))
	}
	m.OutputTokens = max(m.OutputTokens, 0)
	return m, nil
}

func (c *Client) post(ctx context.Context, d dialect, request string) (body string, err error) {
	address, err := url.Parse(c.base)
	if err != nil {
		return "", err
	}
	if strings.HasPrefix(d.path, "/v1/") { // a base is often written with it
		address.Path = strings.TrimSuffix(strings.TrimSuffix(address.Path, "/"), "/v1")
	}
	req, err := retryablehttp.NewRequestWithContext(ctx, http.MethodPost, address.JoinPath(d.path).String(), []byte(request))
	if err != nil {
		return "", err
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("User-Agent", "mcpbench/"+version.String())
	d.authorize(req.Header, c.key)
	req.SetResponseHandler(func(resp *http.Response) (err error) { // here, so that a body that breaks off is asked for again
		body, err = c.read(resp)
		if err == nil && resp.StatusCode == http.StatusOK && strings.HasPrefix(body, "{") && !gjson.Valid(body) {
			return errors.New("its reply broke off, or is not JSON")
		}
		return err
	})
	resp, err := c.http.Do(req)
	if resp != nil {
		defer resp.Body.Close()
	}
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err // without the address, which may hold a secret
	}
	if err != nil || resp.StatusCode == http.StatusOK {
		return body, err
	}
	if last, _ := c.read(resp); last != "" { // the handler does not see one that is worth a retry
		body = last
	}
	if resp.StatusCode/100 == 3 {
		body = "a redirect is not followed, so give the model's final url"
	}
	return "", &statusError{resp.StatusCode, address.Host, body}
}

// read takes the key out of a body, whatever a project's rules for redaction keep.
func (c *Client) read(resp *http.Response) (string, error) {
	const shortestKey = 12 // a shorter one, such as "ollama", is a word that a reply may hold
	data, err := io.ReadAll(io.LimitReader(resp.Body, maxReply+1))
	if len(data) > maxReply {
		return "", errTooLarge
	}
	body := strings.TrimSpace(string(data))
	if len(c.key) >= shortestKey {
		body = strings.ReplaceAll(body, c.key, "[the key]")
	}
	return body, err
}

// Every server knows the limit on a reply by its first name. OpenAI's newer models
// refuse that and ask for the second, which some other servers pass over in silence.
const limitName, newerLimitName = "max_tokens", "max_completion_tokens"

// request gives the limit on the reply that name, unless the settings have their own.
func request(o *Offer, conversation []Message, name string) string {
	body := dialects[o.API].request(o, conversation)
	if !gjson.Get(o.Settings, limitName).Exists() && !gjson.Get(o.Settings, newerLimitName).Exists() {
		body = wire.Merge(body, wire.Object(name, strconv.Itoa(o.MaxTokens)))
	}
	return wire.Merge(body, o.Settings)
}

// send learns from the first refusal which name the server wants for the limit.
func (c *Client) send(ctx context.Context, o *Offer, conversation []Message) (body string, err error) {
	if !c.wantsNewerLimit.Load() {
		body, err = c.post(ctx, dialects[o.API], request(o, conversation, limitName))
		if !rejectedFor(err, []string{newerLimitName}) {
			return body, err
		}
		c.wantsNewerLimit.Store(true)
	}
	return c.post(ctx, dialects[o.API], request(o, conversation, newerLimitName))
}

func listOrNothing(items []string) string {
	if len(items) == 0 {
		return ""
	}
	return wire.Array(items...)
}

// IsObject reports whether a call's arguments are a JSON object.
func IsObject(arguments string) bool {
	return strings.HasPrefix(arguments, "{") && gjson.Valid(arguments)
}

// objectOrEmpty keeps malformed arguments out of a request, which many servers would refuse whole.
func objectOrEmpty(arguments string) string {
	if IsObject(arguments) {
		return arguments
	}
	return "{}"
}
