package redact

import "strings"

// A term is what the rules know about one word, in any letter case.
type term struct {
	// kind is what the word says about a value when it ends a name.
	kind   kind
	traits trait
}

func (t term) is(oneOf trait) bool { return t.traits&oneOf != 0 }

// A trait is a set of the parts that a word can play.
type trait uint32

const (
	// These follow a keyword in a name.
	filler    trait = 1 << iota // changes nothing: password_value
	attribute                   // names a fact about the secret: password_file

	// These stand before a keyword.
	grantsAccess // api_key
	looksUp      // sort_key
	public       // public_key
	paging       // page_token
	lexical      // stop_token
	action       // forgot_password
	oneTime      // recovery_code

	// These are parts of names in code and data.
	namesValue   // the name in {name: DB_PASSWORD, value: x}
	holdsValue   // the value in it
	listsColumns // the key of a table's heading
	parameter    // secret only as name=value, in a URL or a cookie
	logsIn       // a function that takes a password after a user
	endsPair     // the second word of one of keywordPairs
	foreign      // one of foreignKeywords

	// These are values, or parts of them.
	typeName
	status       // follows "password:" more often than a password does
	stock        // a password that everybody knows
	functionWord // makes a sentence of a row of words
	smallWord    // does so too, but passphrases also have them
	linking      // stands between a secret's name and the secret in prose
	program
	unfilled  // asks the reader to put a secret here
	technical // its digits are part of a name: sha256
	series    // starts the name of a model, a standard or a chip's pin: gpt-4o
	verdict   // says how a request for access went
)

var keywords = map[kind]string{
	possible:      `key keys salt pepper licence license`,
	token:         `token tokens auth jwt bearer pat pass code codes sessid jsessionid phpsessid aspxauth`,
	pin:           `pin otp totp`,
	credential:    `apikey authorization psk pwhash`,
	secretGroup:   `secrets credential credentials creds`,
	cookie:        `cookie cookies`,
	password:      `password passwd pswd pwd pw secret passcode passkey rootpw bindpw cvv cvc`,
	passwordGroup: `passwords`,
	passphrase:    `passphrase`,
	mnemonic:      `mnemonic seed`,
	cursor:        `cursor`,
}

// foreignKeywords may stand anywhere in a name, as many languages put the head
// of a compound first or write no spaces.
var foreignKeywords = map[kind]string{
	password: `passwort kennwort wachtwoord contraseña contrasena contrasenya senha passe motdepasse mdp parola hasło haslo heslo
		lösenord losenord passord adgangskode salasana jelszó jelszo şifre sifre lozinka sandi khẩu matkhau пароль парола κωδικός
		المرور סיסמה पासवर्ड รหัสผ่าน 密码 密碼 口令 パスワード 暗証番号 비밀번호 암호`,
	token: `clave chave clé chiave schlüssel schluessel sleutel klucz anahtarı jeton secreto segredo segreto geheimnis geheim
		ключ токен секрет 密钥 秘钥 密鑰 金鑰 令牌 私钥 トークン シークレット キー 秘密鍵 토큰 시크릿`,
}

// keywordPairs are keywords of two words.
var keywordPairs = map[string]kind{
	"identified by": password, "secure string": password, "code verifier": token, "client assertion": token,
	"seed phrase": passphrase, "recovery phrase": passphrase, "secret phrase": passphrase, "pass phrase": passphrase,
	"seed words": passphrase, "recovery words": passphrase, "card number": pin, "secret id": nested,
	"authentication string": password, "key content": password, "security answer": password,
	"snmp community": password, "server community": password, "community string": password, "connect sid": token,
}

