# Made from Locard's catalog by 'locard collector velociraptor'. Do not edit.
name: Custom.Generic.Applications.AICodingAgents
description: |
  Collects the transcripts, settings, hooks and instruction files of AI coding
  agents, from every home and from the projects in the homes.

  Give the collection's zip file to `locard acquire CASE --root FILE`.

  Files that hold an agent's live credentials are listed and not uploaded,
  unless IncludeCredentials is set. Transcripts may hold secrets too.

author: The Locard project
type: CLIENT

parameters:
  - name: Root
    description: The top of the system. By default it is C on Windows, and otherwise /.
  - name: SearchProjects
    description: Also search the homes for agent files in projects.
    type: bool
    default: Y
  - name: IncludeCredentials
    description: Also upload the files that hold live credentials.
    type: bool
  - name: HomeGlobs
    type: csv
    default: |
      Glob
      home/*
      Users/*
      root
      var/root
  - name: InHome
    type: hidden
    default: |-
      .claude
      .config/claude
      .claude.json*
      .cache/claude-cli-nodejs
      Library/Caches/claude-cli-nodejs
      AppData/Local/claude-cli-nodejs
      .config/Claude/local-agent-mode-sessions/*/*/*/.claude
      .config/Claude-3p/local-agent-mode-sessions/*/*/*/.claude
      Library/Application Support/Claude/local-agent-mode-sessions/*/*/*/.claude
      Library/Application Support/Claude-3p/local-agent-mode-sessions/*/*/*/.claude
      AppData/Roaming/Claude/local-agent-mode-sessions/*/*/*/.claude
      AppData/Roaming/Claude-3p/local-agent-mode-sessions/*/*/*/.claude
      AppData/Local/Packages/Claude_*/LocalCache/Roaming/Claude/local-agent-mode-sessions/*/*/*/.claude
      Library/Developer/Xcode/CodingAssistant/ClaudeAgentConfig
      .claude-*
      .claude_*
      .claude.*
      .config/Claude
      .config/Claude-3p
      Library/Application Support/Claude
      Library/Application Support/Claude-3p
      AppData/Roaming/Claude
      AppData/Roaming/Claude-3p
      AppData/Local/Packages/Claude_*/LocalCache/Roaming/Claude
      Library/Logs/Claude
      .codex
      Library/Developer/Xcode/CodingAssistant/codex
      .codex-*
      .codex_*
      .codex.*
      Library/Application Support/com.openai.chat
      Library/Application Support/Codex
      AppData/Local/Packages/OpenAI.*
      .gemini/antigravity*
      .gemini/config
      .config/Antigravity*/plugin-secrets.json
      .config/Antigravity*/User
      Library/Application Support/Antigravity*/plugin-secrets.json
      Library/Application Support/Antigravity*/User
      AppData/Roaming/Antigravity*/plugin-secrets.json
      AppData/Roaming/Antigravity*/User
      .gemini
      .cache/.gemini
      .gemini-*
      .gemini_*
      .gemini.*
      .qwen
      .copilot
      .copilot-*
      .copilot_*
      .copilot.*
      .config/Code*/User/settings.json
      .config/Code*/User/mcp.json
      .config/VSCodium*/User/settings.json
      .config/VSCodium*/User/mcp.json
      Library/Application Support/Code*/User/settings.json
      Library/Application Support/Code*/User/mcp.json
      Library/Application Support/VSCodium*/User/settings.json
      Library/Application Support/VSCodium*/User/mcp.json
      AppData/Roaming/Code*/User/settings.json
      AppData/Roaming/Code*/User/mcp.json
      AppData/Roaming/VSCodium*/User/settings.json
      AppData/Roaming/VSCodium*/User/mcp.json
      .vscode-server*/data/User/settings.json
      .vscode-server*/data/User/mcp.json
      .config/Code*/User/prompts
      .config/VSCodium*/User/prompts
      Library/Application Support/Code*/User/prompts
      Library/Application Support/VSCodium*/User/prompts
      AppData/Roaming/Code*/User/prompts
      AppData/Roaming/VSCodium*/User/prompts
      .vscode-server*/data/User/prompts
      .config/Code*/User/workspaceStorage/*/chatSessions
      .config/Code*/User/workspaceStorage/*/chatEditingSessions
      .config/Code*/User/workspaceStorage/*/workspace.json
      .config/Code*/User/workspaceStorage/*/state.vscdb*
      .config/VSCodium*/User/workspaceStorage/*/chatSessions
      .config/VSCodium*/User/workspaceStorage/*/chatEditingSessions
      .config/VSCodium*/User/workspaceStorage/*/workspace.json
      .config/VSCodium*/User/workspaceStorage/*/state.vscdb*
      Library/Application Support/Code*/User/workspaceStorage/*/chatSessions
      Library/Application Support/Code*/User/workspaceStorage/*/chatEditingSessions
      Library/Application Support/Code*/User/workspaceStorage/*/workspace.json
      Library/Application Support/Code*/User/workspaceStorage/*/state.vscdb*
      Library/Application Support/VSCodium*/User/workspaceStorage/*/chatSessions
      Library/Application Support/VSCodium*/User/workspaceStorage/*/chatEditingSessions
      Library/Application Support/VSCodium*/User/workspaceStorage/*/workspace.json
      Library/Application Support/VSCodium*/User/workspaceStorage/*/state.vscdb*
      AppData/Roaming/Code*/User/workspaceStorage/*/chatSessions
      AppData/Roaming/Code*/User/workspaceStorage/*/chatEditingSessions
      AppData/Roaming/Code*/User/workspaceStorage/*/workspace.json
      AppData/Roaming/Code*/User/workspaceStorage/*/state.vscdb*
      AppData/Roaming/VSCodium*/User/workspaceStorage/*/chatSessions
      AppData/Roaming/VSCodium*/User/workspaceStorage/*/chatEditingSessions
      AppData/Roaming/VSCodium*/User/workspaceStorage/*/workspace.json
      AppData/Roaming/VSCodium*/User/workspaceStorage/*/state.vscdb*
      .vscode-server*/data/User/workspaceStorage/*/chatSessions
      .vscode-server*/data/User/workspaceStorage/*/chatEditingSessions
      .vscode-server*/data/User/workspaceStorage/*/workspace.json
      .vscode-server*/data/User/workspaceStorage/*/state.vscdb*
      .config/Code*/User/workspaceStorage/*/GitHub.copilot-chat/transcripts
      .config/Code*/User/workspaceStorage/*/GitHub.copilot-chat/debug-logs
      .config/VSCodium*/User/workspaceStorage/*/GitHub.copilot-chat/transcripts
      .config/VSCodium*/User/workspaceStorage/*/GitHub.copilot-chat/debug-logs
      Library/Application Support/Code*/User/workspaceStorage/*/GitHub.copilot-chat/transcripts
      Library/Application Support/Code*/User/workspaceStorage/*/GitHub.copilot-chat/debug-logs
      Library/Application Support/VSCodium*/User/workspaceStorage/*/GitHub.copilot-chat/transcripts
      Library/Application Support/VSCodium*/User/workspaceStorage/*/GitHub.copilot-chat/debug-logs
      AppData/Roaming/Code*/User/workspaceStorage/*/GitHub.copilot-chat/transcripts
      AppData/Roaming/Code*/User/workspaceStorage/*/GitHub.copilot-chat/debug-logs
      AppData/Roaming/VSCodium*/User/workspaceStorage/*/GitHub.copilot-chat/transcripts
      AppData/Roaming/VSCodium*/User/workspaceStorage/*/GitHub.copilot-chat/debug-logs
      .vscode-server*/data/User/workspaceStorage/*/GitHub.copilot-chat/transcripts
      .vscode-server*/data/User/workspaceStorage/*/GitHub.copilot-chat/debug-logs
      .config/Code*/User/globalStorage/emptyWindowChatSessions
      .config/Code*/User/globalStorage/state.vscdb*
      .config/VSCodium*/User/globalStorage/emptyWindowChatSessions
      .config/VSCodium*/User/globalStorage/state.vscdb*
      Library/Application Support/Code*/User/globalStorage/emptyWindowChatSessions
      Library/Application Support/Code*/User/globalStorage/state.vscdb*
      Library/Application Support/VSCodium*/User/globalStorage/emptyWindowChatSessions
      Library/Application Support/VSCodium*/User/globalStorage/state.vscdb*
      AppData/Roaming/Code*/User/globalStorage/emptyWindowChatSessions
      AppData/Roaming/Code*/User/globalStorage/state.vscdb*
      AppData/Roaming/VSCodium*/User/globalStorage/emptyWindowChatSessions
      AppData/Roaming/VSCodium*/User/globalStorage/state.vscdb*
      .vscode-server*/data/User/globalStorage/emptyWindowChatSessions
      .vscode-server*/data/User/globalStorage/state.vscdb*
      .vscode*/cli/token*.json
      .vscode*/extensions/extensions.json
      .config/github-copilot/apps.json
      .config/github-copilot/hosts.json
      .config/github-copilot/oauth.json
      AppData/Local/github-copilot/apps.json
      AppData/Local/github-copilot/hosts.json
      AppData/Local/github-copilot/oauth.json
      .cursor
      .config/Cursor/auth.json
      Library/Application Support/Cursor/auth.json
      AppData/Roaming/Cursor/auth.json
      .config/Cursor/User/settings.json
      Library/Application Support/Cursor/User/settings.json
      AppData/Roaming/Cursor/User/settings.json
      .config/cursor/chats
      .config/cursor/acp-sessions
      .config/cursor/cli-config.json
      .config/Cursor/User/globalStorage/state.vscdb*
      .config/Cursor/User/globalStorage/conversation-search.db*
      .config/Cursor/User/globalStorage/anysphere.cursor-commits/checkpoints
      Library/Application Support/Cursor/User/globalStorage/state.vscdb*
      Library/Application Support/Cursor/User/globalStorage/conversation-search.db*
      Library/Application Support/Cursor/User/globalStorage/anysphere.cursor-commits/checkpoints
      AppData/Roaming/Cursor/User/globalStorage/state.vscdb*
      AppData/Roaming/Cursor/User/globalStorage/conversation-search.db*
      AppData/Roaming/Cursor/User/globalStorage/anysphere.cursor-commits/checkpoints
      .config/Cursor/User/workspaceStorage/*/state.vscdb*
      .config/Cursor/User/workspaceStorage/*/workspace.json
      Library/Application Support/Cursor/User/workspaceStorage/*/state.vscdb*
      Library/Application Support/Cursor/User/workspaceStorage/*/workspace.json
      AppData/Roaming/Cursor/User/workspaceStorage/*/state.vscdb*
      AppData/Roaming/Cursor/User/workspaceStorage/*/workspace.json
      .codeium/windsurf
      .codeium/windsurf-next
      .codeium/windsurf-insiders
      .codeium/config.json
      .windsurf
      .config/Windsurf/User/settings.json
      .config/Windsurf/User/globalStorage/state.vscdb*
      .config/Windsurf/User/workspaceStorage/*/workspace.json
      .config/Devin/User/settings.json
      .config/Devin/User/globalStorage/state.vscdb*
      .config/Devin/User/workspaceStorage/*/workspace.json
      Library/Application Support/Windsurf/User/settings.json
      Library/Application Support/Windsurf/User/globalStorage/state.vscdb*
      Library/Application Support/Windsurf/User/workspaceStorage/*/workspace.json
      Library/Application Support/Devin/User/settings.json
      Library/Application Support/Devin/User/globalStorage/state.vscdb*
      Library/Application Support/Devin/User/workspaceStorage/*/workspace.json
      AppData/Roaming/Windsurf/User/settings.json
      AppData/Roaming/Windsurf/User/globalStorage/state.vscdb*
      AppData/Roaming/Windsurf/User/workspaceStorage/*/workspace.json
      AppData/Roaming/Devin/User/settings.json
      AppData/Roaming/Devin/User/globalStorage/state.vscdb*
      AppData/Roaming/Devin/User/workspaceStorage/*/workspace.json
      .config/devin
      .local/share/devin
      AppData/Roaming/devin
      Library/Application Support/devin
      .cline
      .config/*/User/globalStorage/saoudrizwan.claude-dev
      Library/Application Support/*/User/globalStorage/saoudrizwan.claude-dev
      AppData/Roaming/*/User/globalStorage/saoudrizwan.claude-dev
      .*-server*/data/User/globalStorage/saoudrizwan.claude-dev
      Documents/Cline/Hooks
      Documents/Cline/Rules
      Documents/Cline/Workflows
      .config/*/User/globalStorage/rooveterinaryinc.roo-cline
      Library/Application Support/*/User/globalStorage/rooveterinaryinc.roo-cline
      AppData/Roaming/*/User/globalStorage/rooveterinaryinc.roo-cline
      .*-server*/data/User/globalStorage/rooveterinaryinc.roo-cline
      .roo
      .vscode-mock/global-storage
      .local/share/kilo
      .config/kilo
      .local/state/kilo
      .config/*/User/globalStorage/kilocode.kilo-code
      Library/Application Support/*/User/globalStorage/kilocode.kilo-code
      AppData/Roaming/*/User/globalStorage/kilocode.kilo-code
      .*-server*/data/User/globalStorage/kilocode.kilo-code
      .kilocode/cli
      .continue
      .aider
      .aider.conf.yml
      .aider.chat.history.md
      .aider.input.history
      .aider.llm.history
      .local/share/opencode
      .config/opencode
      .local/state/opencode
      .config/goose
      .local/share/goose
      .local/state/goose
      AppData/Roaming/Block/goose/config
      AppData/Roaming/Block/goose/data
      .local/share/amp
      .config/amp
      .amp
      .cache/amp/logs/threads
      .kiro
      .local/share/kiro-cli
      Library/Application Support/kiro-cli
      AppData/Local/kiro-cli
      .config/*/User/globalStorage/kiro.kiroagent
      Library/Application Support/*/User/globalStorage/kiro.kiroagent
      AppData/Roaming/*/User/globalStorage/kiro.kiroagent
      .*-server*/data/User/globalStorage/kiro.kiroagent
      .config/Kiro/User/settings.json
      .config/Kiro/User/workspaceStorage/*/workspace.json
      Library/Application Support/Kiro/User/settings.json
      Library/Application Support/Kiro/User/workspaceStorage/*/workspace.json
      AppData/Roaming/Kiro/User/settings.json
      AppData/Roaming/Kiro/User/workspaceStorage/*/workspace.json
      .aws/amazonq
      .local/share/amazon-q
      Library/Application Support/amazon-q
      AppData/Local/amazon-q
      .local/share/Zed
      Library/Application Support/Zed
      AppData/Local/Zed
      .config/zed
      AppData/Roaming/zed
      .var/app/dev.zed.Zed*/data/zed
      .var/app/dev.zed.Zed*/config/zed
      .config/crush
      .local/share/crush
      AppData/Local/crush
      .factory
      .openclaw
      .openclaw-*
      .clawdbot
      .moltbot
      .pi/agent
      .hermes
      AppData/Local/hermes
      .kimi-code
      .kimi
      .grok
      .openhands
      .augment
      .junie
      .warp
      .local/state/warp-terminal
      .config/warp-terminal
      Library/Group Containers/2BBY89MBSN.dev.warp
      AppData/Local/warp/Warp
      .vibe
      .trae/cli
      .config/Trae*/User/settings.json
      .config/Trae*/User/mcp.json
      .config/Trae*/User/globalStorage/state.vscdb*
      .config/Trae*/User/workspaceStorage/*/state.vscdb*
      .config/Trae*/User/workspaceStorage/*/workspace.json
      Library/Application Support/Trae*/User/settings.json
      Library/Application Support/Trae*/User/mcp.json
      Library/Application Support/Trae*/User/globalStorage/state.vscdb*
      Library/Application Support/Trae*/User/workspaceStorage/*/state.vscdb*
      Library/Application Support/Trae*/User/workspaceStorage/*/workspace.json
      AppData/Roaming/Trae*/User/settings.json
      AppData/Roaming/Trae*/User/mcp.json
      AppData/Roaming/Trae*/User/globalStorage/state.vscdb*
      AppData/Roaming/Trae*/User/workspaceStorage/*/state.vscdb*
      AppData/Roaming/Trae*/User/workspaceStorage/*/workspace.json
      .openinterpreter
      .letta
      .local/share/muse
      .config/muse
      .config/manicode
      .agents
      .config/agents
      .config/AGENTS.md
      .config/gh/hosts.yml
      AppData/Roaming/GitHub CLI/hosts.yml
      .aws/sso/cache
      .local/share/Trash/files/*-*-*-*-*.jsonl
      .local/share/Trash/files/*-*-*-*-*/subagents
      .local/share/Trash/files/-*/*-*-*-*-*.jsonl
      .local/share/Trash/files/-*/*-*-*-*-*/subagents
      .local/share/Trash/files/projects*/*/*-*-*-*-*.jsonl
      .local/share/Trash/files/projects*/*/*-*-*-*-*/subagents
      .local/share/Trash/files/.claude*/projects/*/*-*-*-*-*.jsonl
      .local/share/Trash/files/.claude*/projects/*/*-*-*-*-*/subagents
      .Trash/*-*-*-*-*.jsonl
      .Trash/*-*-*-*-*/subagents
      .Trash/-*/*-*-*-*-*.jsonl
      .Trash/-*/*-*-*-*-*/subagents
      .Trash/projects*/*/*-*-*-*-*.jsonl
      .Trash/projects*/*/*-*-*-*-*/subagents
      .Trash/.claude*/projects/*/*-*-*-*-*.jsonl
      .Trash/.claude*/projects/*/*-*-*-*-*/subagents
      .local/share/Trash/files/rollout-*.jsonl*
      .local/share/Trash/files/*/rollout-*.jsonl*
      .local/share/Trash/files/20*/*/*/rollout-*.jsonl*
      .local/share/Trash/files/sessions*/*/*/*/rollout-*.jsonl*
      .local/share/Trash/files/.codex*/sessions/*/*/*/rollout-*.jsonl*
      .Trash/rollout-*.jsonl*
      .Trash/*/rollout-*.jsonl*
      .Trash/20*/*/*/rollout-*.jsonl*
      .Trash/sessions*/*/*/*/rollout-*.jsonl*
      .Trash/.codex*/sessions/*/*/*/rollout-*.jsonl*
      .local/share/Trash/files/session-20*.json*
      .local/share/Trash/files/chats*/session-20*.json*
      .local/share/Trash/files/*/chats/session-20*.json*
      .local/share/Trash/files/.gemini*/tmp/*/chats/session-20*.json*
      .Trash/session-20*.json*
      .Trash/chats*/session-20*.json*
      .Trash/*/chats/session-20*.json*
      .Trash/.gemini*/tmp/*/chats/session-20*.json*
      .local/share/Trash/files/*-*-*-*-*/events.jsonl
      .local/share/Trash/files/session-state*/*-*-*-*-*/events.jsonl
      .local/share/Trash/files/.copilot*/session-state/*-*-*-*-*/events.jsonl
      .Trash/*-*-*-*-*/events.jsonl
      .Trash/session-state*/*-*-*-*-*/events.jsonl
      .Trash/.copilot*/session-state/*-*-*-*-*/events.jsonl
      .local/share/Trash/files/opencode.db*
      .local/share/Trash/files/opencode*/opencode.db*
      .Trash/opencode.db*
      .Trash/opencode*/opencode.db*
      .profile
      .bashrc
      .bash_profile
      .bash_login
      .bash_aliases
      .zshenv
      .zprofile
      .zshrc
      .zlogin
      .pam_environment
      .config/fish/config.fish
      .config/fish/conf.d
      .config/environment.d
      .config/systemd/user
      .config/autostart
      .config/powershell/*profile.ps1
      Library/LaunchAgents
      Documents/PowerShell/*profile.ps1
      Documents/WindowsPowerShell/*profile.ps1
      OneDrive/Documents/PowerShell/*profile.ps1
      OneDrive/Documents/WindowsPowerShell/*profile.ps1
      AppData/Roaming/Microsoft/Windows/Start Menu/Programs/Startup
  - name: InSystem
    type: hidden
    default: |-
      etc/claude-code
      Library/Application Support/ClaudeCode
      Program Files/ClaudeCode
      ProgramData/ClaudeCode
      etc/codex
      ProgramData/OpenAI/Codex
      etc/gemini-cli
      Library/Application Support/GeminiCli
      ProgramData/gemini-cli
      etc/qwen-code
      etc/QwenCode
      Library/Application Support/qwen-code
      Library/Application Support/QwenCode
      ProgramData/qwen-code
      ProgramData/QwenCode
      etc/github-copilot
      ProgramData/GitHub/Copilot
      etc/Cursor
      Library/Application Support/Cursor
      ProgramData/Cursor
      etc/Windsurf
      Library/Application Support/Windsurf
      ProgramData/Windsurf
      etc/ampcode
      Library/Application Support/ampcode
      ProgramData/ampcode
      etc/Augment
      ProgramData/Augment
  - name: InProject
    type: hidden
    default: |-
      /(AGENTS\.md|AGENTS\.override\.md|AGENT\.md|AmazonQ\.md|CLAUDE\.local\.md|CLAUDE\.md|CONVENTIONS\.md|CRUSH\.md|GEMINI\.md|HERMES\.md|QWEN\.md|WARP\.md|[^/]*\.code-workspace|\.agents|\.agents/hooks\.json|\.agents/mcp_config\.json|\.aider\.chat\.history\.md|\.aider\.conf\.yml|\.aider\.input\.history|\.aider\.llm\.history|\.amazonq|\.amp|\.augment|\.augment-guidelines|\.claude|\.claude-plugin|\.cline|\.clinerules|\.codex|\.continue|\.continuerc\.json|\.crush|\.crush\.json|\.crushrc|\.cursor|\.cursorrules|\.devcontainer/[^/]*/devcontainer\.json|\.devcontainer/devcontainer\.json|\.devcontainer\.json|\.devin|\.factory|\.gemini|\.git/hooks|\.github/agents|\.github/copilot|\.github/copilot-instructions\.md|\.github/hooks|\.github/instructions|\.github/mcp\.json|\.github/prompts|\.github/skills|\.goose|\.goosehints|\.grok|\.hermes\.md|\.junie|\.kilo|\.kilocode|\.kiro|\.letta|\.mcp\.json|\.opencode|\.openhands|\.pi|\.qwen|\.roo|\.roomodes|\.roorules[^/]*|\.rules|\.skills|\.trae|\.vibe|\.vscode/mcp\.json|\.vscode/settings\.json|\.vscode/tasks\.json|\.windsurf|\.windsurfrules|\.zed|crush\.json|crushrc|kilo\.json|kilo\.jsonc|knowledge\.md|opencode\.json|opencode\.jsonc)(/|$)
  - name: SkippedFolders
    type: hidden
    default: |-
      /(\.venv|__pycache__|cacheddata|code cache|crashpad|dawn[^/]*cache|gpucache|node_modules)(/|$)
  - name: SkippedInStores
    type: hidden
    default: |-
      /(AppData/Local/Packages/Claude_[^/]*/LocalCache/Roaming/Claude/local-agent-mode-sessions/[^/]*/[^/]*/[^/]*/\.claude|AppData/Local/claude-cli-nodejs|AppData/Roaming/Claude-3p/local-agent-mode-sessions/[^/]*/[^/]*/[^/]*/\.claude|AppData/Roaming/Claude/local-agent-mode-sessions/[^/]*/[^/]*/[^/]*/\.claude|Library/Application Support/Claude-3p/local-agent-mode-sessions/[^/]*/[^/]*/[^/]*/\.claude|Library/Application Support/Claude/local-agent-mode-sessions/[^/]*/[^/]*/[^/]*/\.claude|Library/Caches/claude-cli-nodejs|Library/Developer/Xcode/CodingAssistant/ClaudeAgentConfig|\.cache/claude-cli-nodejs|\.claude|\.claude-[^/]*|\.claude\.[^/]*|\.claude_[^/]*|\.config/Claude-3p/local-agent-mode-sessions/[^/]*/[^/]*/[^/]*/\.claude|\.config/Claude/local-agent-mode-sessions/[^/]*/[^/]*/[^/]*/\.claude|\.config/claude)/(cache|downloads|plugins/(.*/)?\.git|worktrees)(/|$)
      /(AppData/Local/Packages/Claude_[^/]*/LocalCache/Roaming/Claude|AppData/Roaming/Claude|AppData/Roaming/Claude-3p|Library/Application Support/Claude|Library/Application Support/Claude-3p|Library/Logs/Claude|\.config/Claude|\.config/Claude-3p)/(cache|claude-code|claude-code-vm|partitions/[^/]*/cache|vm_bundles)(/|$)
      /(Library/Developer/Xcode/CodingAssistant/codex|\.codex|\.codex-[^/]*|\.codex\.[^/]*|\.codex_[^/]*)/(\.sandbox-bin|\.tmp|cache|packages|plugins/(.*/)?\.git|tmp|worktrees)(/|$)
      /(AppData/Local/Packages/OpenAI\.[^/]*|Library/Application Support/Codex|Library/Application Support/com\.openai\.chat)/((.*/)?cache|(.*/)?cachestorage|(.*/)?grshadercache|(.*/)?scriptcache|(.*/)?shadercache)(/|$)
      /(AppData/Roaming/Antigravity[^/]*|Library/Application Support/Antigravity[^/]*|\.config/Antigravity[^/]*|\.gemini/antigravity[^/]*|\.gemini/config)/(bin|user/globalstorage/[^/]*\.[^/]*/[^/]*|user/history)(/|$)
      /(\.cache/\.gemini|\.gemini|\.gemini-[^/]*|\.gemini\.[^/]*|\.gemini_[^/]*)/(antigravity[^/]*|bin|cli-browser-profile|extensions/(.*/)?\.git|tmp/bin|worktrees)(/|$)
      /(\.qwen)/(arena|bin|updates|worktrees)(/|$)
      /(\.copilot|\.copilot-[^/]*|\.copilot\.[^/]*|\.copilot_[^/]*)/(pkg|repos)(/|$)
      /(AppData/Local/github-copilot|AppData/Roaming/Code[^/]*/User|AppData/Roaming/VSCodium[^/]*/User|Library/Application Support/Code[^/]*/User|Library/Application Support/VSCodium[^/]*/User|\.config/Code[^/]*/User|\.config/VSCodium[^/]*/User|\.config/github-copilot|\.vscode-server[^/]*/data/User|\.vscode[^/]*)/((.*/)?codebase-external\.sqlite[^/]*|globalstorage/[^/]*\.[^/]*/[^/]*|history)(/|$)
      /(AppData/Roaming/Cursor|AppData/Roaming/Cursor/User|Library/Application Support/Cursor|Library/Application Support/Cursor/User|\.config/Cursor|\.config/Cursor/User|\.config/cursor|\.cursor)/(extensions|worktrees)(/|$)
      /(AppData/Roaming/Devin/User|AppData/Roaming/Windsurf/User|Library/Application Support/Devin/User|Library/Application Support/Windsurf/User|\.codeium|\.codeium/windsurf|\.codeium/windsurf-insiders|\.codeium/windsurf-next|\.config/Devin/User|\.config/Windsurf/User|\.windsurf)/(bin|extensions|implicit)(/|$)
      /(AppData/Roaming/devin|Library/Application Support/devin|\.config/devin|\.local/share/devin)/(cache|logs|user)(/|$)
      /(AppData/Roaming/[^/]*/User/globalStorage/saoudrizwan\.claude-dev|Documents/Cline|Library/Application Support/[^/]*/User/globalStorage/saoudrizwan\.claude-dev|\.[^/]*-server[^/]*/data/User/globalStorage/saoudrizwan\.claude-dev|\.cline|\.config/[^/]*/User/globalStorage/saoudrizwan\.claude-dev)/((.*/)?checkpoints|(.*/)?worktrees)(/|$)
      /(AppData/Roaming/[^/]*/User/globalStorage/rooveterinaryinc\.roo-cline|Library/Application Support/[^/]*/User/globalStorage/rooveterinaryinc\.roo-cline|\.[^/]*-server[^/]*/data/User/globalStorage/rooveterinaryinc\.roo-cline|\.config/[^/]*/User/globalStorage/rooveterinaryinc\.roo-cline|\.roo|\.vscode-mock/global-storage)/((.*/)?checkpoints|cache)(/|$)
      /(AppData/Roaming/[^/]*/User/globalStorage/kilocode\.kilo-code|Library/Application Support/[^/]*/User/globalStorage/kilocode\.kilo-code|\.[^/]*-server[^/]*/data/User/globalStorage/kilocode\.kilo-code|\.config/[^/]*/User/globalStorage/kilocode\.kilo-code|\.config/kilo|\.kilocode/cli|\.local/share/kilo|\.local/state/kilo)/((.*/)?checkpoints|bin|repos|snapshot|worktree)(/|$)
      /(\.continue)/(\.utils|index/[^/]*\.sqlite[^/]*|index/lancedb)(/|$)
      /(\.aider)/(caches)(/|$)
      /(\.config/opencode|\.local/share/opencode|\.local/state/opencode)/(bin|repos|snapshot|worktree)(/|$)
      /(AppData/Roaming/Block/goose/config|AppData/Roaming/Block/goose/data|\.config/goose|\.local/share/goose|\.local/state/goose)/((.*/)?mcp-apps-cache|data/model_catalog|data/models|model_catalog|models)(/|$)
      /(\.amp|\.cache/amp|\.config/amp|\.local/share/amp)/(bin)(/|$)
      /(AppData/Local/kiro-cli|AppData/Roaming/Kiro/User|AppData/Roaming/[^/]*/User/globalStorage/kiro\.kiroagent|Library/Application Support/Kiro/User|Library/Application Support/[^/]*/User/globalStorage/kiro\.kiroagent|Library/Application Support/kiro-cli|\.[^/]*-server[^/]*/data/User/globalStorage/kiro\.kiroagent|\.config/Kiro/User|\.config/[^/]*/User/globalStorage/kiro\.kiroagent|\.kiro|\.local/share/kiro-cli)/([^/]*/[^/]*lance[^/]*|[^/]*lance[^/]*|extensions|index)(/|$)
      /(AppData/Local/amazon-q|Library/Application Support/amazon-q|\.aws/amazonq|\.local/share/amazon-q)/(cli-checkouts|knowledge_bases)(/|$)
      /(AppData/Local/Zed|AppData/Roaming/zed|Library/Application Support/Zed|\.config/zed|\.local/share/Zed|\.var/app/dev\.zed\.Zed[^/]*/config/zed|\.var/app/dev\.zed\.Zed[^/]*/data/zed)/(copilot|debug_adapters|extensions|external_agents|languages|node|prettier|remote_servers)(/|$)
      /(\.factory)/(bin|snapshots|tools|updates|worktrees)(/|$)
      /(\.clawdbot|\.moltbot|\.openclaw|\.openclaw-[^/]*)/((.*/)?\.git|browser|git|npm|tools|worktrees)(/|$)
      /(\.pi/agent)/(bin|install/releases|tmp)(/|$)
      /(AppData/Local/hermes|\.hermes)/(backups|hermes-agent|models|node|profiles/[^/]*/backups|profiles/[^/]*/hermes-agent|profiles/[^/]*/models|profiles/[^/]*/node|profiles/[^/]*/sandboxes|sandboxes)(/|$)
      /(\.grok)/(memtrace)(/|$)
      /(\.openhands)/(cache|workspaces)(/|$)
      /(\.augment)/(binaries|knowledgebase|vfs|worktrees)(/|$)
      /(\.openinterpreter)/(\.sandbox-bin|\.tmp|cache|packages|tmp|worktrees)(/|$)
      /(\.letta)/(bin|chroma)(/|$)
      /(\.config/muse|\.local/share/muse)/(plugins/marketplaces|skills/bundled)(/|$)
      /(\.config/manicode)/(codebuff|codebuff\.exe|rg|rg\.exe)(/|$)
      /(AppData/Roaming/GitHub CLI|\.agents|\.aws|\.config|\.config/agents|\.config/gh)/((.*/)?\.git)(/|$)
  - name: CredentialsInStores
    type: hidden
    default: |-
      /(AppData/Local/Packages/Claude_[^/]*/LocalCache/Roaming/Claude/local-agent-mode-sessions/[^/]*/[^/]*/[^/]*/\.claude|AppData/Local/claude-cli-nodejs|AppData/Roaming/Claude-3p/local-agent-mode-sessions/[^/]*/[^/]*/[^/]*/\.claude|AppData/Roaming/Claude/local-agent-mode-sessions/[^/]*/[^/]*/[^/]*/\.claude|Library/Application Support/Claude-3p/local-agent-mode-sessions/[^/]*/[^/]*/[^/]*/\.claude|Library/Application Support/Claude/local-agent-mode-sessions/[^/]*/[^/]*/[^/]*/\.claude|Library/Caches/claude-cli-nodejs|Library/Developer/Xcode/CodingAssistant/ClaudeAgentConfig|\.cache/claude-cli-nodejs|\.claude|\.claude-[^/]*|\.claude\.[^/]*|\.claude_[^/]*|\.config/Claude-3p/local-agent-mode-sessions/[^/]*/[^/]*/[^/]*/\.claude|\.config/Claude/local-agent-mode-sessions/[^/]*/[^/]*/[^/]*/\.claude|\.config/claude)/(\.credentials\.json[^/]*|daemon/[^/]*\.key|ide/[^/]*\.lock|remote/\.api_key|remote/\.oauth_token|sessions/[^/]*\.key)$
      /(AppData/Local/Packages/Claude_[^/]*/LocalCache/Roaming/Claude|AppData/Roaming/Claude|AppData/Roaming/Claude-3p|Library/Application Support/Claude|Library/Application Support/Claude-3p|Library/Logs/Claude|\.config/Claude|\.config/Claude-3p)/((.*/)?[^/]*\.audit-key|(.*/)?ccd-session-secrets/.*|(.*/)?cookies[^/]*|(.*/)?host-creds-[^/]*\.json|config\.json)$
      /(Library/Developer/Xcode/CodingAssistant/codex|\.codex|\.codex-[^/]*|\.codex\.[^/]*|\.codex_[^/]*)/(\.credentials\.json|\.env|\.sandbox-secrets/.*|auth\.json[^/]*|secrets/.*)$
      /(AppData/Local/Packages/OpenAI\.[^/]*|Library/Application Support/Codex|Library/Application Support/com\.openai\.chat)/((.*/)?cookies[^/]*|(.*/)?login data[^/]*)$
      /(AppData/Roaming/Antigravity[^/]*|Library/Application Support/Antigravity[^/]*|\.config/Antigravity[^/]*|\.gemini/antigravity[^/]*|\.gemini/config)/(plugin-secrets\.json)$
      /(\.cache/\.gemini|\.gemini|\.gemini-[^/]*|\.gemini\.[^/]*|\.gemini_[^/]*)/(\.env|a2a-oauth-tokens\.json|gemini-credentials\.json|mcp-oauth-tokens[^/]*\.json|oauth_creds\.json)$
      /(\.qwen)/(\.env|mcp-oauth-tokens[^/]*\.json|oauth_creds\.json|sessions/[^/]*\.json)$
      /(\.copilot|\.copilot-[^/]*|\.copilot\.[^/]*|\.copilot_[^/]*)/(mcp-oauth-config[^/]*|mcp-oauth-config[^/]*/.*|mcp-secrets/.*|run/[^/]*\.token)$
      /(AppData/Local/github-copilot|AppData/Roaming/Code[^/]*/User|AppData/Roaming/VSCodium[^/]*/User|Library/Application Support/Code[^/]*/User|Library/Application Support/VSCodium[^/]*/User|\.config/Code[^/]*/User|\.config/VSCodium[^/]*/User|\.config/github-copilot|\.vscode-server[^/]*/data/User|\.vscode[^/]*)/(apps\.json|cli/token[^/]*\.json|hosts\.json|oauth\.json)$
      /(AppData/Roaming/Cursor|AppData/Roaming/Cursor/User|Library/Application Support/Cursor|Library/Application Support/Cursor/User|\.config/Cursor|\.config/Cursor/User|\.config/cursor|\.cursor)/(auth\.json|projects/[^/]*/mcp-auth\.json)$
      /(AppData/Roaming/Devin/User|AppData/Roaming/Windsurf/User|Library/Application Support/Devin/User|Library/Application Support/Windsurf/User|\.codeium|\.codeium/windsurf|\.codeium/windsurf-insiders|\.codeium/windsurf-next|\.config/Devin/User|\.config/Windsurf/User|\.windsurf)/(config\.json)$
      /(AppData/Roaming/devin|Library/Application Support/devin|\.config/devin|\.local/share/devin)/(credentials\.toml)$
      /(AppData/Roaming/[^/]*/User/globalStorage/saoudrizwan\.claude-dev|Documents/Cline|Library/Application Support/[^/]*/User/globalStorage/saoudrizwan\.claude-dev|\.[^/]*-server[^/]*/data/User/globalStorage/saoudrizwan\.claude-dev|\.cline|\.config/[^/]*/User/globalStorage/saoudrizwan\.claude-dev)/(data/secrets\.json|data/settings/providers\.json|secrets\.json|settings/providers\.json)$
      /(AppData/Roaming/[^/]*/User/globalStorage/rooveterinaryinc\.roo-cline|Library/Application Support/[^/]*/User/globalStorage/rooveterinaryinc\.roo-cline|\.[^/]*-server[^/]*/data/User/globalStorage/rooveterinaryinc\.roo-cline|\.config/[^/]*/User/globalStorage/rooveterinaryinc\.roo-cline|\.roo|\.vscode-mock/global-storage)/((.*/)?secrets\.json|cli-credentials\.json)$
      /(AppData/Roaming/[^/]*/User/globalStorage/kilocode\.kilo-code|Library/Application Support/[^/]*/User/globalStorage/kilocode\.kilo-code|\.[^/]*-server[^/]*/data/User/globalStorage/kilocode\.kilo-code|\.config/[^/]*/User/globalStorage/kilocode\.kilo-code|\.config/kilo|\.kilocode/cli|\.local/share/kilo|\.local/state/kilo)/(auth\.json|global/secrets\.json|mcp-auth\.json)$
      /(\.continue)/(\.env|auth[^/]*\.json)$
      /(\.aider)/(oauth-keys\.env)$
      /(\.config/opencode|\.local/share/opencode|\.local/state/opencode)/(auth\.json|mcp-auth\.json)$
      /(AppData/Roaming/Block/goose/config|AppData/Roaming/Block/goose/data|\.config/goose|\.local/share/goose|\.local/state/goose)/((.*/)?databricks/oauth/.*|(.*/)?githubcopilot/.*|(.*/)?secrets\.yaml|(.*/)?token[^/]*\.json)$
      /(\.amp|\.cache/amp|\.config/amp|\.local/share/amp)/((.*/)?secrets\.json|ide/.*)$
      /(AppData/Local/kiro-cli|AppData/Roaming/Kiro/User|AppData/Roaming/[^/]*/User/globalStorage/kiro\.kiroagent|Library/Application Support/Kiro/User|Library/Application Support/[^/]*/User/globalStorage/kiro\.kiroagent|Library/Application Support/kiro-cli|\.[^/]*-server[^/]*/data/User/globalStorage/kiro\.kiroagent|\.config/Kiro/User|\.config/[^/]*/User/globalStorage/kiro\.kiroagent|\.kiro|\.local/share/kiro-cli)/(secrets\.json|web-session/.*)$
      /(AppData/Local/Zed|AppData/Roaming/zed|Library/Application Support/Zed|\.config/zed|\.local/share/Zed|\.var/app/dev\.zed\.Zed[^/]*/config/zed|\.var/app/dev\.zed\.Zed[^/]*/data/zed)/(development_credentials)$
      /(\.factory)/(auth\.encrypted|auth\.json|auth\.v2\.[^/]*|mcp-oauth[^/]*|mcp-oauth[^/]*/.*)$
      /(\.clawdbot|\.moltbot|\.openclaw|\.openclaw-[^/]*)/(\.env|agents/[^/]*/agent/auth[^/]*\.json|credentials/.*|identity/.*)$
      /(\.pi/agent)/(auth\.json|mcp-auth\.json|oauth\.json[^/]*)$
      /(AppData/Local/hermes|\.hermes)/([^/]*secret[^/]*\.json|[^/]*token[^/]*\.json|\.env|auth\.json|home/.*|mcp-tokens/.*|pairing/.*|platforms/.*|profiles/[^/]*/[^/]*secret[^/]*\.json|profiles/[^/]*/[^/]*token[^/]*\.json|profiles/[^/]*/\.env|profiles/[^/]*/auth\.json|profiles/[^/]*/home/.*|profiles/[^/]*/mcp-tokens/.*|profiles/[^/]*/pairing/.*|profiles/[^/]*/platforms/.*|profiles/[^/]*/vault/.*|profiles/[^/]*/whatsapp/.*|vault/.*|whatsapp/.*)$
      /(\.kimi|\.kimi-code)/(credentials/.*)$
      /(\.grok)/(auth\.json)$
      /(\.openhands)/(\.jwt_secret|\.keys|auth/.*|cloud/.*|secrets\.json)$
      /(\.augment)/(session\.json)$
      /(\.vibe)/(\.env)$
      /(AppData/Roaming/Trae[^/]*/User|Library/Application Support/Trae[^/]*/User|\.config/Trae[^/]*/User|\.trae/cli)/(auth\.json)$
      /(\.openinterpreter)/(\.credentials\.json|\.env|auth\.json|credentials/.*|secrets/.*)$
      /(\.letta)/(channels/[^/]*/accounts\.json|credentials|lc-local-backend/providers/auth\.json)$
      /(\.config/muse|\.local/share/muse)/(auth\.json)$
      /(\.config/manicode)/(credentials\.json)$
      /(AppData/Roaming/GitHub CLI|\.agents|\.aws|\.config|\.config/agents|\.config/gh)/(hosts\.yml|sso/cache/.*)$

