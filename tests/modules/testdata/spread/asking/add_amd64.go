package asking

func add(a, b int) int
