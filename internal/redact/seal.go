package redact

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"sync"
)

// ErrOtherKey says that secrets were sealed under a key that is not this user's.
var ErrOtherKey = errors.New("sealed with another user's key")

// sealedLate is what Seal encrypts. Of the user's rules only keep matters, as
// the others have been applied.
type sealedLate struct {
	Keep   []string
	Values []sealedValue
}

type sealedValue struct {
	Text     []byte // which need not be UTF-8
	Variable string
	Word     bool
}

// Seal encrypts the secrets under the user's key, which is in no database.
func (l *Late) Seal() []byte {
	content := sealedLate{Keep: l.exact.rules.keep}
	for _, v := range l.exact.known.values {
		content.Values = append(content.Values, sealedValue{[]byte(v.text), v.variable, v.word})
	}
	plain, _ := json.Marshal(content) // these types always encode
	return sealer(l.exact.key()).Seal(nil, nil, plain, nil)
}

// Unseal returns the secrets of several results of Seal, together.
func Unseal(seals [][]byte) (*Late, error) {
	key := sync.OnceValue(userKey)
	aead := sealer(key())
	var content sealedLate
	var values []value
	for _, seal := range seals {
		plain, err := aead.Open(nil, nil, seal, nil)
		if err != nil {
			return nil, ErrOtherKey
		}
		if err := json.Unmarshal(plain, &content); err != nil {
			return nil, err
		}
		for _, v := range content.Values {
			values = append(values, value{text: string(v.Text), variable: v.Variable, word: v.Word})
		}
	}
	return newLate(values, &compiled{keep: content.Keep}, key), nil
}

func sealer(key []byte) cipher.AEAD {
	derived := sha256.Sum256(append([]byte("seal\x00"), key...))
	block, _ := aes.NewCipher(derived[:]) // neither fails with a key of this size
	aead, _ := cipher.NewGCMWithRandomNonce(block)
	return aead
}
