package recorder

import (
	"context"
	"database/sql"
	"encoding/binary"
	"errors"
	"fmt"
)

type byteRange struct{ start, size int64 }

// unneededRanges returns most of each page that is free, or holds only the payload
// of a doomed session. Such a page starts with a link, so its first block must stay.
func unneededRanges(conn *sql.Conn, doomed []*Session) ([]byteRange, error) {
	const block = 4096
	var size int64
	if err := conn.QueryRowContext(context.Background(), `PRAGMA old.page_size`).Scan(&size); err != nil || size <= block {
		return nil, err
	}
	free, freeErr := freePages(conn)
	payloads, err := payloadPages(conn, doomed)
	var ranges []byteRange
	for _, page := range append(free, payloads...) {
		ranges = append(ranges, byteRange{(page-1)*size + block, size - block})
	}
	return ranges, errors.Join(freeErr, err)
}

// freePages returns the leaves of the free list, as sqlite.org/fileformat.html describes it.
func freePages(conn *sql.Conn) (pages []int64, err error) {
	var data []byte
	read := func(page int64) error {
		return conn.QueryRowContext(context.Background(), `SELECT data FROM sqlite_dbpage('old') WHERE pgno = ?`, page).Scan(&data)
	}
	word := func(i int64) int64 { return int64(binary.BigEndian.Uint32(data[4*i:])) }
	if err := read(1); err != nil {
		return nil, err
	}
	for trunk, left := word(8), word(9); trunk != 0; trunk = word(0) {
		if err := read(trunk); err != nil {
			return nil, err
		}
		left -= word(1) + 1
		if left < 0 || word(1)+2 > int64(len(data)/4) {
			return nil, errors.New("the list of free pages is damaged")
		}
		for i := range word(1) {
			pages = append(pages, word(2+i))
		}
	}
	return pages, nil
}

// payloadPages returns the overflow pages of the doomed sessions' chunks. In dbstat,
// the path of one is that of its leaf, then its row's place in the leaf: /01c/002+000000.
func payloadPages(conn *sql.Conn, doomed []*Session) (pages []int64, err error) {
	rows, err := conn.QueryContext(context.Background(), fmt.Sprintf(`WITH
		page AS MATERIALIZED (SELECT path, pageno, pagetype, ncell FROM dbstat('old') WHERE name = 'chunk'),
		leaf AS (SELECT path, ncell, sum(ncell) OVER (ORDER BY path) - ncell AS earlier FROM page WHERE pagetype = 'leaf'),
		place AS (SELECT session, row_number() OVER (ORDER BY rowid) - 1 AS n FROM old.chunk),
		cell(path, n, i, ncell) AS (SELECT path, earlier, 0, ncell FROM leaf UNION ALL SELECT path, n + 1, i + 1, ncell FROM cell WHERE i + 1 < ncell)
		SELECT pageno FROM page WHERE pagetype = 'overflow' AND substr(path, 1, instr(path, '+') - 1) IN
			(SELECT path || format('%%03x', i) FROM cell WHERE n IN (SELECT n FROM place WHERE session IN %s))`, idsOf(doomed)))
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var page int64
		if err := rows.Scan(&page); err != nil {
			return nil, err
		}
		pages = append(pages, page)
	}
	return pages, rows.Err()
}
