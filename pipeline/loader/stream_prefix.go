package loader

// HasPrefix reports whether the stream starts with prefix. It consumes nothing, and waits for no byte after the first that differs.
func (s *Stream) HasPrefix(prefix string) bool {
	for length := 1; length <= len(prefix); length++ {
		if head, _ := s.reader.Peek(length); string(head) != prefix[:length] {
			return false
		}
	}
	return true
}
