package audit

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// A shape says how a value differs from what the protocol's schema allows, as a
// path and the words after it, or returns "". A placeholder stands for any
// string or number.
type shape func(gjson.Result) string

// members gives the shapes of an object's members. A name that ends in ! is required.
type members map[string]shape

// resultShapes returns the shape of each method's result, in one of the two eras.
func resultShapes(modern bool) map[string]shape {
	role := oneOf("user", "assistant")
	annotations := object(members{"audience": listOf(role), "priority": between(0, 1), "lastModified": moment})
	icons := listOf(object(members{"src!": text, "mimeType": text, "sizes": listOf(text)}))
	described := members{"name!": text, "title": text, "description": text, "icons": icons, "_meta": anyObject}
	annotated := members{"annotations": annotations, "_meta": anyObject}
	resource := object(described, annotated, members{"uri!": text, "mimeType": text, "size": integer})
	media := object(annotated, members{"data!": base64, "mimeType!": text})
	block := byType(map[string]shape{
		"text": object(annotated, members{"text!": text}), "image": media, "audio": media,
		"resource_link": resource, "resource": object(annotated, members{"resource!": resourceContents}),
	})
	objectSchema := object(members{"type!": oneOf("object"), "properties": anyObject, "required": listOf(text)})

	result, cached, structured, output := members{"_meta": anyObject}, members{}, anyObject, objectSchema
	if modern {
		result["resultType!"] = text
		cached = members{"ttlMs!": between(0, math.Inf(1)), "cacheScope!": oneOf("private", "public")}
		structured, output = func(gjson.Result) string { return "" }, anyObject
	}
	page := func(key string, item shape) shape {
		return object(result, cached, members{key + "!": listOf(item), "nextCursor": text})
	}
	return map[string]shape{
		trace.CallTool:     object(result, members{"content!": listOf(block), "structuredContent": structured, "isError": boolean}),
		trace.ReadResource: object(result, cached, members{"contents!": listOf(resourceContents)}),
		trace.GetPrompt:    object(result, members{"description": text, "messages!": listOf(object(members{"role!": role, "content!": block}))}),
		trace.ListTools: page("tools", object(described, members{
			"inputSchema!": objectSchema, "outputSchema": output,
			"annotations": object(members{
				"title": text, "readOnlyHint": boolean, "destructiveHint": boolean, "idempotentHint": boolean, "openWorldHint": boolean,
			}),
		})),
		"prompts/list": page("prompts", object(described, members{
			"arguments": listOf(object(members{"name!": text, "description": text, "required": boolean})),
		})),
		"resources/list":           page("resources", resource),
		"resources/templates/list": page("resourceTemplates", object(described, annotated, members{"uriTemplate!": text, "mimeType": text})),
		"server/discover":          object(members{"supportedVersions!": listOf(text), "capabilities!": capabilities, "instructions": text}),
		"initialize": object(members{
			"protocolVersion!": text, "capabilities!": capabilities, "instructions": text,
			"serverInfo!": object(members{"name!": text, "version!": text}),
		}),
	}
}

var (
	text      = is("a string", func(v gjson.Result) bool { return v.Type == gjson.String })
	boolean   = is("true or false", gjson.Result.IsBool)
	anyObject = is("an object", gjson.Result.IsObject)
	number    = is("a number", func(v gjson.Result) bool { return v.Type == gjson.Number || redact.DigestOf(v.Str) != "" })
	integer   = is("an integer", func(v gjson.Result) bool { return number(v) == "" && v.Num == math.Trunc(v.Num) })
	base64    = is("base64", func(v gjson.Result) bool {
		return v.Type == gjson.String && (!strings.ContainsFunc(v.Str, outsideBase64) || redact.HasPlaceholder(v.Str))
	})
	moment = is("a date and time with its zone", func(v gjson.Result) bool {
		_, err := time.Parse(time.RFC3339, v.Str)
		return err == nil || redact.HasPlaceholder(v.Str)
	})

	changing     = object(members{"listChanged": boolean, "subscribe": boolean})
	capabilities = object(members{
		"tools": changing, "prompts": changing, "resources": changing, "logging": anyObject, "completions": anyObject, "experimental": anyObject,
	})
	errorShape = object(members{"code!": integer, "message!": text})
	located    = object(members{"uri!": text, "mimeType": text, "_meta": anyObject})

	// paramShapes are for what a server sends unasked.
	paramShapes = map[string]shape{
		"notifications/progress": object(members{"progress!": number, "total": number, "message": text}),
		"notifications/message": object(members{
			"level!": oneOf("debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"), "logger": text,
		}),
		"notifications/resources/updated": object(members{"uri!": text}),
		"elicitation/create":              object(members{"message!": text, "requestedSchema": anyObject}),
		"sampling/createMessage":          object(members{"messages!": listOf(anyObject), "maxTokens!": integer}),
	}
)

func outsideBase64(r rune) bool {
	return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune("+/= \t\r\n", r)
}

func resourceContents(v gjson.Result) string {
	switch problem := located(v); {
	case problem != "":
		return problem
	case text(v.Get("text")) != "" && base64(v.Get("blob")) != "":
		return " has neither a text nor a base64 blob"
	}
	return ""
}

func is(what string, fits func(gjson.Result) bool) shape {
	return func(v gjson.Result) string {
		switch {
		case fits(v):
			return ""
		case v.Raw == "null":
			return " is null, and must be " + what
		}
		return " must be " + what
	}
}

func oneOf(choices ...string) shape {
	return is(`"`+strings.Join(choices, `" or "`)+`"`, func(v gjson.Result) bool {
		return slices.Contains(choices, v.Str) || redact.HasPlaceholder(v.Str)
	})
}

func between(least, most float64) shape {
	return is(strings.TrimSuffix(fmt.Sprintf("a number from %g to %g", least, most), " to +Inf"), func(v gjson.Result) bool {
		return number(v) == "" && v.Num >= least && v.Num <= most
	})
}

func listOf(item shape) shape {
	list := is("a list", gjson.Result.IsArray)
	return func(v gjson.Result) (problem string) {
		if !v.IsArray() {
			return list(v)
		}
		v.ForEach(func(i, v gjson.Result) bool {
			if p := item(v); p != "" {
				problem = fmt.Sprintf("[%d]%s", i.Int(), p)
			}
			return problem == ""
		})
		return problem
	}
}

// object reads its value once, as a result may be megabytes. Other members are allowed.
func object(sets ...members) shape {
	shapes := members{}
	var required []string
	for _, set := range sets {
		for key, s := range set {
			name, needed := strings.CutSuffix(key, "!")
			shapes[name] = s
			if needed {
				required = append(required, name)
			}
		}
	}
	slices.Sort(required)
	return func(v gjson.Result) (problem string) {
		if !v.IsObject() {
			return anyObject(v)
		}
		missing := slices.Clone(required)
		v.ForEach(func(key, v gjson.Result) bool {
			missing = slices.DeleteFunc(missing, func(name string) bool { return name == key.Str })
			if s := shapes[key.Str]; s != nil {
				if p := s(v); p != "" {
					problem = "." + key.Str + p
				}
			}
			return problem == ""
		})
		if problem == "" && len(missing) > 0 {
			return " has no " + missing[0]
		}
		return problem
	}
}

func byType(shapes map[string]shape) shape {
	return func(v gjson.Result) string {
		if s := shapes[v.Get("type").Str]; s != nil {
			return s(v)
		}
		return " has no type of content that the protocol knows"
	}
}
