package fault

import (
	"cmp"
	"errors"
)

// startFail is a server that cannot be started or reached.
var startFail = kind{name: "start_fail", on: onStart, keys: []string{"message"}, inject: func(h *hit) {
	h.link.refusal = errors.New(cmp.Or(h.Message, "injected fault start_fail"))
}}
