package source

import (
	"os"
	"syscall"
	"time"
)

// changeTime returns when a file last changed. Unlike the modification time, tools cannot set it back.
func changeTime(info os.FileInfo) time.Time {
	return time.Unix(info.Sys().(*syscall.Stat_t).Ctim.Unix())
}

// hasChangeTimes says that changeTime shows every change, so that a stamp can stand for a file's text.
const hasChangeTimes = true

func inode(info os.FileInfo) uint64 { return info.Sys().(*syscall.Stat_t).Ino }
