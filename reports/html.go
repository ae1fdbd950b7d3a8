package reports

import (
	"crypto/sha256"
	_ "embed" // the page's style and scripts
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"io"
	"slices"
	"strconv"

	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/internal/words"
)

var (
	//go:embed html/page.css
	pageStyle string
	//go:embed html/parts.js
	partsScript string
	//go:embed html/calls.js
	callsScript string
	//go:embed html/page.js
	pageScript string
)

// A page is all that the scripts draw. It travels as JSON, and they put it on
// the page as text nodes alone.
type page struct {
	Title string `json:"title"`
	// Verdict is "passed", "failed" or, where nothing is judged, empty.
	Verdict string `json:"verdict"`
	Note    string `json:"note"`
	Tiles   []tile `json:"tiles"`
	// Noun says what a section is, such as "scenario".
	Noun     string          `json:"noun"`
	Sections []section       `json:"sections"`
	Changes  []result.Change `json:"changes"`
	Tables   []pageTable     `json:"tables"`
}

// A pageTable is plain rows under a title. A heading that ends in ">" marks a
// column of figures. A table without rows is not drawn.
type pageTable struct {
	Title    string     `json:"title"`
	Headings []string   `json:"headings"`
	Rows     [][]string `json:"rows"`
}

func listing[T any](title string, headings []string, items []T, row func(T) []string) pageTable {
	t := pageTable{Title: title, Headings: headings, Rows: make([][]string, len(items))}
	for i, item := range items {
		t.Rows[i] = row(item)
	}
	return t
}

// A tile is a headline figure. Share, from 0 to 100, fills its gauge.
type tile struct {
	Label string `json:"label"`
	Value string `json:"value"`
	Note  string `json:"note"`
	Share *int   `json:"share"`
}

// A section is a scenario, or a profile or session told as one. Only the
// parts that it has are drawn.
type section struct {
	result.Scenario
	Verdict string      `json:"verdict"`
	Facts   string      `json:"facts"`
	Tables  []pageTable `json:"tables,omitempty"`
}

// HTML writes a run as one page that needs no network.
func HTML(w io.Writer, run *result.Run) error {
	p := page{Title: headline(run), Verdict: "failed", Note: clockNote(run), Noun: "scenario"}
	if run.Passed {
		p.Verdict = "passed"
	}
	p.Changes, _ = worstFirst(run.Changes)
	all := tallies(run.Scenarios...)
	for _, d := range dimensions() {
		next := tile{Label: string(d), Value: "–", Note: "no checks"}
		if t := all[d]; t.total > 0 {
			next.Value, next.Note, next.Share = strconv.Itoa(t.score()), t.String(), new(t.score())
		}
		p.Tiles = append(p.Tiles, next)
	}
	for _, s := range run.Scenarios {
		p.Sections = append(p.Sections, section{Scenario: *s, Verdict: s.Verdict(), Facts: facts(s)})
	}
	return p.write(w)
}

func (p *page) write(w io.Writer) error {
	p.boundPayloads()
	// Marshal escapes every <, so the data cannot end its element.
	data, err := json.Marshal(p)
	if err != nil {
		return err
	}
	script := partsScript + callsScript + pageScript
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
`, sourceHash(pageStyle), sourceHash(script), html.EscapeString(logLine(p.Title)), pageStyle,
		defuseHashes(string(escapeJSON(data)), `\u0023`), script)
	return err
}

func sourceHash(source string) string {
	sum := sha256.Sum256([]byte(source))
	return "sha256-" + base64.StdEncoding.EncodeToString(sum[:])
}

// boundPayloads cuts the largest payloads, as little as keeps the page a size
// that a browser opens at once.
func (p *page) boundPayloads() {
	const pageRoom, longest, shortest = 48 << 20, 1 << 20, 256
	var sizes []int
	for _, s := range p.Sections {
		for i := range s.Steps {
			sizes = append(sizes, len(s.Steps[i].Arguments), len(s.Steps[i].Result))
		}
	}
	slices.Sort(sizes)
	limit, room := longest, pageRoom
	for i, size := range sizes {
		if share := room / (len(sizes) - i); size > share {
			limit = min(max(share, shortest), longest)
			break
		}
		room -= size
	}
	cut := func(payload *string) {
		if len(*payload) > limit {
			*payload = fmt.Sprintf("%s\n[cut from %s bytes; the JSON output has it all]", shorten(*payload, limit), words.Commas(len(*payload)))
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
