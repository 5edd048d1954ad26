package cli

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"ghostfire/internal/engine/measure"
	"ghostfire/internal/text"
)

// The exit codes.
const (
	exitOK      = 0
	exitChecks  = 1
	exitInput   = 2 // any error that is not marked otherwise
	exitNetwork = 3
)

// networkError marks a failure to listen, connect or get in, or the loss of the host or of a part of it.
type networkError struct{ error }

func (e networkError) Unwrap() error { return e.error }

// codePattern matches an invite's code, even a damaged one: any long word after
// a port or after the # of a browser URL, or a word of about the right length anywhere.
var codePattern = regexp.MustCompile(`(:\d+/|/#)[^\s"]{20,}|\b[0-9A-Za-z]{41,45}\b`)

// finish prints the error and the JSON report, and returns the exit code.
func (a *app) finish(err error) int {
	code := exitInput
	if _, ok := errors.AsType[networkError](err); ok {
		code = exitNetwork
	} else if errors.Is(err, errInterrupted) || errors.Is(err, errHungUp) {
		code = exitChecks // the checks were not all passed
	}
	if err != nil {
		// An invite typed in the wrong place must not reach a log by way of an error.
		line := codePattern.ReplaceAllString(strings.ReplaceAll(err.Error(), "\n", "; "), "$1...")
		err = errors.New(text.Plain(line))
		fmt.Fprintln(a.stderr, "ghostfire:", err)
	}
	result := measure.NewReport(a.runs, a.summary, err)
	writeErr := a.stdout.queue.Err()
	if a.json && (err != nil || a.reports) {
		writeErr = cmp.Or(writeErr, result.WriteJSON(a.stdout))
	}
	if writeErr != nil && err == nil {
		fmt.Fprintln(a.stderr, "ghostfire: cannot write the result:", writeErr)
		return exitInput
	}
	switch {
	case err != nil:
		return code
	case !result.OK || a.failed:
		return exitChecks
	default:
		return exitOK
	}
}

// printVerdict ends the text of a run that has checks.
func (a *app) printVerdict(run *measure.Run) {
	run.WriteChecks(a.stdout)
	verdict := "FAIL"
	if run.OK() {
		verdict = "PASS"
	}
	if run.OwnHost {
		verdict += " (against its own host on loopback)"
	}
	fmt.Fprintf(a.stdout, "\n%s\n", verdict)
}
