package turns

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpbench/mcpbench/internal/canon"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/scenarios/internal/llm"
)

const (
	formatName    = "mcpbench-turns"
	formatVersion = 1
	maxSize       = 256 << 20
)

func checkSize(size int) error {
	if size > maxSize {
		return fmt.Errorf("the turns are larger than the limit of %d MiB", maxSize>>20)
	}
	return nil
}

// encode gives an offer only where it differs from the last one in the file.
func (f *File) encode() []byte {
	b := []byte(wire.Object("format", wire.Quote(formatName), "version", strconv.Itoa(formatVersion)) + "\n")
	var last *llm.Offer
	offer := func(o *llm.Offer) {
		if o != nil && (last == nil || !Same(last, o)) {
			b, last = appendOffer(b, o), o
		}
	}
	for _, t := range f.sorted() {
		b = append(b, '\n')
		if len(t.Turns) > 1 {
			offer(t.Turns[1].Offer) // the first reply's reads best before the trial
		}
		b = appendLine(b, "trial", strconv.Itoa(t.Number), "cell", wire.Optional(t.Cell), "checksum", wire.Quote(t.checksum))
		for _, turn := range t.Turns {
			offer(turn.Offer)
			b = appendTurn(b, turn)
		}
	}
	return b
}

func appendLine(b []byte, pairs ...string) []byte {
	return append(append(b, wire.Object(pairs...)...), '\n')
}

func appendOffer(b []byte, o *llm.Offer) []byte {
	b = appendLine(b, "model", wire.Quote(o.Model), "api", wire.Quote(string(o.API)), "max_tokens", strconv.Itoa(o.MaxTokens),
		"settings", Compact(o.Settings), "system", wire.Optional(o.System), "instructions", wire.Optional(o.Instructions))
	for _, t := range o.Tools {
		b = appendLine(b, "tool", wire.Quote(t.Name), "description", wire.Optional(t.Description), "schema", Compact(t.Schema))
	}
	return b
}

func appendTurn(b []byte, t Turn) []byte {
	var calls, failed, images, tokens, took string
	if t.Failed {
		failed = "true"
	}
	if t.Took > 0 {
		took = strconv.FormatInt(t.Took.Milliseconds(), 10)
	}
	if t.Role == llm.Assistant {
		tokens = wire.Array(strconv.Itoa(t.InputTokens), strconv.Itoa(t.OutputTokens))
	}
	if len(t.Images) > 0 {
		items := make([]string, len(t.Images))
		for i, image := range t.Images {
			items[i] = wire.Object("type", wire.Quote(image.Type), "digest", wire.Quote(image.Digest))
		}
		images = wire.Array(items...)
	}
	if len(t.Calls) > 0 {
		items := make([]string, len(t.Calls))
		for i, c := range t.Calls {
			arguments := wire.Quote(c.Arguments)
			if llm.IsObject(c.Arguments) {
				arguments = Compact(c.Arguments)
			}
			items[i] = wire.Object("call", wire.Quote(c.Tool), "args", arguments, "id", wire.Quote(c.ID))
		}
		calls = wire.Array(items...)
	}
	return appendLine(b, string(t.Role), wire.Quote(t.Text), "error", failed, "images", images, "calls", calls, "stop", wire.Optional(string(t.Stop)), "tokens", tokens, "ms", took)
}

// Compact returns JSON as the file holds it: on one line, with its order and its digits.
func Compact(value string) string {
	out := jsontext.Value(value)
	if out.Format(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) != nil {
		return value
	}
	return string(out)
}

// offerSums holds the digest of each offer, which many trials share.
type offerSums map[*llm.Offer][]byte

// checksum covers a trial's place and all that is in it, however the file spaces, orders
// and spells its JSON. It shows an edit, and is no defence against someone who means to forge one.
func checksum(t *Trial, sums offerSums) string {
	b := fmt.Appendf(nil, "%q %d\n", t.Cell, t.Number)
	for _, turn := range t.Turns {
		if turn.Offer != nil && sums[turn.Offer] == nil {
			sum := sha256.Sum256(appendCanonical(nil, appendOffer(nil, turn.Offer)))
			sums[turn.Offer] = sum[:]
		}
		b = appendCanonical(append(b, sums[turn.Offer]...), appendTurn(nil, turn))
	}
	sum := sha256.Sum256(b)
	return hex.EncodeToString(sum[:8])
}

func appendCanonical(b, lines []byte) []byte {
	for line := range bytes.Lines(lines) {
		b = canon.Append(b, wire.View(line), canon.Ignore{})
	}
	return b
}
