package inputs

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/trace"
)

// withProperties compiles a schema that requires each of some properties.
func withProperties(t *testing.T, properties, rest string) *Schema {
	t.Helper()
	var named map[string]any
	require.NoError(t, json.Unmarshal([]byte(properties), &named))
	required := []string{}
	for name := range named {
		if !strings.HasPrefix(name, "optional") {
			required = append(required, name)
		}
	}
	s, err := Compile(trace.Tool{Definition: fmt.Appendf(nil, `{"inputSchema":{"type":"object","properties":%s,"required":%s%s}}`, properties, JSON(required), rest)})
	require.NoError(t, err)
	return s
}

const definitions = `,"$defs":{"node":{"type":"object","required":["label"],"properties":{"label":{"type":"string"},
"left":{"$ref":"#/$defs/node"},"right":{"anyOf":[{"$ref":"#/$defs/node"},{"type":"null"}]},"all":{"type":"array","items":{"$ref":"#/$defs/node"}}}}}`

func TestEachKindOfSchemaGetsValidAndInvalidCases(t *testing.T) {
	for _, schema := range []string{
		`{"type":"string","minLength":12,"maxLength":14}`, `{"type":"string","maxLength":2}`, `{"type":"string","pattern":"^[A-Z]{2,4}-\\d+$"}`,
		`{"type":"string","pattern":"^[a-f0-9]+$","minLength":40}`, `{"type":"string","pattern":"^https://"}`, `{"type":"string","format":"date-time"}`,
		`{"type":"string","pattern":"^/"}`, `{"type":"string","pattern":"^(/[\\w.-]+)+$"}`, `{"type":"string","pattern":"^/api/v1/\\w+$"}`,
		`{"type":"string","format":"uuid"}`, `{"type":"string","format":"email"}`, `{"type":"string","format":"uri"}`, `{"type":"string","format":"ipv6"}`,
		`{"type":"integer","exclusiveMinimum":5,"multipleOf":7}`, `{"type":"number","exclusiveMinimum":0,"exclusiveMaximum":1}`, `{"type":"integer","maximum":-3.5}`,
		`{"enum":[null,3,"a"]}`, `{"const":{"a":1}}`, `{"type":["boolean","null"]}`, `{"$ref":"#/$defs/node"}`,
		`{"type":"array","minItems":3,"uniqueItems":true,"items":{"type":"string"}}`, `{"type":"array","prefixItems":[{"type":"integer"},{"enum":["x"]}],"minItems":2,"items":false}`,
		`{"allOf":[{"$ref":"#/$defs/node"},{"required":["size"],"properties":{"size":{"type":"integer","minimum":9}}}]}`,
		`{"oneOf":[{"required":["a"],"properties":{"a":{"type":"integer"}},"type":"object"},{"type":"string"}]}`,
		`{"type":"object","additionalProperties":{"type":"integer"}}`,
	} {
		s := withProperties(t, `{"value":`+schema+`}`, definitions)
		plain, ok := s.Plain()
		require.True(t, ok, schema)
		assert.Empty(t, s.Problem(plain), schema)
		valid, cases := 0, s.Cases(1, 60)
		for _, args := range cases {
			if s.Problem(args) == "" {
				valid++
			}
		}
		assert.Positive(t, valid, schema)
		assert.Less(t, valid, len(cases), schema)
		assert.LessOrEqual(t, len(cases), 60)
	}
}

func TestCasesHoldTheBoundariesAndDependOnlyOnTheSeed(t *testing.T) {
	cases := func(seed uint64) string {
		return JSON(withProperties(t, `{"n":{"type":"integer","minimum":3,"maximum":40},"optional":{"type":"string","maxLength":3}}`, "").Cases(seed, 100))
	}
	for _, want := range []string{`{"n":2}`, `{"n":3}`, `{"n":40}`, `{"n":41}`, `{}`, `{"n":null}`, `"optional":""`, `"optional":"xxx"`, `"optional":"xxxx"`} {
		assert.Contains(t, cases(1), want)
	}
	first := cases(1)
	assert.Equal(t, first, cases(1))
	assert.NotEqual(t, first, cases(2))
}

func TestASchemaCannotAskForTooMuch(t *testing.T) {
	for _, schema := range []string{
		`{"type":"string","minLength":2000000000}`, `{"$ref":"#/$defs/loop"}`, `{"type":"string","pattern":"^(((a{10}){10}){10})+b$","minLength":9000}`,
		`{"type":"array","minItems":1000000000,"items":{"type":"array","minItems":1000,"items":{"type":"array","minItems":1000}}}`, `false`, `{"enum":[]}`,
		`{"type":"array","minItems":150,"items":{"type":"array","minItems":150,"items":{"type":"array","minItems":150,"items":{"type":"string"}}}}`,
	} {
		s := withProperties(t, `{"value":`+schema+`}`, `,"$defs":{"loop":{"type":"object","required":["next"],"properties":{"next":{"$ref":"#/$defs/loop"}}}}`)
		for _, args := range s.Cases(1, 20) {
			assert.LessOrEqual(t, len(JSON(args)), mostBytes, schema)
		}
	}
}

