package reports

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/escape"
	"github.com/mcpbench/mcpbench/internal/result"
)

type junitCounts struct {
	Name     string `xml:"name,attr"`
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Errors   int    `xml:"errors,attr"`
	Time     string `xml:"time,attr"`
}

type junitSuite struct {
	junitCounts
	Cases []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	File    string        `xml:"file,attr"`
	Time    string        `xml:"time,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
	Output  string        `xml:"system-out"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr"`
	Text    string `xml:",chardata"`
}

// JUnit writes a run as JUnit XML: a suite for each file, and a test case for
// each scenario. A failed check is a failure, and a scenario that could not
// run is an error.
func JUnit(w io.Writer, run *result.Run) error {
	report := struct {
		XMLName xml.Name `xml:"testsuites"`
		junitCounts
		Suites []junitSuite `xml:"testsuite"`
	}{junitCounts: junitCount("mcpbench", run.Scenarios)}
	for rest := run.Scenarios; len(rest) > 0; {
		var suite junitSuite
		n := 0
		for ; n < len(rest) && rest[n].File == rest[0].File; n++ {
			suite.Cases = append(suite.Cases, newJUnitCase(rest[n]))
		}
		suite.junitCounts = junitCount(escape.Line(rest[0].File), rest[:n])
		report.Suites, rest = append(report.Suites, suite), rest[n:]
	}
	data, err := xml.MarshalIndent(report, "", "  ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, data)
	return err
}

func junitCount(name string, scenarios []*result.Scenario) junitCounts {
	var total result.Millis
	for _, s := range scenarios {
		total += s.Duration
	}
	_, failed, errored := verdicts(scenarios)
	return junitCounts{Name: name, Tests: len(scenarios), Failures: failed, Errors: errored, Time: junitTime(total)}
}

func junitTime(m result.Millis) string { return fmt.Sprintf("%.3f", float64(m)/1000) }

// junitClass turns a path into a dotted name. Jenkins takes what follows the
// last dot for the class, and the rest for its package.
func junitClass(file string) string {
	file = strings.TrimSuffix(strings.TrimSuffix(file, path.Ext(file)), ".scenario")
	folders := strings.FieldsFunc(file, func(r rune) bool { return r == '/' })
	folders = slices.DeleteFunc(folders, func(name string) bool { return name == "." || name == ".." })
	return escape.Line(strings.NewReplacer(".", "_", "/", ".").Replace(strings.Join(folders, "/")))
}

func newJUnitCase(s *result.Scenario) junitCase {
	c := junitCase{Name: escape.Line(s.Name), Class: junitClass(s.File), File: escape.Line(s.File), Time: junitTime(s.Duration)}
	output := []string{runDetails(s)}
	for _, check := range s.Checks {
		output = append(output, fmt.Sprintf("%s %s: %s: %s (expected: %s)", heldMark(check.Passed).Text, check.Dimension, check.Name, check.Actual, check.Expected))
	}
	c.Output = escape.Lines(strings.Join(slices.Concat(output, s.Notes, taskText(s)), "\n"))
	switch {
	case s.Error != "":
		message, _, _ := strings.Cut(s.Error, "\n")
		c.Error = &junitProblem{Message: escape.Line(message), Type: "error", Text: escape.Lines(s.Error)}
	case !s.Passed:
		c.Failure = &junitProblem{}
		var texts []string
		for _, check := range failedChecks(s) {
			d := check.Diagnostic()
			texts = append(texts, d.Error())
			c.Failure.Type = cmp.Or(c.Failure.Type, escape.Line(string(check.Dimension)))
			c.Failure.Message = cmp.Or(c.Failure.Message, escape.Line(fmt.Sprintf("%s: expected %s, got %s", d.Message, d.Expected, d.Actual)))
		}
		c.Failure.Type, c.Failure.Message = cmp.Or(c.Failure.Type, "failure"), cmp.Or(c.Failure.Message, "the scenario failed")
		c.Failure.Text = escape.Lines(strings.Join(append(texts, failedCells(s)...), "\n\n"))
	}
	return c
}
