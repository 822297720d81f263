package record

// Loop is the shape of the blocks that run a loop, one thread for each iteration. It tells which one has panicked.
// Stored code relies on that, so the shapes below and the formulas here must stay.
type Loop struct {
	Cols   int // threads along X
	Rows   int // threads along Y; 0 if the loop has one index
	Planes int `json:",omitzero"` // threads along Z; 0 unless it has three
}

// The shapes.
var (
	Line   = Loop{Cols: 256}
	Plane  = Loop{Cols: 32, Rows: 8}
	Square = Loop{Cols: 16, Rows: 16} // which the compiler may choose in the place of a Plane
	Narrow = Loop{Cols: 4, Rows: 64}  // for so few columns that most threads of a Plane would idle
	Box    = Loop{Cols: 32, Rows: 4, Planes: 2}
)

// LayerBlocks is the most blocks along Y for a loop of two indices. CUDA allows only 65,535, so further rows go to
// the next layer along Z.
const LayerBlocks = 1 << 15

// LoopFor returns the shape for a loop of that many indices and columns.
func LoopFor(indices, cols int) Loop {
	switch {
	case indices == 1:
		return Line
	case indices == 3:
		return Box
	case cols < Plane.Cols/2:
		return Narrow
	}
	return Plane
}

// IsSet reports whether l is the shape of a loop, and not the zero value, which stands for a kernel.
func (l Loop) IsSet() bool { return l.Cols > 0 }

// Block returns the threads of a block along each axis.
func (l Loop) Block() [3]int { return [3]int{l.Cols, max(l.Rows, 1), max(l.Planes, 1)} }

// Axes returns how many indices the loop has.
func (l Loop) Axes() int { return min(l.Cols, 1) + min(l.Rows, 1) + min(l.Planes, 1) }

// Index returns the arguments of the iteration that a thread runs, or nil for a kernel.
func (l Loop) Index(block, thread [3]int) []int {
	col, row := block[0]*l.Cols+thread[0], block[1]*l.Rows+thread[1]
	switch l.Axes() {
	case 1:
		return []int{col}
	case 2:
		return []int{block[2]*LayerBlocks*l.Rows + row, col}
	case 3:
		return []int{block[2]*l.Planes + thread[2], row, col}
	}
	return nil
}
