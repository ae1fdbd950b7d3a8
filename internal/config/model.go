package config

import (
	"cmp"
	"encoding/json"
	"net/netip"
	"net/url"
	"os"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/escape"
	"github.com/mcpbench/mcpbench/internal/host"
)

// A Model is the language model that performs a scenario's task. A lower layer's
// replaces a higher one's whole, so no file can put its url under another's key.
type Model struct {
	Pos diag.Pos

	API            host.API        `key:"api,required" enum:"openai,anthropic" help:"The interface: OpenAI's Chat Completions, or Anthropic's Messages."`
	Name           string          `key:"name,required" help:"The model's name."`
	URL            Text            `key:"url" help:"The API's base address. The default is OPENAI_BASE_URL or ANTHROPIC_BASE_URL, or else the vendor's."`
	Key            Text            `key:"key" help:"The key, as ${VARIABLE}. The default is OPENAI_API_KEY or ANTHROPIC_API_KEY."`
	Settings       json.RawMessage `key:"settings" help:"More members of each request, such as temperature."`
	TextOnly       bool            `key:"text_only" help:"The model takes no images, so it is only told their type."`
	MaxTokens      int             `key:"max_tokens" help:"The most tokens in one reply. The default is 8192."`
	MaxTurns       int             `key:"max_turns" help:"The most replies in one trial. The default is 50."`
	MaxTotalTokens int             `key:"max_total_tokens" help:"The most tokens, in and out, that one trial may spend. The default is 1000000."`

	// shared marks the user's or the organisation's own.
	shared bool
}

// UnmarshalNode implements doc.Unmarshaler.
func (m *Model) UnmarshalNode(n *doc.Node) error {
	type plain Model
	if err := doc.Decode(n, (*plain)(m)); err != nil {
		return err
	}
	m.MaxTokens, m.MaxTurns, m.MaxTotalTokens = cmp.Or(m.MaxTokens, 8192), cmp.Or(m.MaxTurns, 50), cmp.Or(m.MaxTotalTokens, 1_000_000)
	settings := cmp.Or(n.Get("settings"), &doc.Node{Kind: doc.Object})
	switch {
	case min(m.MaxTokens, m.MaxTurns, m.MaxTotalTokens) < 0:
		return n.Pos.Errorf("a model's limits cannot be negative")
	case settings.Kind != doc.Object:
		return settings.Pos.Errorf("settings must be a mapping, found %s", settings.Kind).Hintf("write it as {temperature: 0}")
	case settings.Has("model", "messages", "system", "tools", "stream", "n"):
		return settings.Pos.Errorf("settings cannot hold model, messages, system, tools, stream or n").Hintf("mcpbench fills those in")
	}
	return nil
}

// vendors holds each API's own address, and the variables that its vendor's clients read.
var vendors = map[host.API]struct{ url, urlVariable, keyVariable string }{
	host.OpenAI:    {"https://api.openai.com/v1", "OPENAI_BASE_URL", "OPENAI_API_KEY"},
	host.Anthropic: {"https://api.anthropic.com", "ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY"},
}

// An Endpoint is where a model is asked, with every reference filled in.
type Endpoint struct {
	URL, Key string
	// Known is as in Launch.
	Known []string
}

// Endpoint fills in the model's address and key. It fails where a request must
// not be sent, and even then its result has Known.
func (m *Model) Endpoint() (Endpoint, error) {
	e, address, problem := m.expand()
	switch pin := m.pin(e, address); {
	case problem != nil:
	case !pin.Trusted:
		problem = m.Pos.Errorf("the model's address is not trusted: %s", pin.distrustReason).
			Hintf("read its url and key, then run: mcpbench trust --model %s", escape.Command(m.Pos.File))
	case e.Key == "" && sameOrigin(address, vendors[m.API].url):
		problem = m.Pos.Errorf("there is no key for %s", address.Host).Hintf("set %s, or give the model a url", vendors[m.API].keyVariable)
	default:
		return e, nil
	}
	problem.Source = "" // the line may hold the key
	return Endpoint{Known: e.Known}, problem
}

