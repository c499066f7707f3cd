#compdef tm
# Completion for tm in zsh. In ~/.zshrc, after compinit: eval "$(tm completion zsh)"

_tm() {
	local line value home word=${(Q)PREFIX} ret=1
	local -a described folders
	# Inside an open quote, PREFIX holds the text as it is.
	[[ $compstate[quote] == \' ]] && word=$PREFIX
	# A leading ~/ stays as it was typed, or it would be quoted.
	compset -P '\~/' && home='~/'
	for line in ${(f)"$(command tm complete -- "${(@Q)words[2,CURRENT-1]}" "$word" 2>/dev/null)"}; do
		value=${${line%%$'\t'*}#$home}
		if [[ $value == */ ]]; then
			folders+=("$value")
		else
			value=${${value//\\/\\\\}//:/\\:}
			[[ $line == *$'\t'* ]] && value+=:${${line#*$'\t'}//\\/\\\\}
			described+=("$value")
		fi
	done
	_describe -V tm described && ret=0
	compadd -S '' -a folders && ret=0
	return ret
}

if [[ $funcstack[1] == _tm ]]; then
	_tm "$@"
else
	compdef _tm tm
fi
