package gemini

import (
	"regexp"
	"regexp/syntax"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

var nestedQuantifier = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\([^)]*[*+?{].*\)[*+?{]`) })

// argumentTest returns the test of a call's arguments that a rule has, if any. It is not ok if Gemini CLI drops the rule.
func (r *reader) argumentTest(rule *doc.Node) (test func(arguments string) bool, ok bool) {
	const longest, largest = 2048, 2000
	written := rule.Get("argsPattern")
	pattern, authored := textOf(written), textOf(written)
	if prefixes := rule.Get("commandPrefix"); prefixes != nil {
		var choices []string
		for _, prefix := range itemsOf(prefixes) {
			choices = append(choices, regexp.QuoteMeta(strings.TrimSuffix(wire.Quote(prefix.Text), `"`)))
		}
		written, authored, pattern = prefixes, "", `\x00"command":(?:`+strings.Join(choices, "|")+`)(?:[\s"]|\\")`
	} else if command := rule.Get("commandRegex"); textOf(command) != "" {
		written, authored, pattern = command, command.Text, `\x00"command":"(?:`+command.Text+`)`
	}
	if pattern == "" {
		return nil, true
	}
	re, err := regexp.Compile(pattern)
	if err != nil || len(authored) > longest || nestedQuantifier().MatchString(authored) || programSize(pattern) > largest {
		r.Alert(diag.Warning, written.Pos.Errorf("Gemini CLI ignores this rule for its pattern").
			Hintf("it takes a short RE2 pattern, with no look-ahead and no repeat of a group that has one inside"))
		return nil, false
	}
	return func(arguments string) bool { return re.MatchString(matchedText(arguments)) }, true
}

// programSize takes a pattern that is valid.
func programSize(pattern string) int {
	parsed, _ := syntax.Parse(pattern, syntax.Perl)
	program, _ := syntax.Compile(parsed.Simplify())
	return len(program.Inst)
}

// matchedText returns arguments as a pattern meets them: canonical JSON, with a NUL on each side of each member.
func matchedText(arguments string) string {
	canonical := jsontext.Value(arguments)
	_ = canonical.Canonicalize() // what is invalid stays as it is
	var members []string
	for key, value := range gjson.ParseBytes(canonical).ForEach {
		members = append(members, "\x00"+key.Raw+":"+value.Raw+"\x00")
	}
	return "{" + strings.Join(members, ",") + "}"
}

// itemsOf takes one value for a list of it.
func itemsOf(n *doc.Node) []*doc.Node {
	if n.Kind == doc.List {
		return n.Items
	}
	return []*doc.Node{n}
}
