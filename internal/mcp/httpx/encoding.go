package httpx

import (
	"compress/gzip"
	"compress/zlib"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
)

var errEncoding = errors.New("the response is compressed in a way that was not asked for")

// decode undoes the compression that a proxy applied although none was asked for.
func decode(resp *http.Response) {
	coding, body := strings.ToLower(resp.Header.Get("Content-Encoding")), resp.Body
	if coding == "" || coding == "identity" || body == http.NoBody {
		return
	}
	resp.Header.Del("Content-Encoding")
	resp.Header.Del("Content-Length")
	resp.ContentLength = -1
	resp.Body = decodedBody{body, sync.OnceValues(func() (io.Reader, error) {
		switch coding {
		case "gzip", "x-gzip":
			return gzip.NewReader(body)
		case "deflate":
			return zlib.NewReader(body)
		}
		return nil, fmt.Errorf("%w: %q", errEncoding, coding)
	})}
}

// A decodedBody opens its decoder at the first read, since a stream may be silent for long.
type decodedBody struct {
	io.Closer
	decoder func() (io.Reader, error)
}

func (b decodedBody) Read(p []byte) (int, error) {
	r, err := b.decoder()
	if err != nil {
		return 0, err
	}
	return r.Read(p)
}
