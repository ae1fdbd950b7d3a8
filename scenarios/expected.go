package scenarios

// markingExpected marks, on its way to write, each call that failed as its step expects.
func (c *testCase) markingExpected(write func(Event)) func(Event) {
	return func(e Event) {
		if e.Call != nil && e.Call.Step > 0 && len(c.calls) > 0 && c.stepOf(e.Call).Expect.ExpectsFailure(e.Call) {
			call := *e.Call
			call.Expected, e.Call = true, &call
		}
		write(e)
	}
}
