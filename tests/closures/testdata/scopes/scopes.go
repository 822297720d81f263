// Package scopes declares variables in each way that Go has, for literals to capture.
package scopes

func use(...any) int      { return 0 }
func two() (int8, string) { return 0, "" }

var first, second = 1, func() int { return first }

func redeclared(a any) (result error) {
	a, b := two()
	use(func() { use(a, b, result) })

	use(func(c any) {
		c, d := two()
		use(func() { use(c, d) })
	})

	switch v := a.(type) {
	case int, int8:
		v, e := two()
		use(func() { use(v, e) })
	case string:
		use(func() { use(v) })
	default:
		use(func() { use(v) })
	}
	return nil
}

func shortened(n int) {
	list, table, counted := make([]int8, n, n), make(map[string]int, n), [...]int{n, n}
	made, pointer := struct{ n int }{n}, &[2]int{n}
	call := func(int) string { return "" }
	var typed, other float32 = float32(n), float32(use(func() { use(list) }))
	var (
		inferred = made.n
		_        = use(func() { use(typed) })
	)
	use(func() { use(list, table, counted, made, pointer, call, typed, other, inferred) })

	x := uint8(n)
	{
		x := use(func() { use(x) })
		use(func() { use(x) })
	}
}

func headers(c chan int16, seq func(func(int8, string) bool)) {
	var grid [2][3]int
	const size = len(grid)
	type row [len(grid[0])]int8

again:
	labeled := row{}
	if use(func() { use(labeled, size) }) > 0 {
		goto again
	}

	for i, s := two(); use(func() { use(i) }) > 0; use(func() { use(s) }) {
		for j, t := range seq {
			for k := range j {
				use(func() { use(k, t, i) })
			}
		}
	}
	if a, _ := two(); a > 0 {
	} else if b := float32(a); use(func() { use(b) }) > 0 {
		switch d := b; {
		case use(func() { use(d) }) > 0:
		}
	}
	switch a := any(c); use(func() { use(a) }) {
	}
	select {
	case v, ok := <-c:
		use(func() { use(v, ok) })
	}
}
