package compiler

import (
	"github.com/weft-gpu/weft/internal/compiler/ir"
	"github.com/weft-gpu/weft/internal/compiler/legalize/tiles"
	"github.com/weft-gpu/weft/internal/compiler/opt"
)

// tilePasses are the rows for a variant of a function of tiles. Its threads are made in one step, as each choice bears
// on the others. So most of these rows only allow that step some means.
func tilePasses() []pass {
	allow := func(name string, means func(m *tiles.Means) *bool) pass {
		return pass{
			name: name, stage: tiling, kind: faster, when: optimising,
			run: once(func(p *pipeline) { *means(&p.tileTarget.Means) = true }),
			why: "It only allows this to expand-tiles.",
		}
	}
	return []pass{
		allow("multiply-by-warps", func(m *tiles.Means) *bool { return &m.WarpProducts }),
		allow("multiply-by-groups", func(m *tiles.Means) *bool { return &m.GroupProducts }),
		allow("fetch-ahead", func(m *tiles.Means) *bool { return &m.Fetchers }),
		allow("use-copy-engine", func(m *tiles.Means) *bool { return &m.CopyEngine }),
		allow("relay-groups", func(m *tiles.Means) *bool { return &m.Relay }),
		allow("lag-products", func(m *tiles.Means) *bool { return &m.Lag }),
		allow("pair-blocks", func(m *tiles.Means) *bool { return &m.Pairs }),
		allow("hoist-tile-checks", func(m *tiles.Means) *bool { return &m.HoistedChecks }),
		{
			name: "specialise-tiles", stage: tiling, kind: faster, when: optimising,
			run: once(func(p *pipeline) {
				opt.UseLaunch(p.module.Entry, p.facts, p.launch)
				for _, f := range p.funcs() {
					opt.NarrowFloats(f, p.options.FastMath)
				}
			}),
			why: "These are the passes of specialising that copy no loop. They come while each applied function is one copy.",
		}, {
			name: "expand-tiles", stage: tiling, kind: runnable,
			run: once(func(p *pipeline) {
				p.refuse(tiles.Expand(p.module, p.tileTarget)...)
				p.clean(p.module.Entry)
				if p.module.Entry.Size() > ir.MaxInstructions {
					p.refuse(p.module.TooLarge())
				}
			}),
			why: "Last, as all later passes know only threads.",
		},
	}
}
