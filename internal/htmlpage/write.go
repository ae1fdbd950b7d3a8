package htmlpage

import (
	"crypto/sha256"
	_ "embed" // the page's style and scripts
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"io"
	"slices"

	"github.com/mcpbench/mcpbench/internal/escape"
	"github.com/mcpbench/mcpbench/internal/words"
)

var (
	//go:embed assets/page.css
	pageStyle string
	//go:embed assets/parts.js
	partsScript string
	//go:embed assets/calls.js
	callsScript string
	//go:embed assets/trials.js
	trialsScript string
	//go:embed assets/page.js
	pageScript string
)

// Write writes the page, which needs no network. It cuts the largest payloads
// in p, and leaves the steps that p was made from as they are.
func (p *Page) Write(w io.Writer) error {
	p.limitPayloads()
	// Marshal escapes every <, so the data cannot end its element.
	data, err := json.Marshal(p)
	if err != nil {
		return err
	}
	script := partsScript + callsScript + trialsScript + pageScript
	_, err = fmt.Fprintf(w, `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src '%s'; script-src '%s'; base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>%[3]s · mcpbench</title>
<style>%[4]s</style>
<body>
<noscript><h1>%[3]s</h1><p>The rest of this report needs JavaScript.</p></noscript>
<script id="data" type="application/json">%[5]s</script>
<script>%[6]s</script>
</html>
`, sourceHash(pageStyle), sourceHash(script), html.EscapeString(escape.Line(p.Title)), pageStyle,
		escape.JSON(data), script)
	return err
}

func sourceHash(source string) string {
	sum := sha256.Sum256([]byte(source))
	return "sha256-" + base64.StdEncoding.EncodeToString(sum[:])
}

// limitPayloads cuts the largest payloads, as little as keeps the page a size
// that a browser opens at once.
func (p *Page) limitPayloads() {
	const pageBytes, longest, shortest = 48 << 20, 1 << 20, 256
	var sizes []int
	for _, s := range p.Sections {
		for i := range s.Steps {
			sizes = append(sizes, len(s.Steps[i].Arguments), len(s.Steps[i].Result))
		}
	}
	slices.Sort(sizes)
	limit, bytesLeft := longest, pageBytes
	for i, size := range sizes {
		if share := bytesLeft / (len(sizes) - i); size > share {
			limit = min(max(share, shortest), longest)
			break
		}
		bytesLeft -= size
	}
	cut := func(payload *string) {
		if len(*payload) > limit {
			*payload = fmt.Sprintf("%s\n[cut from %s bytes; the JSON output has it all]", words.Shorten(*payload, limit), words.Commas(len(*payload)))
		}
	}
	for i := range p.Sections {
		steps := slices.Clone(p.Sections[i].Steps)
		for j := range steps {
			cut(&steps[j].Arguments)
			cut(&steps[j].Result)
		}
		p.Sections[i].Steps = steps
	}
}