func (m *Model) expand() (e Endpoint, address *url.URL, problem *diag.Diagnostic) {
	x, vendor := &Expander{Lookup: os.LookupEnv}, vendors[m.API]
	e.URL, e.Key = cmp.Or(os.Getenv(vendor.urlVariable), vendor.url), os.Getenv(vendor.keyVariable)
	if m.URL.Set() {
		e.URL = x.Expand(m.URL, resolveOwn)
	}
	if m.Key.Set() {
		e.Key = x.Expand(m.Key, resolveOwn)
	}
	e.Key = strings.TrimSpace(e.Key)
	x.Secret(e.Key)
	e.Known = x.used
	address, err := url.Parse(e.URL)
	switch {
	case len(x.findings) > 0:
		return e, &url.URL{}, x.findings[0].Diagnostic()
	case err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https":
		return e, &url.URL{}, m.Pos.Errorf("the model's url is not an http or https address").Hintf("write it as %s", vendor.url)
	case !httpguts.ValidHeaderFieldValue(e.Key):
		return e, address, m.Pos.Errorf("the model's key has a character that HTTP does not allow")
	}
	return e, address, nil
}

// AsServer returns the model's address as a remote server, to be shown and pinned like one.
func (m *Model) AsServer() *Server {
	e, address, _ := m.expand() // an address that cannot be worked out needs a pin
	return m.pin(e, address)
}

func (m *Model) pin(e Endpoint, address *url.URL) *Server {
	vendor := vendors[m.API]
	s := newServer("the model", m.Pos, Project)
	s.Transport, s.URL = HTTP, m.URL
	if !m.URL.Set() {
		s.URL = Text{V: "${" + vendor.urlVariable + ":-" + vendor.url + "}", Pos: m.Pos}
	}
	s.Headers = []Variable{{Name: "Authorization", Value: cmp.Or(m.Key, Text{V: "${" + vendor.keyVariable + "}", Pos: m.Pos})}}
	risk := ""
	for api, other := range vendors {
		if key := os.Getenv(other.keyVariable); api != m.API && key != "" && key != os.Getenv(vendor.keyVariable) && strings.Contains(e.URL+e.Key, key) {
			risk = "it would get " + other.keyVariable + ", which is for another vendor"
		}
	}
	if !sameOrigin(address, vendor.url) && !sameOrigin(address, os.Getenv(vendor.urlVariable)) {
		risk = "it is neither the vendor's nor on this machine"
	}
	ip, _ := netip.ParseAddr(address.Hostname())
	s.decideTrust(risk != "" && !m.shared && !ip.IsLoopback() && address.Hostname() != "localhost")
	if !s.Trusted {
		s.distrustReason = risk + ", and is not pinned as it stands"
	}
	return s
}

func sameOrigin(address *url.URL, other string) bool {
	u, err := url.Parse(other)
	return err == nil && u.Host != "" && u.Scheme == address.Scheme && strings.EqualFold(u.Host, address.Host)
}

// ModelIn returns the model of a configuration or a scenario.
func ModelIn(path string) (*Model, error) {
	text, err := doc.ReadFile(path)
	if err != nil {
		return nil, err
	}
	root, err := doc.ParseYAML(path, text)
	if err != nil {
		return nil, err
	}
	if root.Get("model") == nil {
		return nil, diag.Pos{File: path}.Errorf("the file has no model")
	}
	HideModelKey(root)
	m := new(Model)
	if err := doc.Decode(root.Get("model"), m); err != nil {
		return nil, err
	}
	return m, nil
}

// addModel makes a layer's model, if it has one, the configuration's.
func (l *loader) addModel(m *Model, scope Scope) {
	if m != nil {
		l.Model = new(*m)
		l.Model.shared = scope.Shared()
	}
}
