package generate

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/settings"
	"github.com/weft-gpu/weft/internal/store/shipped"
	"github.com/weft-gpu/weft/internal/tool/discover"
)

// addChoices reads the package's file of choices. It stores each with its default, and sees to it that its winner gets
// code. The blocks and limits that have lost get none.
func (p *Plan) addChoices() error {
	choices, err := shipped.ReadChoices(filepath.Join(p.Dir, shipped.ChoicesFile))
	if err != nil {
		return err
	}

	isCurrent := map[string]bool{}
	for _, choice := range choices {
		defaults := p.withFingerprint(choice.Fingerprints[0])
		winners := p.withFingerprint(choice.Fingerprints[choice.Winner])
		if defaults == nil || winners == nil {
			continue
		}
		isCurrent[choice.Kernel] = true

		for _, k := range defaults {
			k.stored.Choices = append(k.stored.Choices, choice)
		}
		for _, k := range winners {
			if err := p.addWinner(k, &choice); err != nil {
				return fmt.Errorf("%s: %s: %w", shipped.ChoicesFile, choice.Kernel, err)
			}
		}
	}

	for _, choice := range choices {
		if !isCurrent[choice.Kernel] && !slices.Contains(p.Outdated, choice.Kernel) {
			p.Outdated = append(p.Outdated, choice.Kernel)
		}
	}
	return nil
}

// withFingerprint returns the kernels that a running program's fingerprint stands for.
func (p *Plan) withFingerprint(fingerprint abi.Fingerprint) []*kernel {
	var found []*kernel
	for _, k := range p.kernels {
		if fingerprint.Covers(k.front.Fingerprint()) {
			found = append(found, k)
		}
	}
	return found
}

// addWinner has a kernel compiled with the block and the limit of a choice.
func (p *Plan) addWinner(k *kernel, choice *shipped.Choice) (err error) {
	k.stored.Fingerprint = k.front.Fingerprint()
	if choice.MaxRegisters != 0 {
		if k, err = p.limited(k, choice.MaxRegisters); err != nil {
			return err
		}
	}
	shape := discover.Shape{Block: choice.Block, Axes: choice.Axes}
	k.instance.Shapes = append(slices.Clip(k.instance.Shapes), shape) // instances may share the array
	return nil
}

// limited returns the kernel that is k with a limit on its registers. It adds that to the plan if it is new.
func (p *Plan) limited(k *kernel, maxRegisters int) (*kernel, error) {
	if _, err := settings.Resolve([]settings.Option{settings.MaxRegisters.With(maxRegisters)}); err != nil {
		return nil, err
	}
	in := k.instance.With(func(s *settings.Settings) { s.MaxRegisters = maxRegisters })
	in.Shapes = nil

	key := p.key(in)
	if i := slices.IndexFunc(p.kernels, func(other *kernel) bool { return other.stored.Serves(key) }); i >= 0 {
		return p.kernels[i], nil
	}
	added, err := p.analyse(in)
	if err != nil {
		return nil, err
	}
	p.kernels = append(p.kernels, added)
	return added, nil
}
