package recorder

import (
	"crypto/hmac"
	"database/sql"
	"encoding/json"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// A Connection is one connection of a stored session.
type Connection struct {
	trace.Conn
	Number int
	// Name is the configured name of the server, or else the one it reported.
	Name, Version string
	// Exit is nil if the connection has not ended, or its end was not recorded.
	Exit *wire.Exit
	// Own reports that this user, on this machine, recorded this very command
	// or URL into the database at this path. Run or contact no other unasked.
	Own bool
}

// Connections returns a session's connections, in order.
func (s *Store) Connections(session int64) ([]*Connection, error) {
	var conns []*Connection
	err := s.query(func(rows *sql.Rows) error {
		var c Connection
		var info, exit, signature []byte
		if err := rows.Scan(&c.Number, &c.Name, &c.Version, &info, &exit, &signature); err != nil {
			return err
		}
		if json.Unmarshal(info, &c.Conn) != nil || len(exit) > 0 && json.Unmarshal(exit, &c.Exit) != nil {
			return errDamaged
		}
		c.Own = len(signature) > 0 && hmac.Equal(signature, []byte(s.sign(&c.Conn, string(info))))
		conns = append(conns, &c)
		return nil
	}, `SELECT conn, server, version, info, exit, seal FROM connection WHERE session = ? ORDER BY conn`, session)
	return conns, err
}
