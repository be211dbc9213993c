package parallel

import (
	"bytes"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func makeSequence(count int) (all []int) {
	for n := range count {
		all = append(all, n)
	}
	return all
}

func TestWritePreservesOrder(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(5))
	for _, count := range []int{0, 1, 2, 3000} {
		var actual, expected bytes.Buffer
		for n := range count {
			fmt.Fprintln(&expected, n)
		}
		written, err := Write(&actual, slices.Values(makeSequence(count)), func(buf []byte, n int) []byte {
			for range n % 7 {
				runtime.Gosched()
			}
			return fmt.Appendln(buf, n)
		})
		if err != nil || actual.String() != expected.String() || written != int64(expected.Len()) {
			t.Errorf("%d parts: %d bytes of %d, or out of order; error %v", count, written, expected.Len(), err)
		}
	}
}

type limitedWriter int

var errFull = errors.New("full")

func (remaining *limitedWriter) Write(text []byte) (int, error) {
	*remaining--
	if *remaining < 0 {
		return 0, errFull
	}
	return len(text), nil
}

func TestWriteStopsAtFirstError(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(5))
	written, err := Write(new(limitedWriter(40)), slices.Values(makeSequence(500)), func(buf []byte, _ int) []byte { return append(buf, 'x') })
	if written != 40 || err != errFull {
		t.Errorf("failing writer: %d bytes, error %v", written, err)
	}
	list := makeSequence(40)
	written, err = Write(new(bytes.Buffer), slices.Values(makeSequence(500)), func(buf []byte, n int) []byte { return append(buf, byte(list[n])) })
	if written > 40 || err == nil || !strings.Contains(err.Error(), "internal error") {
		t.Errorf("panicking formatter: %d bytes, error %v", written, err)
	}
}
