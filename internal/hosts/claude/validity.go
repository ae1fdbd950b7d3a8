package claude

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/lazy"
)

// A shape is what a setting must hold.
type shape struct {
	wanted string
	fits   func(*doc.Node) bool
}

// A keyedShape is that of some keys, with a dot between those of a path.
type keyedShape struct {
	shape
	keys string
}

func kind(k doc.Kind) shape {
	return shape{k.String(), func(n *doc.Node) bool { return n != nil && n.Kind == k }}
}

func oneOf(texts ...string) shape {
	return shape{"one of " + strings.Join(texts, ", "), func(n *doc.Node) bool { return isText(n) && slices.Contains(texts, n.Text) }}
}

func either(a, b shape) shape {
	return shape{a.wanted + ", or " + b.wanted, func(n *doc.Node) bool { return a.fits(n) || b.fits(n) }}
}

func orNull(s shape) shape {
	return shape{s.wanted, func(n *doc.Node) bool { return n.Kind == doc.Null || s.fits(n) }}
}

func listOf(s shape) shape {
	return shape{"a list, with each item " + s.wanted, func(n *doc.Node) bool {
		return kind(doc.List).fits(n) && !slices.ContainsFunc(n.Items, func(item *doc.Node) bool { return !s.fits(item) })
	}}
}

func valuesOf(s shape) shape {
	return shape{"a mapping, with each value " + s.wanted, func(n *doc.Node) bool {
		return n.Kind == doc.Object && !slices.ContainsFunc(n.Members, func(m doc.Member) bool { return !s.fits(m.Value) })
	}}
}

func isText(n *doc.Node) bool { return kind(doc.String).fits(n) }

func isPositive(n *doc.Node) bool {
	value, _ := strconv.ParseFloat(n.Text, 64) // what is no number is zero
	return n.Kind == doc.Number && value > 0
}

func isFraction(n *doc.Node) bool {
	value, _ := strconv.ParseFloat(n.Text, 64) // the kind tells what is no number
	return n.Kind == doc.Number && value >= 0 && value <= 1
}

func isCommand(n *doc.Node) bool {
	return oneOf("command").fits(n.Get("type")) && isText(n.Get("command"))
}

// absoluteURL is looser than net/url, as a host's name may hold a variable.
var absoluteURL = lazy.Regexp(`^[a-zA-Z][\w+.-]*://(?:[^/@]*@)?(?:\[[^\]]*\]|[^/:?#\s]+)(?::\d*)?(?:[/?#]|$)`)

var hookShapes = []keyedShape{
	{kind(doc.String), "if statusMessage"},
	{kind(doc.Bool), "async asyncRewake once"},
	{listOf(kind(doc.String)), "args allowedEnvVars"},
	{valuesOf(kind(doc.String)), "headers"},
	{oneOf("bash", "powershell"), "shell"},
	{shape{fits: isPositive}, "timeout"},
	{shape{fits: func(n *doc.Node) bool { return absoluteURL().MatchString(n.Text) }}, "url"},
}

func isHook(n *doc.Node) bool {
	needs := map[string]string{"command": "command", "prompt": "prompt", "agent": "prompt", "http": "url", "mcp_tool": "server tool"}
	keys, known := needs[cmp.Or(n.Get("type"), new(doc.Node)).Text]
	lacks := func(key string) bool { return !isText(n.Get(key)) }
	return known && !slices.ContainsFunc(strings.Fields(keys), lacks) && misfits(n, hookShapes) == nil
}

func isSpinnerVerbs(n *doc.Node) bool {
	return oneOf("append", "replace").fits(n.Get("mode")) && listOf(kind(doc.String)).fits(n.Get("verbs"))
}

func isHookGroup(n *doc.Node) bool {
	return (!n.Has("matcher") || isText(n.Get("matcher"))) && listOf(shape{fits: isHook}).fits(n.Get("hooks"))
}

