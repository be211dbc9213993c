// Package parallel runs work on all cores. Map processes items and yields their results in order, and Write and Render build
// ordered output on it. Start runs one background job if a core is idle.
package parallel

import (
	"fmt"
	"iter"
	"regexp"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
)

// RecoverPanic, when deferred, stores a panic in *err with its innermost stack frames. This lets other functions finish,
// temporary files be removed and the terminal be restored.
func RecoverPanic(err *error) {
	if recovered := recover(); recovered != nil {
		_, stack, _ := strings.Cut(string(debug.Stack()), "\npanic(")
		frames := regexp.MustCompile(`\w+/\w+\.go:\d+`).FindAllString(stack, 7)
		*err = fmt.Errorf("internal error: %v (at %s)", recovered, strings.Join(frames[min(1, len(frames)):], ", "))
	}
}

// activeMapCount counts the running calls of Map with several items, and runningJobCount the goroutines of Start.
var activeMapCount, runningJobCount atomic.Int32

func countSpareCores() int { return runtime.GOMAXPROCS(0) - 1 - int(runningJobCount.Load()) }

// MinJobSize is the smallest size, in lines, for which Start uses another core.
const MinJobSize = 2 * ChunkSize

// HasIdleCore reports whether Start would run a job of the given size, in lines, on another core.
func HasIdleCore(size int) bool {
	return size >= MinJobSize && activeMapCount.Load() == 0 && countSpareCores() > 0
}

// Start runs job on another core if HasIdleCore(size), and otherwise when wait is first called.
// wait returns once job has finished, and repeats its panic.
func Start(size int, job func()) (wait func()) {
	wait = sync.OnceFunc(job)
	if HasIdleCore(size) {
		runningJobCount.Add(1)
		go func() {
			defer runningJobCount.Add(-1)
			defer RecoverPanic(new(error))
			wait()
		}()
	}
	return wait
}

// Map calls work for each item concurrently, and yields the results in order. A panic becomes that item's error. At most three
// results per worker are buffered.
func Map[Item, T any](items []Item, work func(Item) (T, error)) iter.Seq2[T, error] {
	return MapAhead(items, 3, work)
}

// MapAhead is Map, but buffers up to resultsPerWorker results per worker. More keep the other workers busy during one long item.
func MapAhead[Item, T any](items []Item, resultsPerWorker int, work func(Item) (T, error)) iter.Seq2[T, error] {
	type result struct {
		value T
		err   error
	}
	process := func(n int) (o result) {
		defer RecoverPanic(&o.err)
		o.value, o.err = work(items[n])
		return o
	}
	return func(yield func(T, error) bool) {
		if len(items) == 1 {
			o := process(0)
			yield(o.value, o.err)
			return
		}
		activeMapCount.Add(1)
		defer activeMapCount.Add(-1)
		workers := min(runtime.GOMAXPROCS(0), len(items))
		window := min(resultsPerWorker*workers, len(items))
		queue, results := make(chan int, window), make([]chan result, window)
		for n := range window {
			results[n] = make(chan result, 1)
			queue <- n
		}
		defer func() {
			close(queue)
			for range queue { // discard the items that no worker has started
			}
		}()
		for range workers {
			go func() {
				for n := range queue {
					results[n%window] <- process(n)
				}
			}()
		}
		for n := range items {
			o := <-results[n%window]
			if !yield(o.value, o.err) {
				return
			}
			if n+window < len(items) {
				queue <- n + window
			}
		}
	}
}
