package neocode

import (
	"strings"
	"time"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
)

// entryFields are the keys of a server.
type entryFields struct {
	Pos     diag.Pos
	ID      config.Text  `key:"id"`
	Enabled doc.At[bool] `key:"enabled"`
	Source  config.Text  `key:"source"`
	Version config.Text  `key:"version"`
	Stdio   struct {
		Command        config.Text   `key:"command"`
		Args           []config.Text `key:"args"`
		Workdir        config.Text   `key:"workdir"`
		StartTimeout   doc.At[int]   `key:"start_timeout_sec"`
		CallTimeout    doc.At[int]   `key:"call_timeout_sec"`
		RestartBackoff doc.At[int]   `key:"restart_backoff_sec"`
	} `key:"stdio"`
	Env []struct {
		Pos      diag.Pos
		Name     string      `key:"name"`
		Value    config.Text `key:"value"`
		ValueEnv config.Text `key:"value_env"`
	} `key:"env"`
}

func (in *entryFields) add(r *config.Reader, scope config.Scope) {
	e := r.NewEntry(normalise(in.ID.V), in.Pos, scope)
	if e.Name == "" {
		r.Reject(in.Pos.Errorf("a server needs an id"))
	} else if first := r.Entry(e.Name); first != nil {
		r.Reject(in.ID.Pos.Errorf("the id %q is used twice", e.Name).Hintf("the first is at %s; case does not count", first.Pos))
	}
	in.fill(r, e)
	r.Add(e)
}

func (in *entryFields) fill(r *config.Reader, e *config.ServerEntry) {
	if source := normalise(in.Source.V); source != "" && source != config.Stdio {
		r.Reject(in.Source.Pos.Errorf("the source %q is not supported", in.Source.V).Hintf("NeoCode starts only stdio servers"))
	}
	e.Version = in.Version
	e.Command, e.Args, e.Workdir = trimmed(in.Stdio.Command), in.Stdio.Args, trimmed(in.Stdio.Workdir)
	e.StartTimeout = config.Duration(in.Stdio.StartTimeout, time.Second)
	e.CallTimeout = config.Duration(in.Stdio.CallTimeout, time.Second)
	e.RestartBackoff = config.Duration(in.Stdio.RestartBackoff, time.Second)

	var bad []*diag.Diagnostic
	if e.Command.V == "" {
		bad = append(bad, in.Pos.Errorf("the server %q has no stdio.command", e.Name))
	}
	for _, item := range in.Env {
		name, value, from := strings.TrimSpace(item.Name), trimmed(item.Value), trimmed(item.ValueEnv)
		switch {
		case name == "":
			bad = append(bad, item.Pos.Errorf("an item of env needs a name"))
		case (value.V == "") == (from.V == ""):
			bad = append(bad, item.Pos.Errorf("%s needs exactly one of value and value_env", name))
		case from.V != "":
			e.Env = append(e.Env, config.Variable{Name: name, Value: config.Text{Pos: from.Pos}, From: from.V})
		default:
			e.Env = append(e.Env, config.Variable{Name: name, Value: value})
		}
	}
	switch {
	case in.Enabled.V:
		r.Reject(bad...)
		in.noteDifferences(r, e)
	case in.Enabled.Set():
		e.Disable(in.Enabled.Pos, "enabled is false")
	default:
		e.Disable(in.Pos, "enabled is not set")
		r.Alert(diag.Warning, in.Pos.Errorf("NeoCode skips the server %q, as it does not say enabled: true", e.Name))
	}
	if len(bad) > 0 {
		e.Refusal = bad[0]
	}
}

// noteDifferences says where NeoCode itself does otherwise than mcpbench.
func (in *entryFields) noteDifferences(r *config.Reader, e *config.ServerEntry) {
	if in.Stdio.StartTimeout.Set() {
		r.Note(diag.Info, in.Stdio.StartTimeout.Pos.
			Errorf("NeoCode itself applies start_timeout_sec only to spawning the process; mcpbench applies it to the whole start"))
	}
	if strings.Contains(e.Name, ".") {
		r.Note(diag.Warning, in.ID.Pos.Errorf("NeoCode itself lists the tools of an id with a dot, but cannot call them"))
	}
}

func trimmed(t config.Text) config.Text { return config.Text{V: strings.TrimSpace(t.V), Pos: t.Pos} }
