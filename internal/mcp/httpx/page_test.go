package httpx

import (
	"net"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAPageAnswersOnlyItselfWithItsToken(t *testing.T) {
	guarded := GuardPage("open", http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) }))
	const here = "http://127.0.0.1:7070"
	for _, c := range []struct {
		url, origin, token string
		status             int
	}{
		{here + "/?token=open", "", "", http.StatusNoContent},
		{"http://localhost:9000/?token=open", "", "", http.StatusNoContent}, // a forwarded port
		{here + "/api", here, "open", http.StatusNoContent},
		{here + "/", "", "", http.StatusUnauthorized},
		{here + "/?token=ope", "", "", http.StatusUnauthorized},
		{here + "/api?token=open", "", "", http.StatusUnauthorized},
		{here + "/api", here, "shut", http.StatusUnauthorized},
		{"http://elsewhere.example:7070/?token=open", "", "", http.StatusForbidden},
		{here + "/api", "http://elsewhere.example", "open", http.StatusForbidden},
		{here + "/api", "http://127.0.0.1:3000", "open", http.StatusForbidden},
		{here + "/api", "null", "open", http.StatusForbidden},
	} {
		r, w := httptest.NewRequest(http.MethodGet, c.url, nil), httptest.NewRecorder()
		r.Header.Set("Origin", c.origin)
		r.Header.Set("Authorization", "Bearer "+c.token)
		guarded.ServeHTTP(w, r)
		assert.Equal(t, c.status, w.Code, c)
		assert.Equal(t, "no-referrer", w.Header().Get("Referrer-Policy"), c)
		assert.Empty(t, w.Header().Get("Access-Control-Allow-Origin"), c)
	}
}

func TestAPageListensOnLoopbackAlone(t *testing.T) {
	for _, address := range []string{"0", ":0", "localhost:0", "127.0.0.1:0"} {
		socket, err := ListenLoopback(address)
		require.NoError(t, err)
		assert.True(t, socket.Addr().(*net.TCPAddr).IP.IsLoopback(), address)
		require.NoError(t, socket.Close())
	}
	// No such port exists, so nothing is bound even if the check is broken.
	for _, address := range []string{"0.0.0.0:99999", "[::]:99999", "192.0.2.1:99999", "a.localhost:99999"} {
		_, err := ListenLoopback(address)
		assert.ErrorContains(t, err, "not a loopback address")
	}
}
