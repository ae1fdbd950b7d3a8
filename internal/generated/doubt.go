package generated

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/trace"
)

// Things of different kinds are numbered apart, so issue 12 and user 12 may both
// exist. A call that sends 12 is in doubt unless something shows which it means.

// mayNameAnother reports whether an argument with the label, which holds a value, may be the id of another kind of thing.
func (s *session) mayNameAnother(v *Value, l label) bool {
	const unmistakable = 10 // digits, which nothing has been counted up to
	switch {
	case v.thing == "" || !only(v.text, digits) || len(v.text) >= unmistakable || l.noun == v.thing:
		return false
	case l.noun != "":
		return true // unless it is a second word for the thing, as assignee is for user
	case s.tool.mentions(v.thing):
		return false
	case s.isAboutItsSubject():
		return true
	}
	// Such a tool as add_comment or set_status may be for anything that the server has, unless it says.
	others := slices.DeleteFunc(s.kindsOfThing(), func(kind string) bool { return kind == v.thing })
	var says name
	if i := slices.IndexFunc(s.call.Tools, func(t trace.Tool) bool { return t.Name == s.call.Target }); i >= 0 {
		says = nameOf(s.call.Tools[i].Get("description").Str + " " + s.call.Tools[i].Get("inputSchema.properties.id.description").Str)
	}
	if says.mentions(v.thing) {
		return slices.ContainsFunc(others, func(kind string) bool { return kind != s.tool.subject() && says.mentions(kind) })
	}
	return len(others) > 0 || s.call.Tools == nil
}

// isAboutItsSubject reports whether a bare id is that of what the tool is named for, as in get_user but not in add_comment.
func (s *session) isAboutItsSubject() bool {
	subject := s.tool.subject()
	return subject != "" && !among(attributeWords, subject) && (len(s.tool) != 2 || !s.tool.has(makingVerbs+" mark"))
}

// kindsOfThing returns what the server's tools look up, make or delete.
func (s *session) kindsOfThing() (kinds []string) {
	for _, tool := range s.call.Tools {
		if n := nameOf(tool.Name); n.has("get list find search create new delete remove") && n.subject() != "" && !among(attributeWords, n.subject()) {
			kinds = append(kinds, n.subject())
		}
	}
	return kinds
}

// answerIsAbout reports whether an answer shows that its call meant a counter's
// thing: it names that thing by the number, or repeats a text that it was made with.
func (s *session) answerIsAbout(v *Value, answer gjson.Result) (about bool) {
	var madeWith []string
	request := Request(s.call.Call)
	for _, argument := range gjson.Parse(Request(s.calls[v.Call].Call)).ForEach {
		if len(argument.Str) >= shortestHandle && !strings.Contains(request, argument.Raw) {
			madeWith = append(madeWith, argument.Str)
		}
	}
	rewrite(answer, place{}, func(at place, leaf gjson.Result) string {
		text := leaf.String()
		i := strings.Index(text, v.text)
		about = about || !at.isKey && (i >= 0 && s.labelOf(at, text, i, i+len(v.text)).thing(nil) == v.thing ||
			slices.ContainsFunc(madeWith, func(made string) bool {
				return text == made || strings.Contains(made, " ") && strings.Contains(text, made)
			}))
		return leaf.Raw
	})
	return about
}
