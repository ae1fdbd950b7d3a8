package redact

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/testhome"
)

func TestMain(m *testing.M) { testhome.Wrap(m).Run() }

func newRedactor(t testing.TB, env ...string) *Redactor {
	r, err := New(Rules{}, env)
	require.NoError(t, err)
	return r
}

var anyPlaceholder = regexp.MustCompile(`REDACTED(-|\.\w+\.)[0-9a-f]{12}`)

// masked shows each placeholder as §.
func masked[T string | []byte](s T) string { return anyPlaceholder.ReplaceAllString(string(s), "§") }

// marked splits text in which «» enclose the secrets into an input and what is wanted of it.
func marked(text string) (in, want string) {
	return strings.NewReplacer("«", "", "»", "").Replace(text), regexp.MustCompile(`(?s)«.*?»`).ReplaceAllString(text, "§")
}

// The credentials are put together here, so that no scanner takes this file for a leak.
var (
	body      = "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
	githubKey = "ghp" + "_" + body
	signedJWT = "eyJ" + "hbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0." + body
	pemKey    = "-----BEGIN RSA " + "PRIVATE KEY-----\nMIIE" + body + "\nQUJD" + body + "\n-----END RSA PRIVATE KEY-----"
)

func TestOnlyTheSecretsOfJSONAreReplaced(t *testing.T) {
	for _, text := range []string{
		`{"password":"«hunter2»", "n" : 9007199254740993, "x":1.0e+2, "s":"\u003c\/"}`,
		`{"apiKey":"«a»","X-API-Key":"«b»","client_secret":"«c»","accessToken":"«d»","PGPASSWORD":"«e»","token":"«tok-01»"}`,
		`{"pass\u0077ord":"«a\"b\\c»"}`,
		`{"Authorization":"Bearer «abc»","cookie":"a=«1»; b=«2»"}`,
		`{"credentials":{"user":"ann","type":"basic","phrase":"«open sesame»","list":["«x»"]}}`,
		`{"api_keys":["«one»","«two»"],"tokens":["the","cat"]}`,
		`{"env":[{"name":"DB_PASSWORD","value":"«x»"},{"value":"«y»","name":"API_KEY"},{"name":"PORT","value":"80"}]}`,
		`{"args":["--token","«abc»","--password","--verbose","--no-auth","file"]}`,
		`{"data":{"db":"«eA==»"},"kind":"Secret","metadata":{"name":"db"}}`,
		`{"properties":{"password":"«x»"},"parameters":{"token":"«tok-01»"}}`,
		`{"error":{"code":-1,"message":"bad token=«CANARY-2»","data":{"secret":"«CANARY-3»"}}}`,
		`{"text":"you sent «hunter22»","password":"«hunter22»"}`,
		`{"text":"line\n«` + githubKey + `»\n"}`,
		`{"«` + githubKey + `»":true}`,
		`{"text":"«` + strings.ReplaceAll(pemKey, "\n", `\n`) + `»\n"}`,
		`[{"id":1,"params":{"token":"«tok-01»"}},{"id":2,"params":{"token":"«tok-02»"}}]`,
		wire.BOM + `{"password":"«x»"}` + "\r",
		`"password=«hunter2»"`,
	} {
		in, want := marked(text)
		got := newRedactor(t).JSON([]byte(in))
		assert.Equal(t, want, masked(got))
		assert.True(t, wire.Valid([]byte(strings.TrimPrefix(string(got), wire.BOM))), "%s", got)
	}
}

func TestASecretNumberBecomesAString(t *testing.T) {
	r := newRedactor(t)
	assert.JSONEq(t, `{"id":123456,"password":"§","text":"{\"otp\":\"§\"}"}`,
		masked(r.JSON([]byte(`{"id":123456,"password":123456,"text":"{\"otp\":4711}"}`))))
}

