//go:build !(linux && amd64)

package tracer

import (
	"context"
	"os/exec"
	"runtime"
)

var errUnsupportedHost = UnavailableError("tracing needs Linux on x86-64, and this is " + runtime.GOOS + " on " + runtime.GOARCH)

// Trace returns an UnavailableError, since tracing needs Linux on x86-64.
func Trace(context.Context, *exec.Cmd, Request) ([]*PassTrace, error) { return nil, errUnsupportedHost }

// RunWithPrintCache returns an UnavailableError, since tracing needs Linux on x86-64.
func RunWithPrintCache(context.Context, *exec.Cmd) error { return errUnsupportedHost }