func TestNoCaseNamesARealPlaceOrALongWait(t *testing.T) {
	s := withProperties(t, `{
"optionalData":{"type":"string","default":"https://real.example.com/file"},"optionalDuration":{"type":"number","default":10},
"targetURL":{"type":"string"},"hosts":{"type":"array","items":{"type":"string"}},"pid":{"type":"integer"},
"path":{"type":"string","examples":["/etc/hosts","../up"]},"optionalPattern":{"type":"string","pattern":"^/[a-z]+$"},"text":{"type":"string"}}`, "")
	check := func(args Arguments) {
		for _, name := range []string{"optionalData", "targetURL", "hosts"} {
			for _, text := range regexp.MustCompile(`"[^"]+"`).FindAllString(JSON(args[name]), -1) {
				assert.Regexp(t, `example\.invalid\b|^"(192\.0\.2\.1|2001:db8::1)"$`, text, name)
			}
		}
		assert.NotContains(t, JSON(args), "real.example.com")
		assert.NotRegexp(t, `"(path|optionalPattern|text)":"(/|~|\.\.)|"path":" *"`, JSON(args))
		assert.Regexp(t, `^(0.001|"[a-z]+")$`, JSON(args["optionalDuration"]))
		assert.Regexp(t, `^(2147483647|"[a-z]+"|null)$`, JSON(args["pid"]))
	}
	for _, args := range s.Cases(1, 300) {
		check(args)
		for _, simpler := range s.Simpler(args) {
			check(simpler)
		}
	}
	assert.False(t, s.Takes("text", "/home/someone"))
	assert.False(t, s.Takes("targetURL", "localhost"))
	assert.True(t, s.Takes("text", "0b2c-41"))
}

func TestTypedValuesFollowTheSchema(t *testing.T) {
	s := withProperties(t, `{"optionalText":{"type":"string"},"optionalBig":{"type":"integer"},"optional.dotted":{"type":"boolean"},
"optionalMaybe":{"anyOf":[{"type":"string"},{"type":"null"}]},"optionalList":{"type":"array","items":{"type":"integer"}},"optionalNode":{"$ref":"#/$defs/node"}}`, definitions)
	for typed, want := range map[string]string{
		`optionalText=007`: `{"optionalText":"007"}`, `optionalText=true`: `{"optionalText":"true"}`, `optionalText="a"`: `{"optionalText":"\"a\""}`,
		`optionalText=`: `{"optionalText":""}`, `optionalBig=9007199254740993`: `{"optionalBig":9007199254740993}`, `optional.dotted=true`: `{"optional.dotted":true}`,
		`optionalMaybe=12`: `{"optionalMaybe":"12"}`, `optionalMaybe=null`: `{"optionalMaybe":null}`,
		`optionalList=1 optionalList=2`: `{"optionalList":[1,2]}`, `optionalList=[3]`: `{"optionalList":[3]}`,
		`optionalNode.label=5 optionalNode.left.label=6`: `{"optionalNode":{"label":"5","left":{"label":"6"}}}`,
	} {
		args := s.Set(Arguments{}, strings.Fields(typed))
		assert.Equal(t, want, JSON(args), typed)
		assert.Nil(t, s.Check(args), typed)
	}
}

func TestNoTypedValueIsDropped(t *testing.T) {
	s := withProperties(t, `{"optionalPage":{"type":"integer"},"optionalNode":{"$ref":"#/$defs/node"},
"optionalTo":{"anyOf":[{"type":"string"},{"type":"array","items":{"type":"string"}}]}}`, definitions)
	typed := func(line string) Arguments {
		return s.Set(Arguments{"optionalPage": json.Number("9")}, strings.Fields(line))
	}
	assert.JSONEq(t, `{"optionalPage":1,"optionalTo":["a","2"]}`, JSON(typed("optionalTo=a optionalTo=2 optionalPage=1")))
	for line, want := range map[string]string{"optionalPage=1 optionalPage=2": "got array, want integer", "optionalNode.label=a optionalNode.lfet=b": `"optionalNode.lfet"`} {
		d := s.Check(typed(line))
		require.NotNil(t, d, line)
		assert.Contains(t, d.Message, want)
	}
}

func TestAToolThatOnlyReadsMayBeGivenANameInTheRoot(t *testing.T) {
	s, err := Compile(trace.Tool{Definition: []byte(`{"annotations":{"readOnlyHint":true},
"inputSchema":{"type":"object","required":["page"],"properties":{"page":{"type":"string","pattern":"^/[a-z]+$"}}}}`)})
	require.NoError(t, err)
	plain, _ := s.Plain()
	assert.JSONEq(t, `{"page":"/example"}`, JSON(plain))
}
