package compiler

// RunningPass returns the name of the pass that the discovery run is in, or "" once that has ended.
func (r *Recorder) RunningPass() string {
	r.discovery.Lock()
	defer r.discovery.Unlock()
	if r.discovery.ended {
		return ""
	}
	return r.discovery.pass
}