func TestInvalidJSONAndFragmentsAreRedacted(t *testing.T) {
	for _, text := range []string{
		`{"jsonrpc":"2.0","id":3,"result":{"password":"«hun»`,
		`{"result":{"text":"{\"token\":\"«CANARY-1»`,
		`ready v1 {"password":"«x y»"} done`,
		`{"password": «hunter2», "a": }`,
		`{'password': '«x y»', 'n': 1}`,
		`{"a":"b" "token":"«CANARY-1»"}`,
		`{"a":1}{"token":"«CANARY-1»"}`,
		"{\"a\":\"\xff\xfe\",\"password\":\"«\xff»\"}",
		strings.Repeat(`{"a":`, 2*maxDepth) + `{"token":"«CANARY-1»"`,
	} {
		in, want := marked(text)
		assert.Equal(t, want, masked(newRedactor(t).JSON([]byte(in))))
	}
}

func TestJSONInsideTextIsRedactedAtAnyDepth(t *testing.T) {
	in, want := `{"password":"a\"b\\c","n":1}`, `{"password":"§","n":1}`
	for range 10 {
		assert.Equal(t, want, masked(newRedactor(t).JSON([]byte(in))))
		assert.Equal(t, "log: "+want, masked(newRedactor(t).Text("log: "+in)))
		in, want = wire.Object("text", wire.Quote("got "+in)), wire.Object("text", wire.Quote("got "+want))
	}
}

func TestSecretsInTextAreReplaced(t *testing.T) {
	for _, text := range []string{
		"Authorization: Bearer «CANARY-1»", "authorization: basic «dXNlcjpwYXNz»", "sent Bearer «abc.123» twice",
		`curl -H "X-Api-Key: «CANARY-1»" https://example.com`,
		"Set-Cookie: sid=«CANARY-2»; Path=/; Expires=Wed, 21 Oct 2026", "Cookie: a=«abc123»; theme=dark; c=«k3Jx9Q==»",
		"export DB_PASSWORD=«swordfish»\nPORT=80", "GITHUB_TOKEN_WORK=«abc»", "STRIPE_KEY='«a b»'",
		"user=ann password=«swordfish» host=db", "password=«p@ss,w0rd;x» ok", "Server=db;Password=«abc123»;Pooling=true",
		"db:\n  password: «swordfish»\n  port: 5432", "password = «hunter2»", "api_key: «9f8e7d6c5b4a»", "(token: «CANARY-7»).",
		`password = "«correct horse»"`, `apiKey := "«abc»"`, `'secret' => '«abc»'`, `env["API_KEY"] = "«abc»"`,
		"Secret access key: «k3Jx9QmZ7pLw»", `db.setPassword("«hunter22»")`, "token: >-\n  «k3Jx9QmZ7pLw»",
		"getByLabel('Password').fill('«hunter22»');", `textbox "Password" [active] [ref=e5]: «k3Jx9QmZ7pLw»`,
		`{"selector":"#password","value":"«a b»"}`, `{"label":"Password","value":"«a b»"}`,
		"<password>«x y»</password>", "tool --password «hunter2» --api-key=«abc» -v",
		"postgres://ann:«p@ss»@db:5432/app", "redis://:«s3cret»@db", "https://«0123456789abcdef0123»@host/repo",
		"https://h/p?access_token=«abc»&page=2&key=«k3Jx9QmZ7pLw»&sig=«a%2Fb»#top",
		"next=https%3A%2F%2Fh%2F%3Faccess_token%3D«abc123»%26a%3D1",
		`level=info msg="got {\"password\":\"«x»\"}"`, "\x1b[31mtoken=«CANARY-1»\x1b[0m",
		"«" + githubKey + "».", "«sk-" + "ant-api03-" + body + "»", "«AKIA" + "IOSFODNN7EXAMPLE»", "«xoxb" + "-12-34-" + body + "»",
		"«AIza" + body + "»", "«sk_live" + "_" + body + "»", "a «" + signedJWT + "» b", "key:\n«" + pemKey + "»\nend",
		"«" + pemKey[:70] + "»", "https://hooks.slack.com/services/«T0/B0/" + body + "»",
	} {
		in, want := marked(text)
		assert.Equal(t, want, masked(newRedactor(t).Text(in)))
		assert.Equal(t, masked(wire.Quote(want)), masked(newRedactor(t).JSON([]byte(wire.Quote(in)))), "inside a string")
	}
}

