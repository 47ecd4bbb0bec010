// Each script hands the words before the cursor to `baton __complete`, and evaluates nothing that comes back.

const BASH = String.raw`# Load with: source <(baton completion bash)
_baton() {
  local line=@{COMP_LINE:0:COMP_POINT} words value
  read -ra words <<<"$line"
  [[ $line == *[[:space:]] ]] && words+=("")
  # bash replaces only what follows the last colon or equals sign.
  local word=@{words[@{#words[@]} - 1]}
  local kept=@{word%"@{word##*[:=]}"}
  COMPREPLY=()
  while IFS=$'\t' read -r value _; do
    case $value in
      :0) compopt -o default 2>/dev/null ;;
      :4) ;;
      *) printf -v value %q "@{value#"$kept"}" && COMPREPLY+=("$value") ;;
    esac
  done < <("@{words[0]}" __complete -- "@{words[@]:1}" 2>/dev/null)
}
complete -F _baton baton kubectl-baton
`;

const ZSH = String.raw`#compdef baton kubectl-baton
# Load with: source <(baton completion zsh)
_baton() {
  local -a lines candidates
  local line
  lines=("@{(@f)$("@{words[1]}" __complete -- "@{(@Q)words[2,CURRENT]}" 2>/dev/null)}")
  if [[ @{lines[-1]} == :0 ]]; then
    compset -P '--*='
    _files
    return
  fi
  for line in "@{(@)lines[1,-2]}"; do
    candidates+=("@{@{line//:/\\:}/$'\t'/:}")
  done
  _describe baton candidates
}
if [[ @{funcstack[1]} == _baton ]]; then _baton "$@"; else compdef _baton baton kubectl-baton; fi
`;

const FISH = `# Load with: baton completion fish | source
function __baton_complete
    set -l words (commandline -opc)
    set -l word (commandline -ct)
    set -l lines ($words[1] __complete -- $words[2..] "$word" 2>/dev/null)
    if test "$lines[-1]" = :0
        __fish_complete_path "$word"
    else
        string match -v :4 -- $lines
    end
end
complete -c baton -f -a '(__baton_complete)'
complete -c kubectl-baton -w baton
`;

export const SHELLS = ["bash", "zsh", "fish"] as const;

export type Shell = (typeof SHELLS)[number];

/** The sources write `@{` for the shell's `${`, which a template literal would take for its own. */
export function scriptFor(shell: Shell): string {
  return { bash: BASH, zsh: ZSH, fish: FISH }[shell].replaceAll("@{", () => "${");
}
