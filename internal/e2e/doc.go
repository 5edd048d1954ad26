// Package e2e tests the program from outside: on the command line, on pseudo-terminals, over SSH
// and in a browser. A test that needs chromium or ssh is skipped if that program is not installed.
package e2e