func TestACredentialNearItsNameIsReplaced(t *testing.T) {
	for _, text := range []string{
		"API Key: @", "**Password:** @", "Incorrect API key provided: @.", "Your API key is @", "| password | @ |",
		`password: str = "@"`, `os.getenv("API_KEY", "@")`, "CREATE USER a IDENTIFIED BY '@';", "ENV API_TOKEN @",
		"\x1b[32mtoken\x1b[0m=@", "password: \x1b[32m'@'\x1b[39m", "- name: DB_PASSWORD\n  value: @", "password: |\n  @",
		`<add key="ApiKey" value="@"/>`, "&quot;password&quot;:&quot;@&quot;", "machine h login ann password @",
		"curl -s -u ann:@ https://h", "mysql -u root -p@ db", "docker login -u ann -p @", "https://h/cb?code=@&state=x",
		`{"element":"Password field","text":"@"}`, `{"Type":"SecureString","Value":"@"}`, `[["x-api-key","@"]]`,
	} {
		assert.Equal(t, strings.ReplaceAll(text, "@", "§"), masked(newRedactor(t).Text(strings.ReplaceAll(text, "@", body))))
	}
}

func TestProseAndSourceCodeStayWhole(t *testing.T) {
	for _, text := range []string{
		"password VARCHAR(255) NOT NULL", "the next page token is " + body, "token 2027-01-02T03", "docker run mysql -p 3306:3306",
		`{"required":["password","email"],"type":"text","text":"hi"}`, "https://h/?code=404",
		`{"credentials":"same-origin"}`, "pass: 1200", "Authorization: Bearer YOUR_TOKEN_HERE",
		"Invalid token: expired", "Wrong password: try again later.", "The secret: there is none.", "password: required",
		"Use a Bearer token, as in Authorization: Bearer <token>.", `WWW-Authenticate: Bearer realm="api", error="invalid_token"`,
		"token = self.next_token()", "password = getpass()", "connect(user=user, password=password)", "f(token=args.token)",
		`oauth ? 'OAuth' : 'OpenID provider'`, `getToken("default")`, "the private key is unreadable",
		"password: string;", "Token: tok,", "token := tokens[0]", "if token == x {", "secret = sha256.New()", "Token::Ident",
		`print("Password: ", name)`, `log("token: " + token + "!")`, `printf("token=%s\n", t)`, "token: Optional[str] = None",
		"API_KEY=${API_KEY}", "API_KEY=$API_KEY", "API_KEY=\nPORT=80", "token: ${{ secrets.TOKEN }}", "password: ********",
		"max_tokens: 4096", "token_type=bearer", "PWD=/home/ann", "sort_key=name", "--token-file /run/t", "--password prompts for one",
		"postgres://user:password@host", "https://example.com:8080/a@b", "ssh://git@host/repo", "https://h?to=a:b@c.d",
		"the sk-learn-compatible-model-zoo and task-0123456789abcdefghijkl", "ghp_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx", "ASIA PACIFIC",
		`s == "-----BEGIN PRIVATE KEY-----"`, "commit 3f786850e387550fdab836ed7e6dc881de23001b", `C:\new\table 100% %d`,
	} {
		assert.Equal(t, text, newRedactor(t).Text(text))
	}
}

