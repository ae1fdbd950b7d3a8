// Package htmlpage writes the self-contained web page on which a run, a budget
// or a session is shown. A [Page] is the data, and the files in assets draw it:
// parts.js and calls.js hold the parts, and page.js lays them out.
package htmlpage

import (
	"github.com/mcpbench/mcpbench/internal/result"
)

// A Page is all that the scripts draw. It travels as JSON, and they put it on
// the page as text nodes alone.
type Page struct {
	Title string `json:"title"`
	// Verdict is "passed", "failed" or, where nothing is judged, empty.
	Verdict string `json:"verdict"`
	Note    string `json:"note"`
	Tiles   []Tile `json:"tiles"`
	// Noun says what a section is, such as "scenario".
	Noun     string          `json:"noun"`
	Sections []Section       `json:"sections"`
	Changes  []result.Change `json:"changes"`
	Tables   []Table         `json:"tables"`
}

// A Table is plain rows under a title. A heading that ends in ">" marks a
// column of figures. A table without rows is not drawn.
type Table struct {
	Title    string     `json:"title"`
	Headings []string   `json:"headings"`
	Rows     [][]string `json:"rows"`
}

// NewTable returns a table with one row for each item.
func NewTable[T any](title string, headings []string, items []T, row func(T) []string) Table {
	t := Table{Title: title, Headings: headings, Rows: make([][]string, len(items))}
	for i, item := range items {
		t.Rows[i] = row(item)
	}
	return t
}

// A Tile is a headline figure. Share, from 0 to 100, fills its gauge.
type Tile struct {
	Label string `json:"label"`
	Value string `json:"value"`
	Note  string `json:"note"`
	Share *int   `json:"share"`
}

// A Section is a scenario, or a profile or session shown as one. Only the
// parts that it has are drawn.
type Section struct {
	result.Scenario
	Verdict string  `json:"verdict"`
	Facts   string  `json:"facts"`
	Tables  []Table `json:"tables,omitempty"`
}
