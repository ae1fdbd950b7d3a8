package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The versions of Landlock that add something we use. Before oldestABI, a
// process could still empty any file.
const (
	oldestABI  = 3
	scopesABI  = 6
	socketsABI = 9
)

const (
	readAccess = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_READ_DIR
	// allAccess is every right of oldestABI.
	allAccess    = unix.LANDLOCK_ACCESS_FS_TRUNCATE<<1 - 1
	socketAccess = unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
	// A device file would be a way round every other rule.
	writeAccess = allAccess&^(unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK|unix.LANDLOCK_ACCESS_FS_MAKE_CHAR) | socketAccess
	// fileAccess is the rights that a rule on a single file may have.
	fileAccess = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE |
		unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE | socketAccess
)

// system is what any program may read. Of /etc it is only what libraries need,
// as the rest may hold credentials.
var system = []string{
	"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store", "/proc", "/sys/devices/system/cpu", "/sys/fs/cgroup",
	"/dev/random", "/dev/urandom", "/dev/zero",
	"/etc/ld.so.cache", "/etc/alternatives", "/etc/localtime", "/etc/os-release", "/etc/mime.types", "/etc/passwd", "/etc/group",
	"/etc/hosts", "/etc/host.conf", "/etc/resolv.conf", "/etc/nsswitch.conf", "/etc/gai.conf", "/etc/services", "/etc/protocols",
	"/etc/ssl/certs", "/etc/ssl/cert.pem", "/etc/ssl/openssl.cnf", "/etc/ca-certificates", "/etc/crypto-policies",
	"/etc/pki/ca-trust", "/etc/pki/tls/certs", "/etc/pki/tls/openssl.cnf", "/etc/gitconfig",
}

func landlockABI() int {
	abi, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0
	}
	return int(abi)
}

func enforceable() error {
	if landlockABI() < oldestABI {
		return errors.New("confinement needs Linux 6.2 or later with Landlock enabled")
	}
	return nil
}

// execConfined replaces this process with argv, confined. It returns only an error.
func execConfined(f folders, argv []string) error {
	runtime.LockOSThread() // Landlock binds one thread, and exec keeps just that one
	program, err := exec.LookPath(argv[0])
	if err != nil {
		return err
	}
	rules, err := newRuleset()
	if err != nil {
		return err
	}
	target, err := filepath.EvalSymlinks(program)
	if err != nil {
		return err
	}
	optional := system
	if bin := filepath.Dir(target); filepath.Base(bin) == "bin" {
		// A Node.js or Python outside /usr brings its own libraries and TLS settings.
		for _, own := range []string{"lib", "ssl/openssl.cnf", "ssl/cacert.pem"} {
			optional = append(optional, filepath.Join(bin, "..", own))
		}
	}
	var errs []error
	for _, path := range optional {
		if err := rules.allow(path, readAccess); !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
			errs = append(errs, err)
		}
	}
	for _, path := range append(f.Read, target) {
		errs = append(errs, rules.allow(path, readAccess))
	}
	for _, path := range append(f.Write, os.DevNull) {
		errs = append(errs, rules.allow(path, writeAccess))
	}
	if err := errors.Join(append(errs, rules.enforce())...); err != nil {
		return err
	}
	return fmt.Errorf("%s: %w", argv[0], unix.Exec(program, argv, os.Environ()))
}

// A ruleset denies all the access that it handles and does not allow.
type ruleset struct {
	fd      uintptr
	handled uint64
}

func newRuleset() (ruleset, error) {
	if err := enforceable(); err != nil {
		return ruleset{}, err
	}
	abi, attr := landlockABI(), unix.LandlockRulesetAttr{Handled_access_fs: allAccess}
	if abi >= scopesABI {
		attr.Scoped = unix.LANDLOCK_SCOPE_SIGNAL | unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET
	}
	if abi >= socketsABI {
		attr.Handled_access_fs |= socketAccess
	}
	fd, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0)
	if errno != 0 {
		return ruleset{}, os.NewSyscallError("landlock_create_ruleset", errno)
	}
	return ruleset{fd, attr.Handled_access_fs}, nil
}

func (r ruleset) allow(path string, access uint64) error {
	f, err := os.OpenFile(path, unix.O_PATH, 0)
	if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	if !info.IsDir() {
		access &= fileAccess
	}
	rule := unix.LandlockPathBeneathAttr{Allowed_access: access & r.handled, Parent_fd: int32(f.Fd())}
	_, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, r.fd, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
	if errno != 0 {
		return &fs.PathError{Op: "landlock_add_rule", Path: path, Err: errno}
	}
	return nil
}

func (r ruleset) enforce() error {
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return os.NewSyscallError("prctl", err)
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, r.fd, 0, 0); errno != 0 {
		return os.NewSyscallError("landlock_restrict_self", errno)
	}
	return nil
}
