package llm

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

func FuzzAnyReplyCanBeSentBack(f *testing.F) {
	f.Add(`{"choices":[{"finish_reason":"tool_calls","message":{"content":"a","tool_calls":[{"id":"1","function":{"name":"a.b","arguments":"{\"a\":1}"}}]}}],"usage":{"prompt_tokens":1}}`)
	f.Add(`{"stop_reason":"tool_use","content":[{"type":"thinking","signature":"s"},{"type":"text","text":"a"},{"type":"tool_use","id":"1","name":"a","input":{"a":1}}]}`)
	f.Fuzz(func(t *testing.T, body string) {
		if !json.Valid([]byte(body)) {
			t.Skip("the client refuses it")
		}
		if reply, ok := chatReply(gjson.Parse(body)); ok {
			require.True(t, json.Valid([]byte(chatRequest(&Offer{}, []Message{reply}))))
		}
		if reply, ok := messagesReply(gjson.Parse(body)); ok {
			require.True(t, json.Valid([]byte(messagesRequest(&Offer{}, []Message{reply}))))
		}
	})
}
