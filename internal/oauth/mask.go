package oauth

import (
	"bytes"
	"context"
	"encoding/base64"
	"slices"
	"strings"
	"sync"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// masked stands where a server repeated a token.
const masked = "[REDACTED]"

// secrets are the texts that give away a token. Each is added before the token is sent.
type secrets struct {
	mu sync.RWMutex
	// forms holds those of the latest tokens, the oldest first.
	forms [][]byte
}

func (s *secrets) add(tokens ...string) {
	const shortest, most = 6, 256
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, token := range tokens {
		if len(token) < shortest || slices.ContainsFunc(s.forms, func(form []byte) bool { return string(form) == token }) {
			continue
		}
		s.forms = append(s.forms[max(len(s.forms)-most, 0):], formsOf(token)...)
	}
}

// formsOf returns a token, its base64, and its stretches that no escaping for JSON, HTML or a URL changes.
func formsOf(token string) [][]byte {
	const shortestPart = 10
	forms := [][]byte{[]byte(token), []byte(base64.StdEncoding.EncodeToString([]byte(token)))}
	for skipped := range 3 { // inside a longer text, it may start at any of three places
		inner := token[skipped:]
		if whole := len(inner) / 3 * 3; whole >= shortestPart {
			forms = append(forms, []byte(base64.StdEncoding.EncodeToString([]byte(inner[:whole]))))
		}
	}
	escapable := func(r rune) bool { return !strings.ContainsRune(alphanumeric+"_-.", r) }
	for part := range strings.FieldsFuncSeq(token, escapable) {
		if len(part) >= shortestPart && part != token {
			forms = append(forms, []byte(part))
		}
	}
	return forms
}

// mask replaces the longest form first, as another may be a part of it. It never writes to data.
func (s *secrets) mask(data []byte) []byte {
	s.mu.RLock()
	defer s.mu.RUnlock()
	var found [][]byte
	for _, form := range s.forms {
		if bytes.Contains(data, form) {
			found = append(found, form)
		}
	}
	slices.SortFunc(found, func(a, b []byte) int { return len(b) - len(a) })
	for _, form := range found {
		data = bytes.ReplaceAll(data, form, []byte(masked))
	}
	return data
}

func (s *secrets) maskText(text string) string { return string(s.mask([]byte(text))) }

// Mask returns a dialer whose server cannot repeat a token to its client. The
// client never had the token, and this way no trace, report or model gets it.
func (s *Server) Mask(dial wire.Dialer) wire.Dialer {
	known := &s.state.secrets
	return func(ctx context.Context, toClient wire.Sink) (wire.Sink, error) {
		return dial(ctx, func(f wire.Frame) {
			f.Data = known.mask(f.Data)
			if f.Exit != nil {
				f.Exit = new(*f.Exit)
				f.Exit.Reason = known.maskText(f.Exit.Reason)
			}
			if f.HTTP != nil && !known.empty() {
				f.HTTP = &wire.HTTP{Status: f.HTTP.Status, Header: f.HTTP.Header.Clone()}
				for _, values := range f.HTTP.Header {
					for i := range values {
						values[i] = known.maskText(values[i])
					}
				}
			}
			toClient(f)
		})
	}
}

func (s *secrets) empty() bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return len(s.forms) == 0
}