// settingShapes are those that Claude Code holds a settings file to. Its other keys take any value, or are ignored alone.
var settingShapes = []keyedShape{
	{kind(doc.Bool), `agentPushNotifEnabled allowClaudeInChromeWithManagedMcp allowNestedModelAccessUnderForceLogin alwaysThinkingEnabled
		autoCompactEnabled autoDreamEnabled autoMemoryEnabled autoScrollEnabled awaySummaryEnabled axScreenReader bashEditDiffEnabled disableAllHooks
		disableReplyCheck doneMeansMerged emojiCompletionEnabled fastMode forceRemoteSettingsRefresh idleCompaction includeCoAuthoredBy
		includeGitInstructions inputNeededNotifEnabled keepAwakeWhileWorking precomputeCompactionEnabled prefersReducedMotion promptSuggestionEnabled
		respectGitignore sessionTitleUpdatesEnabled showClearContextOnPlanAccept showThinkingSummaries showTurnDuration spinnerTipsEnabled
		switchModelsOnFlag syntaxHighlightingDisabled terminalProgressBarEnabled terminalTitleFromRename todoFeatureEnabled
		totalTokensReminderAfterUserTurn verbose voiceEnabled wheelScrollAccelerationEnabled workflowKeywordTriggerEnabled wslInheritsWindowsSettings
		attribution.sessionUrl voice.enabled autoMode.classifyAllShell permissions.blockFileToolReadsOutsideWorkingDirectories
		permissions.blockReadsOutsideWorkingDirectories permissions.blockWritesOutsideWorkingDirectories permissions.denyInsteadOfPrompting
		permissions.webFetchAllowRulesSkipAsk sandbox.allowAppleEvents sandbox.allowNestedUserNamespaces sandbox.allowUnsandboxedCommands
		sandbox.autoAllowBashIfSandboxed sandbox.enableWeakerNestedSandbox sandbox.enableWeakerNetworkIsolation sandbox.enabled
		sandbox.failIfUnavailable sandbox.network.allowAllUnixSockets sandbox.network.allowLocalBinding`},
	{orNull(kind(doc.Bool)), `allowManagedHooksOnly allowManagedMcpServersOnly allowManagedPermissionRulesOnly autoContinueAtUsageLimit
		autoUploadSessions channelsEnabled disableAgentView disableArtifact disableBundledSkills disableClaudeAiConnectors disableCommandPluginSources
		disableDirectMcpSkills disableLocalMcpServers disableMcpEvents disableRemoteControl disableSideloadFlags disableSkillShellExecution
		disableWindowsBashCommandSplit enableAllProjectMcpServers enableArtifact fastModePerSessionOptIn fileCheckpointingEnabled
		remoteControlAtStartup responseComparisonEnabled skipAutoPermissionPrompt skipDangerousModePermissionPrompt skipWebFetchPreflight
		skipWorkflowUsageWarning syncClaudeAiPlugins syncClaudeAiSkills useAutoModeDuringPlan`},
	{kind(doc.String), `advisorModel agent apiKeyHelper attributionProject autoMemoryDirectory awsAuthRefresh awsCredentialExport claudeMd
		customHeadersHelper downloadsMirrorUrl gcpAuthRefresh language minimumVersion model modelCatalogPublicKey modelCatalogUrl otelHeadersHelper
		outputStyle plansDirectory pluginTrustMessage prUrlTemplate processWrapper proxyAuthHelper requiredMaximumVersion requiredMinimumVersion
		timeFormat timeZone attribution.commit attribution.pr`},
	{kind(doc.Number), `desktopSessionCleanupPeriodDays skillListingMaxDescChars totalTokensReminderBudget
		statusLine.padding sandbox.network.httpProxyPort sandbox.network.socksProxyPort`},
	{shape{"a number above zero", isPositive}, "cleanupPeriodDays skillListingBudgetFraction"},
	{shape{"a number from 0 to 1", isFraction}, "feedbackSurveyRate skillListingBudgetFraction"},
	{valuesOf(listOf(kind(doc.String))), "sandbox.ignoreViolations"},
	{kind(doc.Object), `autoMode breakReminder env permissions quietHours remote remoteTools sandbox voice
		worktree sandbox.filesystem sandbox.network`},
	{kind(doc.List), "allowedChannelPlugins sshConfigs permissions.allow permissions.ask permissions.deny"},
	{orNull(kind(doc.List)), "blockedMarketplaces strictKnownMarketplaces"},
	{listOf(kind(doc.String)), `allowedHttpHookUrls availableModels claudeMdExcludes companyAnnouncements fallbackModel httpHookAllowedEnvVars
		pluginSuggestionMarketplaces autoMode.allow autoMode.soft_deny autoMode.hard_deny autoMode.environment worktree.sparsePaths worktree.symlinkDirectories
		permissions.additionalDirectories sandbox.excludedCommands sandbox.filesystem.allowRead sandbox.filesystem.allowWrite
		sandbox.filesystem.denyRead sandbox.filesystem.denyWrite sandbox.network.allowUnixSockets sandbox.network.allowedDomains sandbox.network.deniedDomains`},
	{either(kind(doc.String), listOf(kind(doc.String))), "allowedAdminConsoleOrgUUIDs disabledMcpjsonServers enabledMcpjsonServers forceLoginOrgUUID"},
	{either(kind(doc.Bool), kind(doc.Object)), "attribution"},
	{valuesOf(either(kind(doc.Bool), kind(doc.List))), "enabledPlugins"},
	{valuesOf(kind(doc.String)), "modelOverrides"},
	{valuesOf(kind(doc.Object)), "pluginConfigs"},
	{valuesOf(oneOf("on", "name-only", "user-invocable-only", "off")), "skillOverrides"},
	{shape{`like {"mode": "append", "verbs": ["…"]}`, isSpinnerVerbs}, "spinnerVerbs"},
	{shape{`{"type": "command", "command": "…"}`, isCommand}, "statusLine fileSuggestion"},
	{orNull(listOf(shape{`like {"matcher": "…", "hooks": [{"type": "command", "command": "…"}]}`, isHookGroup})), "hooks.PreToolUse hooks.PermissionRequest"},
	{shape{"a mapping from events to lists", func(n *doc.Node) bool { return len(n.Items) == 0 }}, "hooks"},
	{oneOf("acceptEdits", "auto", "bypassPermissions", "default", "dontAsk", "manual", "plan"), "permissions.defaultMode"},
	{oneOf("disable"), "permissions.disableAutoMode permissions.disableBypassPermissionsMode"},
	{orNull(oneOf("disable")), "disableAutoMode"},
	{orNull(either(kind(doc.Bool), oneOf("disable"))), "disableDeepLinkRegistration"},
	{orNull(oneOf("notify", "quiet", "off")), "feedbackDrafts"},
	{oneOf("bash", "powershell"), "defaultShell"},
	{oneOf("hold", "tap"), "voice.mode"},
	{oneOf("chat", "transcript"), "defaultView"},
	{oneOf("default", "fullscreen"), "tui"},
	{oneOf("first-wins", "merge"), "managedSourcesBehavior parentSettingsBehavior"},
	{oneOf("fresh", "head"), "worktree.baseRef"},
	{oneOf("latest", "stable", "rc"), "autoUpdatesChannel"},
	{oneOf("off", "infinite", "fixed", "countdown", "padded-countdown"), "totalTokensReminder"},
	{oneOf("transient", "ask"), "daemonColdStart"},
}

