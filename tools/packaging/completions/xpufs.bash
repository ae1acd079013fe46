# bash completion for xpufs(1). The options are read from --help.

_xpufs() {
	# shellcheck disable=SC2034 # _init_completion sets them all
	local cur prev words cword

	_init_completion -n = || return
	if [[ $prev == -o || $prev == --options ]]; then
		local earlier=${cur%"${cur##*[,=]}"} choices

		case ${cur##*,} in
		kind=*) choices='gpu accelerator cpu' ;;
		cache=*) choices=$(compgen -d -S / -- "${cur##*=}") ;;
		*=*) choices= ;;
		*) choices=$("$1" --help | sed -n 's/^  \([a-z_]*=\).*/\1/p') ;;
		esac
		# Readline replaces only what follows the last "=".
		mapfile -t COMPREPLY < <(compgen -P "${earlier##*=}" -W "$choices" -- "${cur##*[,=]}")
		compopt -o nospace
	elif [[ $cur == -* ]]; then
		mapfile -t COMPREPLY < <(compgen -W "$(_parse_help "$1")" -- "$cur")
	else
		_filedir -d
	fi
}

complete -F _xpufs xpufs
