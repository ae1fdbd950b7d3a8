package fault

import (
	"cmp"
	"net/http"
)

// http500 fails a call with a server error, as a server or its gateway would.
var http500 = kind{
	name: "http_500", transports: anyHTTP, keys: []string{"code"},
	check: func(f Rule) string {
		if f.Code != 0 && f.Code/100 != 5 {
			return "the code of http_500 must be between 500 and 599"
		}
		return ""
	},
	inject: func(h *hit) { h.respond(cmp.Or(h.Code, http.StatusInternalServerError), nil) },
}
