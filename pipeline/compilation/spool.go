package compilation

import "os"

// createSpool creates a temporary file for an input that cannot be read at an offset. The caller must call closeSpool.
func createSpool() (*os.File, error) {
	spool, err := os.CreateTemp("", "mirstep-*.spool")
	if err == nil {
		_ = os.Remove(spool.Name()) // on systems that cannot remove an open file, closeSpool removes it
	}
	return spool, err
}

// closeSpool closes and removes spool, which may be nil.
func closeSpool(spool *os.File) {
	if spool != nil {
		_ = spool.Close() // its content is discarded
		_ = os.Remove(spool.Name())
	}
}