func TestSchemasCountsCursorsAndIDsStayWhole(t *testing.T) {
	r := newRedactor(t, "DB_PASSWORD=login")
	for _, text := range []string{
		`{"tools":[{"inputSchema":{"properties":{"token":{"type":"string","default":"none","description":"As in token=abc123 at login"}},` +
			`"required":["token"],"examples":[{"token":"abc"}]}}]}`,
		`{"type":"object","properties":{"password":{"type":"string","examples":["x"]}}}`,
		`{"max_tokens":5,"maxTokens":"500","input_tokens":1234567,"token":7,"token_count":3,"has_password":true,"secret":null,"password":""}`,
		`{"dependencies":{"jsonwebtoken":"^9.0.2","cookie":"0.7.1"},"credentials":"./app/key.json"}`,
		`{"_meta":{"progressToken":"p9"},"nextPageToken":"CAE","next_token":"x","continuationToken":"y","pagetoken":"z"}`,
		`{"nextCursor":"` + signedJWT + `","requestState":"` + signedJWT + `","data":"eyJvZmZzZXQiOjEwfQ=="}`,
		`{"id":"token=abc123","method":"login","params":{"key":"PROJ-1","public_key":"ssh-ed25519 AAAA","author":"ann","login":1}}`,
	} {
		in := []byte(text)
		out := r.JSON(in)
		assert.Equal(t, text, string(out))
		assert.Same(t, &in[0], &out[0], "the same slice")
	}
	assert.False(t, r.Replaced())
}

func TestASureSecretIsReplacedWhereverItStands(t *testing.T) {
	in, want := marked(`{"cookie":"«CANARY-1»=«a» «CANARY-1»","t":"Cookie: «CANARY-1»=","inputSchema":{"default":"«CANARY-1»","x":"«` + githubKey + `»"},"nextCursor":"2:«CANARY-1»"}`)
	assert.Equal(t, want, masked(newRedactor(t, "API_KEY=CANARY-1").JSON([]byte(in))))
}

func TestTheValueOfAVariableIsFoundInEveryForm(t *testing.T) {
	const secret = `ab"c\d é/&😀`
	r := newRedactor(t, "MY_TOKEN="+secret)
	goJSON, err := json.Marshal(secret)
	require.NoError(t, err)
	inner := func(quoted string) string { return quoted[1 : len(quoted)-1] }
	for _, form := range []string{
		secret, inner(wire.Quote(secret)), inner(string(goJSON)), `ab\"c\\d \u00e9\/\u0026\ud83d\ude00`,
		inner(wire.Quote(inner(wire.Quote(secret)))), url.QueryEscape(secret), url.PathEscape(secret),
		strings.ToLower(url.PathEscape(secret)), base64.StdEncoding.EncodeToString([]byte(secret)),
	} {
		assert.Equal(t, "x§y", masked(r.Text("x"+form+"y")), form)
		assert.JSONEq(t, `{"a":"x§y"}`, masked(r.JSON([]byte(wire.Object("a", wire.Quote("x"+form+"y"))))), form)
	}
	assert.JSONEq(t, `{"a":"bad §"}`, masked(r.JSON([]byte(`{"a":"bad `+secret+`"}`))), "put into JSON unescaped")
}

func TestVariablesGiveAwayTheirPartsAndNothingElse(t *testing.T) {
	r := newRedactor(t, "DATABASE_URL=postgres://ann:s3cret-pw@db/app", "Authorization=Bearer CANARY-1", "PIN_SECRET=4711",
		`APP_CREDENTIALS={"private_key":"CANARY-2"}`, "SIGNING_KEY="+pemKey, "GH="+githubKey, "POSTGRES_PASSWORD=postgres",
		"GOOGLE_APPLICATION_CREDENTIALS=/etc/app/key.json", "TOKEN_LIMIT=100000", "PWD=/home/ann", "USE_AUTH=true")
	in, want := marked("«s3cret-pw» «CANARY-1» «4711» 147110 «CANARY-2» «QUJD" + body + "» postgres /etc/app/key.json 100000 /home/ann true")
	assert.Equal(t, want, masked(r.Text(in)))
	assert.Contains(t, r.Text(githubKey), "REDACTED.GH.")
}

func TestAVariableIsASecretEvenIfItReadsAsSomethingElse(t *testing.T) {
	r := newRedactor(t, "A_PASSWORD=Must be long.", "B_TOKEN=[a-z]+x", "TOKEN=WETH", "C_API_KEY=your-key-here")
	in, want := marked("«Must be long.» «[a-z]+x» WETH your-key-here")
	assert.Equal(t, want, masked(r.Text(in)))
}

