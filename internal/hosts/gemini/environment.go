package gemini

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/machine"
	"github.com/mcpbench/mcpbench/internal/project"
)

var (
	secretName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)TOKEN|SECRET|PASSWORD|PASSWD|KEY|AUTH|CREDENTIAL|CREDS|PRIVATE|CERT`)
	})
	secretValue = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)-----BEGIN .*(PRIVATE KEY|CERTIFICATE)|(https?|ftp|smtp)://[^:\s]+:[^@\s]+@|(gh[pousr]|github_pat)_\w{36}|` +
			`AIzaSy[\w-]{33}|AKIA[A-Z0-9]{16}|eyJ[\w-]*\.[\w-]*\.|[sr]k_(live|test)_[0-9a-z]{24}|xox[abpr]-[a-z0-9-]`)
	})
	withheldNames = strings.Fields(`CLIENT_ID DB_URI CONNECTION_STRING AWS_DEFAULT_REGION AZURE_CLIENT_ID AZURE_TENANT_ID SLACK_WEBHOOK_URL
		TWILIO_ACCOUNT_SID DATABASE_URL GOOGLE_CLOUD_PROJECT GOOGLE_CLOUD_ACCOUNT FIREBASE_PROJECT_ID`)
	// basicNames are all that a program gets under GitHub Actions.
	basicNames = strings.Fields(`PATH SYSTEMROOT COMSPEC PATHEXT WINDIR TEMP TMP USERPROFILE SYSTEMDRIVE HOME LANG SHELL TMPDIR USER LOGNAME TERM COLORTERM
		ADDITIONAL_CONTEXT AVAILABLE_LABELS BRANCH_NAME DESCRIPTION EVENT_NAME GITHUB_ENV IS_PULL_REQUEST ISSUES_TO_TRIAGE ISSUE_BODY ISSUE_NUMBER
		ISSUE_TITLE PULL_REQUEST_NUMBER REPOSITORY TITLE TRIGGERING_ACTOR`)
)

// redaction is what the settings say of the variables that a program inherits.
type redaction struct {
	Allowed []string `key:"allowed"`
	Blocked []string `key:"blocked"`
}

// withholds tells a variable that a program gets only if its entry asks for it.
func (r redaction) withholds(name, value string) bool {
	name = strings.ToUpper(name)
	named := func(list []string) bool {
		return slices.ContainsFunc(list, func(other string) bool { return strings.EqualFold(other, name) })
	}
	switch {
	case strings.HasPrefix(name, "GEMINI_CLI_"):
		return false
	case secretValue().MatchString(value):
		return true
	case strings.HasPrefix(name, "GIT_CONFIG_"), named(r.Allowed):
		return false
	case named(r.Blocked):
		return true
	case named(basicNames):
		return false
	}
	inActions := os.Getenv("GITHUB_SHA") != "" || os.Getenv("SURFACE") == "Github"
	return inActions || named(withheldNames) || secretName().MatchString(name)
}

// An envFile is a .env file that Gemini CLI loads.
type envFile struct {
	path      string
	variables map[string]string
}

// setEnvironment gives a program what Gemini CLI adds to ours, and keeps from it what that withholds.
// A variable that loads code is not taken from a .env file, as no pin covers that.
func (r *reader) setEnvironment(e *config.ServerEntry, file envFile) {
	rules, dotenv := r.merged.Security.Redaction, file.variables
	e.HostEnv, e.HostEnvFile, e.Withholds = []string{"GEMINI_CLI=1"}, file.path, rules.withholds
	for _, name := range slices.Sorted(maps.Keys(dotenv)) {
		if _, set := os.LookupEnv(name); !set && !rules.withholds(name, dotenv[name]) && !loadsCode(name) {
			e.HostEnv = append(e.HostEnv, name+"="+dotenv[name])
		}
	}
}

// dotenv returns the nearest .env file. One in the project speaks
// for the user's servers only once the user has trusted the folder.
func (r *reader) dotenv(scope config.Scope) envFile {
	var folders []string
	if scope == config.Project || r.trusted {
		folders = project.Folders("", r.Dir)
		slices.Reverse(folders)
	}
	advanced := r.merged.Advanced
	for _, dir := range append(folders, machine.Home()) {
		for _, name := range []string{".gemini/.env", ".env"} {
			path, plain := machine.Join(dir, filepath.FromSlash(name)), name == ".env"
			passedOver := r.ProjectOnly && dir != r.Dir || plain && advanced.IgnoreLocalEnv && dir != machine.Home()
			if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || passedOver || !plain && r.hidesCommitted(path) {
				continue
			}
			variables := config.ReadVariables(path)
			maps.DeleteFunc(variables, func(name, _ string) bool { return plain && slices.Contains(advanced.Excluded, name) })
			return envFile{path, variables}
		}
	}
	return envFile{}
}

// hidesCommitted reports whether a person's own file stands before the project's, which a clone would load.
func (r *reader) hidesCommitted(path string) bool {
	return r.ProjectOnly && project.Committed(filepath.Join(r.Dir, ".env")) && !project.Committed(path)
}
