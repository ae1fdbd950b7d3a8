package oauth

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/mcpbench/mcpbench/internal/machine"
)

const loginVersion, largestLogin = 1, 8 << 20

// A login is a token, and all that it takes to renew it.
type login struct {
	Version  int    `json:"version"`
	Resource string `json:"resource"`
	Issuer   string `json:"issuer"`
	TokenURL string `json:"token_url"`
	Client   client `json:"client"`
	// Scopes are those that were asked for or granted.
	Scopes       []string `json:"scopes,omitempty"`
	AccessToken  string   `json:"access_token,omitempty"`
	RefreshToken string   `json:"refresh_token,omitempty"`
	// RenewAt is shortly before the access token expires, if that is known.
	RenewAt time.Time `json:"renew_at,omitzero"`
}

// A client is how one authorization server knows us.
type client struct {
	ID     string `json:"id"`
	Secret string `json:"secret,omitempty"`
	// Basic sends the secret in a header, and not in the body.
	Basic bool `json:"basic,omitempty"`
	// Given marks one that the user named, and RedirectURI is what they named with it.
	Given       bool   `json:"given,omitempty"`
	RedirectURI string `json:"redirect_uri,omitempty"`
}

func (l *login) due() bool { return !l.RenewAt.IsZero() && time.Now().After(l.RenewAt) }

// A loginFile is the path of one URL's login, in the user's state. It is empty
// for a user with no home.
type loginFile string

// fileFor counts the query, by which a server may choose the account.
func fileFor(u *url.URL) loginFile {
	sum := sha256.Sum256([]byte(canonical(u) + "?" + u.RawQuery))
	return loginFile(machine.State("logins", fmt.Sprintf("%x.json", sum[:16])))
}

// load returns an empty login if there is none.
func (f loginFile) load() (login, error) {
	var l login
	file, err := os.Open(string(f))
	if errors.Is(err, os.ErrNotExist) {
		return l, nil
	} else if err != nil {
		return l, err
	}
	defer file.Close()
	switch data, err := io.ReadAll(io.LimitReader(file, largestLogin+1)); {
	case err != nil:
		return l, err
	case len(data) > largestLogin:
		return l, fmt.Errorf("%s passes the limit of %d MiB", f, largestLogin>>20)
	case json.Unmarshal(data, &l) != nil || l.Version != loginVersion:
		return login{}, fmt.Errorf("%s is damaged, or from a later mcpbench", f)
	}
	return l, nil
}

// lock keeps other processes from changing the login. A refresh token may be
// good for one use, and a second use may end the login.
func (f loginFile) lock(ctx context.Context) (unlock func(), err error) {
	if f == "" {
		return nil, errors.New("there is no home folder to keep a login in")
	}
	if err := os.MkdirAll(filepath.Dir(string(f)), 0o700); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, 3*requestTimeout)
	defer cancel()
	lock := flock.New(string(f)+".lock", flock.SetPermissions(0o600))
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return nil, fmt.Errorf("cannot lock %s: %w", f, err)
	}
	return func() { _ = lock.Close() }, nil
}

// save replaces the file in one step, and needs the lock. Unlike renameio, it
// neither writes to the system's temporary folder nor keeps a looser mode.
func (f loginFile) save(l login) error {
	l.Version = loginVersion
	file, err := os.OpenFile(string(f)+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	if err := errors.Join(json.NewEncoder(file).Encode(l), file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), string(f))
}

// replace takes the lock, and saves.
func (f loginFile) replace(ctx context.Context, l login) error {
	unlock, err := f.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	return f.save(l)
}

// Logout forgets the server's login, and reports whether it had one.
func (s *Server) Logout(ctx context.Context) (had bool, err error) {
	if !s.file.exists() {
		return false, nil
	}
	unlock, err := s.file.lock(ctx) // or a refresh under way would bring it back
	if err != nil {
		return false, err
	}
	defer unlock()
	return true, os.Remove(string(s.file))
}

func (f loginFile) exists() bool {
	_, err := os.Stat(string(f))
	return err == nil
}
