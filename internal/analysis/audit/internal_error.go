package audit

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// The SDKs report a bug and a refusal alike: Python's makes a tool error of any
// exception, and others give the code for an internal error to any that is thrown.
// Only the words differ, as those of a bug come from the language and not from the author.
type errorWords struct {
	// lead is what an SDK puts before an exception's own message.
	lead *regexp.Regexp
	// runtime matches a language's own errors anywhere, and bare those that count only with nothing around them.
	runtime, bare *regexp.Regexp
	// syntax matches the errors of text that was run as code, which is in order if a tool's definition matches runsCode.
	syntax, runsCode *regexp.Regexp
	// evaluates matches a tool whose job is to run a program, and so to report its errors.
	evaluates *regexp.Regexp
	// refusal matches the plain words for one, and reason any other that may give one.
	refusal, reason *regexp.Regexp
}

var wordsOfErrors = sync.OnceValue(func() errorWords {
	anyOf := func(patterns ...string) *regexp.Regexp { return regexp.MustCompile(strings.Join(patterns, "|")) }
	return errorWords{
		lead: anyOf(`^(MCP error -?\d+: |Error executing tool \S+(:\s*|$)|Error calling tool '[^']*'(:\s*|$)|An error occurred invoking '[^']*'[.:]\s*|Error: )+`),
		runtime: anyOf(
			`(?i:^internal (server )?error|unhandled (exception|error|rejection))`,
			// Python
			`Traceback \(most recent call last\)`, `\b(Attribute|Index|Key|ZeroDivision|UnboundLocal|Recursion|Overflow|Assertion|Unicode\w+)Error\b`,
			`'\w+' object (has no attribute|is not|does not support|cannot be interpreted)`, `object of type '\w+' has no len`, `Object of type \w+ is not JSON serializable`,
			`unsupported operand type`, `not supported between instances of`, `can only concatenate`, `indices must be integers`, `unhashable type`,
			`\b(list|tuple|string)( assignment)? index out of range`, `pop from empty`, `values to unpack`, `cannot unpack non-iterable`,
			`\(\) (missing \d+ required|got an unexpected keyword|takes \d+ positional|arg is an empty sequence|iterable argument is empty|argument must be)`,
			`cannot access local variable`, `referenced before assignment`, `maximum recursion depth`, `codec can't (en|de)code`, `changed size during iteration`,
			`int too (large|big) to convert`, `cannot fit 'int' into`, `can't (compare|subtract) offset-naive`, `No module named`,
			`can't multiply sequence by`, `bad operand type for`, `expected str instance`, `a bytes-like object is required`, `object \w+ can't be used in 'await'`,
			`argument of type '\w+' is not`, `(module|type object) '[\w.]+' has no attribute`, `cannot be called from a running event loop`,
			`Error binding parameter`, `Incorrect number of bindings`, `Output validation error`, `validation errors? for \w+Output\b`,
			// JavaScript
			`Cannot (read|set) propert(y|ies) .*(undefined|null)`, `Cannot destructure property`, `Cannot convert undefined or null`, `is not (a function|iterable|a constructor)\b`,
			`Maximum call stack size`, `Invalid (array|string) length`, `Invalid count value`, `Reduce of empty array`, `Converting circular structure`, `before initialization`,
			// Go, Rust, Java and .NET
			`runtime error: `, `\bpanic(:|ked at| recovered)`, `(NullPointer|IndexOutOfBounds|ClassCast|NullReference|Arithmetic)Exception`, `Object reference not set`,
		),
		bare: anyOf(
			`^$`, // an exception with no message
			// Python's KeyError is only the key, and decimal's errors are only their classes.
			`^('[^' ]*'|-?\d+(\.\d+)?|None|True|False|\([^()]*,[^()]*\)|<\w+\.\w+: .*>|(UUID|Decimal|\w+Path|datetime\.\w+)\(.*\)|\[<class '[\w.]+'>.*\])$`,
			`^(float |integer )?(floor )?(division|modulo)( or modulo)?( by zero)$`, `^math (domain|range) error$`, `^date value out of range$`,
			`^invalid literal for int\(\)`, `^could not convert string to float`, `^(substring not found|empty separator)$`, `^range\(\) arg 3 must not be zero$`,
			`^slice step cannot be zero$`, `^list\.(remove|index)\(x\)`, `^Invalid time value$`, `^(NOT NULL|CHECK) constraint failed`, `^datatype mismatch$`,
			`^day (is out of range for month|\d+ must be in range .* for month .*)$`, `^year -?\d+ is out of range$`, `^(month|hour|minute|second) must be in \d+\.\.\d+(, not \S+)?$`,
			`^cannot convert float (infinity|NaN) to integer$`, `^(integer division result|int) too large`, `^Exceeds the limit \(\d+ digits\)`, `^negative shift count$`,
			`^Sample larger than population`, `^Cannot choose from an empty sequence$`, `^empty range (for|in) randrange`, `^\w+ requires at least \w+ data points?$`,
			`^zip\(\) argument \d+ is (shorter|longer)`, `^(not all arguments converted during string formatting|not enough arguments for format string|incomplete format)$`,
			`^unsupported format (character|string)`, `^Single '[{}]' encountered in format string$`, `^Replacement index \d+ out of range`, `^(coroutine|generator) raised StopIteration$`,
			`^Cannot operate on a closed (database|cursor)`, `^I/O operation on closed file`, `^SQLite objects created in a thread`, `^cannot start a transaction within a transaction$`,
		),
		syntax: anyOf(
			`near ".*": syntax error`, `unrecognized token: `, `syntax error at or near`, `error in your SQL syntax`, `^no such (column|table)`, `^unterminated (quoted )?string`,
			`(missing \), unterminated subpattern|unterminated character set|nothing to repeat|bad (escape|character range) \S+|multiple repeat|unbalanced parenthesis) at position`, `^Invalid regular expression: /`,
			`^name '\w+' is not defined`, `^(ReferenceError: )?\w+ is not defined$`, `^TypeError\b`,
		),
		runsCode:  anyOf(`(?i)sql|regex|expression|script\b|python|\bcode\b|evaluat`),
		evaluates: anyOf(`(?i)\b(run|execute|evaluate)s? (\w+ ){0,3}(code|script|javascript|python|expression)\b`),
		reason:    anyOf(`(?i)\b(no|none|nothing|empty|first|yet|find|bad|malformed|unrecogni[sz]ed|expired|(log|sign)(ged|ed)? ?in|40[0-49])\b`),
		refusal: anyOf(`(?i)not found|no such|not exist|n't exist|unknown|invalid|not valid|must |required|missing|not allowed|not permitted|denied|forbidden|unauthori[sz]ed|` +
			`already|unsupported|not supported|too (long|short|large|many)|cannot be|can't be|expected|ENOENT`),
	}
})

