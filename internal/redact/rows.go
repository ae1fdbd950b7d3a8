package redact

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// sqlRows reads the rows after a list of columns in which n stands:
// INSERT INTO t (name, password) VALUES (...), or a dump's COPY.
func (sc *scanner) sqlRows(s string, n name) int {
	const longestList = 512
	end := index(s[:min(len(s), n.end+longestList)], n.end, ')')
	next := skip(s, min(end+1, len(s)), space)
	isInsert, isCopy := hasPrefixFold(s[next:], "values"), strings.HasPrefix(s[next:], "FROM stdin;")
	from := max(0, n.start-longestList)
	if !isInsert && !isCopy || !strings.Contains(s[from:n.start], "(") {
		return 0
	}
	heading, _ := splitTuple(s, from+strings.LastIndexByte(s[from:n.start], '('))
	columns := sc.columnKinds(s, heading)
	head, ok := lineAround(s, next)
	if columns == nil || !ok {
		return 0
	}
	read := func(row []cell) bool {
		for i, c := range row[:min(len(row), len(columns))] {
			if open := index(s[:c.end], c.start, '\''); isInsert && open < c.end { // also inside crypt('...', ...)
				c = cell{open, afterSQLString(s[:c.end], open)}
			}
			if columns[i].secret() && (isCopy || at(s, c.start, quote|digit)) {
				sc.tableCell(s, c, columns[i], quoted)
			}
		}
		return len(row) == len(columns)
	}
	if isCopy {
		for l := range head.following(s) {
			end = l.start
			more := read(splitRow(s, l, "\t"))
			if !more {
				break
			}
		}
		return end
	}
	for i := skipSpace(s, next+len("values"), true); has(s, i, '('); i = skipSpace(s, end+1, true) {
		var row []cell
		row, end = splitTuple(s, i)
		read(row)
		if !has(s, end, ',') {
			break
		}
	}
	return end
}

// splitTuple returns the values in the brackets that open at i, and the place after them.
func splitTuple(s string, i int) (cells []cell, end int) {
	start, depth := i+1, 0
	for ; i < len(s); i++ {
		switch s[i] {
		case '\'':
			i = afterSQLString(s, i) - 1
		case '(':
			depth++
		case ')', ',':
			if depth == 1 {
				cells, start = append(cells, cell{skip(s[:i], start, space), i}), i+1
			}
			if s[i] == ')' {
				depth--
			}
			if depth == 0 {
				return cells, i + 1
			}
		}
	}
	return cells, len(s)
}

func afterSQLString(s string, i int) int {
	for has(s, i, '\'') {
		i = min(stringEnd(s, i+1, '\'')+1, len(s))
	}
	return i
}

// htmlRows reads the rows of the table in whose heading n stands.
func (sc *scanner) htmlRows(s string, n name) int {
	from := max(0, n.start-farthestStart)
	var columns []kind
	i, column := from+max(0, strings.LastIndex(s[from:n.start], "<tr")), 0
	for ; i < len(s) && (i < n.end || !strings.HasPrefix(s[i:], "</table")); i = index(s, i+1, '<') {
		text := s[i:index(s, i+1, '<')]
		tag, content, _ := strings.Cut(text, ">")
		tag, _, _ = strings.Cut(tag, " ")
		switch tag {
		case "<tr":
			column = 0
		case "<th":
			columns = append(columns[:min(column, len(columns))], sc.rules.kind(content))
			column++
		case "<td":
			if column < len(columns) && columns[column].secret() {
				sc.elementText(s, i+len(text)-len(content), columns[column])
			}
			column++
		}
	}
	return i
}

// columnsOf returns the kinds of the columns that a JSON value lists, by name
// or as objects with a name, or nil.
func (sc *scanner) columnsOf(json string) []kind {
	list := gjson.Parse(json)
	if list.IsObject() {
		list = firstMember(list, "columns", "fields", "rowType")
	}
	return sc.jsonColumns(list)
}

// firstMember returns the value of the first of the keys that an object has.
func firstMember(object gjson.Result, keys ...string) gjson.Result {
	for _, key := range keys {
		if value := object.Get(key); value.Exists() {
			return value
		}
	}
	return gjson.Result{}
}

func (sc *scanner) jsonColumns(list gjson.Result) (kinds []kind) {
	if !list.IsArray() {
		return nil
	}
	for _, column := range list.Array() {
		if column.IsObject() {
			column = firstMember(column, "name", "Name", "column_name", "label")
		}
		if column.Type != gjson.String || gradeOf(column.Str) >= random {
			return nil
		}
		kinds = append(kinds, sc.rules.kind(column.Str))
	}
	if !slices.ContainsFunc(kinds, kind.secret) {
		return nil
	}
	return kinds
}

// jsonRows reads the columns of secrets in a JSON array of arrays, from its row first on.
func (sc *scanner) jsonRows(s string, rows cell, columns []kind, first int) {
	for n, row := range gjson.Parse(s[rows.start:rows.end]).ForEach {
		values := row.Array()
		if n.Int() < int64(first) || len(values) != len(columns) {
			continue
		}
		for i, v := range row.ForEach {
			if k := columns[i.Int()]; k.secret() && v.Type != gjson.JSON {
				sc.value(s, rows.start+v.Index, place{kind: k, depth: 1})
			}
		}
	}
}
