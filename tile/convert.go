package tile

import "github.com/weft-gpu/weft/gpu"

// Convert converts each element as Go does. To or from a float of 8 or 16 bits it goes by way of float32.
func Convert[R, T Element](t Tile[T]) Tile[R] {
	return Map(t, func(_, _ int, x T) R { return convert[R](x) })
}

// convert is one instruction or none on a GPU, where the types are known.
func convert[R, T Element](x T) R {
	switch x := any(x).(type) {
	case R:
		return x
	case int:
		return fromNumber[R](int64(x))
	case int8:
		return fromNumber[R](int32(x))
	case int16:
		return fromNumber[R](int32(x))
	case int32:
		return fromNumber[R](x)
	case int64:
		return fromNumber[R](x)
	case uint:
		return fromNumber[R](uint64(x))
	case uint8:
		return fromNumber[R](int32(x))
	case uint16:
		return fromNumber[R](int32(x))
	case uint32:
		return fromNumber[R](x)
	case uint64:
		return fromNumber[R](x)
	case float32:
		return fromFloat32[R](x)
	case float64:
		return fromNumber[R](x)
	case gpu.Float16:
		return fromFloat32[R](x.Float32())
	case gpu.BFloat16:
		return fromFloat32[R](x.Float32())
	case gpu.Float8E4M3:
		return fromFloat32[R](x.Float32())
	}
	return fromFloat32[R](any(x).(gpu.Float8E5M2).Float32())
}

func fromNumber[R Element, N Number](x N) (result R) {
	switch p := any(&result).(type) {
	case *int:
		*p = int(x)
	case *int8:
		*p = int8(x)
	case *int16:
		*p = int16(x)
	case *int32:
		*p = int32(x)
	case *int64:
		*p = int64(x)
	case *uint:
		*p = uint(x)
	case *uint8:
		*p = uint8(x)
	case *uint16:
		*p = uint16(x)
	case *uint32:
		*p = uint32(x)
	case *uint64:
		*p = uint64(x)
	case *float32:
		*p = float32(x)
	case *float64:
		*p = float64(x)
	default:
		return smallFloat[R](float32(x))
	}
	return result
}

// fromFloat32 is fromNumber without a conversion to float32, which on a GPU is an instruction: it must round a product.
func fromFloat32[R Element](x float32) (result R) {
	switch p := any(&result).(type) {
	case *gpu.Float16, *gpu.BFloat16, *gpu.Float8E4M3, *gpu.Float8E5M2:
		return smallFloat[R](x)
	case *float32:
		*p = x
		return result
	}
	return fromNumber[R](x)
}

func smallFloat[R Element](x float32) (result R) {
	switch p := any(&result).(type) {
	case *gpu.Float16:
		*p = gpu.NewFloat16(x)
	case *gpu.BFloat16:
		*p = gpu.NewBFloat16(x)
	case *gpu.Float8E4M3:
		*p = gpu.NewFloat8E4M3(x)
	case *gpu.Float8E5M2:
		*p = gpu.NewFloat8E5M2(x)
	}
	return result
}
