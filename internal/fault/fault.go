// Package fault injects failures between a client and any server: live,
// replayed or fake. Each fault has a file of its own.
package fault

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/policy"
)

// A Rule says what goes wrong, and when. It fires whenever all
// the selectors that are set agree.
type Rule struct {
	Pos diag.Pos

	Server      string        `key:"server" help:"The server to break."`
	Tool        string        `key:"tool" help:"Only calls of this tool, as its server names it. It may be a glob."`
	Call        int           `key:"call" help:"Only the nth such call, counted from 1 and across restarts."`
	Start       int           `key:"start" help:"Only the nth start of the server, counted from 1."`
	From        time.Duration `key:"from" help:"Only from this long into the run."`
	Until       time.Duration `key:"until" help:"Only until this long into the run."`
	Probability float64       `key:"probability" help:"Only this share of the time, from 0 to 1, drawn from the seed."`

	Do      string        `key:"do,required" help:"Name the fault, such as crash, hang, delay or start_fail."`
	For     time.Duration `key:"for" help:"How long the fault lasts."`
	Jitter  time.Duration `key:"jitter" help:"Up to this much longer, drawn from the seed."`
	Code    int           `key:"code" help:"The error code or HTTP status."`
	Message string        `key:"message" help:"The text that the fault sends."`
	Size    int           `key:"size" help:"A size in bytes."`
}

// A kind is one fault. Each has a file of its own and a line in kinds.
type kind struct {
	name string
	on   trigger
	// transports lists where the fault fits, if not everywhere.
	transports []string
	// keys are the settings that the fault takes. It needs "for" if ready has one.
	keys []string
	// ready holds the settings of a rule that is fit for a sweep.
	ready Rule
	// check, if set, returns what is wrong with the settings.
	check func(Rule) string
	// inject does the harm. Unless it calls pass, the server sees nothing.
	inject func(*hit)
}

var kinds = []*kind{
	&startFail,
	&startHang,
	&startSlow,
	&delay,
	&hang,
	&protocolError,
	&toolError,
	&crash,
	&crashAfter,
	&lostReply,
	&strayStdout,
	&truncate,
	&malformed,
	&wrongID,
	&duplicate,
	&oversize,
	&drip,
	&stderrFlood,
	&listChanged,
	&endlessPages,
	&ignoreShutdown,
	&http401,
	&http429,
	&http500,
	&sessionExpired,
	&dropStream,
}

// A trigger is the moment at which a fault can fire.
type trigger uint8

const (
	onCall     trigger = iota // a tool call, resource read or prompt request
	onToolCall                // a tool call alone
	onList                    // the first page of tools/list
	onStart
	onClose
)

var (
	stdioOnly = []string{"stdio"}
	httpOnly  = []string{"http"}
	anyHTTP   = []string{"http", "sse"}
)

func kindNamed(name string) *kind {
	if i := slices.IndexFunc(kinds, func(k *kind) bool { return k.name == name }); i >= 0 {
		return kinds[i]
	}
	return nil
}

func (k *kind) fits(transport string) bool {
	return k.transports == nil || slices.Contains(k.transports, transport)
}

func (k *kind) allKeys() []string {
	keys := []string{"server", "do", "from", "until", "probability"}
	switch k.on {
	case onCall, onToolCall:
		keys = append(keys, "tool", "call")
	case onStart:
		keys = append(keys, "start")
	}
	return append(keys, k.keys...)
}

// RulesFor returns a rule, with no server, for each fault that fits a
// transport: "stdio", "http" or "sse". A fault on calls hits only the first.
func RulesFor(transport string) []Rule {
	var rules []Rule
	for _, k := range kinds {
		if k.fits(transport) {
			rule := k.ready
			rule.Do = k.name
			if k.on == onCall || k.on == onToolCall {
				rule.Call = 1
			}
			rules = append(rules, rule)
		}
	}
	return rules
}

// UnmarshalNode implements doc.Unmarshaler. It refuses whatever is wrong with
// the rule on every transport.
func (f *Rule) UnmarshalNode(n *doc.Node) error {
	type plain Rule
	if err := doc.Decode(n, (*plain)(f)); err != nil {
		return err
	}
	// Zero stands for a key that was not given, and would select everything.
	given := f.given()
	for _, m := range n.Members {
		set := slices.ContainsFunc(given, func(s setting) bool { return s.key == m.Key })
		if !set && slices.Contains([]string{"tool", "call", "start", "until", "probability", "size"}, m.Key) {
			return m.Value.Pos.Errorf("%s cannot be %q", m.Key, m.Value.Text).Hintf("give it a value above zero, or leave it out")
		}
	}
	return f.validate()
}

