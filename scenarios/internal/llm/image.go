package llm

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"slices"

	"github.com/mcpbench/mcpbench/internal/analysis/tokens"
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// An Image is one in a Result. The turns hold it without its Data, which is base64.
type Image struct{ Type, Digest, Data string }

// NewImage goes by the bytes, as the APIs refuse an image whose stated type is wrong.
// It reports false for data that they would not take.
func NewImage(data string) (Image, bool) {
	file, mimeType, whole := host.DecodeImage(data)
	sum := sha256.Sum256(file)
	return Image{mimeType, hex.EncodeToString(sum[:8]), base64.StdEncoding.EncodeToString(file)}, whole
}

// SameImages reports whether two messages show the same ones.
func SameImages(a, b Message) bool {
	return slices.EqualFunc(a.Images, b.Images, func(a, b Image) bool { return a.Digest == b.Digest })
}

// inputTokens counts a request, with each image by its size and not by its base64.
func inputTokens(o *Offer, conversation []Message) int {
	var images []string
	conversation = slices.Clone(conversation)
	for i, m := range conversation {
		for _, image := range m.Images {
			images = append(images, wire.Object("type", `"image"`, "data", wire.Quote(image.Data)))
		}
		conversation[i].Images = nil
	}
	return tokens.O200k.Text(request(o, conversation, limitName)) +
		tokens.O200k.Result(host.Model{}, wire.Object("content", wire.Array(images...))).Images
}
