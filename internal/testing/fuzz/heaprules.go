package fuzz

// heapKind is a kind of value, with the rules that make and use one. A rule is Go with holes:
//
//	$ptr      a value of that kind
//	@ptr      a variable of that kind, the same throughout the rule
//	?ptr      a new variable, which is in scope for the rest of the rule
//	#block    some statements, and #closure for those of a closure that is kept
//
// The rules leave nothing to the implementation. Values have no effects and cannot fail, so their order does not
// matter, and a statement has at most one check that can fail. No pointer, closure or map is nil, and no slice empty.
// A slice that grows is never shared, and one that is shared grows only where its capacity is known.
type heapKind struct {
	goType     string
	digest     string // a statement that adds the variable @ to h
	values     []string
	statements []string
	failures   []string // statements that may panic
}

// heapThemes are the kinds that go together.
var heapThemes = []string{
	"ptr", "ptr handle", "ptr ptrs", "ptr array", "ptr node", "node record", "ptr node record",
	"view", "view array ptr", "list view", "list", "fn", "fn ptr", "fn fns",
	"box", "box ptr", "box node", "box fn", "text", "text bytes", "text box",
	"counts", "counts", "names ptr", "names text", "pairs", "groups", "set ptr", "set box",
}

var heapControl = []string{
	"for ?int := range 3 { h += @int #block }",
	"for left := trips($int); left > 0; left-- { ?int := left * 5; h += @int #block }",
	"for left, ?int := trips(h), h; left > 0; left, @int = left-1, @int+1 { #block }",
	"for ?int := range upTo(trips(h)) { h += @int #block }",
	"if $int&1 == 0 { #block }",
	"if $int&2 == 0 { #block } else { h++ }",
	"func() { #block }()",
}

// heapUnwinding is for functions that recover.
var heapUnwinding = []string{
	"if $int&3 == 0 { panic($int) }",
	"if $int&3 == 0 { panic($box) }",
	"if $int&3 == 0 { panic($node) }",
	"if $int&3 == 0 { panic($text) }",
	"h += 100 / ($int & 3)",
	"defer func() { #block }()",
	"defer func(n int) { h = h*31 + n }($int)",
	"defer func() { h = h*31 + caught(recover()) }()",
	"defer func() { if r := recover(); r != nil { h++; panic(r) } }()",
	"defer func() { if $int&3 == 0 { panic($int) } }()",
	"defer func() { h += caught(tooDeep()) }()",
	"defer rescue(&h)",
	"defer add($ptr, $int)",
	"for i := range trips($int) { defer func() { h = h*31 + i + @int }() }",
	"func() { defer rescue(&h) #block }()",
	"func() { defer func() { h = h*31 + caught(recover()) }() #block }()",
}

