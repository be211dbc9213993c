//go:build !linux

package compiler

import "os/exec"

var landlockVersion = func() int { return 0 }

// runSandboxed runs a process until it exits or its context ends. Only Linux restricts its writes.
func runSandboxed(process *exec.Cmd, _ string, run runFunc) error { return run(process) }
