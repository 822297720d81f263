//go:build ignore

package time

// The local time zone is read from the operating system at its first use. A copy of it that comes with the host's data
// has no zones if that has not happened yet, and must not pass for UTC.
func (l *Location) get() *Location {
	if l == nil {
		return &utcLoc
	}
	if l.name == "" && len(l.zone) == 0 {
		fatal("time: a GPU does not know the local time zone; call UTC first")
	}
	return l
}

func initLocal() {}

// The originals of the rest know UTC and the local zone by their addresses, which those in the host's data do not have.

func (t *Time) setLoc(l *Location) {
	t.stripMono()
	t.loc = l
	if l != nil && l.name == "UTC" && len(l.zone) == 0 {
		t.loc = nil
	}
}

func (t Time) UTC() Time {
	t.stripMono()
	t.loc = nil
	return t
}

func (t Time) locabs() (zone string, offset int, abs absSeconds) {
	zone = "UTC"
	if t.loc != nil {
		zone, offset, _, _, _ = t.loc.lookup(t.unixSec())
	}
	return zone, offset, absSeconds(t.unixSec() + int64(offset) + (unixToInternal + internalToAbsolute))
}

func (t Time) absSec() absSeconds {
	_, _, abs := t.locabs()
	return abs
}

// fatal panics in a way that cannot be recovered, since the host would not have panicked.
func fatal(string)
