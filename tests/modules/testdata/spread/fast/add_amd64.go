package fast

func add(a, b int) int
