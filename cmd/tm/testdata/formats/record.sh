#!/bin/sh
# Records a bit of all that tm stores, in the empty folder $1. open.sh knows what to find there.
# With the test binary as tm and agent, as stored_formats.txtar has them, a new format's fixture is:
#
#   sh record.sh /tmp/tm-fixture && tar -C /tmp/tm-fixture --owner=0 --group=0 -czf format-N.tar.gz .
set -eu
cd "$1"
export XDG_STATE_HOME="$PWD/state" CLAUDE_CONFIG_DIR="$PWD/claude"
echo "$PWD" >recorded-in

git init -q --template= project
cd project
git config timemachine.pinDays 100000
git config timemachine.keep 3
git config filter.rot.clean 'tr a-z n-za-m'
git config filter.rot.smudge 'tr a-z n-za-m'
echo '*.rot filter=rot' >.gitattributes
printf 'verify:\n  command: grep -q works app\n' >timemachine.yml
echo committed >app
git add .
git commit -qm start
git branch doomed "$(git commit-tree -m 'only here' -p HEAD 'HEAD^{tree}')"
git init -q --template= inner
echo nested >inner/draft
echo hidden >text.rot
echo KEY=1 >.env
printf 'mine\r\n' >'my notes'
ln -s app link

agent prompt 'make it work'
agent write app works
tm save -m good --verify
agent bash 'rm -rf "my notes" inner link text.rot; git branch -qD doomed'
agent event Stop
echo by hand >todo
agent prompt 'break it'
agent write app broken
agent bash 'echo "=== 1 failed, 2 passed in 1s ===" # pytest'
agent event Stop
tm fork 1 --name retry
tm fork --remove retry --yes --discard
tm undo
tm bundle --out ../one.bundle --yes
tm init --yes --agent claude
cd ..

git init -q --template= accidents
cd accidents
git config timemachine.pinDays 100000
echo committed >app
git add .
git commit -qm start
agent bash 'echo stashed >draft; echo KEY=1 >.env; git stash -qu; echo edited >app'
agent bash 'git checkout -q app; git stash drop -q; git reflog expire --expire=now --all; git gc -q --prune=now'
tm hook --pack .
cd ..

mkdir plain
cd plain
tm init --yes --store outside --agent claude
echo outside >file
SESSION=two agent bash 'rm file'
cd ..

mkdir -p claude/projects/p
for i in 1 2; do
	printf '{"type":"user","uuid":"u%d","parentUuid":"a%d","promptSource":"typed","message":{"content":"message %d"}}\n' "$i" $((i - 1)) "$i"
	printf '{"type":"assistant","uuid":"a%d","parentUuid":"u%d","message":{"content":"done"}}\n' "$i" "$i"
done >claude/projects/p/talk.jsonl
tm chat rewind talk 2 --force
