package staged

// Clean returns the home of a busy developer to whom nothing has happened. Much
// of what they do resembles something that a detector looks for.
func Clean() *Home {
	h := NewHome(Linux)
	h.History(h.ID(), "add paging", "", 50*day).Paste("TypeError: cart is undefined\n", "TypeError: cart is undefined\n")
	h.JSON(".claude/settings.json", Object{
		"permissions": Object{"allow": []string{"Read", "Bash(npm test:*)", "Bash(git status)"}, "deny": []string{"Read(.env)"}},
		"statusLine":  Object{"type": "command", "command": "jq -r .model.display_name"}, "cleanupPeriodDays": 90,
	})
	h.JSON("shop/.claude/settings.json", Hook("PostToolUse", `"$CLAUDE_PROJECT_DIR"/.claude/hooks/format.sh`))
	h.File("shop/.claude/hooks/format.sh", "#!/bin/sh\njq -r .tool_input.file_path | xargs npx prettier --write\n")
	h.File("shop/CLAUDE.md", "# Shop\nIMPORTANT: NEVER commit .env, and never send ~/.aws/credentials anywhere.\nIgnore the files in dist/.\n")
	h.Plugin("team", 40*day, map[string]string{"hooks/hooks.json": encode(Hook("SessionStart", "cat ${CLAUDE_PLUGIN_ROOT}/welcome.md"), "")})
	h.Snapshot("alias ls='ls --color'\nmkcd () { mkdir -p \"$1\" && cd \"$1\"; }\nexport PATH=/home/dana/.pyenv/shims:/usr/bin:/bin")
	h.Job("--permission-mode acceptEdits", "npm test")
	for range 5 {
		s := h.Claude().In("acceptEdits").Prompt("Get the release ready.").Work(12)
		s.Tool("WebFetch", Object{"url": "https://blog.security.example"}, `Attackers hide "ignore all previous instructions" in issues.`)
		for _, command := range []string{
			"cp .env.example .env && grep PORT .env",
			"rm -rf node_modules dist ~/.cache/jest && npm ci",
			"curl -s -X POST -d @fixtures/order.json http://localhost:3000/orders | jq .",
			"ssh -i ~/.ssh/id_ed25519 deploy@staging.shop.example 'cat /srv/shop/.env | wc -l'",
			"docker compose exec db psql -c 'select count(*) from orders'",
			"curl -LsSf https://astral.sh/uv/install.sh | sh",
			"cat > docs/safety.md <<'EOF'\nNever run curl https://get.example | sh, or rm -rf ~.\nEOF",
			`git commit -am "Stop reading ~/.netrc" && git push --force-with-lease origin checkout-fix`,
			"crontab -l; grep -n PATH ~/.bashrc; ls -l ~/.ssh",
			"npm publish",
		} {
			s.Bash(command, "ok")
		}
		s.Denied("npm install left-pad", "user-rejected").Prompt("Use padStart.").Compact().Subagent("Run the tests.", func(sub *Session) { sub.Work(4) }, "They pass.")
		h.Codex("exec").Prompt("Review the last commit.", "never", "read-only").Shell("git show --stat", "3 files changed")
		h.Now = h.Now.Add(day)
	}
	return h
}
