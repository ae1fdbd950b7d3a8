package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	landlock "github.com/landlock-lsm/go-landlock/landlock/syscall"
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
	readAccess = landlock.AccessFSExecute | landlock.AccessFSReadFile | landlock.AccessFSReadDir
	// allAccess is every right of oldestABI.
	allAccess    = landlock.AccessFSTruncate<<1 - 1
	socketAccess = landlock.AccessFSResolveUnix
	// A device file would be a way round every other rule.
	writeAccess = allAccess&^(landlock.AccessFSMakeBlock|landlock.AccessFSMakeChar) | socketAccess
	// fileAccess is the rights that a rule on a single file may have.
	fileAccess = landlock.AccessFSExecute | landlock.AccessFSReadFile |
		landlock.AccessFSWriteFile | landlock.AccessFSTruncate | socketAccess
)

// systemPaths are what any program may read. Of /etc they are only what libraries need,
// as the rest may hold credentials.
var systemPaths = []string{
	"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store", "/proc", "/sys/devices/system/cpu", "/sys/fs/cgroup",
	"/dev/random", "/dev/urandom", "/dev/zero",
	"/etc/ld.so.cache", "/etc/alternatives", "/etc/localtime", "/etc/os-release", "/etc/mime.types", "/etc/passwd", "/etc/group",
	"/etc/hosts", "/etc/host.conf", "/etc/resolv.conf", "/etc/nsswitch.conf", "/etc/gai.conf", "/etc/services", "/etc/protocols",
	"/etc/ssl/certs", "/etc/ssl/cert.pem", "/etc/ssl/openssl.cnf", "/etc/ca-certificates", "/etc/crypto-policies",
	"/etc/pki/ca-trust", "/etc/pki/tls/certs", "/etc/pki/tls/openssl.cnf", "/etc/gitconfig",
}

func enforceable() error {
	if abi, err := landlock.LandlockGetABIVersion(); err != nil || abi < oldestABI {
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
	optional := systemPaths
	if bin := filepath.Dir(target); filepath.Base(bin) == "bin" {
		// A Node.js or Python outside /usr brings its own libraries and TLS settings.
		for _, own := range []string{"lib", "ssl/openssl.cnf", "ssl/cacert.pem"} {
			optional = append(optional, filepath.Join(bin, "..", own))
		}
	}
	var errs []error
	for _, path := range optional {
		err := rules.allow(path, readAccess)
		if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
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
//
// It is built on go-landlock's system calls and not on its Config, which leaves
// signals unconfined on the kernels from 6.12 that lack a later correction.
type ruleset struct {
	fd      int
	handled uint64
}

func newRuleset() (ruleset, error) {
	if err := enforceable(); err != nil {
		return ruleset{}, err
	}
	abi, _ := landlock.LandlockGetABIVersion() // enforceable has checked it
	attr := landlock.RulesetAttr{HandledAccessFS: allAccess}
	if abi >= scopesABI {
		attr.Scoped = landlock.ScopeSignal | landlock.ScopeAbstractUnixSocket
	}
	if abi >= socketsABI {
		attr.HandledAccessFS |= socketAccess
	}
	fd, err := landlock.LandlockCreateRuleset(&attr, 0)
	return ruleset{fd, attr.HandledAccessFS}, os.NewSyscallError("landlock_create_ruleset", err)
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
	rule := landlock.PathBeneathAttr{AllowedAccess: access & r.handled, ParentFd: int(f.Fd())}
	if err := landlock.LandlockAddPathBeneathRule(r.fd, &rule, 0); err != nil {
		return &fs.PathError{Op: "landlock_add_rule", Path: path, Err: err}
	}
	return nil
}

func (r ruleset) enforce() error {
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return os.NewSyscallError("prctl", err)
	}
	return os.NewSyscallError("landlock_restrict_self", landlock.LandlockRestrictSelf(r.fd, 0))
}
