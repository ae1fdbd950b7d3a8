package diag

// The severities of a finding, from the gravest.
const (
	Error   = "error"
	Warning = "warning"
	Info    = "info"
)

// A Finding is something that the owner of a setup should know. It is about a
// place in a file, or about a Subject.
type Finding struct {
	Severity string `json:"severity"`
	// Kind classes the finding, in the words of the package that made it.
	Kind string `json:"kind,omitempty"`
	// Subject is a tool as mcp.<server>.<tool>, a server as mcp.<server>, or a pattern.
	Subject string `json:"subject,omitempty"`
	// Target is the host or model API that objects, if only some do.
	Target string `json:"target,omitempty"`
	// Pointer is a JSON pointer into the subject's definition.
	Pointer string `json:"pointer,omitempty"`
	Message string `json:"message"`
	Hint    string `json:"hint,omitempty"`
	Pos
	// Fatal marks a finding that voids the result, whatever its severity: the
	// configuration must not run, or the count must not pass a gate.
	Fatal bool `json:"-"`
}

// Finding returns the diagnostic as a finding of that severity.
func (d *Diagnostic) Finding(severity string) Finding {
	return Finding{Severity: severity, Message: d.Message, Hint: d.Hint, Pos: d.Pos}
}

// Diagnostic returns the finding's place, message and hint as an error.
func (f Finding) Diagnostic() *Diagnostic {
	return &Diagnostic{Pos: f.Pos, Message: f.Message, Hint: f.Hint}
}

// String gives in one line what the finding is about, and its message.
func (f Finding) String() string {
	switch {
	case f.Pointer != "":
		return f.Subject + " at " + f.Pointer + ": " + f.Message
	case f.Subject != "":
		return f.Subject + ": " + f.Message
	case f.File != "":
		return f.Pos.String() + ": " + f.Message
	}
	return f.Message
}
