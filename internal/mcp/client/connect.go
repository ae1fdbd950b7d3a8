package client

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	mcpclient "github.com/mark3labs/mcp-go/client"
	mcptransport "github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/internal/version"
)

// probeTimeout bounds server/discover, which some old servers never answer.
const probeTimeout = 5 * time.Second

// ErrNotStarted is Connect's error, wrapped, for a server that could not be started or reached.
var ErrNotStarted = errors.New("could not start")

var clientInfo = mcp.Implementation{Name: "mcpbench", Version: version.String()}

// Connect dials a server and completes the handshake within timeout. Its error
// names the phase that failed, and no server is left running after one.
func Connect(ctx context.Context, dial wire.Dialer, timeout time.Duration, opts Options) (*Session, error) {
	h := &handshake{limit: timeout, deadline: opts.Clock.Now() + timeout}
	s, err := h.run(ctx, dial, opts)
	if err != nil && h.probe == trace.Unavailable && ctx.Err() == nil {
		// Some old servers exit on anything but initialize.
		opts.Legacy = mcp.LATEST_LEGACY_PROTOCOL_VERSION
		first, unauthorized := err, h.session.unauthorized.Load()
		s, err = h.run(ctx, dial, opts)
		if err != nil && unauthorized { // the want of a login explains more than the wrong era does
			err = first
		}
	}
	return s, err
}

// Declare adds the capability that a server needs before it asks with a method.
func Declare(c *mcp.ClientCapabilities, method string) {
	switch mcp.MCPMethod(method) {
	case mcp.MethodElicitationCreate:
		c.Elicitation = cmp.Or(c.Elicitation, &mcp.ElicitationCapability{})
	case mcp.MethodSamplingCreateMessage:
		c.Sampling = cmp.Or(c.Sampling, &mcp.SamplingCapability{})
	case mcp.MethodListRoots:
		c.Roots = cmp.Or(c.Roots, &struct {
			ListChanged bool `json:"listChanged,omitempty"`
		}{})
	}
}

// A handshake is the transport through which mcp-go's client negotiates.
type handshake struct {
	session         *Session
	limit, deadline time.Duration
	// probe and last are how server/discover and the latest request ended.
	probe trace.Outcome
	last  trace.Call
}

func (h *handshake) run(ctx context.Context, dial wire.Dialer, opts Options) (*Session, error) {
	s, err := dialSession(ctx, dial, opts)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNotStarted, err)
	}
	h.session = s
	// The probe is bounded on our clock, in SendRequest.
	c := mcpclient.NewClient(h, mcpclient.WithDiscoverTimeout(-1))
	request := mcp.InitializeRequest{Params: mcp.InitializeParams{
		ProtocolVersion: opts.Legacy, ClientInfo: clientInfo, Capabilities: opts.Capabilities,
	}}
	s.Info, err = c.Initialize(ctx, request)
	if err != nil && h.probe == trace.Timeout && h.last.Outcome == trace.Error {
		// A modern server that was still starting missed the probe.
		s.Info, err = c.Initialize(ctx, request)
	}
	if err != nil && h.last.Method == "server/discover" && h.last.Outcome == trace.OK {
		// A server may answer the probe, and list only revisions that open with initialize.
		request.Params.ProtocolVersion = mcp.LATEST_LEGACY_PROTOCOL_VERSION
		s.Info, err = mcpclient.NewClient(h).Initialize(ctx, request)
	}
	if h.last.Method == string(mcp.MethodInitialize) {
		s.Greeting = h.last.Result
	}
	if err == nil {
		err = s.establish()
	}
	if err != nil {
		if h.last.Outcome != trace.OK {
			err = errors.New(h.last.Reason)
		}
		s.Kill("the handshake failed")
		return nil, fmt.Errorf("the handshake failed: %w", err)
	}
	return s, nil
}

func (s *Session) establish() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.exit != nil {
		return fmt.Errorf("the server ended: %v", s.exit)
	}
	s.ready = true
	if !mcp.IsModernProtocol(s.Info.ProtocolVersion) {
		return nil
	}
	meta, err := json.Marshal(map[string]any{
		mcp.MetaKeyProtocolVersion:    s.Info.ProtocolVersion,
		mcp.MetaKeyClientCapabilities: s.opts.Capabilities,
		mcp.MetaKeyClientInfo:         clientInfo,
	})
	s.meta = string(meta)
	return err
}

// SendRequest implements mcp-go's transport.
func (h *handshake) SendRequest(ctx context.Context, r mcptransport.JSONRPCRequest) (*mcptransport.JSONRPCResponse, error) {
	params, err := json.Marshal(r.Params)
	if err != nil {
		return nil, err
	}
	deadline, probing := h.deadline, r.Method == "server/discover"
	if probing {
		deadline = min(deadline, h.session.opts.Clock.Now()+min(probeTimeout, h.limit/2))
	}
	h.last = h.session.roundTrip(ctx, &Request{Method: r.Method, Timeout: h.limit}, string(params), deadline)
	if probing {
		h.probe = h.last.Outcome
	}
	response := &mcptransport.JSONRPCResponse{ID: r.ID}
	switch {
	case h.last.Outcome == trace.OK:
		response.Result = json.RawMessage(h.last.Result)
		return response, nil
	case h.last.Error != "":
		return response, json.Unmarshal([]byte(h.last.Error), &response.Error)
	}
	return nil, errors.New(h.last.Reason)
}

// SendNotification implements mcp-go's transport.
func (h *handshake) SendNotification(_ context.Context, n mcp.JSONRPCNotification) error {
	h.session.send(wire.Frame{Data: wire.NewRequest("", n.Method, "")})
	return nil
}

// The session owns the connection and its notifications, so the rest of
// mcp-go's transport has nothing to do.

func (*handshake) Start(context.Context) error                          { return nil }
func (*handshake) SetNotificationHandler(func(mcp.JSONRPCNotification)) {}
func (*handshake) Close() error                                         { return nil }
func (*handshake) GetSessionId() string                                 { return "" } //nolint:revive // mcp-go's spelling