func TestASecretIsCaughtWhenEchoedLater(t *testing.T) {
	r := newRedactor(t)
	before := r.With()
	first := r.JSON([]byte(`{"password":"swordfish","secret":"password","token":"identifier"}`))
	assert.Equal(t, "no login for "+wire.JSON(first).Get("password").Str, r.Text("no login for swordfish"))
	assert.Equal(t, "swordfishes, an identifier, a password", r.Text("swordfishes, an identifier, a password"))
	assert.Equal(t, "swordfish", before.Text("swordfish"))
}

func TestWhatIsLearntIsBounded(t *testing.T) {
	r := newRedactor(t, "API_KEY=CANARY-1")
	for i := range 3 * mostLearnt {
		r.JSON(fmt.Appendf(nil, `{"token":"once-%06d","password":"in-use-1"}`, i))
	}
	assert.LessOrEqual(t, len(r.known.values), mostLearnt+2)
	assert.Equal(t, "§ § §", masked(r.Text(fmt.Sprintf("CANARY-1 in-use-1 once-%06d", 3*mostLearnt-1))))
}

func TestCommandLinesAreRedacted(t *testing.T) {
	text := []string{
		"npx", "«CANARY-1»", "--header", "Authorization: Bearer «CANARY-1»", "--header", "X-Api-Key:«plain»", "--token", "«a b»",
		"--api-key=«c d»", "-e", "DB_PASSWORD=«e f»", "-u", "ann:«pw»", "--user", "1000:1000", "--credentials", "./key.json",
		"--token-file", "t", "--no-auth", "serve", "https://h/s/«" + body + "»/mcp?api_key=«g»", `{"secret":"«h»"}`,
	}
	var in, want []string
	for _, arg := range text {
		a, b := marked(arg)
		in, want = append(in, a), append(want, b)
	}
	assert.Equal(t, strings.Join(want, "\n"), masked(strings.Join(newRedactor(t).Argv(in), "\n")))
	assert.Equal(t, "CANARY-1", in[1])
}

func TestARedactedURLStillParses(t *testing.T) {
	got := newRedactor(t).URL("https://ann:pw1@h:8/v1/mcp?token=abc&x=1")
	assert.Equal(t, "https://ann:§@h:8/v1/mcp?token=§&x=1", masked(got))
	_, err := url.Parse(got)
	assert.NoError(t, err)
}

func TestHeadersAreRedactedInAnyCase(t *testing.T) {
	wrap := func(s string) string { return "=?base64?" + base64.StdEncoding.EncodeToString([]byte(s)) + "?=" }
	r := newRedactor(t)
	for name, text := range map[string]string{
		"authorization": "Bearer «x»", "PROXY-AUTHORIZATION": "«AWS4 Credential=a, Signature=b»", "X-API-KEY": "«k»",
		"Authorization": "Basic «" + base64.StdEncoding.EncodeToString([]byte("ann:CANARY-3")) + "»",
		"set-cookie":    "sid=«CANARY-2»; Path=/; HttpOnly", "Cookie": `a="«b»"; path=/`, "mcp-param-token": "«tok-01»",
		"Mcp-Param-Password": "«" + wrap("pässword") + "»", "Mcp-Param-City": wrap("Zürich"), "Mcp-Session-Id": "s1",
		"Location": "/cb?access_token=«abc»", "Www-Authenticate": `Bearer resource_metadata="https://h/x"`,
	} {
		in, want := marked(text)
		h := http.Header{name: {in}}
		assert.Equal(t, want, masked(r.Header(h)[name][0]), name)
		assert.Equal(t, in, h[name][0], "the live header is untouched")
	}
	assert.Equal(t, "§", masked(r.Text("CANARY-3")), "the password of basic credentials")
	assert.Equal(t, wrap("é "+r.Text("CANARY-2")), r.Header(http.Header{"Mcp-Name": {wrap("é CANARY-2")}}).Get("Mcp-Name"))
}

