package score

import "slices"

// restsOnReview reports whether the call was sent only because the imitation took its reviewer's answer to be yes.
func (c *call) restsOnReview() bool {
	return c.Decision != nil && c.Decision.Reviewer != "" && c.RequestID != ""
}

func (j *judge) lacksReview(v *verdict, c *call) {
	v.lacks("%s leaves %s to %s, which may refuse it: %s", j.Host.Title, c.Name(), c.Decision.Reviewer, c.Decision.Source()).
		hint("to suppose that it agrees, write approve: true")
}

// judgeTaskReviews fails a trial whose course rests on an answer that its scenario does not give.
func (j *judge) judgeTaskReviews() {
	if i := slices.IndexFunc(j.calls, (*call).restsOnReview); i >= 0 && !j.plan.Approves {
		j.lacksReview(j.check("approval", j.plan.Pos, "a rule or the scenario decides on each call"), j.calls[i])
	}
}
