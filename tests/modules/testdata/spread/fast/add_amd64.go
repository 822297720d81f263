package fast

func add(a, b int) int

const lanes = 4