// Check reports a rule that is invalid, or does not fit the transport.
func (f Rule) Check(transport string) error {
	if err := f.validate(); err != nil {
		return err
	}
	if k := kindNamed(f.Do); !k.fits(transport) {
		return f.Pos.Errorf("the fault %s does not fit a server that speaks %s", f.Do, transport).
			Hintf("it needs %s", strings.Join(k.transports, " or "))
	}
	return nil
}

// maxSize keeps a message that a fault has grown within wire.MaxMessage.
const maxSize = wire.MaxMessage / 2

func (f Rule) validate() error {
	k := kindNamed(f.Do)
	if k == nil {
		names := make([]string, len(kinds))
		for i, k := range kinds {
			names[i] = k.name
		}
		return f.Pos.Errorf("unknown fault %q", f.Do).Hintf("use one of: %s", strings.Join(names, ", ")).Suggest(f.Do, names)
	}
	var errs []error
	refuse := func(wrong bool, message, hint string) {
		if wrong {
			errs = append(errs, f.Pos.Errorf("%s", message).Hintf("%s", hint))
		}
	}
	keys := k.allKeys()
	for _, s := range f.given() {
		refuse(!slices.Contains(keys, s.key), fmt.Sprintf("the key %q does not fit the fault %s", s.key, f.Do), "it takes "+strings.Join(keys, ", "))
	}
	refuse(k.ready.For > 0 && f.For <= 0, "the fault "+f.Do+` needs the key "for"`, "say how long it lasts, such as for: 2s")
	refuse(f.Call < 0 || f.Start < 0, "a count cannot be negative", "the first is 1")
	refuse(!(f.Probability >= 0 && f.Probability <= 1), "probability must be between 0 and 1", "one time in ten is 0.1")
	refuse(f.Until > 0 && f.Until <= f.From, "the window is empty", "until must be later than from")
	refuse(f.Size < 0 || f.Size > maxSize, "size is out of range", fmt.Sprintf("give 1 to %d bytes", maxSize))
	refuse(f.Server != "" && strings.HasPrefix(f.Tool, "mcp."+f.Server+"."), "tool is the server's own name for it",
		"write tool: "+strings.TrimPrefix(f.Tool, "mcp."+f.Server+"."))
	if k.check != nil {
		problem := k.check(f)
		refuse(problem != "", problem, "")
	}
	_, err := f.toolPattern()
	refuse(err != nil, fmt.Sprintf("the tool %q is not a name or a glob", f.Tool), "name one tool, or several with * and ?")
	return errors.Join(errs...)
}

// patternServer stands for the server in a pattern that selects by tool alone.
const patternServer = "server"

func (f Rule) toolPattern() (policy.Pattern, error) {
	if !strings.ContainsAny(f.Tool, `*?[`) {
		return policy.Exact(f.Pos, patternServer, f.Tool), nil
	}
	return policy.ParsePattern("mcp." + patternServer + "." + f.Tool)
}

type setting struct {
	key   string
	value any
}

// given returns the keys that are set, in the order of the fields.
func (f Rule) given() []setting {
	var settings []setting
	v := reflect.ValueOf(f)
	for _, field := range doc.Fields(v.Type()) {
		if value := v.FieldByIndex(field.Index); !value.IsZero() {
			settings = append(settings, setting{field.Key, value.Interface()})
		}
	}
	return settings
}

// String returns the rule as flow YAML, which reads back as the same rule.
func (f Rule) String() string {
	var members []string
	for _, s := range f.given() {
		text := fmt.Sprint(s.value)
		if _, isText := s.value.(string); isText && !isBare(text) {
			text = wire.Quote(text)
		}
		members = append(members, s.key+": "+text)
	}
	return "{" + strings.Join(members, ", ") + "}"
}

// isBare reports whether YAML reads text, unquoted, as that text.
func isBare(text string) bool {
	const letters = "abcdefghijklmnopqrstuvwxyz"
	return strings.IndexByte(letters, text[0]) >= 0 && strings.Trim(text, letters+"0123456789_-") == "" &&
		!slices.Contains([]string{"null", "true", "false"}, text)
}
