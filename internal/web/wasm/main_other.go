//go:build !js

package main

import "log"

// main lets the package build on other systems, where the code in request.go is tested.
func main() { log.Fatal("this program runs only in a browser: build it with `make module`") }
