package budget

import (
	"errors"
	"math"
	"strconv"
	"strings"
)

// Growth is how far a cost may pass its baseline: some tokens, or a share of
// the baseline. The zero Growth allows none. It is a flag value.
type Growth struct {
	Tokens  int     `json:"tokens,omitempty"`
	Percent float64 `json:"percent,omitempty"`
}

// Set parses "200" or "5%".
func (g *Growth) Set(text string) error {
	number, isShare := strings.CutSuffix(strings.TrimSpace(text), "%")
	if percent, err := strconv.ParseFloat(strings.TrimSpace(number), 64); isShare && err == nil && percent >= 0 && percent <= 1e6 {
		*g = Growth{Percent: percent}
		return nil
	}
	if n, err := strconv.ParseUint(number, 10, 31); !isShare && err == nil {
		*g = Growth{Tokens: int(n)}
		return nil
	}
	return errors.New("use a number of tokens such as 200, or a share such as 5%")
}

func (g Growth) String() string {
	if g.Percent > 0 {
		return strconv.FormatFloat(g.Percent, 'f', -1, 64) + "%"
	}
	return strconv.Itoa(g.Tokens)
}

// Type names the flag's value in help.
func (*Growth) Type() string { return "N|N%" }

func (g Growth) over(base int) int {
	// The small addition keeps 7% of 100 from rounding down to 6.
	return g.Tokens + int(math.Floor(float64(base)*g.Percent/100+1e-9))
}