var heapKinds = map[string]heapKind{
	"int": {
		goType: "int",
		digest: "h = h*31 + @",
		values: []string{
			"@int", "@int", "h", "(@int + 7)", "(@int >> 3)", "(@int ^ h)", "*@ptr", "**@handle", "@node.key", "*@node.ref",
			"@record.key", "@array[@int&3]", "@view[in(@view, @int)]", "len(@list)", "len(@text)", "len(@bytes)",
			"@counts[@int&7]", "len(@counts)", "len(@names)", "pick(@ptr == $ptr, 1, 2)", "pick(@node == $node, 1, 2)",
			"pick(@text < $text, 1, 2)",
		},
		statements: []string{"@int += $int", "@int++"},
	},
	"ptr": {
		goType: "*int",
		digest: "h = h*31 + *@",
		values: []string{
			"@ptr", "@ptr", "&@int", "&@int", "new(int)", "new($int)", "fresh($int)", "same($ptr)", "*@handle",
			"&@node.key", "@node.ref", "&@record.key", "@record.ref", "&@array[$int&3]", "&@view[in(@view, $int)]",
			"@ptrs[in(@ptrs, $int)]", "pick($int&1 == 0, $ptr, $ptr)",
		},
		statements: []string{
			"*@ptr += $int", "*@ptr = $int", "add($ptr, $int)", "put(&@ptr, $ptr)",
			"{ old := @ptr; @ptr = $ptr; *@ptr++; h = h*31 + *old }",
			"{ first := $ptr; ?ptr := first; h += *@ptr #block; h += *first }",
		},
		failures: []string{"h += *pick($int&3 == 0, nil, @ptr)"},
	},
	"handle": {
		goType:     "**int",
		digest:     "h = h*31 + **@",
		values:     []string{"@handle", "&@ptr", "new($ptr)", "new(&@int)", "&@node.ref", "&@record.ref", "same($handle)"},
		statements: []string{"*@handle = $ptr", "**@handle += $int", "put(@handle, $ptr)", "swap(@handle, $handle)"},
	},
	"ptrs": {
		goType: "[]*int",
		digest: "for _, p := range @ { h = h*31 + *p }",
		values: []string{"[]*int{&@int}", "[]*int{$ptr, $ptr}", "append([]*int(nil), @ptrs...)"},
		statements: []string{
			"@ptrs = append(@ptrs, $ptr)", "@ptrs = append(@ptrs, &@int, $ptr)", "@ptrs[in(@ptrs, $int)] = $ptr",
			"copy(@ptrs, $ptrs)", "for _, p := range @ptrs { *p++ }",
			"for i := range size($int) { @ptrs = append(@ptrs, &i) }",
		},
	},
	"array": {
		goType: "[4]int",
		digest: "h = h*31 + sum(@[:])",
		values: []string{"@array", "[4]int{$int, 1: 5}", "[4]int{3: $int}"},
		statements: []string{
			"@array[$int&3] = $int", "{ ?array := [4]int{h}; h += @array[h&3] #block }",
		},
		failures: []string{"@array[$int&7]++", "@array = [4]int(@view)"},
	},
	"node": {
		goType: "*node",
		digest: "h = h*31 + @.digest()",
		values: []string{
			"@node", "@node", "&node{key: $int, ref: &@int}", "&node{$node, $int, $ptr}", "&node{@node, $int, new(int)}",
			"&@record", "@node.after()", "chain(@node, size($int))", "chain(nil, trips($int)+1)", "same($node)",
		},
		statements: []string{
			"@node.next = $node", "@node.ref = $ptr", "@node.ref = &@int", "@node.key += $int", "*@node.ref++",
			"*@node = *same($node)", "@node = &node{@node, $int, &@int}", "@node.link($node)",
			"@node.after().ref = &@int", "h = h*31 + @node.digest()",
		},
		failures: []string{"h += @node.next.key"},
	},
	"record": {
		goType: "node",
		digest: "h = h*31 + @.digest()",
		values: []string{"@record", "*@node", "node{key: $int, ref: &@int}", "node{$node, $int, $ptr}"},
		statements: []string{
			"@record.next = $node", "@record.ref = $ptr", "@record.key++", "@record.link($node)",
			"{ ?record := node{key: h, ref: new(int)}; h += @record.key #block }",
		},
	},
	"view": {
		goType: "[]int",
		digest: "h = h*31 + sum(@)",
		values: []string{
			"@view", "@view[in(@view, $int):]", "@view[:in(@view, $int)+1]", "make([]int, size($int))", "ramp(size($int))",
			"[]int{$int, $int}", "@array[:]", "append(@view[:len(@view):len(@view)], $int)", "same($view)",
		},
		statements: []string{
			"@view[in(@view, $int)] = $int", "@view[len(@view)-1]++", "copy(@view, $view)", "clear(@view[1:])",
			"for i := range @view { @view[i] += i + @int }",
			"{ n := size($int); s := make([]int, n, n+2); @view = append(s, $int); s[0]++; h += s[:n+2][n] }",
		},
		failures: []string{
			"h += @view[$int&7]", "h += len(make([]int, $int&7-2))", "h += len(@view[$int&7:])",
		},
	},
	"list": {
		goType: "[]int16",
		digest: "h = h*31 + sum(@)",
		values: []string{"[]int16{int16($int)}", "make([]int16, size($int))", "make([]int16, 1, size($int))"},
		statements: []string{
			"@list = append(@list, int16($int))", "@list = append(@list, 1, int16($int), 3)",
			"@list = append(@list, $list...)", "@list = append(@list, @list[:min(len(@list), 99)]...)",
			"@list = @list[:in(@list, $int)+1]", "@list = @list[in(@list, $int):]", "@list[in(@list, $int)]--",
			"@list = append(@list[:1], @list[min(2, len(@list)):]...)",
			"for i := range size($int) { @list = append(@list, int16(i)) }",
		},
		failures: []string{"@list[$int&7]++"},
	},
	"fn": {
		goType: "func(TAG) int",
		digest: "{ r := @(TAG{}); h = h*31 + r }",
		values: []string{
			"@fn", "func(TAG) int { @int++; return @int }", "func(TAG) int { return $int }",
			"func(TAG) int { #closure; return $int }", "counter[TAG]($int)", "reader[TAG]($ptr)",
			"cell[TAG]{&@int}.next", "@fns[in(@fns, $int)]",
		},
		statements: []string{
			"{ r := @fn(TAG{}); h = h*31 + r }", "{ old := @fn; @fn = $fn; r := old(TAG{}); h = h*31 + r }",
			"put(&@fn, $fn)",
		},
		failures: []string{"{ r := pick($int&3 == 0, nil, @fn)(TAG{}); h += r }", "defer @fn(TAG{})"},
	},
	"fns": {
		goType: "[]func(TAG) int",
		digest: "for _, f := range @ { r := f(TAG{}); h = h*31 + r }",
		values: []string{"[]func(TAG) int{$fn}", "[]func(TAG) int{counter[TAG]($int)}"},
		statements: []string{
			"{ f := $fn; @fns = append(@fns, f) }",
			"for i := range trips($int) { @fns = append(@fns, func(TAG) int { i += @int; return i }) }",
		},
	},
	"box": {
		goType: "any",
		digest: "h = h*31 + unbox(@)",
		values: []string{
			"@box", "any($int)", "any(pair{int8($int), $int})", "any($ptr)", "any(&@int)", "any($node)", "any($record)",
			"any($text)", "any($view)", "any($fn)", "boxed($int)", "same($box)",
		},
		statements: []string{
			"h = h*31 + unbox(@box)", "if p, ok := @box.(*int); ok { *p++ }", "put(&@box, $box)",
			"if p, ok := @box.(pair); ok { old := @box; p.large++; @box = p; h += unbox(old) }",
			"if f, ok := @box.(func(TAG) int); ok { r := f(TAG{}); h += r }",
			"if v, ok := @box.(interface{ digest() int }); ok { h += v.digest() }",
			"if @box == any($int) { h++ }",
		},
		failures: []string{"h += @box.(int)", "if @box == same(@box) { h++ }"},
	},
	"text": {
		goType: "string",
		digest: "h = h*31 + spell(@)",
		values: []string{
			"@text", "word($int)", "string(rune($int & 0x1ffff))", "(@text + word($int))", "(short($text) + \"é\" + @text)",
			"@text[min($int&3, len(@text)):]", "string(@bytes)", "string([]rune(short($text)))",
			"string(make([]byte, size($int)))",
		},
		statements: []string{
			"@text += short($text)", "for range trips($int) { @text += word($int) }",
			"{ r := []rune(\"a\" + short(@text)); r[in(r, $int)] = rune($int) >> 14; @text = string(r) }",
			"{ s := []byte(@text + \"z\"); old := string(s); s[0]++; @text = string(s); h += spell(old) }",
		},
		failures: []string{"h += int(@text[$int&7])"},
	},
	"bytes": {
		goType: "[]byte",
		digest: "h = h*31 + sum(@)",
		values: []string{"[]byte(\"b\" + $text)", "[]byte(\"bytes\")", "make([]byte, size($int))"},
		statements: []string{
			"@bytes = append(@bytes, short($text)...)", "@bytes = append(@bytes, byte($int))",
			"@bytes[in(@bytes, $int)] ^= 0x81", "copy(@bytes, $text)",
		},
	},
	"counts": {
		goType: "map[int]int",
		digest: "for k, v := range @ { h += (k*2 + 1) * (v ^ 77) }",
		values: []string{"@counts", "map[int]int{}", "map[int]int{$int & 7: $int}", "make(map[int]int, $int&31)"},
		statements: []string{
			"@counts[$int&7] = $int", "@counts[$int] += $int", "delete(@counts, $int&7)", "clear(@counts)",
			"for i := range size($int) / 4 { @counts[i*@int]++ }",
			"for k := range @counts { if k&3 == @int&3 { delete(@counts, k) } }",
			"for k, v := range @counts { @counts[k] = v + k }",
			"if v, ok := @counts[$int&7]; ok { h = h*31 + v }",
		},
		failures: []string{"pick($int&3 == 0, nil, @counts)[1] = 2"},
	},
	"names": {
		goType: "map[string]*int",
		digest: "for k, v := range @ { h += spell(k) * *v }",
		values: []string{"@names", "map[string]*int{}", "map[string]*int{word($int): &@int}"},
		statements: []string{
			"@names[word($int)] = $ptr", "@names[word($int)+word($int)] = &@int", "@names[$text] = new($int)",
			"delete(@names, word($int))", "if p := @names[word($int)]; p != nil { *p++ }",
			"for _, p := range @names { *p += 3 }",
		},
		failures: []string{"h += *@names[word($int)]"},
	},
	"pairs": {
		goType: "map[pair][3]int16",
		digest: "for k, v := range @ { h += k.digest() * (int(v[0]) + int(v[2])*5 + 1) }",
		values: []string{"@pairs", "map[pair][3]int16{}"},
		statements: []string{
			"@pairs[pair{int8($int & 1), $int & 3}] = [3]int16{int16($int), 2: 9}", "delete(@pairs, pair{1, $int & 3})",
			"h += int(@pairs[pair{0, $int & 3}][0])", "clear(@pairs)",
			"for i := range $int & 31 { @pairs[pair{int8(i & 1), i / 2}] = [3]int16{int16(i)} }",
		},
	},
	"groups": {
		goType: "map[float32][]int",
		digest: "for k, v := range @ { h += int(canonical(float64(k*k))>>40+1) * sum(v) }",
		values: []string{"@groups", "map[float32][]int{}"},
		statements: []string{
			"{ k := ratio($int); @groups[k] = append(@groups[k], $int) }", "@groups[ratio($int)] = []int{$int}",
			"delete(@groups, ratio($int))", "h += len(@groups[ratio($int)]) + len(@groups)", "clear(@groups)",
		},
	},
	"set": {
		goType: "map[any]bool",
		digest: "for k, v := range @ { h += unbox(k) * pick(v, 3, 5) }",
		values: []string{"@set", "map[any]bool{}"},
		statements: []string{
			"@set[$int&3] = true", "@set[word($int)] = false", "@set[&@int] = true", "@set[$ptr] = false",
			"@set[pair{1, $int & 3}] = true", "delete(@set, $int&3)", "delete(@set, $ptr)", "if @set[$int&3] { h++ }",
		},
		failures: []string{"@set[$box] = true"},
	},
}
