package redact

import (
	"encoding/base64"
	"fmt"
	"go/build"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// readCases reads a file of testdata, whose cases are model-labelled. A blank
// line ends a case, and «» enclose its secrets. ¶ stands on an empty line, ⇥ for
// a tab, ‹P› for a password, ‹U› for a UUID and ‹h32› for 32 bytes of an alphabet.
func readCases(t testing.TB, name string) (cases []string) {
	const small, capitals, digits = "abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ", "0123456789"
	const both = small + capitals + digits
	alphabets := map[byte]string{
		'a': both, 'b': both + "+/", 's': both + "-_", 'z': both + "!@#$%^&*()-_=+", 'Z': both + "!#$%&()+-./:=?@[]^_{|}~",
		'h': digits + "abcdef", 'H': digits + "ABCDEF", 'l': small + digits, 'u': capitals + digits, 'd': digits, 'w': small,
	}
	passwords := []string{"Summer2027!", "C0ffee_Moon42", "Dr@gon1987", "Blue#Falcon77", "mango$ky2027"}
	random := rand.New(rand.NewPCG(1, 2))
	generate := func(macro string) string {
		spec := strings.Trim(macro, "‹›")
		switch spec {
		case "P":
			return passwords[random.IntN(len(passwords))]
		case "U":
			return "9f8e7d6c-5b4a-4f2e-8d0c-1a2b3c4d5e6f"
		}
		size, err := strconv.Atoi(spec[1:])
		require.NoError(t, err)
		text, alphabet := make([]byte, size), alphabets[spec[0]]
		for i := range text {
			text[i] = alphabet[random.IntN(len(alphabet))]
		}
		return string(text)
	}
	data, err := os.ReadFile(filepath.Join("testdata", name))
	require.NoError(t, err)
	text := regexp.MustCompile(`‹\w+›`).ReplaceAllStringFunc(strings.TrimSpace(string(data)), generate)
	for c := range strings.SplitSeq(text, "\n\n") {
		if !strings.HasPrefix(c, "## ") {
			cases = append(cases, strings.NewReplacer("¶", "", "⇥", "\t").Replace(c))
		}
	}
	return cases
}

// views are the ways in which tools show a file.
var views = map[string]func(n int, line string) string{
	"plain":     func(_ int, line string) string { return line },
	"CRLF":      func(_ int, line string) string { return line + "\r" },
	"cat -n":    func(n int, line string) string { return fmt.Sprintf("%6d\t%s", n, line) },
	"arrow":     func(n int, line string) string { return fmt.Sprintf("%6d→%s", n, line) },
	"colon":     func(n int, line string) string { return fmt.Sprintf("%d: %s", n, line) },
	"bar":       func(n int, line string) string { return fmt.Sprintf("%3d | %s", n, line) },
	"grep":      func(n int, line string) string { return fmt.Sprintf("conf/app.txt:%d:%s", n, line) },
	"added":     func(_ int, line string) string { return "+" + line },
	"removed":   func(_ int, line string) string { return "-" + line },
	"a changed": func(n int, line string) string { return " +"[n%2:n%2+1] + line },
}

func checkCases(t *testing.T, cases []string) {
	base := newRedactor(t)
	for name, view := range views {
		for _, c := range cases {
			lines := strings.Split(c, "\n")
			for i, line := range lines {
				lines[i] = view(8+i, line)
			}
			in, want := marked(strings.Join(lines, "\n") + "\n")
			got := base.With().JSON([]byte(wire.TextBlock(in)))
			require.True(t, wire.Valid(got), "%s", got)
			assert.Equal(t, want, masked(wire.JSON(got).Get("text").Str), name)
		}
	}
}

func TestEachShapeIsKnownHoweverAToolShowsIt(t *testing.T) { checkCases(t, readCases(t, "shapes.txt")) }

func TestSecretsAreFoundInTheirUsualSurroundings(t *testing.T) {
	checkCases(t, readCases(t, "surroundings.txt"))
}

func TestWhatOnlyLooksLikeASecretStays(t *testing.T) { checkCases(t, readCases(t, "lookalikes.txt")) }

func TestAPrivateKeyGoesAndItsMarginStays(t *testing.T) {
	const begin, end = "-----BEGIN " + "PRIVATE KEY-----", "-----END PRIVATE KEY-----"
	for _, text := range []string{
		"1\t" + begin + "\n2\t«" + body + "»\n3\t«QQ==»\n4\t" + end,
		"key: |\n  " + begin + "\n  «" + body + "»\nnext: 1",
		"@@ -9,2 +9,2 @@\n+«" + body + "»\n " + end,
		`["` + begin + `","«` + body + `»","«QQ==»","` + end + `","next"]`,
		"-----BEGIN CERTIFICATE-----\nMIIE" + body + body + "\n-----END CERTIFICATE-----",
	} {
		in, want := marked(text)
		assert.Equal(t, want, masked(newRedactor(t).Text(in)))
	}
}

func TestOnlyAConfidentFindIsLookedForElsewhere(t *testing.T) {
	for text, everywhere := range map[string]bool{
		`{"password":"«swordfish»"}`: true, "token: «k3Jx9QmZ7pLw»": true, "DB_PASSWORD=«swordfish»": true, "password: «hunter22»": true,
		"password: «swordfish»": false, `apiKey = "«development»"`: false, `{"password":"«postgres»"}`: false,
		"kind: Secret\nstringData:\n  host: «db-1.example.com»": false, `{"auth":{"pool":"«Europe2»"}}`: false,
	} {
		r := newRedactor(t)
		in, want := marked(text)
		require.Equal(t, want, masked(r.Text(in)))
		secret := text[strings.Index(text, "«")+len("«") : strings.Index(text, "»")]
		assert.Equal(t, everywhere, HasPlaceholder(r.Text("about "+secret)), text)
	}
}

func TestAVariableInAConfigurationIsJudgedByItsValueToo(t *testing.T) {
	isSecret := func(name, value string) bool {
		return newRedactor(t).Secrets(wire.Object(name, wire.Quote(value))) != nil
	}
	for _, value := range []string{
		"YOUR_API_KEY", "your-api-key-here", "<your-key>", "ACME_API_KEY_HERE", "xxxxxxxx", "sk-...", "REPLACE_ME", "changeme",
		"${KEY}", "${input:key}", "./key.json", "false", "", "Bearer <token>", "insert key here", "ghp_xxxxxxxxxxxxxxxxxxxxxxxx",
	} {
		assert.False(t, isSecret("ACME_API_KEY", value), value)
	}
	for name, value := range map[string]string{
		"ACME_API_KEY": body, "DB_PASSWORD": "letmein", "Authorization": "Bearer abc123", "PLAIN": githubKey, "URL": "redis://:s3cret@db",
	} {
		assert.True(t, isSecret(name, value), name)
	}
}

func TestTheStandardLibraryPassesUnchanged(t *testing.T) {
	base := newRedactor(t)
	var files, changed []string
	err := filepath.WalkDir(filepath.Join(build.Default.GOROOT, "src")+string(filepath.Separator), func(path string, d os.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case d.Name() == "testdata":
			return filepath.SkipDir
		case d.Type().IsRegular() && !strings.HasSuffix(path, "_test.go"):
			files = append(files, path)
		}
		return nil
	})
	require.NoError(t, err)
	require.Greater(t, len(files), 1000)
	for i := 0; i < len(files); i += corpusStep {
		text, err := os.ReadFile(files[i])
		require.NoError(t, err)
		r := base.With()
		r.JSON([]byte(wire.TextBlock(string(text))))
		if r.Replaced() {
			changed = append(changed, files[i])
		}
	}
	assert.LessOrEqual(t, len(changed), len(files)/1000, "%q", changed)
}

