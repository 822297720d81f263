package pack

import (
	"fmt"
	"slices"
	"strings"
)

// fail keeps the first error.
func (p *Packer) fail(path string, err error) {
	if p.err == nil {
		p.err = fmt.Errorf("%s %w", path, err)
	}
}

// pathOf returns the way to an object, as in "scene.Lights[].mesh".
func (p *Packer) pathOf(index int32) string {
	if p.edges == nil {
		return "the mirror's data"
	}
	return p.pathTo(p.edges[p.objects[index].edge].spot)
}

// maxSteps keeps a path readable that leads far down a list.
const maxSteps = 12

// pathTo returns the way to a link.
func (p *Packer) pathTo(at spot) string {
	if p.edges == nil && at.from != inFrame {
		return "the mirror's data"
	}
	var steps []string
	for ; at.from != inFrame; at = p.edges[p.objects[at.from].edge].spot {
		o := &p.objects[at.from]
		link, _ := p.LinkAt(o.shape, at.at%o.shape.Size)
		if o.flags&isSlice != 0 {
			link.Path = "[]" + link.Path
		}
		steps = append(steps, link.Path)
	}
	slices.Reverse(steps)
	if len(steps) > maxSteps {
		steps = slices.Concat(steps[:maxSteps/2], []string{" … "}, steps[len(steps)-maxSteps/2:])
	}
	return p.nameAt(at.at) + strings.Join(steps, "")
}

// nameAt returns the name of a link in the frame.
func (p *Packer) nameAt(offset int64) string {
	for _, entry := range slices.Concat(p.Entries, p.Roots) {
		if (entry.Offset == offset || entry.Address() == offset) && entry.Path != "" {
			return entry.Path
		}
	}
	return p.Outside.NameAt(offset)
}

// FirstWritten returns the path to some of the host's memory that the kernel may write, or "".
func (p *Packer) FirstWritten() string {
	return p.firstWith(func(o *object) bool { return o.flags&isWritten != 0 })
}

// FirstSlice returns the path to some slice of the host's memory, or "".
func (p *Packer) FirstSlice() string {
	return p.firstWith(func(o *object) bool { return o.flags&isSlice != 0 })
}

func (p *Packer) firstWith(matches func(o *object) bool) string {
	for i := range p.objects {
		if matches(&p.objects[i]) {
			return p.pathOf(int32(i))
		}
	}
	return ""
}

// Largest returns the path to the link in the frame, or else to the one slice, that leads to the most bytes, and those.
func (p *Packer) Largest() (path string, bytes int64) {
	if len(p.objects) == 0 {
		return "", 0
	}
	// An object comes after the one that has led to it, so one pass from the end adds up what lies below each.
	below := make([]int64, len(p.objects))
	largest, largestRoot := 0, -1
	for i := range slices.Backward(p.objects) {
		o := &p.objects[i]
		below[i] += o.size
		if from := p.edges[o.edge].from; from != inFrame {
			below[from] += below[i]
		} else if largestRoot < 0 || below[i] > below[largestRoot] {
			largestRoot = i
		}
		if o.size > p.objects[largest].size {
			largest = i
		}
	}
	if 2*p.objects[largest].size > p.size {
		return p.pathOf(int32(largest)), p.objects[largest].size
	}
	return p.pathOf(int32(largestRoot)), min(below[largestRoot], p.size)
}