var traits = map[trait]string{
	filler: `value val b base hex string str raw plain plaintext text hash hashed digest json pem data header confirm confirmation
		old new current default prod production dev staging live test v enc encrypted encoded content list primary secondary`,
	attribute: `file files filename path dir directory folder location url uri urls endpoint link href id ids uuid guid arn ref refs
		name names type types kind class length len size limit count min max ttl ms seconds minutes days timeout expiry expires
		expiration lifetime age at by date time timestamp created updated enabled disabled required env var variable helper command
		cmd mode method methods provider strategy source driver engine backend store sock socket host hostname server port
		user username email login account tenant project profile database db region zone realm prefix suffix budget usage scope scopes
		domain issuer audience algorithm alg encryption encoder format version policy rule rules regex regexp pattern hint
		label title description summary message msg error errors warning help prompt placeholder tooltip example examples
		field param status state symbol address addr mint contract scheme in enum role roles image tag namespace
		commit sha checksum fingerprint thumbprint etag serial trace span request session signature index position strength reset`,
	grantsAccess: `api access secret private priv signing sign encryption encrypt decryption crypto cipher master license licence auth
		client app application account subscription service ssh admin shared preshared consumer deploy hmac role functions refresh
		bearer webhook jwt aes security session unseal recovery stream write ingest product activation wifi wpa isakmp tls ssl`,
	looksUp: `foreign sort partition project issue space object routing storage hot unique index row map host site group translation
		file component parent lookup item primary`,
	public: `public pub publishable cache idempotency dedup gpg pgp`,
	paging: `progress page paging pagination next prev previous continuation continue cursor sync resume delta skip change scroll
		forward backward starting idempotency cancellation cancel done`,
	lexical: `max min per first last start end stop eos bos pad unk sep cls mask unexpected expected design input output`,
	action: `forgot forgotten reset change update show hide toggle has is no use ask enter require requires allow check validate verify
		invalid wrong bad missing incorrect weak empty existing expired get generate copy`,
	oneTime: `verification recovery backup auth authorization access security otp totp mfa fa sms pin pass activation unlock login
		secret door alarm time your`,
	namesValue:   `name key label field header variable output setting parameter property attribute id type set element selector env path`,
	listsColumns: `columns cols fields header headers names keys schema meta metadata type info`,
	parameter:    `id sig signature key code appid ticket pwd token sessionid session sess sid clearance`,
	holdsValue:   `value val default body text`,
	logsIn:       `login logon auth authenticate authentication credential credentials connect connection sign verify hmac encode`,
	typeName: `string str text char varchar nvarchar character bytes byte bytea binary varbinary blob buffer array uint int integer bigint
		long float number numeric bool boolean any object unknown void never symbol function uuid optional secretstr securestring
		bcrypt scrypt plaintext`,
	status: `true false null none nil undefined yes no on off ok auto default empty blank value required missing invalid incorrect wrong
		expired enabled disabled unset set redacted hidden masked filtered removed omitted sensitive encrypted hashed changed
		local localhost basic bearer oauth include omit same-origin read write inherit return latest error failed valid correct
		weak strong short long unchanged n/a tbd todo always present absent prompt env`,
	stock: `password passwd pass pwd pw secret token key user username admin root test example postgres mysql redis guest changeme changeit`,
	functionWord: `be been must should can cannot may will not no do does don't doesn't without if when that this it its you your
		please enter too least only than use used using required invalid incorrect optional see new await async yield typeof else lambda`,
	smallWord: `the an is are was were has have to of for from with by at in on or and as`,
	linking:   `is was are to be now provided reads ist lautet war est es é è era jest är er`,
	program: `node npm npx pnpm yarn bun deno tsx ts-node jest vitest mocha eslint tsc python pytest pip uv go cargo make sh bash
		echo curl git gh docker kubectl aws gcloud az vault op openssl gpg sudo java ruby php rails psql mysql`,
	series: `gpt chatgpt claude gemini gemma llama mistral mixtral qwen deepseek phi grok whisper bert erc bep trc brc
		gpio gp io bcm adc dac pwm ain uart spi`,
	verdict: `approved unapproved granted denied rejected declined refused accepted allowed permitted forbidden authorized authorised
		unauthorized unauthorised authenticated unauthenticated anonymous pending revoked suspended blocked cancelled canceled
		verified unverified confirmed captured voided active inactive success successful succeeded failure passed skipped`,
	unfilled:  `your yours yourkey yourtoken yourapikey yourpassword yoursecret replace replaceme insert paste placeholder redacted fixme`,
	technical: `sha md utf base int uint float aes rsa hs rs es ps ed x p secp oauth pbkdf argon pkcs tls ssl http ipv v rfc iso s ec k win`,
}

var vocabulary = func() map[string]term {
	all := map[string]term{}
	add := func(words string, k kind, t trait) {
		for word := range strings.FieldsSeq(words) {
			all[word] = term{max(all[word].kind, k), all[word].traits | t}
		}
	}
	for k, words := range keywords {
		add(words, k, 0)
	}
	for k, words := range foreignKeywords {
		add(words, k, foreign)
	}
	for t, words := range traits {
		add(words, ordinary, t)
	}
	for pair := range keywordPairs {
		add(pair[strings.IndexByte(pair, ' '):], ordinary, endsPair)
	}
	return all
}()

// termOf looks a word up.
func termOf(word string) term {
	var buf [len("authentication") + 2]byte
	if len(word) > len(buf) {
		return term{}
	}
	for i := range len(word) {
		buf[i] = word[i]
		if is(word[i], upper) {
			buf[i] += 'a' - 'A'
		}
	}
	return vocabulary[string(buf[:len(word)])]
}
