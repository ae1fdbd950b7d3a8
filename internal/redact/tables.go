package redact

import (
	"slices"
	"strings"
)

// A cell is a part of some text.
type cell struct{ start, end int }

// aligned stands for the delimiter of a table whose columns are padded with spaces.
const aligned = "  "

// table reads the columns of secrets, if n stands in the heading of a table. It
// returns the end of what it read.
func (sc *scanner) table(s string, n name) int {
	after := skip(s, n.end, quote)
	if strings.HasPrefix(s[after:], "**") {
		after += 2
	}
	next := skip(s, after, blank)
	switch {
	case strings.HasPrefix(s[n.end:], "</th>"):
		return sc.htmlRows(s, n)
	case next < len(s) && next < after+len(aligned) && s[after] != '\t' && strings.IndexByte(",;|\r\n)"+"│"[:1], s[next]) < 0:
		return 0
	}
	end := sc.sqlRows(s, n)
	if end > 0 {
		return end
	}
	head, ok := lineAround(s, n.start)
	if !ok || head.text > n.start || index(s[:min(len(s), n.end+farthestStart)], n.end, '\n') == min(len(s), n.end+farthestStart) {
		return 0
	}
	return max(head.end(s), sc.textRows(s, head))
}

// textRows reads the rows under head: CSV, TSV, Markdown, and what database clients print.
func (sc *scanner) textRows(s string, head line) (end int) {
	text, delimiter := s[head.text:head.end(s)], aligned
	for _, d := range [...]string{";", ",", "\t", "|", "│"} {
		if strings.Contains(text, d) {
			delimiter = d
		}
	}
	heading := splitRow(s, head, delimiter)
	columns := sc.columnKinds(s, heading)
	if columns == nil || !isHeading(s, head, heading) || continuesTable(s, head, delimiter, len(heading)) {
		return 0
	}
	// Lists and declarations in code look like tables too.
	in := quoted
	if delimiter == aligned && !isVariable(text) || strings.Contains(text, ", ") || len(heading) == 1 {
		in = nearby
	}
	for l := range head.following(s) {
		if l.start < end {
			continue // inside a quoted cell
		}
		if isRule(s[l.text:l.end(s)]) {
			if len(heading) > 1 {
				in = quoted
			}
			continue
		}
		row := splitRow(s, l, delimiter)
		if l.isBlank(s) || len(row) < len(heading) && (delimiter != aligned || len(row) < 2) {
			break
		}
		for i, k := range columns {
			if k.secret() {
				sc.tableCell(s, cellUnder(heading, i, row, l.start-head.start, delimiter), k, in)
			}
		}
		end = row[len(row)-1].end
	}
	return end
}

// isHeading tells the heading of a table from an item of a list, on a line of its own.
func isHeading(s string, head line, cells []cell) bool {
	for l := range head.following(s) {
		if isRule(s[l.text:l.end(s)]) {
			return true
		}
		break
	}
	return len(slices.DeleteFunc(slices.Clone(cells), func(c cell) bool { return c.start == c.end })) > 1 && !at(s, head.end(s)-1, closer)
}

// continuesTable reports whether the line before head is a row too. Then head
// holds a name as its data, as a description of columns does.
func continuesTable(s string, head line, delimiter string, cells int) bool {
	for l := range head.preceding(s) {
		if head.start-l.start > 2*farthestStart || l.isBlank(s) {
			break
		}
		if text := s[l.text:l.end(s)]; !isRule(text) {
			return cells > 1 && len(splitRow(s, l, delimiter)) >= cells && !strings.HasSuffix(text, ":")
		}
	}
	return false
}

// isRule reports whether text is a line drawn across a table.
func isRule(text string) bool {
	return !some(text, alnum) && containsAny(text, "--", "==", "──", "━━", "══", ":-")
}

// splitRow returns the cells of the row that starts on l, without their padding.
func splitRow(s string, l line, delimiter string) (cells []cell) {
	i, end := l.text, l.end(s)
	if delimiter == "\t" { // the first and the last cells may be empty
		end = until(s, end, lineEnd)
		for i > l.start && s[i-1] == '\t' && !l.numbered {
			i--
		}
	}
	for {
		from := i
		if has(s, i, '"') && len(delimiter) == 1 && delimiter != "|" {
			from = afterCSVString(s, i)
			if from > end {
				end = until(s, from, lineEnd)
			}
		}
		size := strings.Index(s[from:end], delimiter)
		if size < 0 {
			size = end - from
		}
		start := skip(s[:from+size], i, blank)
		cells = append(cells, cell{start, start + len(strings.TrimRight(s[start:from+size], " "))})
		i = from + size + len(delimiter)
		if i > end {
			return cells
		}
		if delimiter == aligned {
			i = skip(s[:end], i, blank)
		}
	}
}

// afterCSVString skips the quoted cell at i, which may have several lines.
func afterCSVString(s string, i int) int {
	s = s[:min(len(s), i+4*farthestStart)]
	for end := index(s, i+1, '"'); end < len(s); end = index(s, end+2, '"') {
		if !has(s, end+1, '"') {
			return end + 1
		}
	}
	return i
}

// cellUnder returns the cell of a row that belongs to a column of the heading,
// which stands offset bytes earlier in the text.
func cellUnder(heading []cell, column int, row []cell, offset int, delimiter string) cell {
	switch {
	case len(row) == len(heading):
		return row[column]
	case delimiter != aligned: // a cell holds the delimiter, most likely the password's
		return cell{row[column].start, row[column+len(row)-len(heading)].end}
	}
	for _, c := range row {
		if c.start < heading[column].end+offset && c.end > heading[column].start+offset {
			return c
		}
	}
	return cell{}
}

// columnKinds returns the kind of each column, or nil unless all are names and one is a secret's.
func (sc *scanner) columnKinds(s string, heading []cell) []kind {
	kinds := make([]kind, len(heading))
	for i, c := range heading {
		text := strings.Trim(s[c.start:c.end], "\"'`*[] \r\n\ufeff")
		if len(text) > maxName || count(text, blank) > 3 || strings.ContainsAny(text, "=:{}<>\"'@!$") || at(text, 0, digit) || isRandom(text) {
			return nil
		}
		kinds[i] = sc.rules.kind(text)
	}
	if !slices.ContainsFunc(kinds, kind.secret) {
		return nil
	}
	return kinds
}

func (sc *scanner) tableCell(s string, c cell, k kind, in setting) {
	if c.end-c.start >= 2 && at(s, c.start, quote) && s[c.end-1] == s[c.start] {
		c = cell{c.start + 1, c.end - 1}
	} else if v := s[c.start:c.end]; v == `\N` || in == nearby && mayBeCode(v) {
		return
	}
	sc.keyed(s, c.start, c.end, k, in)
}
