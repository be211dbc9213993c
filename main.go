// Mirstep is a time-travel debugger for LLVM's back end.
package main

import (
	"os"

	"mirstep/amdgpu"
	"mirstep/mips"
	"mirstep/pipeline"
	"mirstep/pipeline/passes/gcbase"
	"mirstep/ui/cli"
	"mirstep/ui/quietstart"
)

func main() {
	quietstart.RestoreTerm()
	targets := []*pipeline.Target{amdgpu.Target, mips.Target, gcbase.Target}
	os.Exit(cli.Main(os.Args[1:], targets, cli.Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}))
}
