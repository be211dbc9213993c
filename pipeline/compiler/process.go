package compiler

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"mirstep/pipeline/tracer"
)

// newProcess returns a compiler process whose temporary files and caches are in scratch. Run it with runSandboxed.
func newProcess(ctx context.Context, path string, args []string, scratch string) *exec.Cmd {
	process := exec.CommandContext(ctx, path, args...)
	// clang's driver appends to the files that CC_*_FILE name.
	inherited := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "CC_PRINT_") || strings.HasPrefix(variable, "CC_LOG_")
	})
	process.Env = append(inherited, "LLVM_DISABLE_SYMBOLIZATION=1", "CCACHE_DISABLE=1", "TMPDIR="+scratch,
		"CLANG_MODULE_CACHE_PATH="+filepath.Join(scratch, "modules"), "LLVM_PROFILE_FILE="+filepath.Join(scratch, "profile"))
	return process
}

// createScratch creates a scratch directory in parent and returns its absolute path. If parent is "", it uses os.TempDir.
func createScratch(parent string) (string, error) {
	scratch, err := os.MkdirTemp(parent, "mirstep-")
	if err != nil {
		return "", err
	}
	return filepath.Abs(scratch)
}

// decodeExit returns the signal or the status with which a process ended with err. Both are 0 if err is not an exit.
func decodeExit(err error) (exit tracer.ExitError) {
	if traced, isTraced := errors.AsType[tracer.ExitError](err); isTraced {
		exit.Signal, exit.Status = traced.Signal, traced.Status
	} else if direct, isDirect := errors.AsType[*exec.ExitError](err); isDirect {
		if status := direct.Sys().(syscall.WaitStatus); status.Signaled() {
			exit.Signal = status.Signal()
		} else {
			exit.Status = direct.ExitCode()
		}
	}
	return exit
}

// formatExit describes the exit err in the words of os.ProcessState, whether or not the process was traced.
func formatExit(err error) string {
	switch exit := decodeExit(err); {
	case exit.Signal != 0:
		return "signal: " + exit.Signal.String()
	case exit.Status != 0:
		return fmt.Sprint("exit status ", exit.Status)
	}
	return err.Error()
}

// wasKilled reports whether err is the exit of a process by an external signal, as opposed to a crash.
func wasKilled(err error) bool {
	// A wrapper script reports its child's signal as 128 plus the number.
	exit := decodeExit(err)
	return slices.Contains([]syscall.Signal{syscall.SIGKILL, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP}, cmp.Or(exit.Signal, syscall.Signal(exit.Status-128)))
}

// A runFunc starts a process and waits for it to end.
type runFunc func(*exec.Cmd) error
