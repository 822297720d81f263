package devrt

// Local is what belongs to one thread, and any function can reach with [local]. It starts as zero.
// Only a kernel that asks for it has one.
type Local struct {
	arena arena
}
