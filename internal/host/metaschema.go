package host

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
)

// metaschema is built into the library, so nothing is fetched.
var metaschema = sync.OnceValue(func() *jsonschema.Schema {
	return jsonschema.NewCompiler().MustCompile("https://json-schema.org/draft/2020-12/schema")
})

// InvalidPlaces returns a pointer to each place at which a schema breaks JSON
// Schema 2020-12. It does not judge one that is far deeper than any real schema.
func InvalidPlaces(schema string) (pointers []string) {
	const deepest = 200
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(schema))
	if err == nil && !deeperThan(value, deepest) {
		err = metaschema().Validate(value)
	}
	var collect func(e *jsonschema.ValidationError)
	collect = func(e *jsonschema.ValidationError) {
		for _, cause := range e.Causes {
			collect(cause)
		}
		// Formats are only notes in 2020-12, and Go lacks some of what a pattern may use.
		if _, ofFormat := e.ErrorKind.(*kind.Format); len(e.Causes) > 0 || ofFormat {
			return
		}
		var pointer strings.Builder
		for _, token := range e.InstanceLocation {
			pointer.WriteString("/" + PointerToken(token))
		}
		pointers = append(pointers, pointer.String())
	}
	if failure, ok := errors.AsType[*jsonschema.ValidationError](err); ok {
		collect(failure)
	}
	slices.Sort(pointers)
	return slices.Compact(pointers)
}

func deeperThan(value any, levels int) bool {
	inner, _ := value.([]any)
	if members, ok := value.(map[string]any); ok {
		inner = slices.Collect(maps.Values(members))
	}
	return levels < 0 || slices.ContainsFunc(inner, func(v any) bool { return deeperThan(v, levels-1) })
}

// PointerToken escapes a key for a JSON pointer.
func PointerToken(key string) string {
	return strings.ReplaceAll(strings.ReplaceAll(key, "~", "~0"), "/", "~1")
}

// IsParameterName reports whether Anthropic's API takes a name for a tool's parameter.
func IsParameterName(name string) bool {
	const longest = 64
	return name != "" && len(name) <= longest && !strings.ContainsFunc(name, func(r rune) bool { return !IsNameRune(r) && r != '.' })
}
