package drive

import (
	"io"
	"net/http"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

const approvalPath = "/approve"

// serveApproval answers a host that puts its questions to the script.
func (s *HostSession) serveApproval(w http.ResponseWriter, r *http.Request) {
	answer := s.driver.program.Approval
	if answer == nil {
		http.NotFound(w, r)
		return
	}
	question, _ := io.ReadAll(http.MaxBytesReader(w, r.Body, wire.MaxMessage)) // half a question matches no call, and is denied
	w.Header().Set("Content-Type", "application/json")
	_, _ = io.WriteString(w, answer(question, s.approve)) // a host that has gone needs no answer
}
