package recorder

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"

	"github.com/mcpbench/mcpbench/internal/project"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// sign returns proof that this user, on this machine, wrote a connection into
// the database at this path. The key never leaves the user's state folder, so
// whoever else makes or edits a store cannot forge the proof. It is empty if
// there is nothing to run or no key.
func (s *Store) sign(c *trace.Conn, info string) string {
	if len(c.Command) == 0 && c.URL == "" || s.key() == nil {
		return ""
	}
	mac := hmac.New(sha256.New, s.key())
	mac.Write([]byte(s.file + "\x00" + info))
	return hex.EncodeToString(mac.Sum(nil))
}

// userKey is nil if the user has no state folder. Recording then works, and
// nothing counts as the user's own.
func userKey() []byte {
	key, _ := project.Key("store.key")
	return key
}
