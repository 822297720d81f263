// Package hashmap is the table that a Go map is on a device.
//
// A map points to a header, and that to an array of entries. Each entry has a key and a value, and is also the head of
// one bucket. Buckets and free entries are chained by numbers, which count entries from 1. An entry keeps its number
// when the table grows, so a range loop only counts, and meets each entry at most once whatever the body changes.
//
// Kernels make such tables, and so does a launch, of the host's maps. Both run the code of table.go, and both hash a
// key by its [Part]s, so they agree. Stored kernels read what later releases write, so none of this can change.
//
//	table.go   the table and the steps of the hash, for the host and for the device
//	layout.go  what a table must know of its types, as plain data
//
// It imports nothing of Weft.
package hashmap
