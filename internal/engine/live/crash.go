package live

// beforeCrash runs work, and calls crashing, if set, should it panic. The panic goes on with its stack.
func beforeCrash(crashing, work func()) {
	finished := false
	defer func() {
		if !finished && crashing != nil {
			crashing()
		}
	}()
	work()
	finished = true
}
