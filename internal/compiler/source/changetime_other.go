//go:build !linux

package source

import (
	"os"
	"time"
)

func changeTime(info os.FileInfo) time.Time { return info.ModTime() }

const hasChangeTimes = false

func inode(os.FileInfo) uint64 { return 0 }
