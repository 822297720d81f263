package devrt

import "github.com/weft-gpu/weft/internal/abi/record"

// For the device, [Source] puts package record's own declarations in the place of this file.

type (
	// Context is [record.Context].
	Context = record.Context
	// Header is [record.Header].
	Header = record.Header
	// Heap is [record.Heap].
	Heap = record.Heap
	// Tier is [record.Tier].
	Tier = record.Tier
)

// The constants of package record that this package uses.
const (
	MaxSites    = record.MaxSites
	PayloadSize = record.PayloadSize
	HeaderSize  = record.HeaderSize
	ModuleMask  = record.ModuleMask
	NoFailure   = record.NoFailure
	FrameRoom   = record.FrameRoom
	MaxTiers    = record.MaxTiers
	MailboxSize = record.MailboxSize
)

// SlotSize is [record.SlotSize].
func SlotSize(tier int, limit uint64) uint64 { return record.SlotSize(tier, limit) }
