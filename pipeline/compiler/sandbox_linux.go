package compiler

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"syscall"

	"github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

// landlockVersion is the kernel's Landlock ABI version, or 0 without Landlock.
var landlockVersion = sync.OnceValue(func() int {
	version, err := ll.LandlockGetABIVersion()
	if err != nil {
		return 0
	}
	return version
})

// runSandboxed runs process with write access only below directory. The process and its children are killed when its context is
// done. The process is also killed when mirstep exits. run is called on a thread of its own.
func runSandboxed(process *exec.Cmd, directory string, run runFunc) error {
	process.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	process.Cancel = func() error { return syscall.Kill(-process.Process.Pid, syscall.SIGKILL) }
	result := make(chan error)
	go func() {
		// A child inherits the Landlock domain of the thread that forks it, and Pdeathsig fires when that thread exits. The
		// thread is never unlocked, so it exits with this goroutine and runs no other.
		runtime.LockOSThread()
		if err := restrictThread(directory); err != nil {
			result <- fmt.Errorf("cannot restrict %s to %s: %w", process.Path, directory, err)
			return
		}
		result <- run(process)
	}()
	return <-result
}

// restrictThread denies the calling thread every write outside directory and /dev/null. Without Landlock it does nothing.
func restrictThread(directory string) error {
	if landlockVersion() == 0 {
		return nil
	}
	const fileWrites landlock.AccessFSSet = ll.AccessFSWriteFile | ll.AccessFSTruncate
	writes := fileWrites | ll.AccessFSRemoveDir | ll.AccessFSRemoveFile | ll.AccessFSMakeChar | ll.AccessFSMakeDir |
		ll.AccessFSMakeReg | ll.AccessFSMakeSock | ll.AccessFSMakeFifo | ll.AccessFSMakeBlock | ll.AccessFSMakeSym
	// Best-effort mode enforces nothing if a rule has this right and the kernel does not.
	if landlockVersion() >= 2 {
		writes |= ll.AccessFSRefer
	}
	ruleset, flags, err := landlock.Config{HandledAccessFS: writes}.BestEffort().NewRulesetFD(landlock.PathAccess(writes, directory), landlock.PathAccess(fileWrites, os.DevNull))
	if err != nil || ruleset < 0 {
		return err
	}
	defer unix.Close(ruleset)
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	return ll.LandlockRestrictSelf(ruleset, flags)
}
