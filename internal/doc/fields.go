package doc

import (
	"reflect"
	"strings"
	"sync"
)

// A Field is a key of a struct, as declared by its tags:
//
//	`key:"name,required" enum:"a,b" help:"One sentence for editors and hints."`
//
// The fields of an embedded struct count as the outer struct's.
type Field struct {
	reflect.StructField
	Key      string
	Required bool
	Enum     []string
	Help     string
}

var fieldCache sync.Map // reflect.Type to []Field

// Fields returns the keys of a struct type.
func Fields(t reflect.Type) []Field {
	if cached, ok := fieldCache.Load(t); ok {
		return cached.([]Field)
	}
	var fields []Field
	for _, sf := range reflect.VisibleFields(t) {
		tag, ok := sf.Tag.Lookup("key")
		if !ok {
			continue
		}
		f := Field{StructField: sf, Help: sf.Tag.Get("help")}
		f.Key, f.Required = strings.CutSuffix(tag, ",required")
		if enum := sf.Tag.Get("enum"); enum != "" {
			f.Enum = strings.Split(enum, ",")
		}
		fields = append(fields, f)
	}
	fieldCache.Store(t, fields)
	return fields
}

// Keys returns the keys of the struct that v points to.
func Keys(v any) []string { return fieldKeys(Fields(reflect.TypeOf(v).Elem())) }

func fieldKeys(fields []Field) []string {
	names := make([]string, len(fields))
	for i, f := range fields {
		names[i] = f.Key
	}
	return names
}
