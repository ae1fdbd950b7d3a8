package fault

import (
	"net/http"
	"strconv"
	"time"
)

// http429 turns a call down as too frequent. Its Retry-After is "for".
var http429 = kind{name: "http_429", transports: anyHTTP, keys: []string{"for"}, inject: func(h *hit) {
	seconds := max((h.For+time.Second-1)/time.Second, 1)
	h.respond(http.StatusTooManyRequests, http.Header{"Retry-After": {strconv.Itoa(int(seconds))}})
}}