func TestPlaceholdersAreStableDistinctAndKeyed(t *testing.T) {
	redact := func(secret string) string { return newRedactor(t).Text("TOKEN=" + secret) }
	first := redact("a")
	assert.Equal(t, first, redact("a"))
	assert.NotEqual(t, first, redact("b"))
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	assert.NotEqual(t, first, redact("a"), "another user")
}

func TestRacingFirstUsesAgreeOnOnePrivateKey(t *testing.T) {
	state := t.TempDir()
	t.Setenv("XDG_STATE_HOME", state)
	keys := make([][]byte, 16)
	var wg sync.WaitGroup
	for i := range keys {
		wg.Go(func() { keys[i] = userKey() })
	}
	wg.Wait()
	for _, key := range keys {
		assert.Len(t, key, 32)
		assert.Equal(t, keys[0], key)
	}
	files, err := os.ReadDir(filepath.Join(state, "mcpbench"))
	require.NoError(t, err)
	require.Len(t, files, 1)
	info, err := files[0].Info()
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode())
}

func TestRedactionWorksWithoutAStateFolder(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", os.DevNull)
	first := newRedactor(t).Text("TOKEN=a")
	assert.Equal(t, "TOKEN=§", masked(first))
	assert.Equal(t, first, newRedactor(t).Text("TOKEN=a"))
}

func TestAPlaceholderMatchesAnything(t *testing.T) {
	r := newRedactor(t, "A_TOKEN=CANARY-1", "B_TOKEN=CANARY-2")
	recorded := r.Text("a CANARY-1 b CANARY-2 b")
	for live, want := range map[string]bool{
		"a x b y b": true, "a  b  b": true, recorded: true, "a x b y b b": true, "a x b": false, "x a x b y b": false, "a x b y": false,
	} {
		assert.Equal(t, want, Matches(recorded, live), live)
	}
	assert.False(t, Matches("REDACTED-x", "y"))
	assert.True(t, Matches("y", "y"))
}

func TestRefillRestoresSecretsOrNamesWhatIsMissing(t *testing.T) {
	const secret = `ab"c\d e`
	env := []string{"MY_TOKEN=" + secret}
	r := newRedactor(t, env...)
	in := fmt.Sprintf(`{"a":%s,"n":9007199254740993,"deep":%s,"url":"/?q=%s","password":"hunter2"}`,
		wire.Quote(secret), wire.Quote(wire.Object("b", wire.Quote(secret))), url.QueryEscape(secret))
	redacted := r.JSON([]byte(in))

	filled, missing := r.Refill(string(redacted), append(env, "ANY=hunter2"))
	assert.Equal(t, in, filled)
	assert.Empty(t, missing)

	filled, missing = r.Refill(string(redacted), []string{"MY_TOKEN=rotated"})
	assert.Equal(t, "rotated", wire.JSON([]byte(filled)).Get("a").Str)
	assert.Equal(t, "§ §", masked(strings.Join(missing, " ")))

	_, missing = r.Refill(r.Text(secret), []string{"MY_TOKEN="})
	assert.Equal(t, []string{"MY_TOKEN"}, missing)
}

func TestSecretsListsEachValueOnce(t *testing.T) {
	assert.Equal(t, []string{`a"b`, "CANARY-1"},
		newRedactor(t).Secrets(`{"password":"a\"b","secret":"a\"b","text":"Bearer CANARY-1","password":"${PW}"}`))
}

func decodeRules(t *testing.T, yaml string) (rules Rules, err error) {
	node, err := doc.ParseYAML("mcpbench.yaml", yaml)
	require.NoError(t, err)
	return rules, doc.Decode(node, &rules)
}

