#!/bin/sh
# Requires that all of what record.sh left in the folder $1 opens, and can be added to. Lines here are only ever added.
set -eux
cd "$1"
export XDG_STATE_HOME="$PWD/state" CLAUDE_CONFIG_DIR="$PWD/claude"
says() {
	pattern=$1
	shift
	"$@" >"$XDG_STATE_HOME/said"
	grep -e "$pattern" "$XDG_STATE_HOME/said" >/dev/null
}

# What goes by its path is moved, as if this were where it was recorded.
sum() { printf %s "$1" | { sha256sum || shasum -a 256; } 2>/dev/null | cut -c "1-$2"; }
then=$(cat recorded-in)
if [ "$then" != "$PWD" ]; then
	cd state/timemachine
	mv "stores/plain-$(sum "$then/plain" 12).git" "stores/plain-$(sum "$1/plain" 12).git"
	settings=project/.claude/settings.json
	mv "init/$(sum "$then/$settings" 32).json" "init/$(sum "$1/$settings" 32).json"
	sed -i.old "s,$then,$1,g" chat-backups/*.json init/*.json
	touch chat-backups/*
	cd "$1"
fi

cd project
tm fsck
git fsck --strict
says '❯ make it work' tm timeline
says ' 3  outside .*todo' tm timeline
says ' 4  Write .*undone' tm timeline
says '1 failed, 2 passed' tm show 5
says 'cp-0001  PASS .*good' tm save --list
says '\.env  *(secret' tm show cp-0001
says works tm show retry app
says 'git branch doomed' tm lost
says 'my notes' tm lost
tm redo
grep broken app
tm revert 2
printf 'mine\r\n' | cmp - 'my notes'
[ "$(readlink link) $(cat inner/draft) $(cat text.rot) $(cat todo)" = 'app nested hidden by hand' ]
agent write app later
says ' 9  Write' tm timeline
tm rewind 0 --only app
grep committed app
tm init --undo --yes
[ ! -e .claude/settings.json ]
tm fsck
cd ..

git init -q --object-format="$(git -C project rev-parse --show-object-format)" elsewhere
tm -C elsewhere import "$PWD/one.bundle"
says nested tm -C elsewhere show one:1 inner/draft
says 'signed elsewhere' tm -C elsewhere show one:1

tm -C plain fsck
tm -C plain restore file
grep outside plain/file

tm chat restore talk --force
grep 'message 2' claude/projects/p/talk.jsonl

cd accidents
tm fsck
says 'without the secret-shaped .env' env COLUMNS=120 tm lost
tm lost | grep -e '^ *git stash' -e '^ *tm restore .* app' | sh -e
git stash pop -q
[ "$(cat app) $(cat draft)" = 'edited stashed' ]
