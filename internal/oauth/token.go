package oauth

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
)

// A refusal is the token endpoint's answer that a grant or a client is no good.
type refusal struct{ error }

// requestToken puts a new token in l. Every grant goes through clientcredentials,
// the one part of x/oauth2 that can send the resource with a refresh too.
func (s *Server) requestToken(ctx context.Context, l *login, params url.Values) error {
	params.Set("resource", l.Resource)
	request := clientcredentials.Config{
		ClientID: l.Client.ID, ClientSecret: l.Client.Secret, TokenURL: l.TokenURL, EndpointParams: params,
		AuthStyle: oauth2.AuthStyleInParams, // left to detection, a grant could be sent twice
	}
	if l.Client.Basic {
		request.AuthStyle = oauth2.AuthStyleInHeader
	}
	token, err := request.Token(context.WithValue(ctx, oauth2.HTTPClient, s.client))
	if err != nil {
		return tokenError(err, l)
	}
	if !strings.EqualFold(token.Type(), "Bearer") {
		return fmt.Errorf("the authorization server issued a token of the type %q, and only Bearer is supported", token.Type())
	}
	granted, _ := token.Extra("scope").(string)
	l.AccessToken, l.RefreshToken, l.Scopes = token.AccessToken, cmp.Or(token.RefreshToken, l.RefreshToken), union(l.Scopes, []string{granted})
	l.RenewAt = token.Expiry
	if !token.Expiry.IsZero() {
		l.RenewAt = token.Expiry.Add(-min(time.Until(token.Expiry)/10, time.Minute))
	}
	return nil
}

// tokenError never quotes a whole response, which may repeat the request.
func tokenError(err error, l *login) error {
	answer, answered := errors.AsType[*oauth2.RetrieveError](err)
	if !answered {
		return fmt.Errorf("no token came from the authorization server: %w", withoutURL(err))
	}
	var sent secrets
	sent.add(l.Client.Secret, l.RefreshToken)
	status := answer.Response.StatusCode
	said := strings.TrimSuffix(answer.ErrorCode+": "+answer.ErrorDescription, ": ")
	err = fmt.Errorf("the authorization server gave no token (HTTP %d, %.200q)", status, sent.maskText(said))
	passing := answer.ErrorCode == "" || answer.ErrorCode == "temporarily_unavailable" || answer.ErrorCode == "server_error"
	if passing || status >= http.StatusInternalServerError || status == http.StatusTooManyRequests {
		return err
	}
	return refusal{err}
}

// requestAsClient gets a token by the client credentials grant.
func (s *Server) requestAsClient(ctx context.Context, l *login) error {
	params := url.Values{}
	if len(l.Scopes) > 0 {
		params.Set("scope", strings.Join(l.Scopes, " "))
	}
	if s.settings.PrivateKey != "" {
		assertion, err := signAssertion([]byte(s.settings.PrivateKey), l)
		if err != nil {
			return err
		}
		params.Set("client_assertion_type", "urn:ietf:params:oauth:client-assertion-type:jwt-bearer")
		params.Set("client_assertion", assertion)
	}
	return s.requestToken(ctx, l, params)
}

// signAssertion proves that we hold the client's key (RFC 7523).
func signAssertion(pem []byte, l *login) (string, error) {
	now := time.Now()
	claims := jwt.MapClaims{
		"iss": l.Client.ID, "sub": l.Client.ID, "aud": l.Issuer, "jti": rand.Text(),
		"iat": now.Unix(), "exp": now.Add(5 * time.Minute).Unix(),
	}
	if key, err := jwt.ParseRSAPrivateKeyFromPEM(pem); err == nil {
		return jwt.NewWithClaims(jwt.SigningMethodRS256, claims).SignedString(key)
	}
	if key, err := jwt.ParseECPrivateKeyFromPEM(pem); err == nil && key.Params().BitSize == jwt.SigningMethodES256.CurveBits {
		return jwt.NewWithClaims(jwt.SigningMethodES256, claims).SignedString(key)
	}
	return "", errors.New("auth.private_key is not an RSA or P-256 private key in PEM")
}
