package host

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"hash/crc32"
	"net/http"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// SavedInGuess stands for the folder in which a host saves binary content. It costs
// more tokens than most, so that nearly every machine counts the same.
const SavedInGuess = "/home/a-user-with-a-long-name/.claude/projects/-home-a-user-with-a-long-name-projects-1234567890-a-long-name-1234567890-of-a-project-1234567890"

const knownKey = "mcpbench/known"

// Guess marks a block that is counted as it stands, and costs at least what the model
// gets. Known, which may be empty, is the text that a step may read in its place.
func Guess(block, known string) string {
	return wire.Merge(block, wire.Object(knownKey, wire.Quote(known)))
}

// HasGuess reports whether a block of a result is a Guess.
func HasGuess(result gjson.Result) bool { return len(result.Get("content.#."+knownKey).Array()) > 0 }

// HasGap reports whether a result has a Guess of which nothing is known, not even that it takes a place.
func HasGap(result gjson.Result) bool { return result.Get(`content.#(` + knownKey + `=="")`).Exists() }

// ShowsImage reports whether a block is an image that surely reaches the model.
func ShowsImage(block string) bool {
	return gjson.Get(block, "type").Str == "image" && !gjson.Get(block, knownKey).Exists()
}

// endMarks holds the formats that models take, and what a whole file of each holds.
var endMarks = map[string]string{"image/png": "IEND", "image/jpeg": "\xff\xd9", "image/gif": ";", "image/webp": ""}

// DecodeImage returns the file in base64 data, and its media type by its bytes.
// It reports false unless that is an image that models take, and is neither cut short nor a damaged PNG.
func DecodeImage(data string) (file []byte, mimeType string, whole bool) {
	file, err := base64.StdEncoding.DecodeString(data)
	mimeType = http.DetectContentType(file)
	mark, taken := endMarks[mimeType]
	return file, mimeType, err == nil && taken && bytes.Contains(file, []byte(mark)) && (mimeType != "image/png" || checksumsHold(file))
}

// checksumsHold reports whether each chunk that a PNG file needs is as it was written.
func checksumsHold(png []byte) bool {
	const signature, frame = 8, 12 // a chunk's length, type and checksum take four bytes each
	for rest := png[signature:]; len(rest) >= 8; {
		size := uint64(binary.BigEndian.Uint32(rest)) + frame
		if string(rest[4:8]) == "IEND" {
			return true
		}
		needed := rest[4] < 'a' // its type starts with a capital
		if size > uint64(len(rest)) || needed && crc32.ChecksumIEEE(rest[4:size-4]) != binary.BigEndian.Uint32(rest[size-4:]) {
			return false
		}
		rest = rest[size:]
	}
	return false
}

// IsWholeImage reports whether DecodeImage takes the data.
func IsWholeImage(data string) bool {
	_, _, whole := DecodeImage(data)
	return whole
}
