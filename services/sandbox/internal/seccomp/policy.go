// Package seccomp writes the system call filter that both backends put on every cell.
//
// The warm parent installs it on itself and cells inherit it, which costs a cell nothing. So it
// must also keep a cell from touching the parent, or leaving anything for the next cell.
package seccomp

import "strings"

// allowed calls act only on the cell's own processes, descriptors and folders. A name that an
// architecture lacks is skipped.
const allowed = `
	accept accept4 access alarm arch_prctl bind brk capget chdir chmod chown clock_getres
	clock_gettime clock_nanosleep close close_range connect copy_file_range creat dup dup2 dup3
	epoll_create epoll_create1 epoll_ctl epoll_pwait epoll_pwait2 epoll_wait eventfd eventfd2 execve
	execveat exit exit_group faccessat faccessat2 fadvise64 fallocate fchdir fchmod fchmodat
	fchmodat2 fchown fchownat fdatasync fgetxattr flistxattr flock fork fstat fstatat fstatfs
	fsync ftruncate futex futex_waitv futimesat get_mempolicy get_robust_list getcpu getcwd getdents
	getdents64 getegid geteuid getgid getgroups getitimer getpeername getpgid getpgrp getpid getppid
	getpriority getrandom getresgid getresuid getrlimit getrusage getsid getsockname getsockopt
	gettid gettimeofday getuid getxattr lchown lgetxattr link linkat listen listxattr llistxattr
	lseek lstat madvise membarrier mkdir mkdirat mknod mknodat mlock mmap mprotect mremap msync
	munlock munmap nanosleep newfstatat open openat pause pidfd_open pidfd_send_signal pipe pipe2
	poll ppoll prctl pread64 preadv preadv2 pselect6 pwrite64 pwritev pwritev2 read readlink
	readlinkat readv recvfrom recvmmsg recvmsg rename renameat renameat2 restart_syscall rmdir rseq
	rt_sigaction rt_sigpending rt_sigprocmask rt_sigreturn rt_sigsuspend rt_sigtimedwait
	sched_get_priority_max sched_get_priority_min sched_getaffinity sched_getparam
	sched_getscheduler sched_yield select sendfile sendmmsg sendmsg sendto set_robust_list
	set_tid_address setgid setitimer setpgid setresgid setresuid setrlimit setsid setsockopt setuid
	shutdown sigaltstack signalfd signalfd4 socketpair stat statfs statx symlink symlinkat sysinfo
	tgkill time timer_create timer_delete timer_getoverrun timer_gettime timer_settime
	timerfd_create timerfd_gettime timerfd_settime times tkill truncate umask uname unlink unlinkat
	utime utimensat utimes vfork wait4 waitid write writev`

// reported calls are refused and recorded as safety events: no honest library tries them in
// passing. Any call in no list fails as if the kernel lacked it, which libraries cope with.
const reported = `
	add_key bpf chroot delete_module finit_module fsmount fsopen init_module io_uring_setup
	kexec_load keyctl mount move_mount mq_open msgget name_to_handle_at open_by_handle_at open_tree
	perf_event_open pidfd_getfd pivot_root process_vm_readv process_vm_writev ptrace reboot
	request_key semget sethostname setns shmget swapon umount2 unshare userfaultfd`

// unsupported calls would leave a mark on a folder that outlives the cell.
const unsupported = `setxattr lsetxattr fsetxattr removexattr lremovexattr fremovexattr`

const (
	familyUnix    = 1
	familyIPv4    = 2
	familyIPv6    = 10
	familyNetlink = 16
	// Every CLONE_NEW flag that clone takes.
	newNamespaces = 0x7e020000
	// The ioctls that set an inode's flags, and the one that types into a terminal.
	setFlags, setAttributes, typeInTerminal = 0x40086602, 0x401c5820, 0x5412
	// The fcntls with which a cell could stall or watch another that reads the same library.
	setLease, watchFolder = 1024, 1026
)

// conditional calls depend on their arguments.
func conditional() []rule {
	// A cell and its parent are the same user, and could otherwise slow or starve it.
	selfOnly := []test{{argument: 0, equals: 0, then: allow}}
	return []rule{
		{"clone", []test{{argument: 0, anyBit: newNamespaces, then: report}}, allow},
		{"kill", []test{{argument: 0, equals: 1, then: report}}, allow},
		{"socket", []test{
			{argument: 0, equals: familyUnix, then: allow},
			// The C library asks for this one by itself.
			{argument: 0, equals: familyNetlink, then: refuse},
		}, report},
		{"ioctl", []test{
			{argument: 1, equals: setFlags, then: refuse},
			{argument: 1, equals: setAttributes, then: refuse},
			{argument: 1, equals: typeInTerminal, then: report},
		}, allow},
		{"fcntl", []test{
			{argument: 1, equals: setLease, then: refuse},
			{argument: 1, equals: watchFolder, then: refuse},
		}, allow},
		{"prlimit64", []test{{argument: 0, equals: 0, then: allow}}, report},
		{"sched_setaffinity", selfOnly, refuse},
		{"setpriority", []test{
			{argument: 0, anyBit: ^uint32(0), then: refuse},
			{argument: 1, equals: 0, then: allow},
		}, refuse},
	}
}

// allowedInWorkshops are calls of compilers, runtimes and test runners. What they make ends with the cell.
const allowedInWorkshops = `
	inotify_add_watch inotify_init inotify_init1 inotify_rm_watch memfd_create mincore readahead
	rt_sigqueueinfo rt_tgsigqueueinfo sched_getattr sched_rr_get_interval setregid setreuid splice
	sync_file_range tee`

// workshop returns the rules in which a workshop differs. Its network namespace holds only a loopback.
func workshop() []rule {
	rules := []rule{
		{"socket", []test{
			{argument: 0, equals: familyUnix, then: allow},
			{argument: 0, equals: familyIPv4, then: allow},
			{argument: 0, equals: familyIPv6, then: allow},
			{argument: 0, equals: familyNetlink, then: refuse},
		}, report},
		// Node.js tries it in passing.
		{call: "io_uring_setup", otherwise: absent},
	}
	for call := range strings.FieldsSeq(allowedInWorkshops) {
		rules = append(rules, rule{call: call, otherwise: allow})
	}
	return rules
}

// kindOf says what a reported call was after, as the kind of a safety event.
func kindOf(call string) string {
	switch call {
	case "socket":
		return "network"
	case "kill", "prlimit64", "ptrace", "process_vm_readv", "process_vm_writev", "pidfd_getfd":
		return "process"
	}
	return "syscall"
}
