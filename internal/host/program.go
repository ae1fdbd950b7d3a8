package host

// A Program says how to run the real host, unattended, against a scripted model.
type Program struct {
	// Install is the command that installs it.
	Install string
	// Start returns its arguments and its variables.
	Start func(Invocation) (args, env []string)

	// ReadResource is the host's own tool that takes a server and a URI.
	ReadResource string
	// JoinsResource marks one whose tool takes both as one URI, with a colon between.
	JoinsResource bool
	// Namespaces marks a host that gives its model each server's tools as one group.
	Namespaces bool
	// Approval, if set, returns the JSON that answers a question which the host
	// has posted to the ApprovalURL. It calls approve for the person's answer.
	Approval func(question []byte, approve func(tool, arguments string) bool) string

	// Refusal is in what the model is told of a call that needed an approval
	// which nobody could give, and Failure starts what it is told of an error.
	Refusal, Failure string
	// Denial starts or ends what it is told of a call that a rule on its arguments denies.
	Denial string
	// Undecidable are in what it is told of a call that only a person at the
	// terminal, or the vendor's own service, could let through.
	Undecidable []string
	// Cut is in what it is told in place of a result that is too long, where that reads like a failure.
	Cut string
	// Preamble starts what the host puts before each result, up to PreambleEnd.
	Preamble, PreambleEnd string
	// Wrapper is what it puts before and after each text of a result.
	Wrapper [2]string
}

// An Invocation is what a Program is started with.
type Invocation struct {
	// ModelURL is the scripted model's base, without /v1. It needs no key, and
	// APIKey is for a host that will not start without one.
	ModelURL, APIKey string
	ApprovalURL      string
	Prompt           string
	// Args are those that the host's staged files need.
	Args []string
}
