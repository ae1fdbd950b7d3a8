package oauth

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"
)

// A Grant describes a login, and holds no secret.
type Grant struct {
	Issuer string   `json:"issuer"`
	Scopes []string `json:"scopes"`
	// Renews is false for a login that ends when its first token expires.
	Renews bool `json:"renews"`
	// Stored is false for client credentials, with which each command gets its own token.
	Stored bool `json:"stored"`
}

// Login gets a token and stores it. Refused is the server's 401 to a request
// without one, or nil. Scopes are added to those that the login had. Visit
// takes the person to a URL, and does not wait for them.
func (s *Server) Login(ctx context.Context, refused *http.Response, scopes []string, visit func(url string)) (Grant, error) {
	var c *challenge
	if refused != nil {
		c = new(challengeOf(refused))
	}
	earlier, _ := s.file.load() // a damaged one is replaced
	if s.settings.ClientCredentials {
		l, err := s.loginAsClient(ctx, c, scopes, earlier)
		if err == nil && earlier.AccessToken == "" {
			// Later commands hold the server to this issuer. A CI job may have no folder to keep that in, and needs none.
			_ = s.file.replace(ctx, login{Issuer: l.Issuer, TokenURL: l.TokenURL, Client: client{ID: l.Client.ID}})
		}
		return Grant{Issuer: l.Issuer, Scopes: l.Scopes, Renews: true}, err
	}
	a, err := s.discover(ctx, c, earlier)
	if err != nil {
		return Grant{}, err
	}
	l, err := s.authorize(ctx, a, s.scopesFor(a, c, scopes), earlier, visit)
	if err != nil {
		return Grant{}, err
	}
	return Grant{Issuer: l.Issuer, Scopes: l.Scopes, Renews: l.RefreshToken != "", Stored: true}, s.file.replace(ctx, l)
}

func (s *Server) loginAsClient(ctx context.Context, c *challenge, scopes []string, earlier login) (login, error) {
	a, err := s.discover(ctx, c, earlier)
	if err != nil {
		return login{}, err
	}
	l := a.newLogin(s.scopesFor(a, c, scopes))
	l.Client = a.givenClient(s.settings.ClientID, s.settings.ClientSecret)
	err = s.requestAsClient(ctx, &l)
	return l, err
}

func (a *authority) newLogin(scopes []string) login {
	return login{Resource: a.resource, Issuer: a.Issuer, TokenURL: a.TokenEndpoint, Scopes: scopes}
}

// authorize runs the authorization code flow.
func (s *Server) authorize(ctx context.Context, a *authority, scopes []string, earlier login, visit func(url string)) (l login, err error) {
	if err := s.checkAuthority(a); err != nil {
		return l, err
	}
	if earlier.Issuer != a.Issuer {
		earlier = login{}
	}
	if slices.Contains(a.ScopesSupported, "offline_access") && len(scopes) > 0 {
		scopes = append(scopes, "offline_access")
	}
	l = a.newLogin(union(earlier.Scopes, scopes))

	redirectURI := cmp.Or(s.settings.RedirectURI, earlier.Client.RedirectURI)
	back, err := listenForCallback(redirectURI)
	if err != nil {
		return l, err
	}
	defer back.close()
	l.Client, err = s.chooseClient(ctx, a, earlier.Client, back.uri, l.Scopes)
	if err != nil {
		return l, err
	}
	l.Client.RedirectURI = redirectURI

	state, verifier := rand.Text(), oauth2.GenerateVerifier()
	request := oauth2.Config{ClientID: l.Client.ID, Endpoint: oauth2.Endpoint{AuthURL: a.AuthorizationEndpoint}, RedirectURL: back.uri, Scopes: l.Scopes}
	visit(request.AuthCodeURL(state, oauth2.S256ChallengeOption(verifier), oauth2.SetAuthURLParam("resource", l.Resource)))
	answer, err := back.wait(ctx)
	if err == nil {
		err = a.checkAnswer(answer, state)
	}
	if err != nil {
		return l, err
	}
	err = s.requestToken(ctx, &l, url.Values{
		"grant_type": {"authorization_code"}, "code": {answer.Get("code")}, "code_verifier": {verifier}, "redirect_uri": {back.uri},
	})
	return l, err
}

func (s *Server) checkAuthority(a *authority) error {
	if !slices.Contains(a.CodeChallengeMethodsSupported, "S256") {
		return fmt.Errorf("the authorization server %q does not offer PKCE with S256, without which a login is not safe", a.Issuer)
	}
	page, err := url.Parse(a.AuthorizationEndpoint)
	if err != nil {
		return err
	}
	return checkEncrypted(page, isLoopback(s.url)) // the browser would open any scheme
}

// chooseClient takes a registered client, a metadata document or a new registration, in that order.
func (s *Server) chooseClient(ctx context.Context, a *authority, earlier client, redirectURI string, scopes []string) (client, error) {
	id, secret := s.settings.ClientID, s.settings.ClientSecret
	isDocument := strings.HasPrefix(id, "https://") && secret == ""
	switch {
	case earlier.Given && (id == "" || id == earlier.ID):
		return a.givenClient(earlier.ID, cmp.Or(secret, earlier.Secret)), nil
	case id != "" && (!isDocument || a.ClientIDMetadataDocumentSupported || a.RegistrationEndpoint == ""):
		return a.givenClient(id, secret), nil
	case a.RegistrationEndpoint == "":
		return client{}, fmt.Errorf("the authorization server %q registers no clients by itself: register one there, and give its id with --client-id or auth.client_id", a.Issuer)
	}
	method := "none"
	if methods := a.TokenEndpointAuthMethodsSupported; len(methods) > 0 && !slices.Contains(methods, method) {
		method = map[bool]string{true: "client_secret_basic", false: "client_secret_post"}[a.takesBasic()]
	}
	registered, err := oauthex.RegisterClient(ctx, a.RegistrationEndpoint, &oauthex.ClientRegistrationMetadata{
		ClientName: "mcpbench", ApplicationType: "native", RedirectURIs: []string{redirectURI}, TokenEndpointAuthMethod: method,
		GrantTypes: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"}, Scope: strings.Join(scopes, " "),
	}, s.client)
	if err != nil {
		return client{}, fmt.Errorf("cannot register with %q (a client of your own goes in --client-id): %.300q", a.Issuer, err.Error())
	}
	c := client{ID: registered.ClientID, Secret: registered.ClientSecret}
	switch registered.TokenEndpointAuthMethod {
	case "none":
		c.Secret = ""
	case "client_secret_post":
	case "client_secret_basic":
		c.Basic = c.Secret != ""
	default:
		c.Basic = c.Secret != "" && a.takesBasic()
	}
	return c, nil
}

// checkAnswer checks who answers (RFC 9207) before it believes anything else, even an error.
func (a *authority) checkAnswer(answer url.Values, state string) error {
	switch {
	case answer.Get("state") != state:
		return errors.New("the browser came back with the state of another login")
	case answer.Has("iss") && answer.Get("iss") != a.Issuer:
		return fmt.Errorf("the answer came from the issuer %q, and not from %q", answer.Get("iss"), a.Issuer)
	case !answer.Has("iss") && a.AuthorizationResponseIssParameterSupported:
		return fmt.Errorf("the answer does not name its issuer, as %q says that it would", a.Issuer)
	case answer.Get("code") == "":
		return fmt.Errorf("the login was refused: %.200q", strings.TrimSpace(answer.Get("error")+" "+answer.Get("error_description")))
	}
	return nil
}
