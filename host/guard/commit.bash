# Commits the paths that are listed in the folder $in. It has an index of its own, so a failure leaves the user's as it was.
dir=$(git rev-parse --absolute-git-dir) || exit
index=$dir/index own=$dir/skep-index
for mark in MERGE_HEAD CHERRY_PICK_HEAD REVERT_HEAD rebase-merge rebase-apply; do
	if [ -e "$dir/$mark" ]; then
		echo "Git has unfinished work: $mark"
		exit 1
	fi
done
tree() { git rev-parse --quiet --verify 'HEAD^{tree}' || git hash-object -t tree /dev/null; }

# settle gives the user's index what was committed, with whatever a hook has added.
settle() {
	if [ -e "$index" ]; then cp -p "$index" "$own"; else rm -f "$own"; fi || return
	git diff-tree -r -z --ignore-submodules=none "$base" HEAD | while read -rd '' _ mode _ id _ && IFS= read -rd '' path; do
		printf '%s %s\t%s\0' "$mode" "$id" "$path"
	done | git update-index -z --index-info || return
	git update-index -q --unmerged --refresh >/dev/null
	mv -f "$own" "$index"
}

finish() {
	trap '' INT TERM
	[ "$(tree)" = "$base" ] || settle
	rm -f "$own" "$index.lock"
}

# As git would, it keeps others from the index meanwhile.
base=$(tree)
(set -C && : >"$index.lock") || exit
trap finish EXIT
trap 'exit 130' INT TERM
export GIT_INDEX_FILE=$own
rm -f "$own" "$own.lock"
[ ! -e "$index" ] || cp -p "$index" "$own" || exit # It knows which files are unchanged, and which a sparse checkout leaves out.
git read-tree --reset "$base" &&
	git update-index --force-remove -z --stdin <"$in/removed" &&
	git update-index --add --remove -z --stdin <"$in/paths" &&
	git -c user.useConfigOnly=true commit --cleanup=whitespace --file="$in/message" $option
