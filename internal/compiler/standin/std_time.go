//go:build ignore

package time

// The local time zone is read from the operating system at its first use. A copy of it that comes with the host's data
// has no zones if that has not happened yet, and must not pass for UTC.
func (l *Location) get() *Location {
	if l == nil {
		return &utcLoc
	}
	if l.name == "" && len(l.zone) == 0 {
		panic("time: a GPU does not know the local time zone; call UTC first")
	}
	return l
}

func initLocal() {}