// BenchmarkHostile shows that time is linear: the speed is the same at both sizes.
func BenchmarkHostile(b *testing.B) {
	for _, piece := range []string{
		"password,", "password:", "password=a(", "token ", `password="`, "password:\n ", " secrets:\n  a:\n", "kind: Secret\n", "a,password\n",
		"a,password\na,b,c\n", "a  password\n", `a,password\n"`, "(password) VALUES (", "<th>password</th>", "name: token ", "login(", " -p x", "://a:b/",
		"a:b@", "-----BEGIN PRIVATE KEY-----\n", "-----END PRIVATE KEY-----\n", "MIIE", "sk-", "key_", "$1$", "eyJ", `{"columns":["pin"],"rows":[[`, `[["pin"],`,
		"Cookie: a=b;", "echo ", "Bearer ", "密码", "k: aaaaaaaaaaaaaaaaaaaa ", "[secrets]\n", "password: |\n", ":5432:a", "A_B=", "\tTRUE\t", "Private-Lines:\n",
		"password: [", "<password>", "%25", `\\`, "{\n1 ", "Password1:\n", "AKIAAAAAAAAAAAAAAAA1 ", "token=a ", "password is ",
	} {
		for _, size := range []int{1 << 17, 1 << 19} {
			b.Run(fmt.Sprintf("%q/%d", piece, size), func(b *testing.B) {
				text := strings.Repeat(piece, size/len(piece))
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					newRedactor(b).Text(text)
				}
			})
		}
	}
}

func TestANumberUnderPassIsASecretUnlessItCountsTests(t *testing.T) {
	for _, text := range []string{
		`{"pass":1234567}`, `[{"pass":1234567},{"fail":2}]`, `{"user":"ann","pass":1234567,"failed":2}`,
		`{"pass":1234567,"status":"failed"}`, `{"db_pass":1234567,"fail":2}`,
	} {
		assert.NotContains(t, newRedactor(t).Text(text), "1234567", text)
	}
}

func TestTheBase64OfASureFindGoesToo(t *testing.T) {
	for _, password := range []string{"R1ght-passw0rd", "swordfish", "a?>b~~1?>>x"} {
		r := newRedactor(t)
		r.Text(wire.Object("password", wire.Quote(password)))
		for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.RawURLEncoding} {
			assert.Equal(t, "got § back", masked(r.Text("got "+encoding.EncodeToString([]byte(password))+" back")), password)
		}
	}
}