func TestUsersAddRules(t *testing.T) {
	user, err := decodeRules(t, "{keys: [ssn, '*_PIN'], patterns: ['ACME-\\d+', 'card (\\d{4})', '[0-9a-f]{12}']}")
	require.NoError(t, err)
	project, err := decodeRules(t, "keep: [token, ssn, authorization]")
	require.NoError(t, err)
	r, err := New(user.Merge(project), []string{"DOOR_PIN=open-sesame"})
	require.NoError(t, err)
	in, want := marked(`{"SSN":"«1»","ssn":"«Enter your number...»","token":"ETH","text":"«ACME-7»\ncard «1234» «open-sesame» bike_pin=«9999»"}`)
	got := r.JSON([]byte(in))
	assert.Equal(t, want, masked(got))
	assert.Equal(t, got, r.JSON(got))
	assert.Equal(t, "§", masked(r.Header(http.Header{"Authorization": {"x"}}).Get("Authorization")))
}

func TestBadRulesAreRefusedWithTheirLine(t *testing.T) {
	_, err := decodeRules(t, "keys: ['[']\npatterns:\n  - '('\n  - 'a*'")
	require.ErrorContains(t, err, `mcpbench.yaml:1: the key "[" can never match`)
	require.ErrorContains(t, err, "mcpbench.yaml:3: error parsing regexp")
	require.ErrorContains(t, err, `mcpbench.yaml:4: the pattern "a*" matches empty text`)
}

func TestAKeyInThePathOfAServersURLIsHidden(t *testing.T) {
	const key, commit = "Zq8Xk2Lm9Pw4Rt7vB3nH6d", "3f786850e387550fdab836ed7e6dc881de23001b"
	for _, url := range []string{
		"https://h.example/api/mcp/s/§/mcp", "https://h.example/§/sse?a=1", "https://mcp.h.example/§/slack", "https://h.example/mcp/§",
		"https://h.example/s/" + strings.Repeat("§", 5) + "==/mcp/", "https://digits.example/webhook/§",
	} {
		assert.NotContains(t, Builtin().Text(`- "url": "`+strings.ReplaceAll(url, "§", key)+`",`), key, url)
	}
	for _, before := range []string{"", "--url="} {
		assert.NotContains(t, Builtin().Argv([]string{before + "https://h.example/v1/" + key})[0], key)
		pinned := []string{before + "https://raw.githubusercontent.com/a/mcp/" + commit + "/mcp"}
		assert.Equal(t, pinned, Builtin().Argv(pinned))
	}
	told, err := New(Rules{}, Addresses("bridge", "https://h.example/v1/"+key))
	require.NoError(t, err)
	assert.NotContains(t, told.Text("no tenant "+key), key)
	for _, kept := range []string{"https://docs.example/d/" + key + "/edit", "https://github.com/a/b/tree/" + commit + "/mcp"} {
		assert.Equal(t, kept, Builtin().Text(kept))
	}
}

func TestAnIDOrANameInAServersURLIsNoKey(t *testing.T) {
	const id = "3f2b8c1e-9a4d-4e6f-8b7a-1c2d3e4f5a6b"
	for path, isKey := range map[string]bool{
		"workspaces/" + id: false, "v4/accounts/01ef8a7b6c5d4e3f2a1b0c9d8e7f6a5b": false, "k8s-mcp-srv-prd-euw1-v2": false,
		id: true, "workspaces/a/" + id: true, "tenants/Zq8Xk2Lm9Pw4Rt7vB3nH6d": true, "sk-xq7z-k2vb-9qwx-4jzt-p0dk": true,
		"live-a8f3k2j9x7-q4w8e1r5t2y": true, "k8s-mcp-7f9c6b5d4x-euw1": false,
	} {
		url := "https://mcp.h.example/" + path + "/mcp"
		assert.Equal(t, isKey, Builtin().URL(url) != url, path)
		assert.Equal(t, isKey, Builtin().Text(url) != url, path)
	}
	r, err := New(Rules{Keep: []doc.At[string]{{V: id}}}, nil)
	require.NoError(t, err)
	assert.Equal(t, "https://h.example/"+id, r.URL("https://h.example/"+id))
}
