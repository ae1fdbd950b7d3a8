package doc

import (
	"reflect"
	"slices"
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

// A structShape is what decoding needs to know of a struct type.
type structShape struct {
	fields []Field
	keys   []string
	// pos is the index of the field Pos, or nil.
	pos []int
}

var shapes sync.Map // reflect.Type to *structShape

func shapeOf(t reflect.Type) *structShape {
	if cached, ok := shapes.Load(t); ok {
		return cached.(*structShape)
	}
	pos, _ := t.FieldByName("Pos")
	shape := &structShape{pos: pos.Index}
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
		shape.fields, shape.keys = append(shape.fields, f), append(shape.keys, f.Key)
	}
	shapes.Store(t, shape)
	return shape
}

// Fields returns the keys of a struct type.
func Fields(t reflect.Type) []Field { return shapeOf(t).fields }

// Keys returns the keys of the struct that v points to.
func Keys(v any) []string { return slices.Clone(shapeOf(reflect.TypeOf(v).Elem()).keys) }
