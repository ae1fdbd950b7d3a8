package tokens

import (
	"encoding/base64"
	"image"
	"image/gif"
	"image/jpeg"
	"image/png"
	"io"
	"math"
	"strings"
	"unicode/utf16"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/host"
)

// A ResultCost is the tokens of one result, by part.
type ResultCost struct {
	// Text is the text blocks and embedded text, and Structured the compact
	// JSON of structuredContent.
	Text, Structured int
	// Images is an estimate, made from their size in pixels.
	Images int
	// Total is the parts that the host passes on, before any cut.
	Total int
	// Cut marks a result above the host's cap.
	Cut bool
	// Base64 marks binary data inside the text or the structured content,
	// where it costs far more than it would as an image or a blob.
	Base64 bool

	textSize, structuredSize size
	texts                    int
	failed                   bool
}

// A size is a length in bytes, in UTF-16 units and in lines.
type size struct{ bytes, units, lines int }

// Result returns the cost of the JSON result of a tool call, a resource read
// or a prompt request.
func (c *Counter) Result(m host.Model, result string) ResultCost {
	r := resultCount{counter: c, model: m}
	known := false
	gjson.Parse(result).ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "content", "contents", "messages":
			known = true
			for _, block := range value.Array() {
				r.block(block)
			}
		case "isError":
			r.failed = value.Bool()
		case "structuredContent":
			known = true
			if value.Type != gjson.Null {
				r.Structured += r.count(compact(value.Raw), &r.structuredSize)
			}
		}
		return true
	})
	if !known && result != "" {
		r.text(compact(result))
	}
	r.Total, r.Cut = r.Under(m)
	return r.ResultCost
}

// Under returns the Total and Cut that the same parts have under another host.
func (r ResultCost) Under(m host.Model) (total int, cut bool) {
	total, passed := r.Text+r.Images, r.textSize
	switch {
	case m.Passes == host.TextAndStructured:
		total, passed = r.Text+r.Structured, size{passed.bytes + r.structuredSize.bytes, passed.units + r.structuredSize.units, passed.lines}
	case m.Passes == host.StructuredFirst && r.Structured > 0, m.Passes == host.TextFirst && total == 0:
		total, passed = r.Structured+r.Images, r.structuredSize
	}
	if m.Tags != "" && !r.failed {
		total += r.texts * O200k.Text(m.Tags)
		passed.bytes, passed.units = passed.bytes+r.texts*len(m.Tags), passed.units+r.texts*len(m.Tags)
	}
	above := func(n, limit int) bool { return limit > 0 && n > limit }
	return total, above(total, m.ResultTokens) || above(passed.bytes, m.ResultBytes) || above(passed.units, m.ResultUnits) || above(passed.lines, m.ResultLines)
}

type resultCount struct {
	ResultCost
	counter *Counter
	model   host.Model
}

func (r *resultCount) count(s string, sum *size) int {
	sum.bytes += len(s)
	sum.lines += 1 + strings.Count(s, "\n")
	for _, char := range s {
		sum.units += utf16.RuneLen(char)
	}
	r.Base64 = r.Base64 || hasBase64(s)
	return r.counter.Text(s)
}

func (r *resultCount) text(s string) {
	r.Text += r.count(s, &r.textSize)
	r.texts++
}

// block counts a content block, a resource's contents or a prompt's message.
func (r *resultCount) block(block gjson.Result) {
	var text, data, inner gjson.Result
	var kind, mime string
	block.ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "type":
			kind = value.Str
		case "mimeType":
			mime = value.Str
		case "text":
			text = value
		case "data", "blob":
			if value.Type == gjson.String {
				data = value
			}
		case "resource", "content":
			inner = value
		}
		return true
	})
	isImage := kind == "image" || strings.HasPrefix(mime, "image/")
	switch {
	case text.Type == gjson.String:
		r.text(text.Str)
	case inner.IsObject():
		r.block(inner)
	case !data.Exists() || kind != "" && kind != "image" && kind != "audio":
		r.text(compact(block.Raw))
	case r.model.Passes == host.BlocksAsText:
		r.Images += r.count(compact(block.Raw), &r.textSize)
	case isImage:
		r.Images += imageTokens(data.Str)
	}
}

// imageTokens follows Anthropic's rule for Claude 4.7 and later: a token for each
// patch, once the image is scaled down to fit. An image of unknown size costs the most.
func imageTokens(data string) int {
	const patch, longestEdge, most = 28, 2576, 4784
	for _, size := range []func(io.Reader) (image.Config, error){png.DecodeConfig, jpeg.DecodeConfig, gif.DecodeConfig} {
		if c, err := size(base64.NewDecoder(base64.StdEncoding, strings.NewReader(data))); err == nil {
			longest := float64(max(c.Width, c.Height, longestEdge))
			patches := func(pixels int) int { return int(math.Ceil(float64(pixels) * longestEdge / longest / patch)) }
			return min(most, patches(c.Width)*patches(c.Height))
		}
	}
	return most
}

// hasBase64 looks for a long run of base64's alphabet that mixes both cases and digits.
func hasBase64(s string) bool {
	const shortest = 512
	run, kinds := 0, class(0)
	for i := range len(s) {
		switch b := s[i]; {
		case 'A' <= b && b <= 'Z':
			kinds |= upper
		case 'a' <= b && b <= 'z':
			kinds |= lower
		case '0' <= b && b <= '9':
			kinds |= number
		case b != '+' && b != '/':
			run, kinds = 0, 0
			continue
		}
		run++
		if run >= shortest && kinds == upper|lower|number {
			return true
		}
	}
	return false
}