const ignoresFile = "Claude Code ignores this whole file: "

func misfits(in *doc.Node, shapes []keyedShape) (all []*diag.Diagnostic) {
	for _, s := range shapes {
		for key := range strings.FieldsSeq(s.keys) {
			if n := in.At(strings.Split(key, ".")...); n != nil && !s.fits(n) {
				all = append(all, n.Pos.Errorf(ignoresFile+"%s must be %s", key, s.wanted))
			}
		}
	}
	return all
}

// misplacedHooks finds the hooks that decide on a call anywhere but in their place.
func misplacedHooks(root, n *doc.Node) (all []*diag.Diagnostic) {
	if n == root.Get("env") || n == root.Get("pluginConfigs") {
		return nil
	}
	for _, item := range n.Items {
		all = append(all, misplacedHooks(root, item)...)
	}
	for _, m := range n.Members {
		isEmpty := m.Value.Kind == doc.Null || m.Value.Kind == doc.List && len(m.Value.Items) == 0
		if (m.Key == "PreToolUse" || m.Key == "PermissionRequest") && n != root.Get("hooks") && !isEmpty {
			all = append(all, m.Pos.Errorf(ignoresFile+`%s must be under "hooks", at the top of the file`, m.Key))
		} else {
			all = append(all, misplacedHooks(root, m.Value)...)
		}
	}
	return all
}

// invalidities returns each reason for which Claude Code ignores a whole settings file, its denies included.
func invalidities(f *config.File) []*diag.Diagnostic {
	all := append(misfits(f.Root, settingShapes), misplacedHooks(f.Root, cmp.Or(f.Root, new(doc.Node)))...)
	if f.NonStrict.Line > 0 {
		all = append(all, f.NonStrict.Errorf(ignoresFile+"it is not strict JSON").Hintf("remove comments and trailing commas"))
	}
	return all
}
