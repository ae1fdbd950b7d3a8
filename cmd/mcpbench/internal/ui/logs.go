package ui

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/cmd/mcpbench/internal/inspect"
	"github.com/mcpbench/mcpbench/internal/analysis/audit"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/ordered"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/internal/words"
	"github.com/mcpbench/mcpbench/recorder"
)

// logs are what the newest events of some sessions show.
type logs struct {
	Servers  []*serverLog `json:"servers"`
	Findings []finding    `json:"findings"`
	// Partial says that some events or lines are left out.
	Partial bool `json:"partial"`
}

// A serverLog is one connection, and what its server wrote to stderr.
type serverLog struct {
	Name    string    `json:"name"`
	Version string    `json:"version"`
	Address string    `json:"address"`
	Status  string    `json:"status"`
	Tone    string    `json:"tone"`
	Stderr  []logLine `json:"stderr"`
}

type logLine struct {
	Time float64 `json:"time_ms"`
	Text string  `json:"text"`
}

type finding struct {
	Time    float64 `json:"time_ms"`
	Side    string  `json:"side"`
	Server  string  `json:"server"`
	Message string  `json:"message"`
	Count   int     `json:"count"`
	Fault   string  `json:"fault"`
}

func findingsOf(s *recorder.Session, breaches []*audit.Breach) []finding {
	findings := make([]finding, len(breaches))
	for i, b := range breaches {
		findings[i] = finding{epochMillis(s.Started.Add(b.At)), b.By.String(), b.Server, words.Shorten(b.Message, longestLine), b.Count, b.Fault}
	}
	return findings
}

const longestLine = 2000

func readLogs(r *http.Request, store *recorder.Store) (*logs, error) {
	const mostEvents, mostBytes, mostServers, mostFindings = 30_000, 16 << 20, 60, 200
	sessions, more, err := newestSessions(r, store)
	if err != nil {
		return nil, err
	}
	l := &logs{Servers: []*serverLog{}, Findings: []finding{}, Partial: more}
	for _, session := range sessions {
		if err := r.Context().Err(); err != nil {
			return nil, err
		}
		from, err := store.Tail(session, mostEvents/len(sessions), mostBytes/int64(len(sessions)))
		if err == nil {
			err = l.add(store, session, from)
		}
		if unlessMissing(err) != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(l.Findings, func(a, b finding) int { return cmp.Compare(b.Time, a.Time) })
	l.Partial = l.Partial || len(l.Servers) > mostServers || len(l.Findings) > mostFindings
	l.Servers, _ = ordered.Head(l.Servers, mostServers)
	l.Findings, _ = ordered.Head(l.Findings, mostFindings)
	return l, nil
}

// add reads a session from the event numbered from.
func (l *logs) add(store *recorder.Store, session *recorder.Session, from int) error {
	const mostLines = 500
	conns, err := store.Connections(session.ID)
	if err != nil {
		return err
	}
	servers := map[int]*serverLog{}
	for _, c := range slices.Backward(conns) {
		servers[c.Number] = newServerLog(session, c)
		l.Servers = append(l.Servers, servers[c.Number])
	}
	for e, err := range store.Events(session.ID, from, session.Events) {
		if err != nil {
			return err
		}
		server := servers[e.Conn]
		if server == nil || e.Frame.Kind != wire.Stderr || e.Side&trace.ClientSide == 0 {
			continue
		}
		for line := range strings.Lines(string(e.Frame.Data)) {
			text := words.Shorten(strings.TrimRight(line, "\r\n"), longestLine)
			server.Stderr = append(server.Stderr, logLine{epochMillis(session.Started.Add(e.At)), text})
		}
		if extra := len(server.Stderr) - mostLines; extra > 0 {
			server.Stderr, l.Partial = server.Stderr[extra:], true
		}
	}
	breaches, err := inspect.Findings(store, session, from)
	l.Findings, l.Partial = append(l.Findings, findingsOf(session, breaches)...), l.Partial || from > 0
	return err
}

func newServerLog(session *recorder.Session, c *recorder.Connection) *serverLog {
	log := &serverLog{
		Name: cmp.Or(c.Name, session.Name), Version: c.Version, Address: addressOf(c),
		Status: "end not recorded", Tone: "faint", Stderr: []logLine{},
	}
	switch {
	case c.Exit != nil:
		log.Status = c.Exit.String()
		if c.Exit.Code != 0 && !slices.Contains([]string{"SIGINT", "SIGTERM", "SIGHUP"}, c.Exit.Signal) { // how hosts end a server
			log.Tone = "bad"
		}
	case session.Live:
		log.Status, log.Tone = "running", "good"
	}
	return log
}
