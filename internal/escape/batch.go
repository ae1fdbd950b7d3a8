package escape

import (
	"errors"
	"regexp"
	"strings"
	"sync"
)

// BatchCommand returns the arguments with which cmd.exe runs a .cmd or .bat
// file, so that a program to which that passes %* gets the same words.
func BatchCommand(script string, args ...string) (string, error) {
	words := []string{batchWord(script)}
	for _, arg := range args {
		if strings.ContainsAny(arg, "\r\n") {
			return "", errors.New("an argument of a batch file cannot hold a line break")
		}
		words = append(words, batchWord(arg))
	}
	return `/d /e:on /v:off /s /c "` + strings.Join(words, " ") + `"`, nil
}

var beforeQuote = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(\\*)("|$)`) })

// batchWord leaves a plain word bare, as a script may compare it with one.
func batchWord(word string) string {
	if word != "" && strings.Trim(word, alphanumeric+`_-.:/\@+`) == "" {
		return word
	}
	// A doubled quote keeps cmd.exe within quotes, where & ^ | < and > are text.
	word = beforeQuote().ReplaceAllString(word, "$1$1$2$2")
	// Quotes do not stop %NAME%. An empty part of a variable after each % does.
	return `"` + strings.ReplaceAll(word, "%", "%%cd:~,%") + `"`
}