// InternalError returns what a failed call says, if that tells of a bug in the
// server. It returns "" for any other call, such as one that the server refused.
func InternalError(call *trace.Call, tool trace.Tool) string {
	if call.Outcome != trace.ToolError && call.Outcome != trace.Error {
		return ""
	}
	if call.Result+call.Error == "" {
		if strings.HasPrefix(call.Reason, "HTTP 500") {
			return call.Reason
		}
		return ""
	}
	w := wordsOfErrors()
	whole := ErrorText(call)
	own := w.lead.ReplaceAllString(whole, "")
	calledInternal := gjson.Get(call.Error, "code").Int() == mcp.INTERNAL_ERROR
	given := func(text string) bool { return strings.Contains(call.Arguments(), wire.Quote(text)) }
	const noTable = "no such table: "
	switch {
	case !calledInternal && strings.Contains(call.Arguments(), `":"`) && w.evaluates.MatchString(tool.Get("description").Str):
		return ""
	case w.runtime.MatchString(own), whole != "" && w.bare.MatchString(own):
	case len(own) > 2 && strings.ContainsAny(own[:1], `'"`) && own[0] == own[len(own)-1] && given(own[1:len(own)-1]): // a KeyError for an argument
	case strings.HasPrefix(own, noTable) && given(own[len(noTable):]):
		return ""
	case w.syntax.MatchString(own):
		if w.runsCode.Match(tool.Definition) {
			return ""
		}
	case !calledInternal || w.refusal.MatchString(own):
		return ""
	}
	// The first line may be only a heading, as a traceback's is.
	for _, line := range slices.Backward(strings.Split(whole, "\n")[1:]) {
		if w.runtime.MatchString(line) {
			return call.Reason + " … " + strings.TrimSpace(line)
		}
	}
	return call.Reason
}

// GivesReason reports whether an error's words put it down to the input, or to what has yet to be done.
func GivesReason(text string) bool {
	w := wordsOfErrors()
	own := w.lead.ReplaceAllString(text, "")
	return w.refusal.MatchString(own) || w.reason.MatchString(own)
}

// ErrorText returns all that a failed call's error, or its first text, says.
func ErrorText(call *trace.Call) string {
	return strings.TrimSpace(cmp.Or(gjson.Get(call.Error, "message").Str, gjson.Get(call.Result, `content.#(type=="text").text`).Str))
}
