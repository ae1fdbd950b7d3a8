package doc

import (
	"cmp"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mcpbench/mcpbench/internal/diag"
)

// An Unmarshaler decodes itself from a node.
type Unmarshaler interface{ UnmarshalNode(*Node) error }

// Decode stores n in the value that v points to, and reports every mistake as
// a diagnostic. Beside Go's plain types it knows time.Duration,
// json.RawMessage, *Node and any Unmarshaler. A lone value stands for a list
// of one, and a list given as empty is not nil.
//
// A struct takes the keys that its Fields name, and no others. Its own
// position goes in a field "Pos diag.Pos", if it has one.
func Decode(n *Node, v any) error { return decode(n, reflect.ValueOf(v).Elem()) }

// DecodeKnown is Decode for a struct that takes only some keys of a mapping,
// which may be nil. It passes over the other keys, and those set to null.
func DecodeKnown(n *Node, v any) error {
	if n == nil {
		return nil
	}
	keys := Keys(v)
	known := *n
	known.Members = slices.DeleteFunc(slices.Clone(n.Members), func(m Member) bool {
		return m.Value.Kind == Null || !slices.Contains(keys, m.Key)
	})
	return Decode(&known, v)
}

// RequireText refuses what Decode accepts and a program with typed fields does
// not: a number for text, or a lone value for a list. Each key in kinds must
// have that kind of value, and a list or a mapping must hold only text.
func RequireText(n *Node, kinds map[string]Kind) *diag.Diagnostic {
	for _, m := range n.Members {
		want, ok := kinds[m.Key]
		if !ok {
			continue
		}
		if m.Value.Kind != want {
			return m.Value.Pos.Errorf("%s must be %s, not %s", m.Key, want, m.Value.Kind)
		}
		values := slices.Clone(m.Value.Items)
		for _, inner := range m.Value.Members {
			values = append(values, inner.Value)
		}
		for _, value := range values {
			if value.Kind != String {
				return value.Pos.Errorf("%s must hold text, not %s", m.Key, value.Kind).Hintf("put the value in quotes")
			}
		}
	}
	return nil
}

func decode(n *Node, v reflect.Value) error {
	switch p := v.Addr().Interface().(type) {
	case Unmarshaler:
		return p.UnmarshalNode(n)
	case **Node:
		*p = n
		return nil
	case *json.RawMessage:
		*p = n.JSON()
		return nil
	case *time.Duration:
		return decodeDuration(n, p)
	}
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return decode(n, v.Elem())
	case reflect.Struct:
		return decodeStruct(n, v)
	case reflect.Slice:
		items := n.Items
		if n.Kind != List && n.Kind != Null {
			items = []*Node{n}
		}
		v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
		var errs []error
		for i, item := range items {
			errs = append(errs, decode(item, v.Index(i)))
		}
		return errors.Join(errs...)
	default:
		return decodeScalar(n, v)
	}
}

func decodeScalar(n *Node, v reflect.Value) error {
	switch v.Kind() {
	case reflect.String:
		if n.Kind == Null || n.Kind > String {
			return mismatch(n, String.String())
		}
		v.SetString(cmp.Or(n.Written, n.Text))
	case reflect.Bool:
		word := strings.ToLower(n.Text)
		if n.Kind != Bool && !slices.Contains([]string{"yes", "no", "on", "off"}, word) {
			return mismatch(n, Bool.String())
		}
		v.SetBool(word == "true" || word == "yes" || word == "on")
	case reflect.Int, reflect.Int64:
		i, err := strconv.ParseInt(n.Text, 10, 64)
		if err != nil {
			return mismatch(n, "a whole number")
		}
		v.SetInt(i)
	case reflect.Float64:
		f, err := strconv.ParseFloat(n.Text, 64)
		if err != nil || n.Kind != Number {
			return mismatch(n, Number.String())
		}
		v.SetFloat(f)
	default:
		panic("doc: cannot decode into " + v.Type().String())
	}
	return nil
}

func decodeDuration(n *Node, d *time.Duration) error {
	var err error
	*d, err = time.ParseDuration(strings.ToLower(strings.ReplaceAll(n.Text, " ", "")))
	if err != nil || *d < 0 {
		return mismatch(n, "a duration").Hintf("give a number and its unit, such as 250ms, 30s or 5m")
	}
	return nil
}

func decodeStruct(n *Node, v reflect.Value) error {
	if n.Kind != Object && n.Kind != Null {
		return mismatch(n, Object.String())
	}
	shape := shapeOf(v.Type())
	if shape.pos != nil {
		*v.FieldByIndex(shape.pos).Addr().Interface().(*diag.Pos) = n.Pos
	}
	fields := shape.fields
	var errs []error
	unknown := false
	for _, m := range n.Members {
		i := slices.Index(shape.keys, m.Key)
		if i < 0 {
			unknown = true
			errs = append(errs, m.Pos.Errorf("unknown key %q", m.Key).Suggest(m.Key, shape.keys))
		} else if err := checkEnum(m, fields[i].Enum); err != nil {
			errs = append(errs, err)
		} else {
			errs = append(errs, decode(m.Value, v.FieldByIndex(fields[i].Index)))
		}
	}
	for i := range fields {
		// An unknown key is most likely the missing one, misspelt.
		if f := &fields[i]; f.Required && !unknown && n.Get(f.Key) == nil {
			errs = append(errs, n.Pos.Errorf("the key %q is missing", f.Key).Hintf("%s", f.Help))
		}
	}
	return errors.Join(errs...)
}

func checkEnum(m Member, enum []string) error {
	if enum == nil || slices.Contains(enum, m.Value.Text) {
		return nil
	}
	return m.Value.Pos.Errorf("%s cannot be %s", m.Key, describe(m.Value)).Suggest(m.Value.Text, enum)
}

func mismatch(n *Node, want string) *diag.Diagnostic {
	return n.Pos.Errorf("expected %s, found %s", want, describe(n))
}

func describe(n *Node) string {
	switch n.Kind {
	case String:
		if len(n.Text) > 60 { // it may be the whole of some other file
			return "a long text"
		}
		return strconv.Quote(n.Text)
	case Number, Bool:
		return n.Text
	default:
		return n.Kind.String()
	}
}
