package claude

import (
	"cmp"
	"mime"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/machine"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// savedIn returns the folder under which Claude Code keeps a project's binary content.
func savedIn(project string) string {
	name := strings.ReplaceAll(safeName(project), "_", "-")
	return filepath.Join(machine.VariableOrHome(configDirVar, ".claude"), "projects", name)
}

// savedFile stands for the path of such content. Its random parts cost a token for each character.
func savedFile(server string) string {
	return host.SavedInGuess + "/1a2b3c4d-5e6f-4a7b-8c9d-0e1f2a3b4c5d/tool-results/mcp-" + server + "-blob-1234567890123-1a2b3c.png"
}

// guess returns a text of which only the start is known.
func guess(start, rest string) string { return host.Guess(wire.TextBlock(start+rest), start+"…") }

func savedAsTold(server, label string, content gjson.Result) string {
	return guess(label+"Binary content ("+cmp.Or(content.Get("mimeType").Str, "unknown type")+", ", "1023.9KB) saved to "+savedFile(server))
}

// takesForImage goes by the media type or, where that says nothing, by the data.
func takesForImage(mimeType, data string) bool {
	kind, _, _ := mime.ParseMediaType(mimeType) // an invalid one says nothing
	if kind == "" || kind == "application/octet-stream" {
		return host.IsWholeImage(data)
	}
	return slices.Contains([]string{"image/png", "image/jpeg", "image/jpg", "image/gif", "image/webp"}, kind)
}

// imageAsTold takes the dearest of Claude Code's wordings, as which one it gives turns on how it scales the image.
func imageAsTold(server string, data gjson.Result) []string {
	image := wire.Object("type", `"image"`, "data", data.Raw)
	if host.IsWholeImage(data.Str) {
		return []string{image, guess("[Image: source: ",
			savedFile(server)+", original 10000x10000, displayed at 2000x2000. Multiply coordinates by 10.00 to map to original image.]")}
	}
	const dearestReason = 60
	return []string{
		host.Guess(image, ""), guess("[Image could not be processed: ", strings.Repeat(" why", dearestReason)), guess("[Image source: ", savedFile(server)+"]"),
	}
}

// readAsTold gives a resource's contents as JSON, in which a blob is twice the path where it is saved.
func readAsTold(c *trace.Call) string {
	var contents []string
	saved := false
	for _, content := range gjson.Get(c.Result, "contents").Array() {
		text, path := content.Get("text").Raw, ""
		if content.Get("blob").Exists() {
			notice := savedAsTold(c.Server, "[Resource from "+c.Server+" at "+content.Get("uri").Str+"] ", content)
			text, path, saved = gjson.Get(notice, "text").Raw, wire.Quote(savedFile(c.Server)), true
		}
		contents = append(contents, wire.Object("uri", content.Get("uri").Raw, "mimeType", content.Get("mimeType").Raw, "blobSavedTo", path, "text", text))
	}
	block := wire.TextBlock(stringify(gjson.Parse(wire.Object("contents", wire.Array(contents...)))))
	if saved {
		block = host.Guess(block, "")
	}
	return wire.Object("content", wire.Array(block))
}
