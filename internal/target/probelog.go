package target

import (
	"bytes"
	"context"
	"regexp"
	"sync"
	"sync/atomic"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// The protocol has a client open with server/discover. Python's SDK, where it
// is older than that, refuses it and logs why it is none of the requests that it
// knows, in some 250 lines. They tell of our probe and not of the server.
const (
	complaint     = "Failed to validate request: "
	inItsPlace    = "mcpbench: the server does not know server/discover; its log of that is left out\n"
	longestOfLine = 4 << 10
)

// ofComplaint matches its further lines, as Python's own logger writes them.
var ofComplaint = regexp.MustCompile(`^(?:\w+Request\.\S+\s*$| {2,4}(?:Input should|Field required|For further))`)

// withoutProbeLog leaves that one entry out of a server's standard error.
func withoutProbeLog(dial wire.Dialer) wire.Dialer {
	return func(ctx context.Context, toClient wire.Sink) (wire.Sink, error) {
		log := &probeLog{}
		toServer, err := dial(ctx, func(f wire.Frame) {
			switch {
			case f.Kind == wire.Stderr && f.Exchange == 0:
				f.Data = log.filter(f.Data)
				if len(f.Data) == 0 {
					return
				}
			case f.Kind == wire.End:
				if rest := log.rest(); len(rest) > 0 {
					toClient(wire.Frame{Kind: wire.Stderr, Data: rest})
				}
			}
			toClient(f)
		})
		if err != nil {
			return nil, err
		}
		return func(f wire.Frame) {
			log.sent(f)
			toServer(f)
		}, nil
	}
}

type probeLog struct {
	// probed is set by the probe, and late by the first call, after which a complaint is the user's to see.
	probed, late atomic.Bool

	mu sync.Mutex
	// margin is set inside the entry: the indentation of its further lines, if the logger gives them one.
	margin []byte
	// line is the start of one inside the entry.
	line []byte
}

func (l *probeLog) sent(f wire.Frame) {
	if f.Kind != wire.Data || l.late.Load() {
		return
	}
	msgs, _ := wire.Parse(f.Data)
	for _, m := range msgs {
		l.probed.CompareAndSwap(false, m.Method == "server/discover")
		l.late.CompareAndSwap(false, trace.IsCall(m.Method))
	}
}

// filter returns what is kept of a piece of the log.
func (l *probeLog) filter(data []byte) (kept []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.margin == nil {
		at := bytes.Index(data, []byte(complaint))
		if at < 0 || l.late.Load() || !l.probed.Swap(false) {
			return data
		}
		start := bytes.LastIndexByte(data[:at], '\n') + 1
		kept = append(bytes.Clone(data[:start]), inItsPlace...)
		l.margin = bytes.Repeat([]byte(" "), max(at-start, 8))
		l.line = bytes.Clone(l.margin) // so that the rest of this line passes for a further one
		data = data[at:]
	}
	for data = append(l.line, data...); ; {
		line, rest, whole := bytes.Cut(data, []byte("\n"))
		switch {
		case !whole && len(line) < longestOfLine:
			l.line = bytes.Clone(line)
			return kept
		case !whole, !bytes.HasPrefix(line, l.margin) && !ofComplaint.Match(line):
			l.margin, l.line = nil, nil
			return append(kept, data...)
		}
		data = rest
	}
}

func (l *probeLog) rest() []byte {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.line
}
