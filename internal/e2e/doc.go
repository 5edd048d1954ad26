// Package e2e tests the program as its users have it: the command line, and the
// real binary on pseudo-terminals and behind SSH. It needs only Go.
package e2e
