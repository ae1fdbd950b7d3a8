// Command proxy is the standard library's reverse proxy in front of a URL: the
// least that anything between an HTTP client and its server can cost.
package main

import (
	"fmt"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"time"
)

func main() {
	target, err := url.Parse(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(listener.Addr())
	proxy := httputil.NewSingleHostReverseProxy(target)
	// With the default of two, most of many clients would connect anew for each call.
	proxy.Transport = &http.Transport{MaxIdleConnsPerHost: 64}
	log.Fatal((&http.Server{Handler: proxy, ReadHeaderTimeout: time.Minute}).Serve(listener))
}
