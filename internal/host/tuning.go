package host

import (
	"errors"
	"log"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/executable"
	"github.com/weft-gpu/weft/internal/abi/settings"
	"github.com/weft-gpu/weft/internal/store/shipped"
)

// The kernels of Weft's own library are in generated code too, where they outlive the release that made them. Their
// source is then no longer at hand, and has had other constants: see [abi.Tuning].
//
// Such code becomes a Kernel of its own, which has the stored options and can never be compiled. So whatever a Kernel
// runs, it was compiled with the tuning that the Kernel states.

// tunedKey is what decides which stored code a kernel has: the device, and the key of the arguments.
type tunedKey struct {
	device    *Device
	arguments string
}

// Tuning returns the numbers that launches of k must go by.
func (k *Kernel) Tuning() (abi.Tuning, error) {
	options, err := k.options()
	if err != nil {
		return abi.Tuning{}, k.failure(err, "launching")
	}
	return options.Tuning, nil
}

// OtherTuning returns k as another release has generated it, if that is to be launched on d in its place, or nil.
// Leading is the first arguments of the launch, among them all funcs and interfaces.
func (k *Kernel) OtherTuning(d *Device, leading []any) *Kernel {
	if d.properties.Simulated { // which calls this release's Go function
		return nil
	}
	options, optionsErr := k.options()
	var a arguments
	defer a.release()
	if optionsErr != nil || k.bindLeading(&a, leading) != nil {
		return nil // the launch reports it
	}

	key := tunedKey{d, a.key()}
	other, known := k.otherTunings.Load(key)
	if !known {
		other, _ = k.otherTunings.LoadOrStore(key, k.findOtherTuning(d, &a, options))
	}
	return other.(*Kernel)
}

func (k *Kernel) findOtherTuning(d *Device, a *arguments, chosen *settings.Settings) *Kernel {
	subject := abi.Subject{Func: executable.FuncOf(k.fn)}
	a.appendKey(nil, &subject)
	for _, options := range shipped.OtherTunings(&subject, chosen) {
		stored := *chosen
		stored.Options = options
		other := NewKernel(Definition{
			Func:     k.fn.Interface(),
			Options:  func() (*settings.Settings, error) { return &stored, nil },
			Public:   k.public,
			Compiler: onlyGenerated{k.compiler},
		})

		// Whether a device takes the code must be known now, before memory is laid out for it.
		err := other.loadUsual(d, a)
		if err == nil {
			return other
		}
		log.Printf("weft: not using the generated code for %s: %v", k.name, err)
	}
	return nil
}

// HasCode reports whether k can be launched on d, from generated code or by compiling it.
// Leading is as for [Kernel.OtherTuning].
func (k *Kernel) HasCode(d *Device, leading []any) bool {
	var a arguments
	defer a.release()
	return k.bindLeading(&a, leading) == nil && k.loadUsual(d, &a) == nil
}

// bindLeading is [Kernel.bind] for only the first arguments.
func (k *Kernel) bindLeading(a *arguments, leading []any) error {
	a.public, a.self = k.public, k.fn
	return a.bind(k.params[:len(leading)], k.frameSize, leading)
}

// loadUsual loads the variant that most launches of a tuned kernel use.
func (k *Kernel) loadUsual(d *Device, a *arguments) error {
	tuning, err := k.Tuning()
	if err != nil {
		return err
	}
	in, err := k.instance(a, d)
	if err != nil {
		return err
	}
	known := in.info.Usual()
	if !k.ofTiles { // whose code suits any grid
		known.Block, known.GridAxes = tuning.Block(), 1
	}
	_, err = in.variant(d, &known, forLaunch)
	if errors.Is(err, errGaveWay) {
		return k.loadUsual(d, a)
	}
	return err
}

// onlyGenerated is the compiler of a kernel that has another release's tuning.
type onlyGenerated struct{ Compiler }

func (onlyGenerated) Analyse(Job) (abi.Front, error) {
	return nil, errors.New("another release of Weft has generated it")
}
