package pack

import (
	"cmp"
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
	return p.pathTo(p.edges[p.objects[index].edge].spot())
}

// maxSteps keeps a path readable that leads far down a list.
const maxSteps = 12

// pathTo returns the way to a link.
func (p *Packer) pathTo(at spot) string {
	if p.edges == nil && at.from != inFrame {
		return "the mirror's data"
	}
	var steps []string
	for ; at.from != inFrame; at = p.edges[p.objects[at.from].edge].spot() {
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

// Part is some of the data, by the path that leads to it.
type Part struct {
	Path  string
	Bytes int64
}

// Parts returns the n links in the frame that lead to the most bytes, largest first. Where one slice has most of those,
// it has the path to that.
func (p *Packer) Parts(n int) []Part {
	if p.edges == nil {
		return nil
	}
	// An object comes after the one that has led to it, so one pass from the end adds up what lies below each.
	below, largest := make([]int64, len(p.objects)), make([]int32, len(p.objects))
	for i := range largest {
		largest[i] = int32(i)
	}
	var roots []int32
	for i := range slices.Backward(p.objects) {
		below[i] += p.objects[i].size
		from := p.edges[p.objects[i].edge].from
		if from == inFrame {
			roots = append(roots, int32(i))
			continue
		}
		below[from] += below[i]
		if p.objects[largest[i]].size > p.objects[largest[from]].size {
			largest[from] = largest[i]
		}
	}
	slices.SortFunc(roots, func(a, b int32) int { return cmp.Compare(below[b], below[a]) })

	var parts []Part
	for _, i := range roots[:min(n, len(roots))] {
		if size := p.objects[largest[i]].size; 2*size > below[i] {
			parts = append(parts, Part{Path: p.pathOf(largest[i]), Bytes: size})
		} else {
			parts = append(parts, Part{Path: p.pathOf(i), Bytes: below[i]})
		}
	}
	return parts
}
