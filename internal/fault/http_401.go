package fault

import (
	"net/http"
)

// http401 turns a call down as if its token had expired.
var http401 = kind{name: "http_401", transports: anyHTTP, inject: func(h *hit) {
	h.respond(http.StatusUnauthorized, http.Header{"Www-Authenticate": {`Bearer error="invalid_token"`}})
}}
