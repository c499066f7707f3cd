# Completion for tm in bash. In ~/.bashrc: eval "$(tm completion bash)"

# Bash's own words are cut at = and : and keep their quotes, so tm gets the line, and answers with quoted text.
_tm() {
	local reply
	COMPREPLY=()
	while IFS= read -r reply; do
		COMPREPLY+=("$reply")
	done < <(command tm complete --bash -- "${COMP_LINE:0:COMP_POINT}" "$2" 2>/dev/null)
	case ${COMPREPLY[0]-} in */) compopt -o nospace 2>/dev/null ;; esac
}

complete -F _tm tm
