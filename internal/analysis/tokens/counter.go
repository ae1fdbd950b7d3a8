// Package tokens counts what a model receives: tool definitions, server
// instructions and results, as a given host presents them. Scenario budgets,
// run-time budgets and the budget command all count here.
package tokens

import (
	"sync"

	"github.com/tiktoken-go/tokenizer/codec"
)

// A Counter counts with one vocabulary, which it loads on first use. It is
// safe for concurrent use.
type Counter struct {
	name  string
	codec func() *codec.Codec

	mu          sync.Mutex
	tools       map[toolKey]Cost
	cachedBytes int // in the keys of tools
}

// The counters. O200k gives the number that gates.
var (
	O200k  = newCounter("o200k_base", codec.NewO200kBase, o200kPattern, o200kPiece)
	CL100k = newCounter("cl100k_base", codec.NewCl100kBase, cl100kPattern, cl100kPiece)
)

func newCounter(name string, load func() *codec.Codec, pattern string, piece func([]rune) int) *Counter {
	return &Counter{name: name, codec: sync.OnceValue(func() *codec.Codec {
		useEngine(pattern, piece)
		return load()
	})}
}

// Name returns the vocabulary's name, such as "o200k_base".
func (c *Counter) Name() string { return c.name }

// Load loads the vocabulary, so that a caller can overlap that with waiting.
func (c *Counter) Load() { c.codec() }

// Text returns tiktoken's count for s. The text of a special token is plain text.
func (c *Counter) Text(s string) int {
	if s == "" {
		return 0
	}
	// The only errors are a time limit and a strict mode, and neither is set.
	n, _ := c.codec().Count(s)
	return n
}
