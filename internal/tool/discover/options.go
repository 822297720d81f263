package discover

import (
	"errors"
	"fmt"
	"go/constant"
	"reflect"
	"slices"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/settings"
)

// options returns each of the settings that the options of a call of weft.JIT may give, and the example arguments
// that weft.For gives among them. Added are the options that Weft gives besides.
func (f *finder) options(slice value, added ...settings.Option) (all []*settings.Settings, examples []use, _ error) {
	lists, known := f.lists(slice, 0)
	if !known {
		return nil, nil, errors.New("source does not show its options")
	}

	var refusal error
	for _, list := range lists {
		// choices[i] holds the options that element i of the list may be.
		choices := make([][]settings.Option, len(list))
		for i, element := range list {
			for _, origin := range f.origins(element) {
				examples = append(examples, f.examples(origin)...)
				choices[i] = append(choices[i], f.option(origin)...)
			}
			if choices[i] == nil {
				return nil, nil, fmt.Errorf("its option number %d is not made from constants", i+1)
			}
		}

		for _, chosen := range product(choices) {
			resolved, err := settings.Resolve(slices.Concat(chosen, added))
			if err != nil {
				refusal = err // which is no mistake if the program never comes to this choice
				continue
			}
			all = append(all, resolved)
		}
	}
	if all == nil {
		return nil, nil, mistake{refusal}
	}
	return all, examples, nil
}

// examples returns the lists of arguments that an option gives, if it is a call of weft.For.
func (f *finder) examples(option value) []use {
	if weftName(option.Value) != settings.For.Name() {
		return nil
	}

	var examples []use
	lists, _ := f.lists(arguments(option)[0], 0)
	for _, args := range lists {
		examples = append(examples, use{args: args})
	}
	return examples
}

// option returns the options that the origin of a weft.Option may stand for, or nil if source does not show them.
func (f *finder) option(origin value) []settings.Option {
	if isNil(origin) {
		return []settings.Option{nil}
	}
	read := optionReader(weftName(origin.Value))
	if read == nil {
		return nil
	}
	return read(f, arguments(origin)[0])
}

// optionReader returns what makes options out of the argument of the function of that name.
// It returns nil if the function gives no option, or one whose argument this package cannot make out.
func optionReader(name string) func(f *finder, argument value) []settings.Option {
	switch name {
	case settings.For.Name():
		// The values of example arguments exist only at run time, and change no code. What they say about
		// functions and types is taken by [finder.examples].
		return func(*finder, value) []settings.Option { return []settings.Option{nil} }
	case settings.Link.Name():
		return (*finder).linkOptions
	}

	declaration := settings.Lookup(name)
	if declaration == nil || !takesConstant(declaration) {
		return nil
	}
	return func(f *finder, argument value) []settings.Option { return f.constantOptions(declaration, argument) }
}

// takesConstant reports whether an option's argument is a bool, an integer or a string.
func takesConstant(declaration settings.AnyDeclaration) bool {
	kind := declaration.Kind()
	isInteger := reflect.Int <= kind && kind <= reflect.Uint64
	return isInteger || kind == reflect.Bool || kind == reflect.String
}

// constantOptions returns an option for each constant that its argument may be.
func (f *finder) constantOptions(declaration settings.AnyDeclaration, argument value) []settings.Option {
	constants := f.constants(argument)
	if constants == nil && declaration.Kind() == reflect.Bool {
		// The program chooses as it runs, as in weft.Debug(*debugFlag). There are only two ways, so take both.
		constants = []constant.Value{constant.MakeBool(true), constant.MakeBool(false)}
	}

	var options []settings.Option
	for _, c := range constants {
		options = append(options, declaration.WithConverted(constant.Val(c)))
	}
	return options
}

// linkOptions returns an option for each list of inputs that the argument of weft.Link may be.
func (f *finder) linkOptions(slice value) []settings.Option {
	var options []settings.Option
	lists, _ := f.lists(slice, 0)
	for _, list := range lists {
		// choices[i] holds the inputs that element i of the list may be.
		choices := make([][]any, len(list))
		for i, element := range list {
			for _, input := range f.unboxed(element) {
				choices[i] = append(choices[i], f.linkInputs(input)...)
			}
		}

		for _, inputs := range product(choices) {
			options = append(options, func(s *settings.Settings) {
				for _, input := range inputs {
					settings.Link.Apply(s, input)
				}
			})
		}
	}
	return options
}

// linkInputs returns what one input of weft.Link may be, in the forms that [settings.Link] takes.
func (f *finder) linkInputs(input value) []any {
	var inputs []any
	for _, path := range stringsAmong(f.origins(input)) {
		inputs = append(inputs, path)
	}
	if !isWeftType(input.Type(), "LinkData") || !isAggregate(input.Type()) {
		return inputs
	}

	const nameField, dataField = 0, 1
	for _, holder := range f.holders(input) {
		names := stringsAmong(holder.at(fieldOf(input.Type(), nameField)).contents().all())
		texts := stringsAmong(holder.at(fieldOf(input.Type(), dataField)).contents().all())
		for _, fields := range product([][]string{names, texts}) {
			inputs = append(inputs, abi.Input{Name: fields[nameField], Data: []byte(fields[dataField])})
		}
	}
	return inputs
}

// stringsAmong returns the constant strings that a value with these origins may be.
func stringsAmong(origins []value) []string {
	var texts []string
	for _, c := range constantsAmong(origins) {
		if c.Kind() == constant.String {
			texts = append(texts, constant.StringVal(c))
		}
	}
	return texts
}
