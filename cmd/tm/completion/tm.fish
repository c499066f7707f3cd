# Completion for tm in fish. In ~/.config/fish/config.fish: tm completion fish | source

function __tm_complete
    set -l words (commandline --current-process --cut-at-cursor --tokenize)
    set -l word (commandline --current-token --tokenize)
    command tm complete -- $words[2..] "$word" 2>/dev/null
end

complete --command tm --erase
complete --command tm --no-files --keep-order --arguments '(__tm_complete)'