sources:
  - name: Files
    query: |
      LET System <= SELECT OS FROM info()
      LET Top <= Root || if(condition=System[0].OS = "windows", then="C:", else="/")

      LET Lines(Text) = split(string=Text, sep="\n")
      LET Slashed(Path) = "/" + join(array=Path.Components, sep="/")
      LET Skipped <= join(array=Lines(Text=SkippedInStores), sep="|")
      LET Credentials <= join(array=Lines(Text=CredentialsInStores), sep="|")
      LET Homes <= SELECT OSPath AS Home FROM glob(globs=HomeGlobs.Glob, root=Top) WHERE IsDir

      -- What one agent's store leaves out may be another's store, so each is searched from its own top.
      LET Below(Store) = SELECT * FROM glob(globs="**100", root=Store, nosymlink=TRUE,
          recursion_callback="x=>NOT Slashed(Path=x.OSPath) =~ SkippedFolders")
        WHERE Slashed(Path=Store) =~ Skipped OR NOT Slashed(Path=OSPath) =~ Skipped

      LET Stores(Folder, Globs) = SELECT * FROM foreach(
        row={ SELECT OSPath AS Store, IsDir OR IsLink AS IsFolder FROM glob(globs=Globs, root=Folder) WHERE IsFolder },
        query={ SELECT * FROM Below(Store=Store) })

      LET Collect(Folder, Globs) = SELECT * FROM chain(
        files={ SELECT * FROM glob(globs=Globs, root=Folder) },
        folders={ SELECT * FROM Stores(Folder=Folder, Globs=Globs) })

      LET Projects(Home) = SELECT * FROM foreach(
        row={
          SELECT OSPath AS Folder FROM glob(globs="*", root=Home)
          WHERE IsDir AND NOT IsLink AND NOT Name =~ '''^(\.|(Library|AppData|snap)$)'''
        },
        query={
          SELECT * FROM glob(globs="**20", root=Folder, nosymlink=TRUE,
            recursion_callback="x=>NOT Slashed(Path=x.OSPath) =~ SkippedFolders AND NOT Slashed(Path=x.OSPath) =~ '/(go/pkg|[.]git/objects)$'")
          WHERE Slashed(Path=OSPath) =~ InProject AND NOT Name =~ '''\.sample$'''
        })

      LET Found = SELECT * FROM chain(
        system={ SELECT * FROM Collect(Folder=Top, Globs=Lines(Text=InSystem)) },
        homes={ SELECT * FROM foreach(row=Homes, query={ SELECT * FROM Collect(Folder=Home, Globs=Lines(Text=InHome)) }) },
        tops={ SELECT * FROM foreach(row=Homes, query={ SELECT * FROM glob(globs="*", root=Home) WHERE "/" + Name =~ InProject }) },
        projects={ SELECT * FROM if(condition=SearchProjects, then={ SELECT * FROM foreach(row=Homes, query={ SELECT * FROM Projects(Home=Home) }) }) })

      SELECT OSPath AS SourceFile, Size, Mtime AS Modified, Ctime AS Changed, Btime AS Created,
             if(condition=IncludeCredentials OR NOT Slashed(Path=OSPath) =~ Credentials,
                then=upload(file=OSPath, mtime=Mtime)) AS Upload
      FROM Found
      WHERE NOT IsDir AND (Mode.IsRegular OR IsLink)
