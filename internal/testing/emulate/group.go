package emulate

import "slices"

// groupInstruction is all that starts with wgmma. Each warp does its 16 rows of a product as soon as it gets there,
// so that the product is no barrier for its factors. The warps meet when they wait for it.
func (in *instruction) groupInstruction() step {
	in.needAll("sync", "aligned")
	switch in.need("fence", "commit_group", "wait_group", "mma_async") {
	case "mma_async":
		return in.groupProduct()
	case "wait_group":
		in.scalars(1)
		return wholeGroup(func(*thread) bool { return true })
	}
	return wholeWarp(nil)
}

// groupFactor is one of the two factors of a warpgroup's product.
type groupFactor struct {
	factor
	registers []register // a descriptor, or four words
	sign      register   // holds 1 or -1
	across    register   // holds 1 if neighbours in memory are not along the depth
}

func (in *instruction) groupProduct() step {
	m, n, k := in.takeShape()
	var a, b groupFactor
	a.factor, b.factor = in.takeTypes()
	isInt := a.sum == "s32"
	hasCols := 8 <= n && n <= 256 && n%8 == 0 && (!isInt || n <= 32 || n%16 == 0)
	if m != 64 || !hasCols || k*a.bits != 256 || a.bits == 64 {
		in.refuse("the shape is unknown for this type")
	}

	// The operands after the factors, of which each type has some.
	one, zero := in.constant(1), in.constant(0)
	a.sign, b.sign, a.across, b.across = one, one, zero, zero
	var adds register
	switches := []*register{&adds}
	if !isInt {
		switches = append(switches, &a.sign, &b.sign)
	}
	firstLength := 4
	if len(in.operands) > 1 && len(in.operands[1].registers) == 1 {
		firstLength = 1
	}
	if a.bits == 16 && firstLength == 1 {
		switches = append(switches, &a.across)
	}
	if a.bits == 16 {
		switches = append(switches, &b.across)
	}
	in.expect(append([]int{n / 2, firstLength, 1}, slices.Repeat([]int{1}, len(switches))...)...)
	for i, r := range switches {
		*r = in.operands[3+i].registers[0]
	}
	a.registers, b.registers = in.operands[1].registers, in.operands[2].registers

	sums, zeros := in.operands[0].registers, slices.Repeat([]register{zero}, n/2)
	return wholeWarp(func(t *thread) {
		p := &t.block.product
		a.read(t, p.a[:], t.warp.number%groupWarps*len(p.a))
		b.read(t, p.b[:n], 0)
		if t.uniform(adds) != 0 {
			p.accumulate(t.warp, a.sum, k, sums, sums)
		} else {
			p.accumulate(t.warp, a.sum, k, sums, zeros)
		}
	})
}

// read fills lines with those of the factor from the first on.
func (f *groupFactor) read(t *thread, lines []line, first int) {
	if len(f.registers) > 1 {
		f.gather(lines, t.warp, f.registers)
	} else {
		f.readShared(t, lines, first)
	}
	switch sign := int32(t.r[f.sign]); sign {
	case 1:
	case -1:
		for i := range lines {
			for k := range lines[i] {
				lines[i][k] *= -1
			}
		}
	default:
		t.failf("a factor's sign is %d", sign)
	}
}

func (f *groupFactor) readShared(t *thread, lines []line, first int) {
	d, fenced := t.descriptor(t.uniform(f.registers[0])), t.warp.lastFence()
	size := f.bits / 8
	perChunk := chunkBytes / size
	if t.r[f.across] == 0 {
		for i := range lines {
			for half := range 2 {
				bytes := t.engineChunk(d.alongDepth(uint64(first+i), uint64(half)), fenced)
				for j := range perChunk {
					lines[i][half*perChunk+j] = f.decode(get(bytes[j*size:][:size]))
				}
			}
		}
		return
	}
	for i := 0; i < len(lines); i += perChunk {
		for k := range 2 * perChunk {
			bytes := t.engineChunk(d.acrossDepth(uint64((first+i)/perChunk), uint64(k)), fenced)
			for j := range perChunk {
				lines[i+j][k] = f.decode(get(bytes[j*size:][:size]))
			}
		}
	}
}

// descriptor says where a factor lies in shared memory. It is made of groups of 8 rows, each as wide as the swizzle.
type descriptor struct {
	start, leading, stride uint64 // in bytes
	swizzle                int    // a row has 16<<swizzle bytes
}

func (t *thread) descriptor(bits uint64) descriptor {
	const fieldMask = 1<<14 - 1
	if bits&^(fieldMask|fieldMask<<16|fieldMask<<32|3<<62) != 0 {
		t.failf("the descriptor %#x has a base offset, or reserved bits", bits)
	}
	field := func(shift int) uint64 { return bits >> shift & fieldMask * chunkBytes }
	return descriptor{start: field(0), leading: field(16), stride: field(32), swizzle: [...]int{0, 3, 2, 1}[bits>>62]}
}

// alongDepth returns the address of one of the two chunks of a line, in a factor that is K-major.
func (d descriptor) alongDepth(line, half uint64) uint64 {
	rowBytes, apart := uint64(chunkBytes)<<d.swizzle, uint64(chunkBytes)
	if d.swizzle == 0 {
		apart = d.leading
	}
	return swizzle(d.start+line/8*d.stride+line%8*rowBytes+half*apart, d.swizzle)
}

// acrossDepth returns the address of a chunk of neighbouring lines at depth k, in a factor that is MN-major.
func (d descriptor) acrossDepth(chunk, k uint64) uint64 {
	if d.swizzle == 0 {
		return d.start + chunk*d.stride + k/8*d.leading + k%8*chunkBytes
	}
	perRow := uint64(1) << d.swizzle
	inGroup := (k%8*perRow + chunk%perRow) * chunkBytes
	return swizzle(d.start+chunk/perRow*d.leading+k/8*d.stride+inGroup, d.swizzle)
}
