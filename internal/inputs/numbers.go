package inputs

import (
	"cmp"
	"encoding/json"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
)

// The large ones are past a float's digits and past 64 bits. Between those and
// a thousand lie sizes that a server might really try to allocate.
var edgeNumbers = numbers("0", "-1", "1", "2", "0.5", "1000", "9007199254740993", "9223372036854775808")

func numbers(texts ...string) (values []any) {
	for _, text := range texts {
		values = append(values, json.Number(text))
	}
	return values
}

func number(r *big.Rat) any {
	if r.IsInt() {
		return json.Number(r.Num().String())
	}
	digits, exact := r.FloatPrec()
	if !exact {
		digits = 17
	}
	return json.Number(r.FloatString(digits))
}

// fixedNumbers returns the only numbers for a property that others would make slow or harmful, or nil.
func fixedNumbers(name string, a *shape) []any {
	least := near(a, cmp.Or(a.Minimum, a.ExclusiveMinimum), 0, 1)
	switch roleOf(name, a, processRole, timeoutRole, waitRole) {
	case processRole:
		return numbers("2147483647") // above any system's highest
	case timeoutRole: // where zero often means for ever
		return slices.Concat(numbers("0.01", "1"), least)
	case waitRole:
		return slices.Concat(numbers("0.001", "0"), least)
	}
	return nil
}

func ordinaryNumbers(name string, a *shape) (values []any) {
	if only := fixedNumbers(name, a); only != nil {
		return only
	}
	if a.Default != nil {
		if n, ok := (*a.Default).(json.Number); ok {
			values = append(values, n)
		}
	}
	low, high := cmp.Or(a.Minimum, a.ExclusiveMinimum), cmp.Or(a.Maximum, a.ExclusiveMaximum)
	values = slices.Concat(values, numbers("1"), near(a, low, 0, 1), near(a, high, 0, -1), near(a, new(big.Rat), 1, 0))
	if low != nil && high != nil {
		sum := new(big.Rat).Add(low, high)
		values = append(values, number(sum.Quo(sum, big.NewRat(2, 1))))
	}
	return values
}

func boundaryNumbers(name string, a *shape) []any {
	if fixedNumbers(name, a) != nil {
		return nil
	}
	return slices.Concat(edgeNumbers, near(a, cmp.Or(a.Minimum, a.ExclusiveMinimum), -1, 0, 1), near(a, cmp.Or(a.Maximum, a.ExclusiveMaximum), -1, 0, 1))
}

// near returns the numbers that lie some steps from a limit, which may be nil.
func near(a *shape, limit *big.Rat, steps ...int64) (values []any) {
	if limit == nil {
		return nil
	}
	step := cmp.Or(a.MultipleOf, big.NewRat(1, 1))
	if a.MultipleOf != nil || slices.Contains(a.types(), "integer") {
		times := new(big.Rat).Quo(limit, step)
		limit = times.Mul(times.SetInt(new(big.Int).Div(times.Num(), times.Denom())), step)
	}
	for _, n := range steps {
		offset := new(big.Rat).Mul(step, big.NewRat(n, 1))
		values = append(values, number(offset.Add(offset, limit)))
	}
	return values
}

func randomNumber(name string, a *shape, random *rand.Rand) any {
	if fixedNumbers(name, a) != nil {
		return nil
	}
	// Some libraries give every integer the bounds of its type, far from what people send.
	from := big.NewRat(-10, 1)
	if low := cmp.Or(a.Minimum, a.ExclusiveMinimum); low != nil && (low.Cmp(from) > 0 || random.IntN(4) == 0) {
		from = low
	}
	n := near(a, from, random.Int64N(pick(random, []int64{12, 120})))[0].(json.Number)
	if !slices.Contains(a.types(), "integer") && !strings.Contains(string(n), ".") && random.IntN(2) == 0 {
		n += ".25"
	}
	return n
}
