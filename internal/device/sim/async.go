package sim

// A GPU makes an asynchronous copy at some time before it is waited for. Here the destination holds junk from the
// start of the copy, and gets its data only in the wait. So a kernel that uses it in between goes wrong every time.

// pendingCopy is a copy that has been started. What its destination has beyond the source becomes zeros.
type pendingCopy struct {
	to, from []byte
	group    int // how many groups its thread had committed before it
}

func startCopy(to, from []byte) pendingCopy {
	fillWithJunk(to)
	return pendingCopy{to: to, from: from}
}

// CopyAsync starts a copy for the thread's next group.
func (t *Thread) CopyAsync(to, from []byte) {
	c := startCopy(to, from)
	c.group = t.groups
	t.copies = append(t.copies, c)
}

// CommitCopies ends a group.
func (t *Thread) CommitCopies() { t.groups++ }

// WaitCopies makes the copies of the thread's groups, except for some of the latest.
func (t *Thread) WaitCopies(except int) {
	for len(t.copies) > 0 && t.copies[0].group < t.groups-except {
		c := t.copies[0]
		clear(c.to[copy(c.to, c.from):])
		t.copies = t.copies[1:]
	}
}
